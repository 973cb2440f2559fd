package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func xorRows(outputs int) *dataset.Set {
	s := &dataset.Set{X: []float32{0, 0, 0, 1, 1, 0, 1, 1}, Y: []float32{0, 1, 1, 0}, Class: []int32{0, 1, 1, 0}, Rows: 4, In: 2, Out: outputs}
	if outputs == 2 {
		s.Y = []float32{1, 0, 0, 1, 0, 1, 1, 0}
	}
	return s
}

// solvesXOR returns from how many of 40 starts a net learns all four rows.
func solvesXOR(t *testing.T, n *mlp.Net, how mlp.Init, c Config) (solved int) {
	rows := xorRows(n.Outputs())
	for seed := range uint64(40) {
		n.Init(how, 1, rand.New(rand.NewPCG(seed, 0)))
		if mustTrain(t, &Problem{Net: n, Train: rows}, c); Error(new(mlp.Workspace), n, rows) == 0 {
			solved++
		}
	}
	return solved
}

func TestAutoDecayLeavesFourRowsLearnable(t *testing.T) {
	for outputs, act := range map[int]mlp.Activation{1: mlp.Logistic, 2: mlp.Softmax} {
		if solved := solvesXOR(t, mlp.New([]int{2, 4, outputs}, []mlp.Activation{mlp.Tanh, act}), mlp.Glorot, Defaults(Auto)); solved < 36 {
			t.Errorf("%s: %d of 40 starts solve XOR", act, solved)
		}
	}
}

func TestAutoDecayFollowsTheNoise(t *testing.T) {
	for _, held := range []int{0, 60} {
		for noise, most := range map[float64]float64{0: 0.02, 1: 0.6} {
			p := holdOut(taughtProblem([]int{4, 3, 1}, mlp.Tanh, mlp.Linear, 1300+held, 1), 1000)
			clean, rng := p.Validation, rand.New(rand.NewPCG(1, 1))
			for i := range p.Train.Y {
				p.Train.Y[i] += float32(noise * rng.NormFloat64())
			}
			p.Net = mlp.New([]int{4, 32, 1}, p.Net.Acts)
			p.Net.Init(mlp.Glorot, 1, rng)
			mustTrain(t, holdOut(p, held), Defaults(Auto))
			if got := Error(new(mlp.Workspace), p.Net, clean); got > most {
				t.Errorf("noise %v, %d validation rows: %v from the true function, want at most %v", noise, held, got, most)
			}
		}
	}
}

func TestAutoTakesFewEpochsOnManyRows(t *testing.T) {
	p := holdOut(taughtProblem([]int{4, 5, 3}, mlp.Tanh, mlp.Softmax, 61_000, 1), 1000)
	cold := mustTrain(t, p, Defaults(Auto))
	p.Warm = true
	warm := mustTrain(t, p, Defaults(Auto))
	if got := Error(new(mlp.Workspace), p.Net, p.Validation); got > 2 || cold.Epochs > 100 || warm.Epochs > 34 {
		t.Errorf("%v%% wrong after %d and %d epochs", got, cold.Epochs, warm.Epochs)
	}
}

func TestGaona2012SolvesXOR(t *testing.T) {
	if solved := solvesXOR(t, mlp.New([]int{2, 2, 1}, []mlp.Activation{mlp.Logistic, mlp.Logistic}), mlp.Uniform, Gaona2012()); solved < 30 {
		t.Errorf("%d of 40 starts solve XOR", solved)
	}
}

func TestMattamala2013OnPendigits(t *testing.T) {
	var accuracies, iterations []float64
	for replicate := range 15 {
		p, test := pendigits(t, 13, replicate)
		iterations = append(iterations, float64(mustTrain(t, p, Mattamala2013()).Epochs))
		accuracies = append(accuracies, 100-Error(new(mlp.Workspace), p.Net, test))
	}
	slices.Sort(accuracies)
	slices.Sort(iterations)
	t.Logf("accuracies %.2f, iterations %v", accuracies, iterations)
	if math.Abs(accuracies[7]-98.3) > 1 || iterations[7] < 15 || iterations[7] > 40 {
		t.Error("the medians are not near the paper's 98.3% after 25 iterations")
	}
}
