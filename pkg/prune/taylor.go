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
	v.eachLayer(dst, func(scores []float64, b *Block, layer int) {
		z, curvature := b.Outputs(layer), b.Curvature(layer)
		addColumns(scores, b.Rows, func(i int) float32 { return z[i] * z[i] * curvature[i] / 2 })
	})
	return nil
}

// Saliency scores neuron j by UnitOBD's score less Σ_n z_j ∂E/∂z_j (Silvestre and Ling, 2006, eq. 7).
type Saliency struct{}

// Score implements Criterion.
func (Saliency) Score(dst []float64, v *View) error {
	v.eachLayer(dst, func(scores []float64, b *Block, layer int) {
		z, gradient, curvature := b.Outputs(layer), b.Gradient(layer), b.Curvature(layer)
		addColumns(scores, b.Rows, func(i int) float32 { return z[i] * (z[i]*curvature[i]/2 - gradient[i]) })
	})
	return nil
}

// Taylor scores neuron j by Σ_n |z_j ∂E/∂z_j|, after Molchanov et al. (2017).
// The absolute value is taken per row because the plain sum is zero at any minimum.
type Taylor struct{}

// Score implements Criterion.
func (Taylor) Score(dst []float64, v *View) error {
	v.eachLayer(dst, func(scores []float64, b *Block, layer int) {
		z, gradient := b.Outputs(layer), b.Gradient(layer)
		addColumns(scores, b.Rows, func(i int) float32 { return abs(z[i] * gradient[i]) })
	})
	return nil
}

// eachLayer calls add for every block of training rows and hidden layer, with that layer's part of dst.
func (v *View) eachLayer(dst []float64, add func(scores []float64, b *Block, layer int)) {
	parts := PerLayer(dst, v.Net)
	for b := range v.Blocks() {
		for layer := 1; layer < v.Net.Layers(); layer++ {
			add(parts[layer], b, layer)
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
