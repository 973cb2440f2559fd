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

// add takes z from extend, and the same rows each multiplied by its a_n.
func (g gram) add(z, weighted []float64) {
	p := kernel.Product{M: g.order, N: g.order, K: len(z) / g.order, ARow: 1, ACol: g.order, BRow: g.order, CRow: g.order, Mode: kernel.Add}
	p.Do64(g.sum, z, weighted)
}

// extend copies a layer's outputs into dst as float64, with a 1 after each row.
func (b *Block) extend(dst []float64, layer int) []float64 {
	width := b.net.Sizes[layer]
	dst = resize(dst, b.Rows*(width+1))
	for r := range b.Rows {
		row := dst[r*(width+1):][:width+1]
		for j, z := range b.Outputs(layer)[r*width:][:width] {
			row[j] = float64(z)
		}
		row[width] = 1
	}
	return dst
}

// grams returns the unweighted gram of each hidden layer, indexed like the net's Sizes.
func (v *View) grams() []gram {
	grams := make([]gram, v.Net.Layers())
	for layer := 1; layer < len(grams); layer++ {
		grams[layer] = newGram(v.Net.Sizes[layer])
	}
	var z []float64
	for b := range v.Blocks() {
		for layer := 1; layer < len(grams); layer++ {
			z = b.extend(z, layer)
			grams[layer].add(z, z)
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

// tooLarge refuses a method that keeps three float64 matrices of this order.
func tooLarge(order int, of string, limit int, instead string) error {
	return fmt.Errorf("on %d %s needs %.1f GB, and its limit is %d; use %s", order, of, 24*float64(order)*float64(order)/1e9, limit, instead)
}

var errNotFinite = errors.New("the net's curvature is not finite")
