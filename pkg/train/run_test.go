package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func TestStopRules(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		c.GradientNorm, c.ErrorChange, c.ValidationFailures = 0, 0, 0
		for _, rule := range []struct {
			set    func(c *Config)
			stop   Reason
			epochs int
		}{
			{func(c *Config) { c.MaxEpochs = 0 }, StopEpochs, 0},
			{func(c *Config) { c.MaxEpochs = 7 }, StopEpochs, 7},
			{func(c *Config) { c.MaxEpochs, c.GradientNorm = 7, 1e-9 }, StopEpochs, 7},
			{func(c *Config) { c.GradientNorm = 1e9 }, StopGradient, 1},
			{func(c *Config) { c.ErrorChange = 1e9 }, StopChange, 2},
		} {
			config := c
			rule.set(&config)
			got := mustTrain(t, holdOut(taughtProblem([]int{4, 6, 3}, mlp.Tanh, mlp.Softmax, 200, 6), 50), config)
			if got.Stop != rule.stop || got.Epochs != rule.epochs {
				t.Errorf("got %+v, want %s after %d", got, rule.stop, rule.epochs)
			}
		}
	})
}

func TestValidationKeepsTheBestWeights(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		p := holdOut(taughtProblem([]int{10, 20, 2}, mlp.Tanh, mlp.Linear, 140, 7), 100)
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range p.Train.Y {
			p.Train.Y[i] += float32(rng.NormFloat64())
		}
		p.Curve, c.ValidationFailures, c.AutoDecay = true, 5, 0
		outcome := mustTrain(t, p, c)
		best := slices.MinFunc(outcome.Curve, func(a, b Point) int { return int(math.Copysign(1, a.Validation-b.Validation)) })
		got, most := Loss(new(mlp.Workspace), p.Net, p.Validation)/100, best.Validation
		if c.Algorithm == Auto {
			most *= 1.05
		}
		if outcome.Stop != StopValidation || outcome.Epochs != best.Epoch+5 || got > most {
			t.Errorf("%s after %d with %v, but the best was %+v", outcome.Stop, outcome.Epochs, got, best)
		}
	})
}

func TestCurveStaysShortAndEven(t *testing.T) {
	p, c := taughtProblem([]int{2, 2}, "", mlp.Softmax, 10, 1), Gaona2012()
	p.Curve = true
	curve := mustTrain(t, p, c).Curve
	if len(curve) != 1+10000/64 || curve[1].Epoch != 64 || curve[0].Train <= curve[1].Train {
		t.Errorf("%d points from %v", len(curve), curve[:2])
	}
}

func TestDivergenceIsAnOutcome(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		p := holdOut(taughtProblem([]int{3, 4, 1}, mlp.Linear, mlp.Linear, 60, 1), 10)
		if c.LearningRate = 1e30; c.Algorithm != Backprop && c.Algorithm != BatchBackprop && c.Algorithm != Adam {
			p.Train.X[0] = 1e30
		}
		if got := mustTrain(t, p, c); !got.Diverged || got.Stop != StopDiverged || !math.IsInf(got.Loss, 1) {
			t.Errorf("got %+v", got)
		}
	})
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	eachAlgorithm(t, func(t *testing.T, c Config) {
		if _, err := Run(ctx, taughtProblem([]int{2, 2}, "", mlp.Softmax, 10, 1), c); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestRefusals(t *testing.T) {
	for want, spoil := range map[string]func(p *Problem, c *Config){
		`unknown algorithm "sgd"`: func(_ *Problem, c *Config) { c.Algorithm = "sgd" },
		`unknown penalty "l1"`:    func(_ *Problem, c *Config) { c.Penalty.Kind = "l1" },
		"finite":                  func(_ *Problem, c *Config) { c.LearningRate = math.NaN() },
		"needs a learning_rate":   func(_ *Problem, c *Config) { c.Algorithm = Adam },
		"momentum must":           func(_ *Problem, c *Config) { c.Momentum = 1 },
		"3 class_weights for 2":   func(_ *Problem, c *Config) { c.ClassWeights = []float64{1, 2, 3} },
		"all 0":                   func(_ *Problem, c *Config) { c.ClassWeights = []float64{0, 0} },
		"need classes":            func(p *Problem, c *Config) { c.BalanceClasses, p.Train.Class = true, nil },
		"no output for":           func(p *Problem, c *Config) { c.BalanceClasses, p.Train.Class[0] = true, dataset.Unseen },
		"only the last layer":     func(p *Problem, _ *Config) { p.Net.Acts[0] = mlp.Softmax },
		"not all among":           func(p *Problem, _ *Config) { p.Net.Acts[0] = "gelu" },
		"suit classes":            func(p *Problem, _ *Config) { p.Train.Unit = []float64{1, 1} },
		"no training rows":        func(p *Problem, _ *Config) { p.Train.Rows = 0 },
		"too few for 11 rows":     func(p *Problem, _ *Config) { p.Train.Rows++ },
		"but the net has 2":       func(p *Problem, _ *Config) { p.Train.In = 1 },
		"a mask for 1":            func(p *Problem, _ *Config) { p.Net.Live = []bool{true} },
		"use lbfgs, adam or auto": func(p *Problem, c *Config) { c.Algorithm, p.Net.Sizes[1] = LevenbergMarquardt, 100_000 },
	} {
		p, c := taughtProblem([]int{2, 3, 2}, mlp.Tanh, mlp.Softmax, 10, 1), Defaults(Auto)
		spoil(p, &c)
		if _, err := Run(t.Context(), p, c); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMemoryCoversWhatIsAllocated(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, c Config) {
		for _, sizes := range [][]int{{20, 30, 5}, {400, 2}, {3, 12, 12, 30}} {
			p := holdOut(taughtProblem(sizes, mlp.Tanh, mlp.Softmax, 200, 1), 70)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			c.MaxEpochs = 2
			mustTrain(t, p, c)
			runtime.ReadMemStats(&after)
			if used, said := int64(after.TotalAlloc-before.TotalAlloc), Memory(c, sizes, 130); used > said {
				t.Errorf("%v: allocated %d bytes, said %d", sizes, used, said)
			}
		}
	})
}
