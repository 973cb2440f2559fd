package prune

import "math"

func init() {
	register("unit-obd", "second-order term of the loss's rise when a neuron is silenced (OBD)", Neurons, UnitOBD{})
	register("saliency", "first- and second-order terms of that rise (SAL)", Neurons, Saliency{})
	register("taylor", "absolute first-order term of that rise, row by row", Neurons, Taylor{})
}

// UnitOBD scores neuron j by ½ Σ_n z_j² ∂²E/∂z_j² (Silvestre and Ling, 2006, eq. 6).
type UnitOBD struct{}

// Score implements Criterion.
func (UnitOBD) Score(dst []float64, v *View) error {
	v.addToScores(dst, func(scores []float64, b *Block, layer int) {
		z := b.outputs(layer)
		b.addSums(scores, 0.5, b.product(b.curvature(layer), z, z))
	})
	return nil
}

// Saliency scores neuron j by UnitOBD's score less Σ_n z_j ∂E/∂z_j (Silvestre and Ling, 2006, eq. 7).
type Saliency struct{}

// Score implements Criterion.
func (Saliency) Score(dst []float64, v *View) error {
	v.addToScores(dst, func(scores []float64, b *Block, layer int) {
		z := b.outputs(layer)
		b.addSums(scores, 0.5, b.product(b.curvature(layer), z, z))
		b.addSums(scores, -1, b.product(b.gradient(layer), z))
	})
	return nil
}

// Taylor scores neuron j by Σ_n |z_j ∂E/∂z_j|, after Molchanov et al. (2017).
// The absolute value is taken per row because the plain sum is zero at any minimum.
type Taylor struct{}

// Score implements Criterion.
func (Taylor) Score(dst []float64, v *View) error {
	v.addToScores(dst, func(scores []float64, b *Block, layer int) {
		b.addSums(scores, 1, absolute(b.product(b.gradient(layer), b.outputs(layer))))
	})
	return nil
}

// absolute replaces each value by its absolute value, and returns them.
func absolute(values []float32) []float32 {
	for i, x := range values {
		values[i] = math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	}
	return values
}
