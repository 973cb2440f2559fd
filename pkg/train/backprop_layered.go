package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// layered is online back-propagation for any depth and penalty.
type layered struct {
	problem    *Problem
	net        mlp.Net // the problem's, with padded weights
	layers     []mlp.Layer
	penalty    *penalty
	rowWeights []float32
	output     kernel.OnlineActivation
	travel

	// Entry i belongs to the inputs of layer i, and ends with the bias's place.
	values, deltas                   [][]float32
	gradient, velocity, karnin, live []float32
}

func newLayered(p *Problem, c Config) *layered {
	count := len(p.Net.W)
	b := &layered{
		problem: p, net: *p.Net, rowWeights: rowWeights(p, c), travel: newTravel(p.Net.W, c),
		output:   onlineActivations[p.Net.Acts[p.Net.Layers()-1]],
		gradient: kernel.RowFloats(count), velocity: kernel.RowFloats(count),
		karnin: kernel.RowFloats(count), live: kernel.RowFloats(count),
	}
	b.net.W = kernel.RowFloats(count)
	copy(b.net.W, p.Net.W)
	b.penalty = newPenalty(c.Penalty, &b.net)
	for i := range b.live {
		if b.net.Live == nil || b.net.Live[i] {
			b.live[i] = 1
		}
	}
	for i, size := range b.net.Sizes {
		b.values, b.deltas = append(b.values, kernel.RowFloats(size+1)), append(b.deltas, kernel.RowFloats(size+1))
		b.values[i][size] = 1
	}
	for i := range b.net.Layers() {
		b.layers = append(b.layers, b.net.Layer(i))
	}
	return b
}

func (b *layered) epoch() progress {
	p, loss := b.problem, 0.0
	for row := range p.Train.Rows {
		loss += b.forward(row)
		loss += b.back()
		b.penalty.addGradient(b.gradient, 1/float32(p.Train.Rows))
		kernel.RowStep(b.net.W, b.velocity, b.karnin, b.gradient, b.live, float32(b.rate), float32(b.momentum))
		if p.Karnin != nil && ((row+1)%kernel.SumRows == 0 || row+1 == p.Train.Rows) {
			kernel.Widen(p.Karnin, b.karnin)
			clear(b.karnin)
		}
	}
	b.penalty.refit()
	copy(p.Net.W, b.net.W)
	return progress{loss: loss + b.penalty.value(), gradientNorm: b.gradientNorm(b.net.W, b.velocity)}
}

// forward finds a row's values and its outputs' deltas, and returns its loss.
func (b *layered) forward(row int) float64 {
	s, weight := b.problem.Train, float32(1)
	copy(b.values[0], s.X[row*s.In:][:s.In])
	for i, l := range b.layers {
		values := b.values[i+1][:l.Out]
		kernel.RowForward(values, l.W, b.values[i])
		if act := b.net.Acts[i]; act != mlp.Softmax {
			act.Apply(values, values, l.Out)
		}
	}
	if b.rowWeights != nil {
		weight = b.rowWeights[row]
	}
	deltas := b.deltas[len(b.layers)][:s.Out]
	copy(deltas, b.values[len(b.layers)])
	return float64(weight) * b.output.Deltas(deltas, s.Y[row*s.Out:], weight)
}

// back fills the gradient, and returns the row's share of a penalty on the units.
func (b *layered) back() (penalty float64) {
	for i := len(b.layers) - 1; i > 0; i-- {
		l := b.layers[i]
		kernel.RowBack(b.deltas[i], l.W, b.deltas[i+1][:l.Out])
		deltas, values := b.deltas[i][:l.In], b.values[i][:l.In]
		if b.penalty.onUnits() {
			penalty += chauvinRow(deltas, values, float32(b.penalty.Strength))
		}
		b.net.Acts[i-1].Back(deltas, values)
	}
	// A layer's gradient overruns into the next one's, so they go in order.
	for i, l := range b.layers {
		kernel.RowOuter(b.gradient[l.Offset:], b.deltas[i+1][:l.Out], b.values[i])
	}
	return penalty
}

// chauvinRow returns strength·Σ ln(1+z²), and adds its derivatives to deltas.
func chauvinRow(deltas, values []float32, strength float32) float64 {
	sum, product := 0.0, 1.0
	for j, z := range values {
		deltas[j] += 2 * strength * z / (1 + z*z)
		if product *= 1 + float64(z)*float64(z); product > 1e200 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return float64(strength) * (sum + math.Log(product))
}
