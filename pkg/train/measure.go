package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Error returns the percentage of rows misclassified or, for regression, the
// root mean squared error in the user's units. It is 0 for no rows.
func Error(w *mlp.Workspace, n *mlp.Net, s *dataset.Set) float64 {
	if s.Rows == 0 {
		return 0
	}
	if s.Regression() {
		return RMSE(w.Forward(n, s.X, s.Rows), s)
	}
	wrong := 0
	for at := 0; at < s.Rows; at += mlp.BatchRows {
		forward(&w.Batch, n, s, at, nil)
		wrong += w.Batch.Misclassified(n, s.Class[at:])
	}
	return 100 * float64(wrong) / float64(s.Rows)
}

// RMSE returns the root mean squared error of a net's outputs for the rows, in the user's units.
func RMSE(outputs []float32, s *dataset.Set) float64 {
	sum := 0.0
	for k, unit := range s.Unit {
		for i := k; i < len(outputs); i += s.Out {
			e := float64(outputs[i]-s.Y[i]) * unit
			sum += e * e
		}
	}
	return math.Sqrt(sum / float64(len(outputs)))
}

// Loss returns E summed over the rows: the cross-entropy of a softmax layer,
// and otherwise half the squared error.
func Loss(w *mlp.Workspace, n *mlp.Net, s *dataset.Set) float64 {
	return weightedLoss(&w.Batch, n, s, nil)
}

func weightedLoss(b *mlp.Batch, n *mlp.Net, s *dataset.Set, classWeights []float32) float64 {
	sum := 0.0
	for at := 0; at < s.Rows; at += mlp.BatchRows {
		forward(b, n, s, at, classWeights)
		sum += b.Loss(n, s.Y[at*s.Out:])
	}
	return sum
}

// forward passes a batch of rows, from row at on, through the net and weights them.
func forward(b *mlp.Batch, n *mlp.Net, s *dataset.Set, at int, classWeights []float32) {
	b.Forward(n, s.X[at*s.In:], min(mlp.BatchRows, s.Rows-at))
	if classWeights != nil {
		for r, class := range s.Class[at:][:b.Rows] {
			b.Weights[r] = classWeights[class]
		}
	}
}

// WeightsByClass returns how much a training row of each class counts in the loss, or nil if all count 1.
func (c Config) WeightsByClass(s *dataset.Set) []float32 {
	var weights []float32
	for _, w := range c.ClassWeights {
		weights = append(weights, float32(w))
	}
	if !c.BalanceClasses {
		return weights
	}
	counts, present := make([]int, max(s.Out, 2)), 0
	for _, class := range s.Class {
		if counts[class]++; counts[class] == 1 {
			present++
		}
	}
	for _, count := range counts {
		weights = append(weights, float32(s.Rows)/float32(present*max(count, 1)))
	}
	return weights
}
