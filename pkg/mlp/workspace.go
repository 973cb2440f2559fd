package mlp

import "github.com/poda-mlp/poda/pkg/internal/kernel"

// A Workspace holds the memory of forward passes. The zero value is ready for
// use, with any nets, by one goroutine at a time.
type Workspace struct {
	Batch        Batch
	outputs      []float32
	sums, values [][]float32
}

// Forward returns the net's outputs for rows rows of x, row by row. They are
// valid until the next call. A row's result does not depend on the other rows.
func (w *Workspace) Forward(n *Net, x []float32, rows int) []float32 {
	w.outputs = kernel.Resize(w.outputs, rows*n.Outputs())
	b := &w.Batch
	for at := 0; at < rows; at += BatchRows {
		b.Forward(n, x[at*n.Inputs():], min(BatchRows, rows-at))
		b.unload(w.outputs, at, b.Values[n.Layers()], n.Outputs())
	}
	return w.outputs
}

// Trace is Forward for every layer: sums[i] holds layer i's net inputs and
// values[i] its activations, each as rows rows of n.Sizes[i+1]. They are valid
// until the next Trace.
func (w *Workspace) Trace(n *Net, x []float32, rows int) (sums, values [][]float32) {
	w.sums, w.values = resize(w.sums, n.Layers()), resize(w.values, n.Layers())
	for i, size := range n.Sizes[1:] {
		w.sums[i], w.values[i] = kernel.Resize(w.sums[i], rows*size), kernel.Resize(w.values[i], rows*size)
	}
	b := &w.Batch
	for at := 0; at < rows; at += BatchRows {
		b.Forward(n, x[at*n.Inputs():], min(BatchRows, rows-at))
		for i, size := range n.Sizes[1:] {
			b.unload(w.sums[i], at, b.Sums[i], size)
			b.unload(w.values[i], at, b.Values[i+1], size)
		}
	}
	return w.sums, w.values
}

// unload copies one of the batch's matrices into dst, from row at on.
func (b *Batch) unload(dst []float32, at int, byUnit []float32, units int) {
	kernel.Transpose(dst[at*units:], units, byUnit, b.Stride, units, b.Rows)
}
