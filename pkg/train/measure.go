package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Error returns the percentage of rows misclassified or, for regression, the
// root mean squared error in the user's units. It is 0 for no rows.
func Error(w *mlp.Workspace, n *mlp.Net, s *dataset.Set) float64 {
	return OutputError(n, w.Forward(n, s.X, s.Rows), s)
}

// OutputError is Error for outputs that are already known.
func OutputError(n *mlp.Net, outputs []float32, s *dataset.Set) float64 {
	if s.Rows == 0 {
		return 0
	}
	sum := 0.0
	if s.Regression() {
		for at := 0; at < len(outputs); at += s.Out {
			for k, unit := range s.Unit {
				e := float64(outputs[at+k]-s.Y[at+k]) * unit
				sum += e * e
			}
		}
		return math.Sqrt(sum / float64(len(outputs)))
	}
	for r, class := range s.Class {
		if n.Class(outputs[r*s.Out:][:s.Out]) != int(class) {
			sum++
		}
	}
	return 100 * sum / float64(s.Rows)
}

// Loss returns E summed over the rows: the cross-entropy of a softmax layer,
// and otherwise half the squared error.
func Loss(w *mlp.Workspace, n *mlp.Net, s *dataset.Set) float64 {
	return weightedLoss(&w.Batch, n, s, nil)
}

// OutputLoss is Loss for outputs that are already known.
func OutputLoss(n *mlp.Net, outputs []float32, s *dataset.Set) float64 {
	sum, targets := 0.0, s.Y[:len(outputs)]
	if n.Acts[n.Layers()-1] != mlp.Softmax {
		for i, y := range outputs {
			e := float64(y - targets[i])
			sum += e * e
		}
		return sum / 2
	}
	for i, t := range targets {
		if t != 0 {
			sum -= float64(t) * math.Log(max(float64(outputs[i]), 1e-38))
		}
	}
	return sum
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

// classWeights returns how much a row of each class counts, or nil if all count 1.
func classWeights(c Config, s *dataset.Set) []float32 {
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
