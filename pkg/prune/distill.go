package prune

import (
	"errors"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func init() {
	register("distill", "removes neurons, inputs and single weights by their cost per weight, and retrains to imitate the base; the search of poda shrink", Weights,
		Distill{Activation: mlp.Tanh, Lasso: 0.3, Epochs: 2})
}

// Distill makes a student sparse while it learns the base net's outputs (Hinton et al., 2015)
// on the training rows and on blends of them. Each cut is Optimal Brain Surgeon within
// every unit, and takes a whole neuron where that costs less per weight than single ones.
type Distill struct {
	Hidden     *[]int         `json:"hidden,omitempty" min:"1" doc:"start from a fresh student with these hidden layers, [] for none, and not from the base"`
	Activation mlp.Activation `json:"activation" enum:"logistic,tanh,relu" doc:"of a fresh student's hidden units"`
	Lasso      float64        `json:"lasso" min:"0" doc:"strength of the lasso penalty in retraining"`
	Epochs     int            `json:"epochs" min:"1" doc:"passes over the training rows and their blends after each cut"`

	lessons *lessons
	futile  float64 // the validation error at which the path ends
}

const (
	freshEpochs = 5    // a fresh student trains for this many times the epochs that follow a cut
	leastEpoch  = 4096 // fewer rows than this are passed over several times for one epoch
)

// Validate reports an empty layer.
func (m Distill) Validate() error {
	if m.Hidden != nil && slices.ContainsFunc(*m.Hidden, func(size int) bool { return size < 1 }) {
		return errors.New("a hidden layer needs a neuron at least")
	}
	return nil
}

func (Distill) memory([]int) int64 { return 8*trimEntries + 8*blendValues }

// Cut implements Method.
func (m *Distill) Cut(v *View) (cut Cut, err error) {
	if m.lessons == nil {
		m.lessons, m.futile = makeLessons(v.Job.Net, v.Train, v.stream(0)), futileError(v.Job)
	} else if rowCount(v.Validation) > 0 {
		if err, _ := errorAndLoss(v.Net, v.Validation); err > m.futile {
			return Cut{}, nil
		}
	}
	var n *mlp.Net
	epochs, unit := m.Epochs*(1+(leastEpoch-1)/m.lessons.Rows), lossUnit(v)
	if v.Step == 1 && m.Hidden != nil {
		n, epochs = m.student(v), freshEpochs*epochs
	} else if n, err = trim(v, m.lessons.narrowed(v.Net), &m.lessons.Set, unit); err != nil {
		return Cut{}, err
	}
	run := v.Run
	if run == nil {
		run = train.Run
	}
	outcome, err := run(v.ctx, &train.Problem{Net: n, Train: &m.lessons.Set, Seed: v.trainingSeed(v.Step)}, m.training(v, epochs, unit))
	if n = m.lessons.widened(n); err != nil || removable(n, Weights) >= removable(v.Net, Weights) {
		return Cut{}, err
	}
	return Cut{Net: n, Epochs: outcome.Epochs}, nil
}

// futileError returns a validation error so far above the base's that no smaller net would be selected.
func futileError(j *Job) float64 {
	if rowCount(j.Validation) == 0 || j.Select.rule() == AtSize {
		return math.Inf(1)
	}
	base, _ := errorAndLoss(j.Net, j.Validation)
	slack := 1.0 // point
	if j.Select.Tolerance != nil {
		slack += *j.Select.Tolerance
	}
	if j.Train.Regression() {
		return base*(1.05+slack/100) + 3*standardError(j.Net, j.Validation, base)
	}
	return base + slack + 3*standardError(j.Net, j.Validation, base) + 300/float64(j.Validation.Rows)
}

func (m *Distill) student(v *View) *mlp.Net {
	base := v.Job.Net
	acts := append(slices.Repeat([]mlp.Activation{m.Activation}, len(*m.Hidden)), base.Acts[base.Layers()-1])
	n := mlp.New(slices.Concat([]int{base.Inputs()}, *m.Hidden, []int{base.Outputs()}), acts)
	n.Init(mlp.Glorot, 1, v.Rand)
	return n
}

func (m *Distill) training(v *View, epochs int, unit float64) train.Config {
	c := train.Defaults(train.Adam)
	c.LearningRate, c.BatchSize, c.Anneal, c.MaxEpochs, c.ValidationFailures = 0.02, mlp.BatchRows, true, epochs, 0
	// Blends hold no new evidence, so the penalty weighs against them as against the training rows alone.
	c.Penalty.Kind, c.Penalty.Strength = train.Lasso, m.Lasso*unit*float64(m.lessons.Rows)/float64(v.Train.Rows)
	return c
}

// lossUnit returns the loss that is worth one unit of log-likelihood: for squared error, the variance of the noise.
func lossUnit(v *View) float64 {
	if !v.Train.Regression() {
		return 1
	}
	return min(1, 2*v.loss(v.Net)/float64(v.Train.Rows*v.Train.Out))
}
