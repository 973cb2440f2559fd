package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func onEveryPath(t *testing.T, f func(t *testing.T)) {
	t.Helper()
	defer kernel.Use(kernel.Path()) //nolint:errcheck // it is in use
	for _, path := range kernel.Paths() {
		if err := kernel.Use(path); err != nil {
			t.Fatal(err)
		}
		t.Run(path, f)
	}
}

func TestKnownOnlineEpoch(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		cases.Each(t, func(t *testing.T, c cases.Case) {
			want := c.Expected.OnlineEpoch
			config := Config{Algorithm: Backprop, LearningRate: want.Rate, Momentum: want.Momentum}
			fused, layered := &Problem{Net: c.Net(), Train: c.Train()}, &Problem{Net: c.Net(), Train: c.Train()}
			newBackprop(fused, config).epoch()
			newLayered(layered, config).epoch()
			for name, w := range map[string][]float32{"fused": fused.Net.W, "layered": layered.Net.W} {
				if c.Net().Acts[0] != mlp.Tanh {
					cases.Near(t, name, w, want.W)
					continue
				}
				// This epoch is chaotic: in exact arithmetic, rounding only the case's
				// inputs to float32 moves its result by 0.006.
				for i := range w {
					if !(math.Abs(float64(w[i])-want.W[i]) < 0.02) {
						t.Errorf("%s[%d] = %v, want %v", name, i, w[i], want.W[i])
					}
				}
			}
		})
	})
}

// definedBackprop is online back-propagation as defined, on the batch trainers' gradient.
type definedBackprop struct {
	*objective
	config   Config
	velocity []float64
}

func (d *definedBackprop) epoch() progress {
	sum, loss := d.vector(), 0.0
	for row := range d.set.Rows {
		one := *d.set
		one.X, one.Y, one.Rows = one.X[row*one.In:], one.Y[row*one.Out:], 1
		if one.Class != nil {
			one.Class = one.Class[row:]
		}
		loss += d.narrowGradient(&one, 0, 1, d.set.Rows)
		for i, g := range d.narrow {
			d.velocity[i] = d.config.Momentum*d.velocity[i] - d.config.LearningRate*float64(g)
			d.net.W[i] += float32(d.velocity[i])
			sum[i] += float64(g)
			if d.karnin != nil {
				d.karnin[i] -= float64(g) * d.velocity[i]
			}
		}
	}
	d.penalty.refit()
	return progress{loss: loss + d.penalty.value(), gradientNorm: math.Sqrt(kernel.Dot(sum, sum))}
}

// randomOnline draws a problem and a config with any of the options of online back-propagation.
func randomOnline(seed uint64) (*Problem, Config) {
	rng := rand.New(rand.NewPCG(seed, 7))
	sizes := make([]int, []int{2, 3, 3, 3, 4, 5}[rng.IntN(6)])
	for i := range sizes {
		sizes[i] = 2 + rng.IntN(20)
	}
	acts := []mlp.Activation{mlp.Logistic, mlp.Tanh, mlp.ReLU, mlp.Linear, mlp.Softmax}
	p := taughtProblem(sizes, acts[rng.IntN(4)], acts[rng.IntN(5)], 1+rng.IntN(12), seed)
	c := Config{Algorithm: Backprop, LearningRate: 0.003, Momentum: 0.6 * float64(rng.IntN(2)), MaxEpochs: 3}
	if rng.IntN(2) == 0 {
		kinds := []string{Decay, Decay, Decay, Elimination, Chauvin, SoftSharing, Smoothing, GroupLasso, Lasso}
		c.Penalty = Penalty{Kind: kinds[rng.IntN(len(kinds))], Strength: 0.2, Scale: 1, Biases: rng.IntN(2) == 0}
	}
	c.BalanceClasses = !p.Train.Regression() && rng.IntN(3) == 0
	if rng.IntN(3) == 0 {
		p.Karnin = make([]float64, len(p.Net.W))
	}
	if rng.IntN(3) == 0 {
		for range p.Net.W {
			p.Net.Live = append(p.Net.Live, rng.IntN(4) > 0)
		}
		p.Net.Mask()
	}
	return p, c
}

func TestBackpropFollowsItsDefinition(t *testing.T) {
	sameBits := map[string][]float64{}
	onEveryPath(t, func(t *testing.T) {
		for seed := range uint64(200) {
			results := func(start func(*Problem, Config) trainer) (all []float64) {
				p, c := randomOnline(seed)
				trainer := start(p, c)
				for range 2 {
					progress := trainer.epoch()
					all = append(all, progress.loss, progress.gradientNorm)
				}
				for i, w := range p.Net.W {
					if all = append(all, float64(w)); p.Net.Live != nil && !p.Net.Live[i] && w != 0 {
						t.Fatalf("seed %d: a pruned weight moved", seed)
					}
				}
				return append(all, p.Karnin...)
			}
			got, want := results(newBackprop), results(func(p *Problem, c Config) trainer {
				o := newObjective(p, c)
				return &definedBackprop{o, c, o.vector()}
			})
			for i := range want {
				if !(math.Abs(got[i]-want[i]) <= 1e-4*(0.1+math.Abs(want[i]))) {
					t.Fatalf("seed %d: result %d is %v, want %v", seed, i, got[i], want[i])
				}
			}
			key := fmt.Sprint(kernel.Arithmetic(), seed)
			if other, ok := sameBits[key]; ok && !slices.Equal(got, other) {
				t.Fatalf("seed %d: other bits than on a path of the same arithmetic", seed)
			}
			sameBits[key] = got
		}
	})
}

func TestDeferredBackpropFollowsItsDefinition(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		c := Config{Algorithm: Backprop, LearningRate: 0.05}
		problem := func() *Problem { return taughtProblem([]int{70, 25, 3}, mlp.Tanh, mlp.Softmax, 100, 1) }
		got, want := problem(), problem()
		deferred, o := newBackprop(got, c).(*fusedAlone), newObjective(want, c)
		if !deferred.rule.Deferred {
			t.Fatal("the updates are not deferred")
		}
		defined := definedBackprop{o, c, o.vector()}
		for range 2 {
			if a, b := deferred.epoch().loss, defined.epoch().loss; !(math.Abs(a-b) <= 1e-5*b) {
				t.Errorf("the loss is %v, want %v", a, b)
			}
		}
		for i, w := range want.Net.W {
			if !(math.Abs(float64(got.Net.W[i]-w)) <= 1e-5) {
				t.Fatalf("weight %d is %v, want %v", i, got.Net.W[i], w)
			}
		}
	})
}

func TestKarninSumsLeaveANarrowNetAsItIs(t *testing.T) {
	onEveryPath(t, func(t *testing.T) {
		var weights [2][]float32
		for i := range weights {
			p := taughtProblem([]int{3, 19, 2}, mlp.Logistic, mlp.Logistic, 50, 1)
			if i == 1 {
				p.Karnin = make([]float64, len(p.Net.W))
			}
			newBackprop(p, Silvestre2006()).epoch()
			weights[i] = p.Net.W
		}
		if !slices.Equal(weights[0], weights[1]) {
			t.Error("the weights differ")
		}
	})
}

func TestOnlineEpochsAllocateNothing(t *testing.T) {
	for seed := range uint64(40) {
		p, c := randomOnline(seed)
		if c.Penalty.Kind == SoftSharing {
			continue // refitting its mixture allocates a few words
		}
		trainer := newBackprop(p, c)
		if count := testing.AllocsPerRun(3, func() { trainer.epoch() }); count > 0 {
			t.Errorf("seed %d: %v allocations", seed, count)
		}
	}
}
