package train

import (
	"context"

	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// narrowBatches is the most batches whose products are summed in float32.
const narrowBatches = 64

// GaussNewton computes J'J without forming the Jacobian J. For softmax it is
// J'QJ, Q being the second derivatives of cross-entropy by the net inputs.
// The zero value is ready for use, and reuses its memory.
//
// The derivative of residual k by the weight from input i to unit j is s_kj·x_i,
// where s_kj is that by the unit's net input. So the entry for two weights is
//
//	Σ_rows (Σ_k s_kj·s_km) · (x_i·x_p)
//
// which, for a pair of layers, is one matrix product over the rows: pairs of
// units times pairs of inputs. Its cost does not grow with the outputs.
type GaussNewton struct {
	blocks []block
	batch  mlp.Batch
	slopes [][]float32 // s per layer: for each k, a matrix laid out by unit
	h      []float64

	byUnit, byRow, sums []float32
}

// Matrix returns J'J for the net on the rows, as P×P values for its P weights,
// pruned or not. It is valid until the next call.
func (gn *GaussNewton) Matrix(n *mlp.Net, s *dataset.Set) []float64 {
	return gn.weighted(n, s, nil, func() bool { return false })
}

// WeightedMatrix is Matrix with the rows weighted by Config.WeightsByClass. It is unfinished if ctx ends.
func (gn *GaussNewton) WeightedMatrix(ctx context.Context, n *mlp.Net, s *dataset.Set, classWeights []float32) []float64 {
	return gn.weighted(n, s, classWeights, func() bool { return ctx.Err() != nil })
}

func (gn *GaussNewton) weighted(n *mlp.Net, s *dataset.Set, classWeights []float32, abandoned func() bool) []float64 {
	gn.shape(n)
	clear(gn.h)
	for from := 0; from < s.Rows && !abandoned(); from += narrowBatches * mlp.BatchRows {
		clear(gn.sums)
		for at := from; at < min(s.Rows, from+narrowBatches*mlp.BatchRows) && !abandoned(); at += mlp.BatchRows {
			forward(&gn.batch, n, s, at, classWeights)
			gn.findSlopes(n)
			for i := range gn.blocks {
				gn.accumulate(&gn.blocks[i], n.Outputs())
			}
		}
		for i := range gn.blocks {
			gn.blocks[i].scatter(gn.h, len(n.W))
		}
	}
	mirror(gn.h, len(n.W))
	return gn.h
}

// A block is the part of J'J between the weights of two layers, or of one.
type block struct {
	first, second int
	one, other    mlp.Layer // their shapes
	units, inputs pairs
	unitsAcross   bool      // sums has a row per pair of inputs, not per pair of units
	sums          []float32 // a slice of GaussNewton.sums
}

func (gn *GaussNewton) shape(n *mlp.Net) {
	last := n.Layers() - 1
	gn.blocks, gn.slopes = gn.blocks[:0], slices.Grow(gn.slopes[:0], last+1)[:last+1]
	total, most := 0, 0
	for first := range n.Layers() {
		gn.slopes[first] = kernel.Resize(gn.slopes[first], n.Outputs()*n.Sizes[first+1]*mlp.BatchRows)
		for second := first; second <= last; second++ {
			b := newBlock(n, first, second)
			down, across := b.shape()
			total += down * kernel.Pad(across)
			most = min(max(most, down, across), pairsAtOnce)
			gn.blocks = append(gn.blocks, b)
		}
	}
	gn.byUnit = kernel.Resize(gn.byUnit, most*mlp.BatchRows)
	gn.byRow = kernel.Resize(gn.byRow, (kernel.Pad(most)+16)*mlp.BatchRows)
	gn.sums, gn.h = kernel.Resize(gn.sums, total), kernel.Resize(gn.h, len(n.W)*len(n.W))
	free := gn.sums
	for i := range gn.blocks {
		down, across := gn.blocks[i].shape()
		gn.blocks[i].sums, free = free[:down*kernel.Pad(across)], free[down*kernel.Pad(across):]
	}
}

func newBlock(n *mlp.Net, first, second int) block {
	b := block{first: first, second: second, one: n.Layer(first), other: n.Layer(second)}
	independent := first == n.Layers()-1 && n.Acts[first] != mlp.Softmax
	b.units = pairs{rows: b.one.Out, cols: b.other.Out, upper: first == second, diagonal: independent}
	b.inputs = pairs{rows: b.one.In + 1, cols: b.other.In + 1, upper: first == second}
	// The side that runs across is padded to whole vectors, and transposed at
	// about the cost of 5 more rows of the product.
	cost := func(down, across pairs) int { return (down.count() + 5) * kernel.Pad(across.count()) }
	b.unitsAcross = cost(b.inputs, b.units) < cost(b.units, b.inputs)
	return b
}

// shape returns the rows and columns of the block's sums.
func (b *block) shape() (down, across int) {
	if b.unitsAcross {
		return b.inputs.count(), b.units.count()
	}
	return b.units.count(), b.inputs.count()
}

// findSlopes sets gn.slopes for the batch, each row's scaled by the root of its weight.
func (gn *GaussNewton) findSlopes(n *mlp.Net) {
	b, last := &gn.batch, n.Layers()-1
	for r, w := range b.Weights {
		if w != 1 {
			b.Weights[r] = float32(math.Sqrt(float64(w)))
		}
	}
	for k := range n.Outputs() {
		of := func(layer int) []float32 { return gn.slopes[layer][k*len(b.Sums[layer]):][:len(b.Sums[layer])] }
		seed(of(last), n.Acts[last], b.Values[last+1], b.Weights, k)
		for i := last; i > 0; i-- {
			b.Backward(n, i, of(i-1), of(i))
			n.Acts[i-1].Back(of(i-1), b.Values[i])
		}
	}
}

// seed sets s to the slopes of residual k by the last layer's net inputs.
func seed(s []float32, act mlp.Activation, y, scale []float32, k int) {
	stride := len(scale)
	own, output := s[k*stride:][:stride], y[k*stride:][:stride]
	if act != mlp.Softmax {
		clear(s)
		copy(own, scale)
		act.Back(own, output)
		return
	}
	// Q = diag(y) − yy' = Σ_k y_k (y − e_k)(y − e_k)'
	var root [mlp.BatchRows]float32
	kernel.Root(root[:stride], output)
	kernel.Multiply(root[:stride], scale)
	kernel.PairSums(s, root[:], y, stride, 1, 0, 0)
	for r := range own {
		own[r] = root[r] * (output[r] - 1)
	}
}

// accumulate adds the batch's part to a block's sums.
func (gn *GaussNewton) accumulate(b *block, outputs int) {
	stride, values := gn.batch.Stride, gn.batch.Values
	left := pairing{pairs: b.units, x: gn.slopes[b.first], y: gn.slopes[b.second], stride: stride, depth: outputs}
	right := pairing{pairs: b.inputs, x: values[b.first], y: values[b.second], stride: stride, depth: 1}
	if b.unitsAcross {
		left, right = right, left
	}
	down, across := b.shape()
	p := kernel.Product{K: gn.batch.Rows, ARow: stride, ACol: 1, CRow: kernel.Pad(across), Mode: kernel.Add}
	for j := 0; j < across; j += pairsAtOnce {
		width := min(pairsAtOnce, across-j)
		p.N = kernel.Pad(width)
		p.BRow = p.N | 16 // an odd number of cache lines, so that a column spreads over the cache
		right.next(gn.byUnit[:width*stride])
		kernel.Transpose(gn.byRow, p.BRow, gn.byUnit, stride, width, stride)
		for i, rest := 0, left; i < down; i += p.M {
			p.M = min(96, down-i) // what the first-level cache holds
			rest.next(gn.byUnit[:p.M*stride])
			p.Do(b.sums[i*p.CRow+j:], gn.byUnit, gn.byRow)
		}
	}
}

// scatter adds the block's sums to the upper triangle of h, which has count columns.
func (b *block) scatter(h []float64, count int) {
	_, across := b.shape()
	unitStep, inputStep := kernel.Pad(across), 1
	if b.unitsAcross {
		unitStep, inputStep = inputStep, unitStep
	}
	start := 0
	for j := range b.units.rows {
		for m, end := b.units.span(j); m < end; m++ {
			corner := h[(b.one.Offset+j*b.inputs.rows)*count+b.other.Offset+m*b.inputs.cols:]
			b.inputs.scatter(corner, count, b.sums[start:], inputStep)
			start += unitStep
		}
	}
}

// mirror copies the upper triangle of the n×n matrix h to the lower.
func mirror(h []float64, n int) {
	for top := 0; top < n; top += 8 {
		for j := top; j < n; j++ {
			for i := top; i < min(top+8, j); i++ {
				h[j*n+i] = h[i*n+j]
			}
		}
	}
}
