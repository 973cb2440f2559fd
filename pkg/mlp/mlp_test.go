package mlp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

var hiddenActivations = []Activation{Logistic, Tanh, ReLU, Linear}

func TestRowsDoNotDependOnEachOther(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var reused Workspace
	for rows := 1; rows <= 140; rows += 3 {
		sizes, acts := []int{1 + rng.IntN(300)}, []Activation(nil)
		for range rng.IntN(3) {
			sizes, acts = append(sizes, 1+rng.IntN(40)), append(acts, hiddenActivations[rng.IntN(4)])
		}
		n := New(append(sizes, 1+rng.IntN(20)), append(acts, []Activation{Softmax, Tanh}[rows%2]))
		n.Init(Uniform, 0.3, rng)
		x := make([]float32, rows*n.Inputs())
		for i := range x {
			x[i] = float32(rng.NormFloat64())
		}
		reused.Forward(n, slices.Repeat([]float32{float32(math.NaN())}, len(x)), rows)
		all := slices.Clone(reused.Forward(n, x, rows))
		for r := range rows {
			if alone := new(Workspace).Forward(n, x[r*n.Inputs():], 1); !slices.Equal(alone, all[r*n.Outputs():][:n.Outputs()]) {
				t.Fatalf("%v: row %d of %d differs alone", n.Sizes, r, rows)
			}
		}
		sums, values := reused.Trace(n, x, rows)
		for i, act := range n.Acts {
			if act.Apply(sums[i], sums[i], n.Sizes[i+1]); !slices.Equal(sums[i], values[i]) {
				t.Fatalf("%v: Apply differs from layer %d of the pass", n.Sizes, i)
			}
		}
		if !slices.Equal(values[n.Layers()-1], all) {
			t.Fatalf("%v: Trace differs from Forward", n.Sizes)
		}
	}
}

func TestSlopesAndCurvatures(t *testing.T) {
	const h = 1.0 / 16
	for _, act := range hiddenActivations {
		for _, x := range []float32{-2, -0.5, 0.25, 1} {
			y := []float32{x - h, x, x + h}
			act.Apply(y, y, 1)
			slope, curvature := (y[2]-y[0])/(2*h), (y[2]-2*y[1]+y[0])/(h*h)
			if math.Abs(float64(slope-act.Slope(y[1]))) > 3e-3 || math.Abs(float64(curvature-act.Curvature(y[1]))) > 3e-3 {
				t.Errorf("%s at %v: got %v and %v, want %v and %v", act, x, act.Slope(y[1]), act.Curvature(y[1]), slope, curvature)
			}
		}
	}
}

func TestStartsHaveTheirVariances(t *testing.T) {
	for how, want := range map[Init]float64{
		Uniform: 1.0 / 3, Glorot: 2.0 / 300, He: 2.0 / 200, NguyenWidrow: 1.4 * 1.4 * math.Pow(100, 2.0/200) / 200,
	} {
		n := New([]int{200, 100}, []Activation{Tanh})
		n.Init(how, 3, rand.New(rand.NewPCG(1, 1)))
		squares := 0.0
		for j := range 100 {
			for _, w := range n.Layer(0).Row(j)[:200] {
				squares += float64(w * w)
			}
		}
		if got := squares / 20000 / 9; math.Abs(got/want-1) > 0.03 {
			t.Errorf("%s: variance %v, want %v", how, got, want)
		}
	}
}

func TestNguyenWidrowSpreadsTheUnits(t *testing.T) {
	n := New([]int{1, 5, 1}, []Activation{Tanh, Tanh})
	n.Live = slices.Repeat([]bool{true}, len(n.W))
	n.Live[10] = false
	n.Init(NguyenWidrow, 1, rand.New(rand.NewPCG(1, 1)))
	for j, centre := range []float32{1, 0.5, 0, -0.5, -1} {
		if row := n.Layer(0).Row(j); math.Abs(float64(row[0])) != 7 || -row[1]/row[0] != centre {
			t.Errorf("unit %d is %v, want a weight of ±7 and its centre at %v", j, row, centre)
		}
	}
	if output := n.Layer(1).Row(0); output[0] != 0 || output[5] != 0 {
		t.Errorf("the pruned weight or the lone bias of %v is not 0", output)
	}
}
