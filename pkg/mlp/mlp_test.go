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

func TestMisclassifiedFollowsClass(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for outputs := 1; outputs < 20; outputs++ {
		n, rows := New([]int{2, outputs}, []Activation{ReLU}), 1+rng.IntN(BatchRows)
		n.Init(Uniform, 1, rng)
		x, classes, want := make([]float32, 2*rows), make([]int32, rows), 0
		for r := range rows {
			// Whole inputs and ReLU make ties.
			x[2*r], x[2*r+1], classes[r] = float32(rng.IntN(9)-4), float32(rng.IntN(9)-4), int32(rng.IntN(3)-1)
			if n.Class(new(Workspace).Forward(n, x[2*r:], 1)) != int(classes[r]) {
				want++
			}
		}
		var b Batch
		if b.Forward(n, x, rows); b.Misclassified(n, classes) != want {
			t.Errorf("%d outputs: %d wrong, want %d", outputs, b.Misclassified(n, classes), want)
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
