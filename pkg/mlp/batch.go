package mlp

import (
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// BatchRows is the most rows that a Batch holds.
const BatchRows = 64

// A Batch takes a few rows through a net, forwards and backwards. Its matrices
// are laid out by unit: unit j's value for row r is at j*Stride+r. So vectors
// run across rows, which a narrow layer fills as well as a wide one, and each
// matrix is already packed for the matrix product. The zero value is ready.
type Batch struct {
	Rows, Stride int
	Values       [][]float32 // layer i's inputs and then a unit of ones; the last holds the outputs
	Sums         [][]float32 // layer i's net inputs
	Deltas       [][]float32 // the loss's derivatives by Sums
	Weights      []float32   // how much each row counts in Loss: Forward sets 1, and 0 past Rows

	sizes                  []int
	memory                 []float32
	targets, losses, byRow []float32
}

// Forward passes the first rows rows of x, from 1 to BatchRows, through the net.
func (b *Batch) Forward(n *Net, x []float32, rows int) {
	b.shape(n.Sizes, rows)
	kernel.Transpose(b.Values[0], b.Stride, x, n.Inputs(), rows, n.Inputs())
	b.sum(n, 0)
	b.Resume(n, 0)
}

// Resume finishes a forward pass from layer i's Sums, which the caller may have changed.
func (b *Batch) Resume(n *Net, i int) {
	for first := i; i < n.Layers(); i++ {
		if i > first {
			b.sum(n, i)
		}
		n.Acts[i].applyByUnit(b.Values[i+1][:len(b.Sums[i])], b.Sums[i], b.Stride)
	}
}

// sum sets layer i's Sums from its inputs.
func (b *Batch) sum(n *Net, i int) {
	in, out, w := n.Sizes[i]+1, n.Sizes[i+1], n.W[Parameters(n.Sizes[:i+1]):]
	kernel.Product{M: out, N: b.Stride, K: in, ARow: in, ACol: 1, BRow: b.Stride, CRow: b.Stride}.Do(b.Sums[i], w, b.Values[i])
}

// Loss returns the rows' weighted loss against the targets, which are laid out
// by row, and sets the last layer's Deltas. The loss is the cross-entropy of a
// softmax layer, and otherwise half the squared error.
func (b *Batch) Loss(n *Net, targets []float32) float64 {
	last := n.Layers() - 1
	kernel.Transpose(b.targets, b.Stride, targets, n.Outputs(), b.Rows, n.Outputs())
	delta, y := b.Deltas[last], b.Values[last+1]
	if n.Acts[last] == Softmax {
		kernel.CrossEntropy(delta, b.losses, y, b.Sums[last], b.targets, b.Weights)
	} else {
		kernel.SquaredError(delta, b.losses, y, b.targets, b.Weights)
		n.Acts[last].Back(delta, y)
	}
	return kernel.Sum(b.losses)
}

// Misclassified counts the rows for which Net.Class of the outputs is not the given class.
func (b *Batch) Misclassified(n *Net, classes []int32) int {
	last := n.Layers() - 1
	outputs, chosen := b.Values[last+1][:len(b.Sums[last])], b.losses
	if n.Outputs() > 1 {
		kernel.Argmax(chosen, outputs)
	} else {
		for r := range chosen {
			chosen[r] = float32(n.Class(outputs[r : r+1]))
		}
	}
	count := 0
	for r, class := range classes[:b.Rows] {
		if int32(chosen[r]) != class {
			count++
		}
	}
	return count
}

// Backward sets dst to the derivatives by layer i's inputs, given in delta
// those by its net inputs. Activation.Back then takes them through the units.
func (b *Batch) Backward(n *Net, i int, dst, delta []float32) {
	l := n.Layer(i)
	kernel.Product{M: l.In, N: b.Stride, K: l.Out, ARow: 1, ACol: l.In + 1, BRow: b.Stride, CRow: b.Stride}.Do(dst, l.W, delta)
}

// Gradient sets g, which is parallel to the net's weights, from the Deltas, or adds to it.
func (b *Batch) Gradient(g []float32, add bool) {
	mode := kernel.Set
	if add {
		mode = kernel.Add
	}
	for i, delta := range b.Deltas {
		in, out := b.sizes[i]+1, b.sizes[i+1]
		kernel.Transpose(b.byRow, kernel.Pad(in), b.Values[i], b.Stride, in, b.Stride)
		kernel.Product{M: out, N: in, K: b.Rows, ARow: b.Stride, ACol: 1, BRow: kernel.Pad(in), CRow: in, Mode: mode}.Do(g, delta, b.byRow)
		g = g[in*out:]
	}
}

// shape readies the matrices for so many rows of a net of these sizes.
func (b *Batch) shape(sizes []int, rows int) {
	if rows != b.Rows || !slices.Equal(sizes, b.sizes) {
		b.layOut(sizes, rows)
	}
	copy(b.Weights[:rows], ones)
}

var ones = slices.Repeat([]float32{1}, BatchRows)

func (b *Batch) layOut(sizes []int, rows int) {
	if rows < 1 || rows > BatchRows {
		panic("mlp: a Batch takes from 1 to BatchRows rows")
	}
	b.Rows, b.Stride, b.sizes = rows, kernel.Pad(rows), append(b.sizes[:0], sizes...)
	layers, outputs := len(sizes)-1, sizes[len(sizes)-1]
	widest := kernel.Pad(slices.Max(sizes[:layers]) + 1)
	units := sizes[0] + 1 + outputs + 2 + widest
	for _, size := range sizes[1:] {
		units += 3*size + 1
	}
	b.memory = kernel.Resize(b.memory, units*b.Stride)
	free := b.memory
	take := func(units int) (s []float32) {
		s, free = free[:units*b.Stride], free[units*b.Stride:]
		return s
	}
	// Columns past the last row must stay finite, as a weight of 0 cannot cancel a NaN.
	b.Weights, b.targets = take(1), take(outputs)
	b.Values, b.Sums, b.Deltas = resize(b.Values, layers+1), resize(b.Sums, layers), resize(b.Deltas, layers)
	clear(b.memory[:(1+outputs+sizes[0])*b.Stride])
	for i, size := range sizes {
		b.Values[i] = take(size + 1)
		copy(b.Values[i][size*b.Stride:], ones)
	}
	for i, size := range sizes[1:] {
		b.Sums[i], b.Deltas[i] = take(size), take(size)
	}
	b.losses, b.byRow = take(1), take(widest)
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
