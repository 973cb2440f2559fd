package prune

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

func init() {
	register("one-step", "brute-force once: every neuron that barely raises the loss goes (FBUP)", Neurons, OneStep{Rise: 0.01})
	register("saliency-gap", "saliency once: all below the widest gap in the scores go (GAPSAL)", Neurons, SaliencyGap{})
	register("threshold", "everything that a penalty has made small goes at once", Weights, Threshold{Below: 0.05, Remove: Weights})
}

// OneStep removes every neuron whose BruteForce score is a small share of the loss, and retrains once.
type OneStep struct {
	Rise float64 `json:"rise" min:"0" doc:"a neuron goes if silencing it raises the loss by less than this share"`
}

// Cut implements Method.
func (m OneStep) Cut(v *View) (Cut, error) {
	scores, err := v.Scores(BruteForce{}, Neurons)
	if err != nil {
		return Cut{}, err
	}
	return v.removeBelow(m.Rise*v.loss(v.Net), scores, Neurons), nil
}

// SaliencyGap removes every neuron below the widest gap between the sorted Saliency scores, and retrains once.
type SaliencyGap struct{}

// Cut implements Method.
func (SaliencyGap) Cut(v *View) (Cut, error) {
	scores, err := v.Scores(Saliency{}, Neurons)
	if err != nil {
		return Cut{}, err
	}
	sorted, above := slices.Sorted(slices.Values(scores)), 1
	for i := 2; i < len(sorted); i++ {
		if sorted[i]-sorted[i-1] > sorted[above]-sorted[above-1] {
			above = i
		}
	}
	return v.removeBelow(sorted[above], scores, Neurons), nil
}

// Threshold is the removal that follows training with a penalty (Gaona and Ballesteros, 2012),
// which makes weights small but never zero. It retrains once.
type Threshold struct {
	Below  float64 `json:"below" min:"0" doc:"a weight goes if its absolute value is below this; a neuron, if the norm of its weights is"`
	Remove Grain   `json:"remove" enum:"neurons,weights" doc:"what is removed"`
}

func (m Threshold) grain() Grain { return m.Remove }

// Score implements Criterion.
func (m Threshold) Score(dst []float64, v *View) error {
	if m.Remove == Weights {
		return Magnitude{}.Score(dst, v)
	}
	unitNorms(dst, v)
	return nil
}

// Cut implements Method.
func (m Threshold) Cut(v *View) (Cut, error) {
	scores, err := v.Scores(m, m.Remove)
	if err != nil {
		return Cut{}, err
	}
	return v.removeBelow(m.Below, scores, m.Remove), nil
}

// removeBelow returns the final cut of everything that scores below the limit and may go.
func (v *View) removeBelow(limit float64, scores []float64, grain Grain) Cut {
	cut := Cut{Training: v.Retraining, Final: true}
	below := floats.Count(func(score float64) bool { return score < limit }, scores)
	if grain == Weights {
		places := LowestWeights(v.Net, scores, below)
		cut.Net = RemoveWeights(v.Net, slices.DeleteFunc(places, func(place int) bool { return scores[place] >= limit })...)
		return cut
	}
	units, byLayer := LowestUnits(v.Net, scores, below), PerLayer(scores, v.Net)
	cut.Net = RemoveUnits(v.Net, slices.DeleteFunc(units, func(u Unit) bool { return byLayer[u.Layer][u.Index] >= limit })...)
	return cut
}
