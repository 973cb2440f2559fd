package prune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func TestChoosingAsStepsArriveEqualsChoosingFromTheWholePath(t *testing.T) {
	const rows = 300
	rapid.Check(t, func(t *rapid.T) {
		mistakes := rapid.SliceOfN(rapid.IntRange(0, 40), 1, 12).Draw(t, "mistakes")
		best := float64(slices.Min(mistakes))
		for _, c := range []struct {
			Selection
			bound float64
		}{
			{Selection{Rule: OneSE}, best + math.Sqrt(best*(rows-best)/rows)},
			{Selection{Rule: LowestTrain}, best},
			{Tolerance(1), float64(mistakes[0] + 3)},
			{Tolerance(0), float64(mistakes[0])},
		} {
			s := selector{Selection: c.Selection, job: &Job{Train: &dataset.Set{Rows: rows}}}
			var got, want int
			for i, count := range mistakes {
				if s.prefers(Step{Index: i, After: Errors{Train: 100 * float64(count) / rows}}) {
					got = i
				}
				if float64(count) <= c.bound {
					want = i
				}
			}
			if got != want {
				t.Fatalf("%s chose step %d, want %d", c.rule(), got, want)
			}
		}
	})
}

func TestRulesReadTheRowsTheyName(t *testing.T) {
	j := &Job{Train: &dataset.Set{Rows: 100, Unit: []float64{1}}, Validation: &dataset.Set{Rows: 100, Unit: []float64{1}}}
	for _, c := range []struct {
		Selection
		second Errors
		want   bool
	}{
		{Selection{Rule: LowestTrain}, Errors{Train: 10, Validation: 99}, true},
		{Selection{Rule: LowestTrain}, Errors{Train: 11}, false},
		{Tolerance(5), Errors{Train: 99, Validation: 42}, true}, // percent of the RMSE
		{Tolerance(5), Errors{Validation: 42.1}, false},
	} {
		s := selector{Selection: c.Selection, job: j}
		s.prefers(Step{After: Errors{Train: 10, Validation: 40}})
		if got := s.prefers(Step{Index: 1, After: c.second}); got != c.want {
			t.Errorf("%s on %+v: got %v", c.rule(), c.second, got)
		}
	}
}

func TestGuardedNeedsBothBounds(t *testing.T) {
	// The base's validation error of 10% has a standard error of 3, and it makes 100 mistakes in all.
	j := &Job{Train: &dataset.Set{Rows: 900}, Validation: &dataset.Set{Rows: 100}}
	for _, c := range []struct {
		Selection
		training, validation float64 // mistakes
		want                 bool
	}{
		{DefaultSelection(), 92, 13, true},
		{DefaultSelection(), 0, 14, false},
		{DefaultSelection(), 106, 0, false},
		{Selection{Rule: Guarded, Tolerance: new(1.0)}, 106, 0, true},
	} {
		s := selector{Selection: c.Selection, job: j}
		s.prefers(Step{After: Errors{Train: 10, Validation: 10}})
		if got := s.prefers(Step{Index: 1, After: Errors{Train: c.training / 9, Validation: c.validation}}); got != c.want {
			t.Errorf("%v and %v mistakes: got %v", c.training, c.validation, got)
		}
	}
}

func TestStandardErrorOfAnRMSEMatchesTheBootstrap(t *testing.T) {
	n, rows := randomNet([]int{3, 4, 2}, mlp.Tanh, mlp.Linear, 1), taughtRows(400, 3, 2, mlp.Linear, 1)
	var space mlp.Workspace
	got := standardError(n, rows, train.Error(&space, n, rows))
	rng, resampled := rand.New(rand.NewPCG(1, 1)), make([]float64, 2000)
	for i := range resampled {
		sample := *rows
		sample.X, sample.Y = nil, nil
		for range rows.Rows {
			r := rng.IntN(rows.Rows)
			sample.X, sample.Y = append(sample.X, rows.X[3*r:][:3]...), append(sample.Y, rows.Y[2*r:][:2]...)
		}
		resampled[i] = train.Error(&space, n, &sample)
	}
	if want := stat.StdDev(resampled, nil); math.Abs(got/want-1) > 0.05 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSelectionValidates(t *testing.T) {
	for _, s := range []Selection{{}, {Tolerance: new(0.0)}, {Neurons: 2}, {Rule: AtSize, Weights: 9}, {Rule: LowestTrain}} {
		if err := s.Validate(); err != nil {
			t.Errorf("%+v: %v", s, err)
		}
	}
	for _, s := range []Selection{{Rule: "best"}, {Rule: WithinMargin}, {Rule: AtSize}, {Rule: OneSE, Neurons: 2}, {Tolerance: new(1.0), Weights: 3}, {Rule: OneSE, Tolerance: new(1.0)}} {
		if s.Validate() == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}
