package mlp

import "slices"

// A Workspace holds the memory of forward passes. The zero value is ready for
// use, with any nets, by one goroutine at a time.
type Workspace struct {
	sums, values [][]float32
}

// Forward returns the net's outputs for rows rows of x, row by row. They are
// valid until the next call. A row's result does not depend on the other rows.
func (w *Workspace) Forward(n *Net, x []float32, rows int) []float32 {
	sums, values := w.Trace(n, x, rows)
	return values[len(sums)-1]
}

// Trace is Forward for every layer: sums[i] holds layer i's net inputs and
// values[i] its activations, each as rows rows of n.Sizes[i+1].
func (w *Workspace) Trace(n *Net, x []float32, rows int) (sums, values [][]float32) {
	w.sums, w.values = resize(w.sums, n.Layers()), resize(w.values, n.Layers())
	for i := range n.Layers() {
		l := n.Layer(i)
		w.sums[i], w.values[i] = resize(w.sums[i], rows*l.Out), resize(w.values[i], rows*l.Out)
		for r := range rows {
			for j := range l.Out {
				weights, sum := l.Row(j), float32(0)
				for k, v := range x[r*l.In:][:l.In] {
					sum += weights[k] * v
				}
				w.sums[i][r*l.Out+j] = sum + weights[l.In]
			}
		}
		n.Acts[i].Apply(w.values[i], w.sums[i], l.Out)
		x = w.values[i]
	}
	return w.sums, w.values
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
