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
	outputs := w.Forward(n, s.X, s.Rows)
	sum := 0.0
	if s.Regression() {
		for i, y := range outputs {
			e := float64(y-s.Y[i]) * s.Unit[i%s.Out]
			sum += e * e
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
	sum, softmax := 0.0, n.Acts[n.Layers()-1] == mlp.Softmax
	for i, y := range w.Forward(n, s.X, s.Rows) {
		if t := float64(s.Y[i]); !softmax {
			sum += (float64(y) - t) * (float64(y) - t) / 2
		} else if t != 0 {
			sum -= t * math.Log(max(float64(y), 1e-38))
		}
	}
	return sum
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
