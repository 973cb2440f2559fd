package kernel

import (
	"math"
	"slices"
	"unsafe"
)

// The online kernels' twins work on the nets as they are, one after another.

func onlinePlainGo(g *group)       { onlineFullGo(g) }
func onlineEliminationGo(g *group) { onlineFullGo(g) }
func onlineLassoGo(g *group)       { onlineFullGo(g) }
func onlineDeferredGo(g *group)    { onlineFullGo(g) }
func onlineStacksGo(g *group)      { onlineFullGo(g) }

func interleaveGo(dst []float32, from []*float32, start, count int) {
	for lane, first := range from {
		for i, v := range unsafe.Slice(first, start+count)[start:] {
			dst[i*len(from)+lane] = v
		}
	}
}

func onlineFullGo(g *group) {
	r := &g.rule
	for _, n := range g.nets {
		size := 2*n.Units + r.Outputs
		g.hidden = slices.Grow(g.hidden[:0], size)[:size]
		values, below, above := g.hidden[:n.Units], g.hidden[n.Units:2*n.Units], g.hidden[2*n.Units:]
		second := n.Units * (r.Inputs + 1)
		for row := g.row; row <= g.finalRow; row++ {
			x := n.X[row*r.Inputs:][:r.Inputs]
			r.Hidden.layer(values, n.W, x)
			r.Output.layer(above, n.W[second:], values)
			weight := float32(1)
			if r.Weighted {
				weight = n.RowWeights[row]
			}
			n.Loss += float64(weight) * r.Output.Deltas(above, n.Y[row*r.Outputs:], -r.Rate*weight)
			clear(below)
			for k, delta := range above {
				first := second + k*(n.Units+1)
				for j, v := range n.W[first:][:len(below)] {
					below[j] += delta * v
				}
				r.update(n, first, delta, values)
			}
			for j, delta := range below {
				r.update(n, j*(r.Inputs+1), delta*r.Hidden.slope(values[j]), x)
			}
		}
	}
}

// layer computes a layer's values. It leaves softmax's net inputs as they are.
func (a OnlineActivation) layer(values, w, x []float32) {
	for j := range values {
		row := w[j*(len(x)+1):][:len(x)+1]
		sum := row[len(x)]
		for i, v := range x {
			sum += row[i] * v
		}
		switch a {
		case OnlineLogistic:
			sum = logisticGo(sum)
		case OnlineTanh:
			sum = tanhGo(sum)
		case OnlineReLU:
			sum = max(0, sum)
		}
		values[j] = sum
	}
}

func (a OnlineActivation) slope(y float32) float32 {
	switch {
	case a == OnlineLogistic:
		return y * (1 - y)
	case a == OnlineTanh:
		return 1 - y*y
	case a == OnlineReLU && y <= 0:
		return 0
	}
	return 1
}

func (p OnlinePenalty) slope(w, shape float32) float32 {
	switch p {
	case OnlineElimination:
		return 2 * w * shape / ((shape + w*w) * (shape + w*w))
	case OnlineLasso:
		return tanhGo(shape * w)
	}
	return w
}

// Deltas replaces one row's outputs by factor × dE/d(net input), and returns its
// loss E. For softmax, outputs holds the net inputs.
func (a OnlineActivation) Deltas(outputs, targets []float32, factor float32) (loss float64) {
	if a != OnlineSoftmax {
		for k, y := range outputs {
			miss := y - targets[k]
			outputs[k] = factor * miss * a.slope(y)
			loss += float64(miss*miss) / 2
		}
		return loss
	}
	most, sum, total := slices.Max(outputs), float32(0), float32(0)
	for k, y := range outputs {
		outputs[k] = expGo(y - most)
		sum, total = sum+outputs[k], total+targets[k]
		loss -= float64(targets[k] * (y - most))
	}
	for k, y := range outputs {
		outputs[k] = factor * (y/sum - targets[k])
	}
	return loss + float64(total)*math.Log(float64(sum))
}

// update moves one unit's weights, which start at first, and its bias.
func (r *OnlineRule) update(n *OnlineNet, first int, delta float32, x []float32) {
	w := n.W[first:][:len(x)+1]
	if !r.Full {
		for i, v := range x {
			w[i] += float32(delta * v) // never fused, so that it rounds as below
		}
		w[len(x)] += delta
		return
	}
	for i := range w {
		if n.Live != nil && !n.Live[first+i] {
			continue
		}
		slope := r.Penalty.slope(w[i], r.Shape)
		descent := delta - r.BiasDecay*slope
		if i < len(x) {
			descent = delta*x[i] - r.Decay*slope
		}
		step := r.Momentum*n.Velocity[first+i] + descent
		w[i], n.Velocity[first+i] = w[i]+step, step
		if n.Karnin != nil {
			n.Karnin[first+i] += float64(descent*step) / float64(r.Rate)
		}
	}
}
