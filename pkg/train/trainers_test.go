package train

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func mustTrain(t testing.TB, p *Problem, c Config) Outcome {
	t.Helper()
	outcome, err := Run(t.Context(), p, c)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func eachAlgorithm(t *testing.T, f func(t *testing.T, c Config)) {
	for _, algorithm := range Algorithms() {
		t.Run(algorithm, func(t *testing.T) { f(t, Defaults(algorithm)) })
	}
}

// holdOut makes the last rows of a problem its validation rows.
func holdOut(p *Problem, rows int) *Problem {
	s, held := p.Train, *p.Train
	s.Rows, held.Rows = s.Rows-rows, rows
	s.X, held.X, s.Y, held.Y = s.X[:s.Rows*s.In], s.X[s.Rows*s.In:], s.Y[:s.Rows*s.Out], s.Y[s.Rows*s.Out:]
	if s.Class != nil {
		s.Class, held.Class = s.Class[:s.Rows], s.Class[s.Rows:]
	}
	p.Validation = &held
	return p
}

func TestDefaultsLearn(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		for _, sizes := range [][]int{{5, 3}, {5, 6, 3}, {5, 6, 4, 3}} {
			for _, acts := range [][2]mlp.Activation{{mlp.Tanh, mlp.Softmax}, {mlp.ReLU, mlp.Linear}, {mlp.Tanh, mlp.Tanh}} {
				p := holdOut(taughtProblem(sizes, acts[0], acts[1], 400, 1), 100)
				var w mlp.Workspace
				before := Loss(&w, p.Net, p.Validation)
				outcome := mustTrain(t, p, c)
				if after := Loss(&w, p.Net, p.Validation); after > before/3 || outcome.Loss != Loss(&w, p.Net, p.Train) {
					t.Errorf("%v %v: validation loss from %v to %v, %+v", sizes, acts, before, after, outcome)
				}
			}
		}
	})
}

// Least squares with decay has one optimum, which linear algebra gives.
func TestTrainersReachTheRidgeSolution(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		p := taughtProblem([]int{6, 1}, "", mlp.Linear, 90, 2)
		c.Penalty, c.ErrorChange = Penalty{Kind: Decay, Strength: 30, Biases: true}, 0
		if c.Anneal = true; c.Algorithm == Backprop {
			c.LearningRate = 0.0002
		}
		x := mat.NewDense(90+7, 7, nil)
		for r := range 90 {
			x.SetRow(r, append(widened(p.Train.X[6*r:][:6]), 1))
		}
		for i := range 7 {
			x.Set(90+i, i, math.Sqrt(30))
		}
		var want mat.VecDense
		if err := want.SolveVec(x, mat.NewVecDense(97, append(widened(p.Train.Y), make([]float64, 7)...))); err != nil {
			t.Fatal(err)
		}
		c.MaxEpochs = 1000
		mustTrain(t, p, c)
		if got := widened(p.Net.W); floats.Distance(got, want.RawVector().Data, math.Inf(1)) > 2e-3 {
			t.Errorf("weights %v, want %v", got, want.RawVector().Data)
		}
	})
}

// Each rule is written here as its paper has it, for one weight, and run on exact gradients.
func TestUpdateRules(t *testing.T) {
	type state struct{ a, b float64 }
	rules := map[string]func(s *state, g float64, epoch int) (step float64){
		BatchBackprop: func(s *state, g float64, _ int) float64 {
			s.a = 0.9*s.a - 0.05*g/70
			return s.a
		},
		Adam: func(s *state, g float64, epoch int) float64 {
			s.a, s.b = 0.9*s.a+0.1*g/70, 0.999*s.b+0.001*g*g/70/70
			t := float64(epoch + 1)
			return -0.005 * (1 - float64(epoch)/8) * s.a / (1 - math.Pow(0.9, t)) / (math.Sqrt(s.b/(1-math.Pow(0.999, t))) + 1e-8)
		},
		Rprop: func(s *state, g float64, epoch int) float64 {
			switch {
			case epoch == 0:
				s.b = 0.07
			case g*s.a > 0:
				s.b *= 1.2
			case g*s.a < 0:
				s.a, s.b = 0, s.b/2
				return 0
			}
			s.a = g
			return -math.Copysign(s.b, g)
		},
	}
	for algorithm, rule := range rules {
		p, c := taughtProblem([]int{3, 4, 2}, mlp.Tanh, mlp.Softmax, 70, 3), Defaults(algorithm)
		c.MaxEpochs, c.BatchSize, c.Anneal, c.ClassWeights = 8, 1000, true, []float64{1, 3}
		w := widened(p.Net.W)
		states, karnin := make([]state, len(w)), make([]float64, len(w))
		for epoch := range c.MaxEpochs {
			for i, g := range fd.Gradient(nil, func(w []float64) float64 { return exactObjective(p, c, w) }, w, central) {
				step := rule(&states[i], g, epoch)
				w[i], karnin[i] = w[i]+step, karnin[i]-g*step
			}
		}
		p.Karnin = make([]float64, len(w))
		mustTrain(t, p, c)
		cases.Near(t, algorithm, p.Net.W, w)
		cases.Near(t, algorithm+": Karnin's sums", p.Karnin, karnin)
	}
}

func TestPrunedWeightsStayZeroAndRunsRepeat(t *testing.T) {
	t.Cleanup(func() { _ = kernel.Use("") })
	eachAlgorithm(t, func(t *testing.T, c Config) {
		for seed := range uint64(21) {
			results := map[string][]any{}
			for _, path := range append(kernel.Paths(), kernel.Paths()[0]) {
				if err := kernel.Use(path); err != nil {
					t.Fatal(err)
				}
				got := trainMasked(t, seed, c)
				if twin, ok := results[kernel.Arithmetic()]; ok && !reflect.DeepEqual(got, twin) {
					t.Fatalf("seed %d: other bits on %s", seed, path)
				}
				results[kernel.Arithmetic()] = got
			}
		}
	})
}

func trainMasked(t *testing.T, seed uint64, c Config) []any {
	p, drawn := drawProblem(seed)
	c.Penalty, c.ClassWeights, c.MaxEpochs = drawn.Penalty, drawn.ClassWeights, 6
	c.Penalty.Strength = 0.1
	n, rng := p.Net, rand.New(rand.NewPCG(seed, 1))
	for i := range n.W {
		n.Live = append(n.Live, i == len(n.W)-1 || rng.IntN(3) > 0)
	}
	p.Karnin = make([]float64, len(n.W))
	rows := slices.Concat(p.Train.X, p.Train.Y)
	outcome := mustTrain(t, p, c)
	for i, live := range n.Live {
		if !live && (n.W[i] != 0 || p.Karnin[i] != 0) {
			t.Fatalf("seed %d: pruned weight %d is %v, and its sum %v", seed, i, n.W[i], p.Karnin[i])
		}
	}
	if outcome.Diverged || !slices.Equal(rows, slices.Concat(p.Train.X, p.Train.Y)) {
		t.Fatalf("seed %d: diverged, or changed the rows: %+v", seed, outcome)
	}
	return []any{n.W, p.Karnin, outcome}
}

func TestKarninsSumsAddUpToAboutTheFallInLoss(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		if c.Algorithm == Backprop || c.Algorithm == Adam {
			return // their sums follow single rows and batches, and are checked exactly elsewhere
		}
		p := taughtProblem([]int{4, 5, 2}, mlp.Tanh, mlp.Linear, 200, 4)
		p.Karnin, c.MaxEpochs = make([]float64, len(p.Net.W)), 10
		before := Loss(new(mlp.Workspace), p.Net, p.Train)
		fall := before - mustTrain(t, p, c).Loss
		// A first-order sum counts a step to the bottom of a parabola twice.
		if ratio := floats.Sum(p.Karnin) / fall; ratio < 0.9 || ratio > 2.5 {
			t.Errorf("the sums are %v times the fall", ratio)
		}
	})
}

func TestEpochsDoNotAllocate(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		for _, c.Penalty.Kind = range penaltyKinds {
			s, err := newSession(holdOut(taughtProblem([]int{5, 7, 3}, mlp.Tanh, mlp.Softmax, 200, 1), 50), c)
			if err != nil {
				t.Fatal(err)
			}
			trainer := s.trainer()
			if count := testing.AllocsPerRun(3, func() { s.record(trainer.epoch()) }); count > 0 {
				t.Errorf("%v allocations with %s", count, c.Penalty.Kind)
			}
		}
	})
}

func TestPenaltiesShrinkWhatTheyMeasure(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		c.MaxEpochs, c.AutoDecay = 60, 0
		trained := func() *Problem {
			p := taughtProblem([]int{4, 6, 3}, mlp.Tanh, mlp.Softmax, 150, 5)
			mustTrain(t, p, c)
			return p
		}
		free := trained()
		for _, kind := range penaltyKinds[1:] {
			c.Penalty = Penalty{Kind: kind, Strength: 0.3, Scale: 1}
			size := func(p *Problem) float64 {
				return exactObjective(p, c, widened(p.Net.W)) - exactObjective(p, Config{}, widened(p.Net.W))
			}
			// Soft sharing moves its own target, which this measure does not follow.
			if held := trained(); slices.Equal(held.Net.W, free.Net.W) || kind != SoftSharing && size(held) >= size(free) {
				t.Errorf("%s is %v with the penalty and %v without", kind, size(held), size(free))
			}
		}
	})
}

func TestBalancedClassesCountAlike(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		// With inputs that say nothing, the best outputs are the weighted shares of the classes.
		s := &dataset.Set{X: make([]float32, 100), Y: make([]float32, 200), Class: make([]int32, 100), Rows: 100, In: 1, Out: 2}
		for r := range s.Class {
			if r%10 == 5 {
				s.Class[r] = 1
			}
			s.Y[2*r+int(s.Class[r])] = 1
		}
		for balance, want := range map[bool]float64{false: 0.1, true: 0.5} {
			n := mlp.New([]int{1, 2}, []mlp.Activation{mlp.Softmax})
			c.BalanceClasses = balance
			mustTrain(t, &Problem{Net: n, Train: s}, c)
			if got := new(mlp.Workspace).Forward(n, s.X, 1)[1]; math.Abs(float64(got)-want) > 0.02 {
				t.Errorf("balance %v: the rare class has the output %v, want %v", balance, got, want)
			}
		}
	})
}
