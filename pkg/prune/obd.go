package prune

import "github.com/poda-mlp/poda/pkg/internal/kernel"

func init() {
	register("obd", "Optimal Brain Damage: a weight's square times its curvature", Weights, OBD{})
}

// OBD is the Optimal Brain Damage of LeCun et al. (1990): weight i scores H_ii w_i²/2, where H is J′J.
type OBD struct{}

// Score implements Criterion.
func (OBD) Score(dst []float64, v *View) error {
	var squares, diagonal []float32
	for b := range v.Blocks() {
		b.gaussNewton = true
		for i := range v.Net.Layers() {
			l := v.Net.Layer(i)
			squares, diagonal = resize(squares, b.Rows*(l.In+1)), resize(diagonal, len(l.W))
			for r := range b.Rows {
				row := squares[r*(l.In+1):][:l.In+1]
				for j, x := range b.Outputs(i)[r*l.In:][:l.In] {
					row[j] = x * x
				}
				row[l.In] = 1
			}
			p := kernel.Product{M: l.Out, N: l.In + 1, K: b.Rows, ARow: 1, ACol: l.Out, BRow: l.In + 1, CRow: l.In + 1}
			p.Do(diagonal, b.bend(i+1), squares)
			for at, h := range diagonal {
				dst[l.Offset+at] += float64(h)
			}
		}
	}
	for i, w := range v.Net.W {
		dst[i] *= float64(w) * float64(w) / 2
	}
	return nil
}
