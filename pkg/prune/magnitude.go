package prune

import "math"

func init() {
	register("magnitude", "absolute value of a weight", Weights, Magnitude{})
	register("unit-magnitude", "norm of a neuron's incoming and outgoing weights", Neurons, UnitMagnitude{})
}

// Magnitude scores a weight by its absolute value.
type Magnitude struct{}

// Score implements Criterion.
func (Magnitude) Score(dst []float64, v *View) error {
	for i, w := range v.Net.W {
		dst[i] = math.Abs(float64(w))
	}
	return nil
}

// UnitMagnitude scores a neuron by the Euclidean norm of its incoming and outgoing weights, the bias apart.
type UnitMagnitude struct{}

// Score implements Criterion.
func (UnitMagnitude) Score(dst []float64, v *View) error {
	unitNorms(dst, v)
	Balance(dst, v.Net)
	return nil
}

func unitNorms(dst []float64, v *View) {
	for j, u := range Units(v.Net) {
		layer := v.Net.Layer(u.Layer - 1)
		dst[j] = math.Sqrt(sumSquares(layer.Row(u.Index)[:layer.In]) + sumSquares(outgoing(v.Net, u)))
	}
}
