package rank

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

// Bonferroni returns each p-value multiplied by their number.
func Bonferroni(p []float64) []float64 {
	return each(p, func(x float64) float64 { return min(1, x*float64(len(p))) })
}

// Holm returns the step-down adjusted p-values, which control the family-wise error under any dependence.
func Holm(p []float64) []float64 { return stepDown(p, func(left int) int { return left }) }

// Shaffer is Holm sharpened by how many pairs can be equal at once (the static procedure).
// p must hold all the pairs of k methods.
func Shaffer(p []float64, k int) []float64 {
	// Bit s of possible[j] says that exactly s pairs among j methods can be equal.
	possible := make([]big.Int, k+1)
	possible[0].SetInt64(1)
	var shifted big.Int
	for j := 1; j <= k; j++ {
		for g := 1; g <= j; g++ {
			possible[j].Or(&possible[j], shifted.Lsh(&possible[j-g], uint(g*(g-1)/2)))
		}
	}
	return stepDown(p, func(left int) int {
		for possible[k].Bit(left) == 0 {
			left--
		}
		return left
	})
}

func stepDown(p []float64, factor func(left int) int) []float64 {
	adjusted, running := make([]float64, len(p)), 0.0
	for step, i := range ascending(p) {
		running = max(running, min(1, float64(factor(len(p)-step))*p[i]))
		adjusted[i] = running
	}
	return adjusted
}

// Hochberg returns the step-up adjusted p-values, which need independent or positively dependent tests.
func Hochberg(p []float64) []float64 {
	adjusted, running := make([]float64, len(p)), 1.0
	for step, i := range slices.Backward(ascending(p)) {
		running = min(running, float64(len(p)-step)*p[i])
		adjusted[i] = running
	}
	return adjusted
}

// ascending returns the indices that sort the values, ties by index.
func ascending(values []float64) []int {
	order := Others(len(values), -1)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	return order
}

// BlocksNeeded returns the fewest blocks with which any of m signed-rank tests can
// pass Holm's adjustment: n blocks give a one-sided p of at least 2⁻ⁿ.
func BlocksNeeded(m int, alpha float64, side Side) int {
	if side == TwoSided {
		m *= 2
	}
	return int(math.Ceil(math.Log2(float64(m) / alpha)))
}
