package prune

import (
	"errors"
	"math"
)

func init() {
	register("karnin", "what a weight's movement gained during training", Weights, Karnin{}).Karnin = true
}

// Karnin scores weight i by K_i w_i/(w_i − start_i), where K_i is the sum of −gradient × step
// over all its updates (Karnin, 1990). The sums go on through every retraining.
type Karnin struct {
	start []float32
	sums  []float64
}

// Score implements Criterion.
func (m *Karnin) Score(dst []float64, v *View) error {
	if m.sums == nil {
		m.start, m.sums = v.Start, v.Karnin
	}
	if len(m.start) != len(dst) || len(m.sums) != len(dst) {
		return errors.New("karnin needs the first weights and the sums of the base net's training")
	}
	for i, w := range v.Net.W {
		dst[i] = m.sums[i]
		if moved := float64(w) - float64(m.start[i]); math.Abs(moved) >= 1e-12 {
			dst[i] *= float64(w) / moved
		}
	}
	return nil
}

// Cut implements Method.
func (m *Karnin) Cut(v *View) (Cut, error) {
	scores, err := v.Scores(m, Weights)
	if err != nil {
		return Cut{}, err
	}
	n := masked(v.Net, LowestWeights(v.Net, scores, v.Count))
	dead := disconnectDead(n)
	kept := keptUnits(n.Sizes, dead)
	m.start, m.sums = gather(m.start, n.Sizes, kept), gather(m.sums, n.Sizes, kept)
	return Cut{Net: RemoveUnits(n, dead...), Training: v.Retraining, Karnin: m.sums}, nil
}
