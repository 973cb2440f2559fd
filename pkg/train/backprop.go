package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Online back-propagation makes one update per row, in the rows' order. A net
// with one hidden layer goes through the fused kernel, alone or in a Pool, if that
// has its penalty. Any other goes layer by layer.

func newBackprop(p *Problem, c Config) trainer {
	if !fusable(c, p.Net.Sizes) {
		return newLayered(p, c)
	}
	alone := &fusedAlone{fused: newFused(p, c, overlapsOf)}
	alone.kernel.Load(alone.rule, []*kernel.OnlineNet{&alone.net})
	return alone
}

func fusable(c Config, sizes []int) bool {
	_, _, known := onlinePenalty(c.Penalty)
	return c.Algorithm == Backprop && len(sizes) == 3 && (known || !c.Penalty.Active())
}

// onlinePenalty returns a penalty as the fused kernel knows it, if it does.
func onlinePenalty(p Penalty) (kind kernel.OnlinePenalty, shape float32, known bool) {
	switch p.Kind {
	case Elimination:
		return kernel.OnlineElimination, float32(p.Scale * p.Scale), true
	case Lasso:
		return kernel.OnlineLasso, lassoSharpness, true
	}
	return kernel.OnlineDecay, 0, p.Kind == Decay
}

var onlineActivations = map[mlp.Activation]kernel.OnlineActivation{
	mlp.Softmax: kernel.OnlineSoftmax, mlp.Linear: kernel.OnlineLinear, mlp.ReLU: kernel.OnlineReLU,
	mlp.Tanh: kernel.OnlineTanh, mlp.Logistic: kernel.OnlineLogistic,
}

// fused is a problem as the fused kernel sees it.
type fused struct {
	rule    kernel.OnlineRule
	net     kernel.OnlineNet
	penalty *penalty
	travel
}

func overlapsOf(s *dataset.Set) []float32 { return kernel.Overlaps(s.X, s.Rows, s.In) }

func newFused(p *Problem, c Config, overlaps func(*dataset.Set) []float32) *fused {
	n, s := p.Net, p.Train
	f := &fused{
		rule: kernel.OnlineRule{
			Inputs: s.In, Outputs: s.Out, Rows: s.Rows,
			Hidden: onlineActivations[n.Acts[0]], Output: onlineActivations[n.Acts[1]],
			Rate: float32(c.LearningRate), Momentum: float32(c.Momentum),
		},
		net: kernel.OnlineNet{Units: n.Sizes[1], W: n.W, X: s.X, Y: s.Y, Live: n.Live, Karnin: p.Karnin, RowWeights: rowWeights(p, c)},
	}
	if c.Penalty.Active() {
		f.rule.Penalty, f.rule.Shape, _ = onlinePenalty(c.Penalty)
		f.rule.Decay = float32(c.LearningRate * c.Penalty.Strength / float64(s.Rows))
		if c.Penalty.Biases {
			f.rule.BiasDecay = f.rule.Decay
		}
	}
	f.rule.Weighted = f.net.RowWeights != nil
	if f.rule.Full = c.Momentum > 0 || c.Penalty.Active() || f.rule.Weighted || n.Live != nil || p.Karnin != nil; f.rule.Full {
		f.net.Velocity = make([]float32, len(n.W))
	} else if kernel.DeferringPays(s.In, f.net.Units) {
		f.rule.Deferred, f.net.Overlaps = true, overlaps(s)
	}
	f.penalty, f.travel = newPenalty(c.Penalty, n), newTravel(n.W, c)
	return f
}

// progress reports on the epoch that the kernel has just run.
func (f *fused) progress() progress {
	return progress{loss: f.net.Loss + f.penalty.value(), gradientNorm: f.gradientNorm(f.net.W, f.net.Velocity)}
}

type fusedAlone struct {
	*fused
	kernel kernel.Online
}

func (f *fusedAlone) epoch() progress {
	f.kernel.Epoch()
	return f.progress()
}

// rowWeights returns how much each training row counts, or nil if all count 1.
func rowWeights(p *Problem, c Config) []float32 {
	byClass := c.WeightsByClass(p.Train)
	if byClass == nil {
		return nil
	}
	weights := make([]float32, p.Train.Rows)
	for row := range weights {
		weights[row] = byClass[p.Train.Class[row]]
	}
	return weights
}

// travel finds the gradient summed over an epoch from how far the weights went.
// Each update moves (1−momentum)·w + momentum·velocity by exactly −rate·gradient.
type travel struct {
	rate, momentum float64
	start          []float64 // of that quantity
}

func newTravel(w []float32, c Config) travel {
	t := travel{c.LearningRate, c.Momentum, make([]float64, len(w))}
	t.gradientNorm(w, nil)
	return t
}

// gradientNorm returns the norm of the gradients' sum since its last call.
// A nil velocity is zero.
func (t *travel) gradientNorm(w, velocity []float32) float64 {
	squares := 0.0
	for i, start := range t.start {
		now := (1 - t.momentum) * float64(w[i])
		if velocity != nil {
			now += t.momentum * float64(velocity[i])
		}
		squares += (now - start) * (now - start)
		t.start[i] = now
	}
	return math.Sqrt(squares) / t.rate
}
