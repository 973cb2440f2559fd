package kernel

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// elementSizes returns 1 to 70, and one that takes several calls into assembly.
func elementSizes() []int {
	sizes := []int{mostElements + 21}
	for n := 1; n <= 70; n++ {
		sizes = append(sizes, n)
	}
	return sizes
}

func TestElementKernels(t *testing.T) {
	kernels := map[string]func(a, b, c, d []float32){
		"logistic":      func(a, b, _, _ []float32) { Logistic(a, b) },
		"tanh":          func(a, b, _, _ []float32) { Tanh(a, b) },
		"log cosh":      func(a, b, _, _ []float32) { LogCosh(a, b) },
		"relu":          func(a, b, _, _ []float32) { ReLU(a, b) },
		"root":          func(a, b, _, _ []float32) { Multiply(b, b); Root(a, b) },
		"logistic back": func(a, b, _, _ []float32) { LogisticBack(a, b) },
		"tanh back":     func(a, b, _, _ []float32) { TanhBack(a, b) },
		"relu back":     func(a, b, _, _ []float32) { ReLUBack(a, b) },
		"multiply-add":  func(a, b, c, _ []float32) { MultiplyAdd(a, 0.3, b, c) },
		"elimination":   func(a, b, c, _ []float32) { EliminationSlopes(a, b, c, 0.3, 2) },
		"mixture": func(a, b, c, _ []float32) {
			MixtureSlopes(a, b, c, 0.03, &[3]Normal{{0, 16, -0.2}, {-1, 4, -1.6}, {1, 3, -1.1}})
		},
		"adam": func(w, m, v, g []float32) {
			Multiply(v, v)
			AdamStep(w, m, v, g, &AdamRates{0.9, 0.99, 0.01, 0.001})
		},
	}
	for name, kernel := range kernels {
		for _, n := range elementSizes() {
			agree(t, fmt.Sprint(name, " of ", n), 3e-6, func(y *yard) []float32 {
				a, b, c, d := fenced[float32](y, n), fenced[float32](y, n), fenced[float32](y, n), fenced[float32](y, n)
				kernel(a, b, c, d)
				return slices.Concat(a, b, c, d)
			})
		}
	}
}

func TestWideKernels(t *testing.T) {
	for _, n := range elementSizes() {
		agree(t, fmt.Sprint("size ", n), 1e-11, func(y *yard) []float64 {
			a, b := fenced[float64](y, n), fenced[float64](y, n)
			Axpy(a, -0.7, b)
			Widen(b, fenced[float32](y, n))
			return slices.Concat(a, b, []float64{Dot(a, b), Sum(fenced[float32](y, n))})
		})
	}
}

func TestGather(t *testing.T) {
	for _, width := range elementSizes() {
		agree(t, fmt.Sprint("width ", width), 0, func(y *yard) []float32 {
			dst, src := fenced[float32](y, 3*width), fenced[float32](y, 4*width)
			if Gather(dst, src, []int{3, 0, 1}, width); !slices.Equal(dst, slices.Concat(src[3*width:], src[:2*width])) {
				t.Fatalf("width %d: wrong rows", width)
			}
			return dst
		})
	}
}

func TestColumnKernels(t *testing.T) {
	for units := 1; units <= 70; units++ {
		stride := 16 * (1 + units%5)
		agree(t, fmt.Sprint(units, " units"), 2e-5, func(y *yard) []float32 {
			matrix := func(rows int) []float32 { return fenced[float32](y, rows*stride) }
			sums, outputs, targets, weights := matrix(units), matrix(units), matrix(units), matrix(1)
			Softmax(outputs, sums, stride)
			Softmax(targets, targets, stride)
			deltas, losses := [3][]float32{matrix(units), matrix(units), matrix(units)}, [3][]float32{matrix(1), matrix(1), matrix(1)}
			SquaredError(deltas[0], losses[0], outputs, targets, weights)
			CrossEntropy(deltas[1], losses[1], outputs, sums, targets, weights)
			Chauvin(deltas[2], losses[2], sums, weights)
			Argmax(weights, sums)
			pairs := matrix(units)
			PairSums(pairs, matrix(5), matrix(3*units), stride, 3, 2*stride, units*stride)
			return slices.Concat(outputs, weights, pairs, slices.Concat(deltas[:]...), slices.Concat(losses[:]...))
		})
	}
}

// A net that is sure and wrong must still report its loss, although its output underflows.
func TestCrossEntropyOfSaturatedOutputs(t *testing.T) {
	agree(t, "cross-entropy", 1e-6, func(*yard) []float32 {
		column := func(a, b float32) []float32 {
			return append(slices.Repeat([]float32{a}, 16), slices.Repeat([]float32{b}, 16)...)
		}
		sums, y, loss := column(300, -200), column(0, 0), make([]float32, 16)
		Softmax(y, sums, 16)
		CrossEntropy(column(0, 0), loss, y, sums, column(0, 1), column(1, 1)[:16])
		if math.Abs(Sum(loss)/16-500) > 1e-3 {
			t.Errorf("%s: loss %v, want 500", Path(), loss[0])
		}
		return loss
	})
}

// Denormals cost some x86 cores a hundred cycles each, and the moments of a dead unit decay into them.
func TestDenormalsAreFlushedOnlyInsideKernels(t *testing.T) {
	for _, name := range Paths() {
		if usePath(t, name); Arithmetic() != "avx" {
			continue
		}
		small, m, v, c := []float32{2e-38}, []float32{2e-38}, []float32{2e-38}, []float32{1}
		AdamStep([]float32{1}, m, v, []float32{0}, &AdamRates{Keep1: 0.5, Keep2: 0.5, Step: 1, Floor: 1})
		Product{M: 1, N: 1, K: 1}.Do(c, small, []float32{0.25})
		if m[0] != 0 || v[0] != 0 || c[0] != 0 || small[0]/4 == 0 {
			t.Errorf("%s: got %v, %v and %v inside, and %v outside", name, m, v, c, small[0]/4)
		}
	}
}
