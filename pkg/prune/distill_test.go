package prune

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func normalRows(rows, in, out int, rng *rand.Rand) *dataset.Set {
	s := &dataset.Set{Rows: rows, In: in, Out: out, X: make([]float32, rows*in), Y: make([]float32, rows*out)}
	for i := range s.X {
		s.X[i] = float32(rng.NormFloat64())
	}
	return s
}

func largestGap(a, b *mlp.Net, rows *dataset.Set) (gap float64) {
	want := new(mlp.Workspace).Forward(a, rows.X, rows.Rows)
	for i, y := range new(mlp.Workspace).Forward(b, rows.X, rows.Rows) {
		gap = max(gap, math.Abs(float64(y-want[i])))
	}
	return gap
}

func TestTrimMergesTwinInputsAndSparesASmallWeight(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	rows := normalRows(500, 3, 1, rng)
	for r := range rows.Rows {
		rows.X[3*r+1] = rows.X[3*r]
	}
	n := mlp.New([]int{3, 1}, []mlp.Activation{mlp.Linear})
	copy(n.W, []float32{1, 2, 0.5, 0})
	got, err := trim(&View{Job: &Job{}, Net: n, Count: 1, Rand: rng}, n.Clone(), rows, 1)
	if err != nil {
		t.Fatal(err)
	}
	if got.W[0] != 0 || math.Abs(float64(got.W[1])-3) > 0.02 || math.Abs(float64(got.W[2])-0.5) > 0.01 {
		t.Errorf("got %v, want about [0 3 0.5 0]", got.W)
	}
}

func TestTrimRemovesWhatIsAskedForGood(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 2))
		n := mlp.New([]int{2 + rng.IntN(90), 2 + rng.IntN(9), 4}, []mlp.Activation{mlp.Tanh, mlp.Softmax})
		n.Init(mlp.Uniform, 1, rng)
		count := n.Weights() / 4
		got, err := trim(&View{Job: &Job{}, Net: n, Count: count, Rand: rng}, n.Clone(), normalRows(200, n.Inputs(), 4, rng), 1)
		if err != nil || got.Weights() > n.Weights()-count {
			t.Fatalf("seed %d: %d of %d weights are left after cutting %d: %v", seed, got.Weights(), n.Weights(), count, err)
		}
	}
}

func TestCentringAndNarrowingChangeNoOutput(t *testing.T) {
	for classes := 2; classes <= 5; classes++ {
		rng := rand.New(rand.NewPCG(3, uint64(classes)))
		n, rows := mlp.New([]int{6, 4, classes}, []mlp.Activation{mlp.ReLU, mlp.Softmax}), normalRows(50, 6, classes, rng)
		n.Init(mlp.Uniform, 1, rng)
		centred := n.Clone()
		if centreOutputs(centred); centred.Weights() != n.Weights()-5 || largestGap(n, centred, rows) > 1e-5 {
			t.Errorf("%d classes: centring leaves %d of %d weights", classes, centred.Weights(), n.Weights())
		}
		s := makeLessons(n, rows, rng)
		for j := range 4 {
			clear(n.Layer(0).Row(j)[1:4])
		}
		want := slices.Clone(new(mlp.Workspace).Forward(n, s.X, s.Rows))
		narrow := s.narrowed(n)
		if s.In != 3 || !slices.Equal(new(mlp.Workspace).Forward(narrow, s.X, s.Rows), want) || !slices.Equal(s.widened(narrow).W, n.W) {
			t.Errorf("%d classes: narrowing to %d inputs changed the net", classes, s.In)
		}
	}
}
