package train

import "github.com/poda-mlp/poda/pkg/internal/kernel"

// pairsAtOnce is the most pairs that are formed at once, so that they stay in the cache.
const pairsAtOnce = 512

// pairs are the (a, b) with a < rows and span(a) giving the range of b, in that order.
type pairs struct {
	rows, cols int
	upper      bool // only b ≥ a, as the rest follows by symmetry
	diagonal   bool // only b = a, as the rest is zero
}

func (p pairs) span(a int) (from, to int) {
	switch {
	case p.diagonal:
		return a, a + 1
	case p.upper:
		return a, p.cols
	}
	return 0, p.cols
}

func (p pairs) count() int {
	switch {
	case p.diagonal:
		return p.rows
	case p.upper:
		return p.rows * (p.rows + 1) / 2
	}
	return p.rows * p.cols
}

// A pairing is the values Σ_k x_k[a]·y_k[b], k < depth, for some pairs and each
// row of a batch. It hands them out in order.
type pairing struct {
	pairs
	x, y          []float32 // depth matrices each, laid out by unit
	stride, depth int
	a, taken      int // the next pair is number taken of a's span
}

// next fills dst with the next pairs, a row for each.
func (p *pairing) next(dst []float32) {
	for len(dst) > 0 {
		from, to := p.span(p.a)
		from += p.taken
		count := min(to-from, len(dst)/p.stride)
		kernel.PairSums(dst[:count*p.stride], p.x[p.a*p.stride:], p.y[from*p.stride:], p.stride, p.depth, p.rows*p.stride, p.cols*p.stride)
		dst, p.taken = dst[count*p.stride:], p.taken+count
		if from+count == to {
			p.a, p.taken = p.a+1, 0
		}
	}
}

// scatter adds every step-th value of sums to its pair's place in h.
func (p pairs) scatter(h []float64, count int, sums []float32, step int) {
	at := 0
	for a := range p.rows {
		for b, end := p.span(a); b < end; b++ {
			sum := float64(sums[at])
			h[a*count+b] += sum
			if p.upper && b != a {
				h[b*count+a] += sum
			}
			at += step
		}
	}
}
