package prune

import "github.com/poda-mlp/poda/pkg/internal/kernel"

func init() {
	register("obd", "Optimal Brain Damage: a weight's square times its curvature", Weights, OBD{})
}

// OBD is the Optimal Brain Damage of LeCun et al. (1990): weight i scores H_ii w_i²/2, where H is J′J.
type OBD struct{}

// Score implements Criterion.
func (OBD) Score(dst []float64, v *View) error {
	var diagonal []float32
	for b := range v.Blocks() {
		b.gaussNewton = true
		for i := range v.Net.Layers() {
			l, bend, inputs := v.Net.Layer(i), b.bend(i+1), b.batch.Values[i]
			diagonal = kernel.Resize(diagonal, len(l.W))
			p := kernel.Product{M: l.Out, N: l.In + 1, K: b.Rows, ARow: b.batch.Stride, ACol: 1, BRow: l.In + 1, CRow: l.In + 1}
			p.Do(diagonal, bend, b.transposed(b.product(inputs, inputs), l.In+1))
			kernel.Widen(dst[l.Offset:][:len(l.W)], diagonal)
		}
	}
	for i, w := range v.Net.W {
		dst[i] *= float64(w) * float64(w) / 2
	}
	return nil
}
