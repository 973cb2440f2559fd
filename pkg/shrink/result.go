package shrink

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/export"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/prune"
)

// SummaryFormat is the version of summary.json.
const SummaryFormat = 1

// A Verdict is what the test rows say of the answer.
type Verdict string

// The verdicts.
const (
	Within      Verdict = "within"       // the whole interval is within the tolerance
	Undecided   Verdict = "undecided"    // the interval reaches to both sides of it
	Beyond      Verdict = "beyond"       // the whole interval is over it
	IsReference Verdict = "is-reference" // no smaller net qualified
)

// A Summary is summary.json. Errors are percent misclassified, or RMSE for regression.
type Summary struct {
	Format int          `json:"format"`
	Task   dataset.Task `json:"task"`

	Weights   int     `json:"weights"` // those that are not zero, biases included
	Neurons   int     `json:"neurons"`
	Inputs    int     `json:"inputs"`
	TestError float64 `json:"test_error"`

	ControlWeights   int     `json:"control_weights"`
	ControlNeurons   int     `json:"control_neurons"`
	ControlInputs    int     `json:"control_inputs"`
	ControlTestError float64 `json:"control_test_error"`

	Tolerance  float64    `json:"tolerance"`
	Difference Difference `json:"difference"`
	Verdict    Verdict    `json:"verdict"`

	Method          string   `json:"method"`
	UnneededColumns []string `json:"unneeded_columns"` // those that only the reference uses
	TrainRows       int      `json:"train_rows"`
	ValidationRows  int      `json:"validation_rows"` // of all folds together
	TestRows        int      `json:"test_rows"`
	Seed            uint64   `json:"seed"`
}

// A Result is the answer of a search, and the evidence for it.
type Result struct {
	Summary
	Model, Reference *model.Model
	Candidates       []Candidate // by racer, from the largest down

	search              *Search
	test, referenceTest answers
}

// conclude chooses the answer, and only then looks at the test rows.
func (s *Search) conclude(replicates []*replicate) (*Result, error) {
	all, j := replicates[0], newJudge(replicates, s.tolerance)
	r := &Result{search: s, Reference: &model.Model{Encoder: all.Encoder, Net: all.reference()}}
	for i, m := range s.study.Methods[1:] {
		r.Candidates = append(r.Candidates, j.candidates(i+1, m.Name)...)
	}
	r.Summary = Summary{
		Format: SummaryFormat, Task: s.table.Facts().Task, Tolerance: s.tolerance, Seed: s.study.Seed,
		TrainRows: all.Train.Rows, TestRows: all.Test.Rows, Method: "reference", UnneededColumns: []string{},
	}
	for _, fold := range replicates[1:] {
		r.ValidationRows += fold.Validation.Rows
	}
	referenceRows := all.Test
	if s.imported != nil { // judge it as it came, not as the cells rescaled it
		raw, err := s.parts(0, dataset.NoScaling)
		if err != nil {
			return nil, err
		}
		r.Reference, referenceRows = s.imported, recode(raw.Test, raw.Encoder, s.imported.Encoder)
	}
	r.Model = &model.Model{Encoder: r.Reference.Encoder, Net: r.Reference.Net}
	rows := referenceRows
	if best := smallest(r.Candidates); best != nil && best.Net.Weights() < r.Reference.Net.Weights() {
		r.Method = best.Racer
		r.Model, rows = compact(best.Net, all.Encoder, all.Test)
	}
	return r, r.measure(rows, referenceRows)
}

// recode returns unscaled rows of numbers as an imported model's encoder would give them. It changes raw.
func recode(raw *dataset.Set, from, to *dataset.Encoder) *dataset.Set {
	columns := slices.DeleteFunc(slices.Clone(to.Columns), func(c dataset.Column) bool { return !c.Used() })
	for i, value := range raw.X {
		c := &columns[i%raw.In]
		raw.X[i] = (value - c.Offset) * c.Scale
	}
	for r, class := range raw.Class {
		if class != dataset.Unseen {
			raw.Class[r] = int32(slices.Index(to.Classes, from.Classes[class]))
		}
	}
	raw.Out = to.Outputs()
	return raw
}

// compact returns the model of a net without the inputs that it ignores, and the rows as that model takes them.
func compact(n *mlp.Net, e *dataset.Encoder, rows *dataset.Set) (*model.Model, *dataset.Set) {
	first, keep := n.Layer(0), make([]bool, n.Inputs())
	for at, w := range first.W {
		if input := at % (first.In + 1); w != 0 && input < first.In {
			keep[input] = true
		}
	}
	keep[0] = keep[0] || !slices.Contains(keep, true) // a net needs an input
	var ignored []prune.Unit
	for input, kept := range keep {
		if !kept {
			ignored = append(ignored, prune.Unit{Index: input})
		}
	}
	m := &model.Model{Encoder: e.KeepInputs(keep), Net: prune.RemoveUnits(n, ignored...)}
	if n.Outputs() == 2 && n.Acts[n.Layers()-1] == mlp.Softmax {
		m.Net, m.Encoder.Single = singleOutput(m.Net), true
	}
	narrow := *rows
	narrow.X, narrow.In, narrow.Out = nil, m.Net.Inputs(), m.Net.Outputs()
	for at, value := range rows.X {
		if keep[at%rows.In] {
			narrow.X = append(narrow.X, value)
		}
	}
	return m, &narrow
}

// singleOutput replaces a softmax of two classes by the logistic of their difference, which is the same.
func singleOutput(n *mlp.Net) *mlp.Net {
	top := n.Layers() - 1
	single := mlp.New(append(slices.Clone(n.Sizes[:top+1]), 1), append(slices.Clone(n.Acts[:top]), mlp.Logistic))
	last := n.Layer(top)
	copy(single.W, n.W[:last.Offset])
	for i, w := range last.Row(0) {
		single.W[last.Offset+i] = last.Row(1)[i] - w
	}
	return single
}

// measure scores the answer and the reference, each on the test rows as it takes them.
func (r *Result) measure(rows, referenceRows *dataset.Set) error {
	net, _ := r.Model.Ranking()
	reference, _ := r.Reference.Ranking()
	r.test, r.referenceTest = answer(net, rows), answer(reference, referenceRows)
	r.Weights, r.Neurons, r.Inputs, r.TestError = net.Weights(), net.Neurons(), net.Inputs(), r.test.error()
	r.ControlWeights, r.ControlNeurons, r.ControlInputs = reference.Weights(), reference.Neurons(), reference.Inputs()
	r.ControlTestError = r.referenceTest.error()
	for i, c := range r.Reference.Encoder.Columns {
		if c.Used() && !r.Model.Encoder.Columns[i].Used() {
			r.UnneededColumns = append(r.UnneededColumns, c.Name)
		}
	}
	if r.Verdict = IsReference; r.Model.Net != r.Reference.Net {
		r.Difference = difference(r.test, r.referenceTest)
		r.Verdict = r.Difference.verdict(r.Tolerance)
	}
	r.Model.Test = &model.Test{Rows: rows.Rows, Error: r.TestError}
	q, err := export.Quantize(r.Model, nil)
	if errors.Is(err, export.ErrUnscaled) {
		return nil
	} else if err == nil {
		r.Model.Test.Int8Error = new(q.Error(rows))
	}
	return err
}

func (d Difference) verdict(tolerance float64) Verdict {
	switch {
	case d.High <= tolerance:
		return Within
	case d.Low > tolerance:
		return Beyond
	}
	return Undecided
}

// Write puts model.json, summary.json and report.html into a folder.
func (r *Result) Write(dir string) error {
	summary, err := json.MarshalIndent(r.Summary, "", "  ")
	if err != nil {
		return err
	}
	return errors.Join(
		r.Model.Save(filepath.Join(dir, "model.json")),
		os.WriteFile(filepath.Join(dir, "summary.json"), append(summary, '\n'), 0o666),
		os.WriteFile(filepath.Join(dir, "report.html"), r.report().HTML(), 0o666),
	)
}
