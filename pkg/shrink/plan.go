// Package shrink finds the smallest net that keeps a reference net's accuracy.
//
// The search is a study: a reference and several ways of making it small, on all the training
// rows and on cross-validation folds of them. The folds say what each way costs at each
// size, and the answer is the smallest net, trained on all the rows, whose cost is tolerable.
package shrink

import (
	"fmt"
	"math"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/onnx"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/train"
)

// Options say what to search for.
type Options struct {
	Name string // of the data
	Seed uint64

	// Tolerance is the error allowed above the reference's: points, or for regression
	// percent of its RMSE. Nil means 1 point, or 5%.
	Tolerance *float64

	TestLast        bool // test on the file's last rows, as for a time series, and not on random ones
	SeparateRepeats bool // let identical rows fall on both sides of a split

	From *onnx.Perceptron // the reference, in place of one trained here
}

const (
	testShare      = 0.25
	folds          = 5
	validationRows = 3000 // folds are added until they hold this many rows together
	manyInputs     = 128  // beyond these a fold is dear, and fewFolds are used at most
	fewFolds       = 3
	maxWeights     = 1_000_000
)

// dataName seeds the split, so that a file's name does not change the answer.
const dataName = "data"

// A Search is a planned shrink.
type Search struct {
	name      string
	study     *study.Study
	table     *dataset.Table
	tolerance float64
	imported  *model.Model
}

// Plan returns the search for a table.
func Plan(t *dataset.Table, o Options) (*Search, error) {
	facts, st := t.Facts(), study.Defaults("")
	st.Name, st.Seed, st.KeepSteps = "shrink-"+o.Name, o.Seed, true
	hash, err := st.Attach(t)
	if err != nil {
		return nil, err
	}
	st.Datasets = []study.Dataset{{Name: dataName, File: o.Name, Data: &study.Pin{Table: hash, Facts: facts}}}
	s := &Search{name: o.Name, study: st, table: t, tolerance: st.MarginOf(&st.Datasets[0])}
	if o.Tolerance != nil {
		if s.tolerance = *o.Tolerance; !(s.tolerance >= 0) || math.IsInf(s.tolerance, 0) {
			return nil, fmt.Errorf("the tolerance must be a number from 0 up, not %v", s.tolerance)
		}
	}
	rows, err := s.planFolds(o)
	if err != nil {
		return nil, err
	}
	s.planReference(rows)
	if o.From != nil {
		if err := s.startFrom(o.From); err != nil {
			return nil, err
		}
	}
	s.planRace(rows)
	plan, err := st.Plan()
	if err != nil {
		return nil, err
	}
	if control, _ := plan.Control(0); mlp.Parameters(control.Network.Sizes) > maxWeights {
		return nil, fmt.Errorf("a reference of sizes %v has more than the limit of %d weights", control.Network.Sizes, maxWeights)
	}
	return s, nil
}

// planFolds sets the split and the replicates, and returns the number of rows that are not for testing.
func (s *Search) planFolds(o Options) (rows int, err error) {
	st, facts := s.study, s.table.Facts()
	st.Split = dataset.Split{Test: testShare, ValidationFolds: folds, Refit: true, Order: dataset.Random, Stratify: true, SeparateRepeats: o.SeparateRepeats}
	if o.TestLast {
		st.Split.Order = dataset.FileThenRandom
	}
	if facts.Groups > 0 {
		st.Split.ValidationFolds = max(2, min(folds, facts.Groups/2))
	}
	sizes, err := st.Split.Check(facts)
	if err != nil {
		return 0, err
	}
	st.Replicates = 1 + min(st.Split.ValidationFolds, 1+(validationRows-1)/max(sizes.Validation, 1))
	if facts.Inputs > manyInputs {
		st.Replicates = min(st.Replicates, 1+fewFolds)
	}
	_, err = s.parts(1, st.Scaling) // groups can make a split impossible in ways that the facts do not show
	return sizes.Train + sizes.Validation, err
}

// parts returns a replicate's rows as its cells see them. Replicate 0 has no validation rows.
func (s *Search) parts(replicate int, scaling dataset.Scaling) (*dataset.Parts, error) {
	return s.table.Prepare(s.study.Split, scaling, replicate, cell.Seed(s.study.Seed, dataName))
}

// planReference sets a wide net that trains to the end under weight decay. It never stops on
// validation rows, so those stay fit to judge it, and the net on all rows is trained as the others are.
func (s *Search) planReference(rows int) {
	const leastEpochs, leastSteps = 40, 1000
	facts, st := s.table.Facts(), s.study
	st.Network.Hidden = study.Widths(referenceWidth(facts))
	st.Network.Activation = mlp.ReLU
	c := train.Defaults(train.Adam)
	c.LearningRate, c.BatchSize, c.Anneal, c.ValidationFailures = 0.01, mlp.BatchRows, true, 0
	c.MaxEpochs = max(leastEpochs, leastSteps*mlp.BatchRows/max(rows, mlp.BatchRows))
	c.Penalty.Kind, c.Penalty.Strength = train.Decay, 1
	if facts.Task == dataset.Regression { // squared errors are small beside cross-entropy, and take longer to settle
		c.Penalty.Strength, c.MaxEpochs = 0.3, 3*c.MaxEpochs
	}
	st.Training, st.Retraining = c, c
}

// references returns the study of two references: the usual one, and one under a penalty that suits noisy data.
func (s *Search) references() *study.Study {
	st, c := *s.study, s.study.Training
	c.Penalty.Kind, c.Penalty.Strength = train.Lasso, 3*c.Penalty.Strength
	st.Methods = []study.Method{st.Methods[0], {Use: study.Control, Name: "sterner", Training: &c}}
	return &st
}

// startFrom makes the user's perceptron the reference of every replicate.
func (s *Search) startFrom(p *onnx.Perceptron) error {
	parts, err := s.parts(0, s.study.Scaling)
	if err != nil {
		return err
	}
	if s.imported, err = p.ModelOf(parts.Encoder); err != nil {
		return err
	}
	s.study.Training.MaxEpochs = 0
	return s.study.StartFrom(&s.study.Datasets[0], s.imported, parts.Encoder)
}

// planRace sets the ways to a small net.
func (s *Search) planRace(rows int) {
	facts, st := s.table.Facts(), s.study
	st.Methods, st.Schedule = []study.Method{study.NewMethod(study.Control)}, prune.Schedule{Share: 0.15}
	st.Select = prune.Tolerance(s.tolerance) // only tells the paths when to give up
	race := func(name string, hidden *[]int, act mlp.Activation) {
		m := study.NewMethod("distill")
		options := m.Options.(*prune.Distill)
		m.Name, options.Hidden, options.Activation = name, hidden, act
		if rows >= 5000 && rows < 40_000 { // few folds leave time for more passes, and the passes are still short
			options.Epochs *= 2
		}
		st.Methods = append(st.Methods, m)
	}
	race("pruned reference", nil, mlp.ReLU)
	race("narrow net from scratch", &[]int{max(8, 2*facts.Outputs)}, mlp.Tanh)
	race("linear net from scratch", &[]int{}, mlp.Tanh)
	if rows >= 10_000 { // on fewer, a second layer does not repay its weights
		race("two-layer net from scratch", twoLayers(facts), mlp.ReLU)
	}
}

// twoLayers returns the widest hidden layers, of 4 to 3, that have fewer weights than the usual reference.
func twoLayers(f dataset.Facts) *[]int {
	quarter := 16
	for quarter > 1 && mlp.Parameters([]int{f.Inputs, 4 * quarter, 3 * quarter, f.Outputs}) >= mlp.Parameters([]int{f.Inputs, referenceWidth(f), f.Outputs}) {
		quarter--
	}
	return &[]int{4 * quarter, 3 * quarter}
}

// referenceWidth is 100, or more for many classes, or less for thousands of inputs.
func referenceWidth(f dataset.Facts) int {
	const firstLayer = 200_000 // weights
	return max(16, min(max(100, 2*f.Outputs), firstLayer/f.Inputs))
}
