package prune

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// A Block is a few rows and a net's response to them. Scoring a block at a time stays in
// the cache, and needs no memory that grows with the rows. The slices that its methods
// return hold a value for each row; they are read-only and valid until the next block.
type Block struct {
	dataset.Set
	net *mlp.Net

	// All matrices are laid out by unit, as in a Batch, and layers index the net's Sizes.
	batch, silenced mlp.Batch
	silencedReady   bool
	byRow           []float32
	terms           []float32

	// gaussNewton leaves out of second derivatives the terms that hold a first one, which keeps them positive.
	gaussNewton bool
	derivatives []derivatives // by layer
	squared     mlp.Net       // the net with each weight squared; W is empty until needed
}

var blocks = sync.Pool{New: func() any { return new(Block) }}

// Blocks passes the rows through n, a block at a time.
func Blocks(n *mlp.Net, rows *dataset.Set) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		b := blocks.Get().(*Block)
		defer blocks.Put(b)
		b.Set, b.net, b.gaussNewton = *rows, n, false
		b.squared = mlp.Net{Sizes: n.Sizes, Acts: n.Acts, W: b.squared.W[:0]}
		b.derivatives = slices.Grow(b.derivatives[:0], len(n.Sizes))[:len(n.Sizes)]
		for from := 0; from < rows.Rows; from += mlp.BatchRows {
			b.load(rows, from, min(from+mlp.BatchRows, rows.Rows))
			if !yield(b) {
				return
			}
		}
	}
}

// Blocks passes the training rows through the view's net, a block at a time. The loss and its derivatives
// have the training's class weights. It ends early if the run is cancelled, and the scores are then not used.
func (v *View) Blocks() iter.Seq[*Block] { return v.blocks(v.Net, v.Train) }

func (v *View) blocks(n *mlp.Net, rows *dataset.Set) iter.Seq[*Block] {
	return func(yield func(*Block) bool) {
		weights := v.classWeights()
		for b := range Blocks(n, rows) {
			if weights != nil {
				for r, class := range b.Class {
					b.batch.Weights[r] = weights[class]
				}
			}
			if v.ctx.Err() != nil || !yield(b) {
				return
			}
		}
	}
}

func (v *View) classWeights() []float32 { return v.Training.WeightsByClass(v.Train) }

// loss returns a net's loss on the training rows, as the scores measure it.
func (v *View) loss(n *mlp.Net) (sum float64) {
	for b := range v.blocks(n, v.Train) {
		sum += b.Loss()
	}
	return sum
}

func (b *Block) load(rows *dataset.Set, from, to int) {
	b.Rows, b.X, b.Y = to-from, rows.X[from*rows.In:to*rows.In], rows.Y[from*rows.Out:to*rows.Out]
	if rows.Class != nil {
		b.Class = rows.Class[from:to]
	}
	b.batch.Forward(b.net, b.X, b.Rows)
	b.silencedReady = false
	for i := range b.derivatives {
		b.derivatives[i].forget()
	}
}

// Outputs returns the values of an input, a hidden neuron or an output.
func (b *Block) Outputs(u Unit) []float32 { return b.of(b.outputs(u.Layer), u.Index) }

// Loss returns the loss summed over the block's rows.
func (b *Block) Loss() float64 { return b.batch.Loss(b.net, b.Y) }

// LossWithout returns what Loss would be if an input or a hidden neuron gave zero.
func (b *Block) LossWithout(u Unit) float64 { return b.without(u).Loss(b.net, b.Y) }

func (b *Block) outputs(layer int) []float32 {
	return b.batch.Values[layer][:b.net.Sizes[layer]*b.batch.Stride]
}

// of returns unit j's part of a matrix.
func (b *Block) of(matrix []float32, j int) []float32 { return matrix[j*b.batch.Stride:][:b.Rows] }

// without returns a batch whose layers above u's are as if u gave zero. It is valid until the next call.
func (b *Block) without(u Unit) *mlp.Batch {
	if !b.silencedReady {
		b.silenced.Forward(b.net, b.X, b.Rows)
		copy(b.silenced.Weights, b.batch.Weights)
		b.silencedReady = true
	}
	b.silence(b.silenced.Sums[u.Layer], b.batch.Sums[u.Layer], u)
	b.silenced.Resume(b.net, u.Layer)
	return &b.silenced
}

// silence sets dst to the next layer's net inputs without u's share in them: an update of rank one.
func (b *Block) silence(dst, sums []float32, u Unit) {
	next, stride := b.net.Layer(u.Layer), b.batch.Stride
	copy(dst, sums)
	p := kernel.Product{M: next.Out, N: stride, K: 1, ARow: next.In + 1, BRow: stride, CRow: stride, Mode: kernel.Subtract}
	p.Do(dst, next.W[u.Index:], b.batch.Values[u.Layer][u.Index*stride:])
}

// mistakes returns what adds up over blocks to an error, given a batch of this block's rows:
// the number misclassified, or for regression the sum of the rows' mean squared errors.
func (b *Block) mistakes(batch *mlp.Batch) float64 {
	if !b.Regression() {
		return float64(batch.Misclassified(b.net, b.Class))
	}
	err := train.RMSE(b.transposed(batch.Values[b.net.Layers()], b.Out), &b.Set)
	return err * err * float64(b.Rows)
}

// errorOf turns the mistakes on all the rows into their error.
func errorOf(mistakes float64, rows *dataset.Set) float64 {
	if rows.Regression() {
		return math.Sqrt(mistakes / float64(rows.Rows))
	}
	return 100 * mistakes / float64(rows.Rows)
}

// transposed returns a matrix of so many units laid out by row. It is valid until the next call.
func (b *Block) transposed(matrix []float32, units int) []float32 {
	b.byRow = kernel.Resize(b.byRow, b.Rows*units)
	kernel.Transpose(b.byRow, units, matrix, b.batch.Stride, units, b.Rows)
	return b.byRow
}

// product returns the matrices multiplied element by element. It is valid until the next call.
func (b *Block) product(first []float32, others ...[]float32) []float32 {
	b.terms = kernel.Resize(b.terms, len(first))
	copy(b.terms, first)
	for _, matrix := range others {
		kernel.Multiply(b.terms, matrix)
	}
	return b.terms
}

// weigh multiplies each unit of a matrix by a factor for each row.
func weigh(matrix, factors []float32) {
	for unit := range slices.Chunk(matrix, len(factors)) {
		kernel.Multiply(unit, factors)
	}
}

// addSums adds scale times each unit's sum over the rows to dst. It may change terms.
func (b *Block) addSums(dst []float64, scale float64, terms []float32) {
	stride := b.batch.Stride
	for j := range dst {
		unit := terms[j*stride:][:stride]
		clear(unit[b.Rows:])
		dst[j] += scale * kernel.Sum(unit)
	}
}

// addToScores calls add for every block of training rows and hidden layer, with that layer's part of dst.
func (v *View) addToScores(dst []float64, add func(scores []float64, b *Block, layer int)) {
	parts := PerLayer(dst, v.Net)
	for b := range v.Blocks() {
		for layer := 1; layer < v.Net.Layers(); layer++ {
			add(parts[layer], b, layer)
		}
	}
}
