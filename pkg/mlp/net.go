// Package mlp holds multilayer perceptrons and their forward pass.
package mlp

import "slices"

// A Net is a multilayer perceptron. Layer i maps Sizes[i] values to Sizes[i+1].
type Net struct {
	Sizes []int        // inputs, each hidden layer, outputs
	Acts  []Activation // one per layer
	W     []float32    // every layer's weights, reached through Layer
	Live  []bool       // parallel to W, false where a weight was pruned; nil if none was
}

// A Layer is a view of one layer's weights: Out rows of In weights and a bias.
type Layer struct {
	In, Out int
	Offset  int // of W in the net's flat vector
	W       []float32
}

// Row returns unit j's incoming weights, the bias last.
func (l Layer) Row(j int) []float32 { return l.W[j*(l.In+1) : (j+1)*(l.In+1)] }

// New returns a net whose weights are all zero.
func New(sizes []int, acts []Activation) *Net {
	return &Net{Sizes: slices.Clone(sizes), Acts: slices.Clone(acts), W: make([]float32, Parameters(sizes))}
}

// Parameters returns the number of weights and biases in a full net of these sizes.
func Parameters(sizes []int) int {
	count := 0
	for i := 1; i < len(sizes); i++ {
		count += (sizes[i-1] + 1) * sizes[i]
	}
	return count
}

// Clone returns a copy that shares nothing with n.
func (n *Net) Clone() *Net {
	return &Net{slices.Clone(n.Sizes), slices.Clone(n.Acts), slices.Clone(n.W), slices.Clone(n.Live)}
}

// Layers returns the number of weight layers, one more than the hidden ones.
func (n *Net) Layers() int { return len(n.Acts) }

// Layer returns a view of layer i, counted from 0.
func (n *Net) Layer(i int) Layer {
	in, out, offset := n.Sizes[i], n.Sizes[i+1], Parameters(n.Sizes[:i+1])
	return Layer{In: in, Out: out, Offset: offset, W: n.W[offset : offset+(in+1)*out]}
}

// Inputs returns the width of a row of input.
func (n *Net) Inputs() int { return n.Sizes[0] }

// Outputs returns the width of the last layer.
func (n *Net) Outputs() int { return n.Sizes[len(n.Sizes)-1] }

// Neurons returns the number of hidden units.
func (n *Net) Neurons() int {
	count := 0
	for _, size := range n.Sizes[1 : len(n.Sizes)-1] {
		count += size
	}
	return count
}

// Weights returns the number of weights and biases that are not zero.
func (n *Net) Weights() int {
	count := 0
	for _, w := range n.W {
		if w != 0 {
			count++
		}
	}
	return count
}

// Class returns the class that one row of outputs stands for: the largest,
// the first on ties. A single output stands for class 1 above the middle of its range.
func (n *Net) Class(outputs []float32) int {
	if len(outputs) == 1 {
		if outputs[0] > n.Acts[len(n.Acts)-1].Threshold() {
			return 1
		}
		return 0
	}
	best := 0
	for k, y := range outputs {
		if y > outputs[best] {
			best = k
		}
	}
	return best
}
