package prune

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func caseView(t *testing.T, c cases.Case) *View {
	return NewView(t.Context(), &Job{Net: c.Net(), Train: c.Train(), Validation: c.Validation()})
}

func mustScore(t rapid.TB, v *View, c Criterion, grain Grain) []float64 {
	t.Helper()
	scores, err := v.Scores(c, grain)
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func mustCut(t *testing.T, v *View, m Method) *mlp.Net {
	t.Helper()
	cut, err := m.Cut(v)
	if err != nil {
		t.Fatal(err)
	}
	return cut.Net
}

func TestScoresMatchAutomaticDifferentiation(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		neuron := map[string]Criterion{
			"fbi": BruteForce{}, "reat": TrainError{}, "reav": ValidationError{}, "obd": UnitOBD{}, "sal": Saliency{},
			"pd": Activity{}, "peb": SignedActivity{}, "unit_obs": UnitOBS{Alpha: c.Alpha}, "wls": WeightedLeastSquares{},
		}
		for name, want := range c.Expected.Neuron {
			cases.Near(t, name, mustScore(t, caseView(t, c), neuron[name], Neurons), want)
		}
		weight := map[string]Criterion{"obd": OBD{}, "obs": OBS{Alpha: c.Alpha}}
		for name, want := range c.Expected.Weight {
			cases.Near(t, "weight "+name, mustScore(t, caseView(t, c), weight[name], Weights), want)
		}
	})
}

func TestRepairsMatchDenseSolves(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		v := caseView(t, c)
		methods := map[string]Method{"pi": LeastSquares{}, "unit_obs": UnitOBS{Alpha: c.Alpha}, "wls": &WeightedLeastSquares{}}
		for name, want := range c.Expected.Repair {
			n := mustCut(t, v, methods[name])
			cases.Near(t, name, n.W, want.Flat())
			cases.Near(t, name+" loss", []float64{v.measure(n).Loss}, []float64{want.Loss})
		}
		want, n := c.Expected.OBSStep, mustCut(t, v, &OBS{Alpha: c.Alpha})
		cases.Near(t, "obs", n.W, want.W)
		cases.Near(t, "obs loss", []float64{v.measure(n).Loss}, []float64{want.Loss})
		if got := slices.Index(n.Live, false); got != want.Index || n.W[got] != 0 {
			t.Errorf("obs removed weight %d, want %d", got, want.Index)
		}
	})
}

func TestSubsetLossesAndEigenvalues(t *testing.T) {
	cases.Each(t, func(t *testing.T, c cases.Case) {
		v := caseView(t, c)
		losses := subsetLosses(v)
		cases.Near(t, "subset loss", losses[1:], c.Expected.SubsetLoss[1:])
		if !math.IsInf(losses[0], 1) {
			t.Errorf("the empty subset has the loss %v, so it could be chosen", losses[0])
		}
		variances, err := v.grams()[1].principalVariances()
		if err != nil {
			t.Fatal(err)
		}
		cases.Near(t, "eigenvalues", variances, c.Expected.ACPEigenvalues)
	})
}
