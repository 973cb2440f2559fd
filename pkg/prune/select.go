package prune

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// The rules that choose one net from a path.
const (
	Guarded      = "guarded"     // the smallest within one standard error of the base on the validation rows, and within Tolerance on all rows
	OneSE        = "one-se"      // the smallest within one standard error of the best validation error
	LowestTrain  = "train-error" // the lowest training error, the smaller on ties
	WithinMargin = "tolerance"   // the smallest within Tolerance of the base net's validation error
	AtSize       = "size"        // the first with at most Neurons and Weights
)

// A Selection says which net of a path a method returns. Rules that look at
// validation rows use the training rows when there are none.
type Selection struct {
	Rule      string   `json:"rule,omitempty" enum:"guarded,one-se,train-error,tolerance,size" doc:"how one net is chosen from a pruning path; follows from the other keys if left out"`
	Tolerance *float64 `json:"tolerance,omitempty" min:"0" doc:"error allowed above the control's: points, or for regression percent of its RMSE; guarded takes 0.5, or 2.5%, if it is left out"`
	Neurons   int      `json:"neurons,omitempty" min:"1" doc:"stop at this many hidden neurons"`
	Weights   int      `json:"weights,omitempty" min:"1" doc:"stop at this many weights and biases"`
}

// DefaultSelection returns the rule of a study that names none.
func DefaultSelection() Selection { return Selection{Rule: Guarded} }

// Tolerance returns the selection that allows this much more validation error than the base net has.
func Tolerance(points float64) Selection { return Selection{Rule: WithinMargin, Tolerance: &points} }

// rule returns Rule, or the one that the other fields imply.
func (s Selection) rule() string {
	switch {
	case s.Rule != "":
		return s.Rule
	case s.Tolerance != nil:
		return WithinMargin
	case s.Neurons > 0 || s.Weights > 0:
		return AtSize
	}
	return Guarded
}

// Validate reports keys that contradict the rule, or that it needs and lacks.
func (s Selection) Validate() error {
	rule, sized := s.rule(), s.Neurons > 0 || s.Weights > 0
	switch {
	case !slices.Contains([]string{Guarded, OneSE, LowestTrain, WithinMargin, AtSize}, rule):
		return fmt.Errorf("unknown rule %q", rule)
	case rule == WithinMargin && s.Tolerance == nil:
		return errors.New("the rule tolerance needs a value, as in {tolerance: 1}")
	case rule == AtSize && !sized:
		return errors.New("the rule size needs one, as in {neurons: 4} or {weights: 100}")
	case rule != WithinMargin && rule != Guarded && s.Tolerance != nil:
		return fmt.Errorf("the rule %s takes no tolerance", rule)
	case rule != AtSize && sized:
		return fmt.Errorf("the rule %s takes neither neurons nor weights", rule)
	}
	return nil
}

// reached reports whether n has the size that the selection asks for.
func (s Selection) reached(n *mlp.Net) bool {
	return s.rule() == AtSize && (s.Neurons == 0 || n.Neurons() <= s.Neurons) && (s.Weights == 0 || n.Weights() <= s.Weights)
}

// room returns how many neurons or weights n can lose without passing the size asked for.
func (s Selection) room(n *mlp.Net, grain Grain) int {
	switch {
	case s.rule() != AtSize, grain == Weights && s.Weights == 0:
		return math.MaxInt
	case grain == Weights:
		return n.Weights() - s.Weights
	}
	room := 0
	if s.Neurons > 0 {
		room = n.Neurons() - s.Neurons
	}
	if s.Weights > 0 {
		perNeuron := 1
		for layer := 1; layer < n.Layers(); layer++ {
			perNeuron = max(perNeuron, n.Sizes[layer-1]+1+n.Sizes[layer+1])
		}
		room = max(room, (n.Weights()-s.Weights)/perNeuron)
	}
	return room
}

// A selector applies a Selection as the steps arrive. Every rule wants the last step
// under bounds that later steps can only set anew, so no earlier net need be kept.
type selector struct {
	Selection
	job          *Job
	best, bound  float64
	overallBound float64
}

// prefers reports whether this step replaces the choice so far.
func (s *selector) prefers(step Step) bool {
	rule, first := s.rule(), step.Index == 0
	rows, err := s.job.Validation, step.After.Validation
	if rowCount(rows) == 0 || rule == LowestTrain {
		rows, err = s.job.Train, step.After.Train
	}
	switch {
	case rule == AtSize:
		return true
	case rule == Guarded && first:
		s.bound, s.overallBound = err+standardError(step.Net, rows, err), s.tolerated(s.overall(step))
	case rule == WithinMargin && first:
		s.bound = s.tolerated(err)
	case rule == LowestTrain && (first || err < s.bound):
		s.bound = err
	case rule == OneSE && (first || err < s.best):
		s.best, s.bound = err, err+standardError(step.Net, rows, err)
	}
	const rounding = 1 + 1e-12 // of a percentage that lies exactly on a bound
	return err <= s.bound*rounding && (rule != Guarded || s.overall(step) <= s.overallBound*rounding)
}

// overall returns a step's two errors, averaged by their rows. A standard error of few
// validation rows is many points wide; the training rows notice a loss long before that.
func (s *selector) overall(step Step) float64 {
	training, validation := float64(s.job.Train.Rows), float64(rowCount(s.job.Validation))
	return (training*step.After.Train + validation*step.After.Validation) / (training + validation)
}

// tolerated returns an error with the tolerance added. The default is half of a study's usual margin.
func (s *selector) tolerated(err float64) float64 {
	points, percent := 0.5, 2.5
	if s.Tolerance != nil {
		points, percent = *s.Tolerance, *s.Tolerance
	}
	if s.job.Train.Regression() {
		return err * (1 + percent/100)
	}
	return err + points
}

// standardError returns that of a net's error on the rows: binomial for a
// percentage, and by the delta method for an RMSE.
func standardError(n *mlp.Net, rows *dataset.Set, err float64) float64 {
	count := float64(rows.Rows)
	if !rows.Regression() {
		return math.Sqrt(err * (100 - err) / count)
	}
	if err == 0 || rows.Rows < 2 {
		return 0
	}
	var spread float64
	for b := range Blocks(n, rows) {
		for row := range b.Rows {
			var square float64
			for k, unit := range rows.Unit {
				e := float64(b.Outputs(Unit{n.Layers(), k})[row]-b.Y[row*rows.Out+k]) * unit
				square += e * e / float64(rows.Out)
			}
			spread += (square - err*err) * (square - err*err)
		}
	}
	return math.Sqrt(spread/(count-1)/count) / (2 * err)
}
