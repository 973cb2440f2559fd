package prune

import (
	"gonum.org/v1/gonum/floats"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func init() {
	register("activity", "mean square of what a neuron sends to the next layer (PD)", Neurons, Activity{})
	register("signed-activity", "signed mean of what a neuron sends to the next layer (PEB)", Neurons, SignedActivity{})
}

// Activity scores neuron j by the mean over rows of Σ_k (V_kj z_j)² (Silvestre and Ling, 2006, eq. 8).
type Activity struct{}

// Score implements Criterion.
func (Activity) Score(dst []float64, v *View) error {
	meanSent(dst, v, func(values []float32) []float32 {
		kernel.Multiply(values, values)
		return values
	})
	return nil
}

// SignedActivity scores neuron j by the mean over rows of Σ_k V_kj z_j (Silvestre and Ling, 2006, eq. 9).
// Opposite weights cancel in it, so with two classes it is nearly noise.
type SignedActivity struct {
	Absolute bool `json:"absolute" doc:"add up absolute values, so that opposite weights do not cancel"`
}

// Score implements Criterion.
func (s SignedActivity) Score(dst []float64, v *View) error {
	if s.Absolute {
		meanSent(dst, v, absolute)
	} else {
		meanSent(dst, v, func(values []float32) []float32 { return values })
	}
	return nil
}

// meanSent sets dst to the mean over rows of Σ_k f(V_kj z_j), for an f with f(ab) = f(a) f(b) that works in place.
func meanSent(dst []float64, v *View, f func([]float32) []float32) {
	v.addToScores(dst, func(scores []float64, b *Block, layer int) {
		b.addSums(scores, 1, f(b.product(b.outputs(layer))))
	})
	for j, u := range Units(v.Net) {
		sum := 0.0
		for _, w := range f(outgoing(v.Net, u)) {
			sum += float64(w)
		}
		dst[j] *= sum / float64(v.Train.Rows)
	}
	Balance(dst, v.Net)
}

// Balance makes neurons' scores comparable between layers, by dividing each by the mean
// absolute score of its layer. Criteria need it unless they are in units of the loss.
// It leaves a net with one hidden layer alone.
func Balance(scores []float64, n *mlp.Net) {
	if n.Layers() <= 2 {
		return
	}
	for _, part := range PerLayer(scores, n) {
		if sum := floats.Norm(part, 1); sum > 0 {
			floats.Scale(float64(len(part))/sum, part)
		}
	}
}
