package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// backprop is online back-propagation: one update per row, in the rows' order.
type backprop struct {
	problem            *Problem
	rate, momentum     float32
	classWeights       []float32
	space              mlp.Workspace
	deltas             [][]float32 // dE/d(net input), per layer
	gradient, velocity []float32
	sum                []float64 // of the epoch's gradients
}

func newBackprop(p *Problem, c Config) *backprop {
	count := len(p.Net.W)
	b := &backprop{
		problem: p, rate: float32(c.LearningRate), momentum: float32(c.Momentum), classWeights: classWeights(c, p.Train),
		gradient: make([]float32, count), velocity: make([]float32, count), sum: make([]float64, count),
	}
	for _, size := range p.Net.Sizes[1:] {
		b.deltas = append(b.deltas, make([]float32, size))
	}
	return b
}

func (b *backprop) epoch() progress {
	p, loss := b.problem, 0.0
	clear(b.sum)
	for row := range p.Train.Rows {
		loss += b.rowGradient(row)
		for i, g := range b.gradient {
			if p.Net.Live != nil && !p.Net.Live[i] {
				continue
			}
			b.velocity[i] = b.momentum*b.velocity[i] - b.rate*g
			p.Net.W[i] += b.velocity[i]
			b.sum[i] += float64(g)
			if p.Karnin != nil {
				p.Karnin[i] -= float64(g * b.velocity[i])
			}
		}
	}
	squares := 0.0
	for _, g := range b.sum {
		squares += g * g
	}
	return progress{loss: loss, gradientNorm: math.Sqrt(squares)}
}

// rowGradient fills b.gradient for one row and returns that row's loss.
func (b *backprop) rowGradient(row int) float64 {
	n, s, last := b.problem.Net, b.problem.Train, b.problem.Net.Layers()-1
	x := s.X[row*s.In:][:s.In]
	_, values := b.space.Trace(n, x, 1)
	weight, loss := float32(1), 0.0
	if b.classWeights != nil {
		weight = b.classWeights[s.Class[row]]
	}
	for k, y := range values[last] {
		t := s.Y[row*s.Out+k]
		b.deltas[last][k] = weight * (y - t)
		if n.Acts[last] == mlp.Softmax {
			loss -= float64(t) * math.Log(max(float64(y), 1e-38))
		} else {
			loss += float64((y-t)*(y-t)) / 2
			b.deltas[last][k] *= n.Acts[last].Slope(y)
		}
	}
	for i := last; i >= 0; i-- {
		l, inputs := n.Layer(i), x
		if i > 0 {
			inputs = values[i-1]
			for k, z := range inputs {
				sum := float32(0)
				for j, delta := range b.deltas[i] {
					sum += delta * l.Row(j)[k]
				}
				b.deltas[i-1][k] = sum * n.Acts[i-1].Slope(z)
			}
		}
		for j, delta := range b.deltas[i] {
			g := b.gradient[l.Offset+j*(l.In+1):]
			for k, v := range inputs {
				g[k] = delta * v
			}
			g[l.In] = delta
		}
	}
	return float64(weight) * loss
}
