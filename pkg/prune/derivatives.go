package prune

import (
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Gradient returns the derivative of each row's loss by the value of an input or a hidden neuron.
func (b *Block) Gradient(u Unit) []float32 { return b.of(b.gradient(u.Layer), u.Index) }

// Curvature is Gradient for the second derivative. It is exact in the last hidden
// layer. Below that it ignores the terms between units, as LeCun et al. (1990) do.
func (b *Block) Curvature(u Unit) []float32 { return b.of(b.curvature(u.Layer), u.Index) }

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
	*matrix = kernel.Resize(*matrix, b.net.Sizes[layer]*b.batch.Stride)
	return known
}

func (b *Block) gradient(layer int) []float32 {
	d := &b.derivatives[layer]
	if !b.known(&d.gradient, layer) {
		b.batch.Backward(b.net, layer, d.gradient, b.delta(layer+1))
	}
	return d.gradient
}

func (b *Block) delta(layer int) []float32 {
	d := &b.derivatives[layer]
	switch {
	case b.known(&d.delta, layer):
	case layer == b.net.Layers():
		b.Loss()
		copy(d.delta, b.batch.Deltas[layer-1])
	default:
		copy(d.delta, b.gradient(layer))
		b.net.Acts[layer-1].Back(d.delta, b.outputs(layer))
	}
	return d.delta
}

func (b *Block) curvature(layer int) []float32 {
	d := &b.derivatives[layer]
	if b.known(&d.curvature, layer) {
		return d.curvature
	}
	if len(b.squared.W) == 0 {
		for _, w := range b.net.W {
			b.squared.W = append(b.squared.W, w*w)
		}
	}
	if b.net.Acts[layer] != mlp.Softmax {
		b.batch.Backward(&b.squared, layer, d.curvature, b.bend(layer+1))
		return d.curvature
	}
	// Cross-entropy's Hessian is diag(y) − yy′, which gives the variance of a unit's weights under y.
	b.terms = kernel.Resize(b.terms, len(d.curvature))
	b.batch.Backward(&b.squared, layer, d.curvature, b.outputs(layer+1))
	b.batch.Backward(b.net, layer, b.terms, b.outputs(layer+1))
	kernel.MultiplyAdd(d.curvature, -1, b.terms, b.terms)
	kernel.ReLU(d.curvature, d.curvature)
	weigh(d.curvature, b.batch.Weights)
	return d.curvature
}

// bend is g′² times the curvature, plus g″ times the gradient.
func (b *Block) bend(layer int) []float32 {
	d, act, y := &b.derivatives[layer], b.net.Acts[layer-1], b.outputs(layer)
	if b.known(&d.bend, layer) {
		return d.bend
	}
	if layer < b.net.Layers() {
		copy(d.bend, b.curvature(layer))
	} else {
		for at := 0; at < len(d.bend); at += b.batch.Stride {
			copy(d.bend[at:], b.batch.Weights)
		}
	}
	if act == mlp.Softmax {
		kernel.LogisticBack(d.bend, y)
		return d.bend
	}
	act.Back(d.bend, y)
	act.Back(d.bend, y)
	if b.gaussNewton || act != mlp.Logistic && act != mlp.Tanh {
		return d.bend
	}
	// g″ is g′(1 − 2y) for the logistic and g′(−2y) for tanh.
	kernel.MultiplyAdd(d.bend, -2, b.delta(layer), y)
	if act == mlp.Logistic {
		for i, delta := range b.delta(layer) {
			d.bend[i] += delta
		}
	}
	return d.bend
}
