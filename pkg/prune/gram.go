package prune

import (
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// A gram accumulates Σ_n a_n z z′, z being a layer's outputs followed by a constant 1.
// It is kept in float64 because redundant neurons make it nearly singular.
type gram struct {
	order int
	sum   []float64
}

func newGram(units int) gram { return gram{units + 1, make([]float64, (units+1)*(units+1))} }

func (g gram) row(i int) []float64 { return g.sum[i*g.order:][:g.order] }

// A gramFeed adds one layer of a block to grams.
type gramFeed struct {
	block         *Block
	layer         int
	byUnit, byRow []float64
}

func (f *gramFeed) load(b *Block, layer int) {
	f.block, f.layer = b, layer
	f.byRow = widened(f.byRow, b.transposed(b.batch.Values[layer], b.net.Sizes[layer]+1))
}

// addTo adds the rows to g's upper triangle, with a_n from weights, or 1 if that is nil.
func (f *gramFeed) addTo(g gram, weights []float32) {
	const strip = 32 // rows of g at a time: the narrower, the less of the lower triangle is computed
	b, stride := f.block, f.block.batch.Stride
	z := b.batch.Values[f.layer]
	if weights != nil {
		z = b.product(z)
		weigh(z, weights)
	}
	f.byUnit = widened(f.byUnit, z)
	for at := 0; at < g.order; at += strip {
		p := kernel.Product{M: min(strip, g.order-at), N: g.order - at, K: b.Rows, ARow: stride, ACol: 1, BRow: g.order, CRow: g.order, Mode: kernel.Add}
		p.Do64(g.sum[at*g.order+at:], f.byUnit[at*stride:], f.byRow[at:])
	}
}

func widened(dst []float64, values []float32) []float64 {
	dst = kernel.Resize(dst, len(values))
	clear(dst)
	kernel.Widen(dst, values)
	return dst
}

// grams returns the unweighted gram of each hidden layer, indexed like the net's Sizes.
func (v *View) grams() []gram {
	grams := make([]gram, v.Net.Layers())
	for layer := 1; layer < len(grams); layer++ {
		grams[layer] = newGram(v.Net.Sizes[layer])
	}
	var feed gramFeed
	for b := range v.Blocks() {
		for layer := 1; layer < len(grams); layer++ {
			feed.load(b, layer)
			feed.addTo(grams[layer], nil)
		}
	}
	for _, g := range grams {
		for i := range g.order {
			for j := range i {
				g.row(i)[j] = g.row(j)[i]
			}
		}
	}
	return grams
}

// maxGramUnits bounds the layers whose gram is taken: its memory grows with the
// square of the width, and solving it with the cube.
const maxGramUnits = 4096

// checkGrams refuses a net with a hidden layer too wide for its gram.
func checkGrams(s Shape) error {
	if width := slices.Max(s.Sizes[1 : len(s.Sizes)-1]); width > maxGramUnits {
		return tooLarge(width, "neurons in a layer", maxGramUnits, "taylor or activity")
	}
	return nil
}

// solverMemory returns the bytes of a float64 matrix of this order, its factor and its inverse.
func solverMemory(order int) int64 { return 24 * int64(order) * int64(order) }

// gramMemory returns solverMemory for a gram of each hidden layer.
func gramMemory(sizes []int) (bytes int64) {
	for _, width := range sizes[1 : len(sizes)-1] {
		bytes += solverMemory(width)
	}
	return bytes
}

// tooLarge refuses a method that would solve a system of this order.
func tooLarge(order int, of string, limit int, instead string) error {
	return fmt.Errorf("on %d %s needs %.1f GB, and its limit is %d; use %s", order, of, 24*float64(order)*float64(order)/1e9, limit, instead)
}

var errNotFinite = errors.New("the net's curvature is not finite")
