package prune

import (
	"math"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

func init() {
	register("geometric-median", "distance of a neuron's incoming weights from the others' (FPGM)", Neurons, GeometricMedian{})
}

// GeometricMedian scores a neuron by the summed distance of its incoming weights and bias from those
// of the others in its layer. The one nearest their geometric median is the easiest to replace (He et al., 2019).
type GeometricMedian struct{}

// Check implements Checker.
func (GeometricMedian) Check(s Shape) error { return checkGrams(s) }

// Score implements Criterion.
func (GeometricMedian) Score(dst []float64, v *View) error {
	for layer, scores := range PerLayer(dst, v.Net)[1:] {
		l := v.Net.Layer(layer)
		columns, dots := make([]float64, len(l.W)), make([]float64, l.Out*l.Out)
		for j := range l.Out {
			for i, w := range l.Row(j) {
				columns[i*l.Out+j] = float64(w)
			}
		}
		p := kernel.Product{M: l.Out, N: l.Out, K: l.In + 1, ARow: 1, ACol: l.Out, BRow: l.Out, CRow: l.Out}
		p.Do64(dots, columns, columns)
		for j := range scores {
			for k := range scores {
				scores[j] += math.Sqrt(max(dots[j*l.Out+j]+dots[k*l.Out+k]-2*dots[j*l.Out+k], 0))
			}
		}
	}
	Balance(dst, v.Net)
	return nil
}
