package prune

import (
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// derivatives holds those of each row's loss at one layer. Each is empty until it is asked for.
type derivatives struct {
	gradient, curvature []float32 // first and second, by the units' outputs
	delta, bend         []float32 // first and second, by their net inputs
}

func (d *derivatives) forget() {
	d.gradient, d.curvature, d.delta, d.bend = d.gradient[:0], d.curvature[:0], d.delta[:0], d.bend[:0]
}

// known reports whether a layer's matrix is there already, and otherwise makes room for it.
func (b *Block) known(matrix *[]float32, layer int) bool {
	known := len(*matrix) > 0
	*matrix = resize(*matrix, b.Rows*b.net.Sizes[layer])
	return known
}

// Gradient returns the derivatives of each row's loss by the outputs of the
// inputs' layer or a hidden one.
func (b *Block) Gradient(layer int) []float32 {
	d := &b.derivatives[layer]
	if !b.known(&d.gradient, layer) {
		b.backward(d.gradient, b.delta(layer+1), b.net.Layer(layer).W, layer)
	}
	return d.gradient
}

// Curvature is Gradient for the second derivative. It is exact in the last hidden
// layer. Below that it ignores the terms between units, as LeCun et al. (1990) do.
func (b *Block) Curvature(layer int) []float32 {
	d := &b.derivatives[layer]
	if b.known(&d.curvature, layer) {
		return d.curvature
	}
	softmax := b.net.Acts[layer] == mlp.Softmax
	bend := b.Outputs(layer + 1)
	if !softmax {
		bend = b.bend(layer + 1)
	}
	weights := b.net.Layer(layer).W
	b.squared = resize(b.squared, len(weights))
	for i, w := range weights {
		b.squared[i] = w * w
	}
	b.backward(d.curvature, bend, b.squared, layer)
	if softmax { // its Hessian is diag(y) − yy′
		b.squared = resize(b.squared, len(d.curvature))
		b.backward(b.squared, bend, weights, layer)
		for i, mean := range b.squared {
			d.curvature[i] = max(d.curvature[i]-mean*mean, 0)
		}
	}
	return d.curvature
}

// backward multiplies the next layer's matrix by weights laid out like those that lead to it.
func (b *Block) backward(dst, next, weights []float32, layer int) {
	in, out := b.net.Sizes[layer], b.net.Sizes[layer+1]
	p := kernel.Product{M: b.Rows, N: in, K: out, ARow: out, ACol: 1, BRow: in + 1, CRow: in}
	p.Do(dst, next, weights)
}

func (b *Block) delta(layer int) []float32 {
	d, act, top := &b.derivatives[layer], b.net.Acts[layer-1], layer == b.net.Layers()
	if b.known(&d.delta, layer) {
		return d.delta
	}
	if top {
		for i, y := range b.Outputs(layer) {
			d.delta[i] = y - b.Y[i]
		}
	} else {
		copy(d.delta, b.Gradient(layer))
	}
	if act != mlp.Softmax {
		for i, y := range b.Outputs(layer) {
			d.delta[i] *= act.Slope(y)
		}
	}
	return d.delta
}

func (b *Block) bend(layer int) []float32 {
	d, act, top := &b.derivatives[layer], b.net.Acts[layer-1], layer == b.net.Layers()
	if b.known(&d.bend, layer) {
		return d.bend
	}
	outputs := b.Outputs(layer)
	for i, y := range outputs {
		d.bend[i] = act.Slope(y)
	}
	switch {
	case act == mlp.Softmax:
	case top:
		for i, y := range outputs {
			if d.bend[i] *= d.bend[i]; !b.gaussNewton {
				d.bend[i] += (y - b.Y[i]) * act.Curvature(y)
			}
		}
	default:
		for i, curvature := range b.Curvature(layer) {
			d.bend[i] *= d.bend[i] * curvature
		}
		if !b.gaussNewton {
			for i, gradient := range b.Gradient(layer) {
				d.bend[i] += gradient * act.Curvature(outputs[i])
			}
		}
	}
	return d.bend
}
