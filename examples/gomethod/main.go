// Command gomethod is poda with one more pruning method.
//
//	go run . run study.yaml
package main

import (
	"math"

	"github.com/poda-mlp/poda/pkg/cli"
	"github.com/poda-mlp/poda/pkg/prune"
)

// Outgoing scores hidden neuron j by Σ_k |w_kj|^Power. Its fields are its options in a study.
type Outgoing struct {
	Power float64 `json:"power" min:"0" doc:"exponent of each weight"`
}

var _ prune.Criterion = Outgoing{}

// Score implements prune.Criterion.
func (o Outgoing) Score(dst []float64, v *prune.View) error {
	for j, u := range prune.Units(v.Net) {
		next := v.Net.Layer(u.Layer)
		for k := range next.Out {
			dst[j] += math.Pow(math.Abs(float64(next.Row(k)[u.Index])), o.Power)
		}
	}
	prune.Balance(dst, v.Net)
	return nil
}

func main() {
	prune.Register("outgoing", "size of a neuron's outgoing weights", prune.Neurons, Outgoing{Power: 2})
	cli.Main()
}
