package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// narrowRows is the most rows whose gradient is summed in float32.
const narrowRows = 16 * mlp.BatchRows

// An objective is E + λR as a function of a net's weights.
type objective struct {
	net          *mlp.Net
	set          *dataset.Set
	classWeights []float32
	penalty      *penalty // nil if there is none
	live         []float32
	karnin       []float64
	abandoned    func() bool
	batch        mlp.Batch
	narrow       []float32 // a gradient in float32
}

func newObjective(p *Problem, c Config) *objective {
	o := &objective{
		net: p.Net, set: p.Train, classWeights: c.WeightsByClass(p.Train), penalty: newPenalty(c.Penalty, p.Net),
		karnin: p.Karnin, abandoned: p.abandoned, narrow: kernel.Floats[float32](len(p.Net.W)),
	}
	if p.Net.Live != nil {
		o.live = kernel.Floats[float32](len(p.Net.W))
		for i, live := range p.Net.Live {
			if live {
				o.live[i] = 1
			}
		}
	}
	return o
}

// Gradient returns the derivatives of Loss by the net's weights, and Loss itself.
// Those of pruned weights are 0.
func Gradient(n *mlp.Net, s *dataset.Set) (gradient []float64, loss float64) {
	o := newObjective(&Problem{Net: n, Train: s}, Config{})
	gradient = o.vector()
	return gradient, o.gradient(gradient)
}

// vector returns zeros, one per weight.
func (o *objective) vector() []float64 { return kernel.Floats[float64](len(o.net.W)) }

// value returns the objective at the net's weights.
func (o *objective) value() float64 {
	sum := 0.0
	for at := 0; at < o.set.Rows && !o.abandoned(); at += mlp.BatchRows {
		sum += o.pass(o.set, at, o.penalty.onUnits())
	}
	return sum + o.penalty.value()
}

// gradient sets g to the objective's gradient and returns its value.
func (o *objective) gradient(g []float64) float64 {
	clear(g)
	sum := 0.0
	for from := 0; from < o.set.Rows && !o.abandoned(); from += narrowRows {
		sum += o.narrowGradient(o.set, from, min(from+narrowRows, o.set.Rows), o.set.Rows)
		kernel.Widen(g, o.narrow)
	}
	return sum + o.penalty.value()
}

// narrowGradient sets o.narrow to the gradient for the rows from..to of s, with
// their share of the penalty if all rows number total. It returns their loss.
func (o *objective) narrowGradient(s *dataset.Set, from, to, total int) float64 {
	sum := 0.0
	for at := from; at < to; at += mlp.BatchRows {
		sum += o.pass(s, at, true)
		o.batch.Gradient(o.narrow, at > from)
	}
	o.penalty.addGradient(o.narrow, float32(to-from)/float32(total))
	if o.live != nil {
		kernel.Multiply(o.narrow, o.live)
	}
	return sum
}

// pass takes a batch of rows forwards, and backwards if asked. It returns
// their loss and, on the way back, their terms of a penalty on the units.
func (o *objective) pass(s *dataset.Set, at int, back bool) float64 {
	b, n := &o.batch, o.net
	forward(b, n, s, at, o.classWeights)
	sum := b.Loss(n, s.Y[at*s.Out:])
	for i := n.Layers() - 1; back && i > 0; i-- {
		delta := b.Deltas[i-1]
		b.Backward(n, i, delta, b.Deltas[i])
		if o.penalty.onUnits() {
			sum += o.penalty.addUnits(delta, b.Values[i], b.Rows)
		}
		n.Acts[i-1].Back(delta, b.Values[i])
	}
	return sum
}

// position returns the net's weights in float64.
func (o *objective) position() []float64 {
	w := o.vector()
	kernel.Widen(w, o.net.W)
	return w
}

// try sets the net's weights to w + size·direction.
func (o *objective) try(w []float64, size float64, direction []float64) {
	weights, direction := o.net.W[:len(w)], direction[:len(w)]
	for i := range w {
		weights[i] = float32(w[i] + size*direction[i])
	}
}

// move takes the step size·direction from w, where the gradient was g.
func (o *objective) move(w []float64, size float64, direction, g []float64) {
	o.try(w, size, direction)
	kernel.Axpy(w, size, direction)
	for i := range o.karnin {
		o.karnin[i] -= g[i] * size * direction[i]
	}
}

// progress reports an epoch. The norm is that of the gradient of the mean
// squared error, as in MATLAB.
func (o *objective) progress(value float64, g []float64) progress {
	return progress{loss: value, gradientNorm: 2 * norm(g) / float64(o.set.Rows*o.set.Out)}
}

// settle ends an epoch of a trainer that carries the objective's value and
// gradient into the next, which go stale if the penalty refits itself.
func (o *objective) settle(value *float64, g []float64) progress {
	if o.penalty.refit() {
		*value = o.gradient(g)
	}
	return o.progress(*value, g)
}

func norm(x []float64) float64 { return math.Sqrt(kernel.Dot(x, x)) }

// giveUp puts the net back at w, from which no step lowers the objective.
func (o *objective) giveUp(w []float64) progress {
	o.try(w, 0, w)
	return progress{converged: true}
}
