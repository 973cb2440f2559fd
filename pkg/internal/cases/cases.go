// Package cases gives tests small nets with expected values that come from
// float64 automatic differentiation and dense solves.
package cases

import (
	_ "embed" // for the cases' file
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

//go:embed saliency-cases.json
var file []byte

// Weights are those of a net with one hidden layer, a row per unit, biases last.
type Weights struct{ W, V [][]float64 }

// Flat returns the weights in the order of mlp.Net.W.
func (w Weights) Flat() []float64 { return slices.Concat(slices.Concat(w.W, w.V)...) }

// A Case is a net, its data and what each method must make of them.
type Case struct {
	Weights
	Name       string
	Activation mlp.Activation // of both layers
	X, T       [][]float64
	XVal       [][]float64 `json:"X_val"`
	TVal       [][]float64 `json:"T_val"`
	Alpha      float64     // added to the diagonal of J'J before it is inverted
	Expected   Expected
}

// Expected holds a case's right answers. Loss is half the summed squared error.
type Expected struct {
	Outputs        [][]float64
	Loss           float64
	ErrorPercent   float64 `json:"error_percent"`
	Gradient       []float64
	JTJ            [][]float64
	Neuron, Weight map[string][]float64 // scores by criterion
	SubsetLoss     []float64            `json:"subset_loss"` // by bit mask of the units kept
	ACPEigenvalues []float64            `json:"acp_eigenvalues"`
	Repair         map[string]struct {
		Weights
		Removed int
		Loss    float64
	}
	OBSStep struct {
		Index int
		W     []float64
		Loss  float64
	} `json:"obs_step"`
	OnlineEpoch struct {
		Rate, Momentum float64
		W              []float64
	} `json:"online_epoch"`
	LMStep struct {
		Mu float64
		W  []float64
	} `json:"lm_step"`
	Penalty map[string]struct {
		Value    float64
		Gradient []float64
	}
}

// Each runs f on every case, as a subtest.
func Each(t *testing.T, f func(t *testing.T, c Case)) {
	t.Helper()
	var all struct{ Cases []Case }
	if err := json.Unmarshal(file, &all); err != nil || len(all.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range all.Cases {
		t.Run(c.Name, func(t *testing.T) { f(t, c) })
	}
}

// Net returns a new copy of the case's net.
func (c Case) Net() *mlp.Net {
	return &mlp.Net{
		Sizes: []int{len(c.X[0]), len(c.W), len(c.V)},
		Acts:  []mlp.Activation{c.Activation, c.Activation},
		W:     narrow(c.Flat()),
	}
}

// Train returns the training rows.
func (c Case) Train() *dataset.Set { return set(c.X, c.T) }

// Validation returns the validation rows.
func (c Case) Validation() *dataset.Set { return set(c.XVal, c.TVal) }

func set(x, targets [][]float64) *dataset.Set {
	s := &dataset.Set{
		X: narrow(slices.Concat(x...)), Y: narrow(slices.Concat(targets...)),
		Rows: len(x), In: len(x[0]), Out: len(targets[0]),
	}
	for _, row := range targets {
		s.Class = append(s.Class, int32(slices.Index(row, slices.Max(row))))
	}
	return s
}

func narrow(values []float64) []float32 {
	out := make([]float32, len(values))
	for i, v := range values {
		out[i] = float32(v)
	}
	return out
}

// Near fails the test unless every value is within 1e-4 of the largest wanted
// one, which is what float32 arithmetic allows.
func Near[T float32 | float64](t testing.TB, what string, got []T, want []float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	largest := 0.0
	for _, v := range want {
		largest = max(largest, math.Abs(v))
	}
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= 1e-9+1e-4*largest) {
			t.Errorf("%s[%d] = %v, want %v", what, i, got[i], want[i])
			return
		}
	}
}
