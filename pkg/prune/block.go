package prune

import (
	"iter"
	"slices"
	"sync"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// blockRows keeps a block's matrices in the cache, and memory independent of the number of rows.
const blockRows = 256

// A Block is a few rows and a net's response to them. Its matrices have a row
// for each of its rows and a column for each unit of a layer. Layers index the
// net's Sizes. Everything is read-only and valid until the next block.
type Block struct {
	dataset.Set
	net          *mlp.Net
	space, tail  mlp.Workspace
	sums, values [][]float32
	silenced     []float32

	// gaussNewton leaves out of second derivatives the terms that hold a first one, which keeps them positive.
	gaussNewton bool
	derivatives []derivatives // by layer
	squared     []float32
}

var blocks = sync.Pool{New: func() any { return new(Block) }}

// Blocks passes the rows through n, a block at a time.
func Blocks(n *mlp.Net, rows *dataset.Set) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		b := blocks.Get().(*Block)
		defer blocks.Put(b)
		for from := 0; from < rows.Rows; from += blockRows {
			b.load(n, rows, from, min(from+blockRows, rows.Rows))
			if !yield(b) {
				return
			}
		}
	}
}

// Blocks passes the training rows through the view's net, a block at a time.
// It ends early if the run is cancelled, and the scores are then not used.
func (v *View) Blocks() iter.Seq[*Block] { return v.blocks(v.Train) }

func (v *View) blocks(rows *dataset.Set) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		Blocks(v.Net, rows)(func(b *Block) bool { return v.ctx.Err() == nil && yield(b) })
	}
}

func (b *Block) load(n *mlp.Net, rows *dataset.Set, from, to int) {
	b.Set, b.net, b.gaussNewton = *rows, n, false
	b.Rows, b.X, b.Y = to-from, rows.X[from*rows.In:to*rows.In], rows.Y[from*rows.Out:to*rows.Out]
	if rows.Class != nil {
		b.Class = rows.Class[from:to]
	}
	b.sums, b.values = b.space.Trace(n, b.X, b.Rows)
	b.derivatives = resize(b.derivatives, len(n.Sizes))
	for i := range b.derivatives {
		b.derivatives[i].forget()
	}
}

// Outputs returns the values of a layer's units; those of layer 0 are the inputs.
func (b *Block) Outputs(layer int) []float32 {
	if layer == 0 {
		return b.X
	}
	return b.values[layer-1]
}

// Without returns the net's outputs if one input or hidden neuron gave zero.
// They are valid until the next call.
func (b *Block) Without(u Unit) []float32 {
	b.silenced = resize(b.silenced, len(b.sums[u.Layer]))
	silence(b.silenced, b.sums[u.Layer], b.Outputs(u.Layer), b.net.Layer(u.Layer), u.Index)
	b.net.Acts[u.Layer].Apply(b.silenced, b.silenced, b.net.Sizes[u.Layer+1])
	if u.Layer+1 == b.net.Layers() {
		return b.silenced
	}
	return b.tail.Forward(above(b.net, u.Layer+1), b.silenced, b.Rows)
}

// silence sets dst to a layer's net inputs without the share of its j-th input.
func silence(dst, sums, inputs []float32, l mlp.Layer, j int) {
	var few [16]float32
	negated := few[:0]
	for k := range l.Out {
		negated = append(negated, -l.Row(k)[j])
	}
	copy(dst, sums)
	p := kernel.Product{M: len(sums) / l.Out, N: l.Out, K: 1, ARow: l.In, BRow: l.Out, CRow: l.Out, Mode: kernel.Add}
	p.Do(dst, inputs[j:], negated)
}

// above returns the part of n that takes this layer's values to the outputs. It shares n's weights.
func above(n *mlp.Net, layer int) *mlp.Net {
	return &mlp.Net{Sizes: n.Sizes[layer:], Acts: n.Acts[layer:], W: n.W[n.Layer(layer).Offset:]}
}

// addColumns adds to dst[j] the sum of term(i) over the places i in column j of a matrix.
func addColumns(dst []float64, rows int, term func(i int) float32) {
	for row := range rows {
		for j := range dst {
			dst[j] += float64(term(row*len(dst) + j))
		}
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
