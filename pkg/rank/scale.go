package rank

import (
	"maps"
	"math"
	"slices"
)

// A scale is a common denominator. Scores multiplied by it are whole numbers, whose
// sums and differences float64 holds exactly. A score that is no simple fraction
// stays inexact, and spoils no tie among the others.
type scale int64

const (
	maxWhole       = 1 << 46 // leaves room to add up scores, and to multiply them by the number of methods
	maxDecimal     = 1e12    // the digits of a number that is read as a decimal
	maxDenominator = 1 << 24
	// roundingError is the relative error that a few float64 operations leave.
	roundingError = 1e-15
)

func commonScale(columns [][]float64) scale {
	denominators, largest := map[int64]bool{}, 1.0
	for _, column := range columns {
		for _, x := range column {
			if d := denominator(x); d > 0 {
				largest = max(largest, math.Abs(x))
				if d > 1 {
					denominators[d] = true
				}
			}
		}
	}
	common := int64(1)
	for _, d := range slices.Sorted(maps.Keys(denominators)) {
		if factor := d / gcd(common, d); float64(common)*float64(factor)*largest <= maxWhole {
			common *= factor
		}
	}
	return scale(common)
}

func (s scale) apply(x float64) float64 {
	scaled := x * float64(s)
	if isWhole(scaled) {
		return math.Round(scaled)
	}
	if isWhole(2 * scaled) { // a margin may lie midway between two differences
		return math.Round(2*scaled) / 2
	}
	return scaled
}

// isWhole rounds to even, which is one instruction.
func isWhole(x float64) bool { return math.Abs(x-math.RoundToEven(x)) <= roundingError*math.Abs(x) }

// denominator returns that of the short decimal or simple fraction that x stands for, or 0.
func denominator(x float64) int64 {
	x = math.Abs(x)
	if !(x < maxDecimal) {
		return 0
	}
	for d := 1.0; x*d < maxDecimal && d <= maxDecimal; d *= 10 {
		if isWhole(x * d) {
			return int64(d)
		}
	}
	// The convergents of x's continued fraction. Some fraction with a denominator d lies within
	// 1/d² of any number, so one that fits by chance is ruled out by bounding x·d².
	for rest, previous, d := x, 0.0, 1.0; d <= maxDenominator && x*d*d*roundingError < 0.1; {
		if isWhole(x * d) {
			return int64(d)
		}
		rest = 1 / (rest - math.Floor(rest))
		previous, d = d, math.Floor(rest)*d+previous
	}
	return 0
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Means returns the mean of each column, leaving out NaN, and NaN for an empty one.
// The sums are exact wherever New would find ties exactly, so equal means are equal
// to the last bit, as a comparison across datasets needs.
func Means(columns [][]float64) []float64 {
	s := commonScale(columns)
	return each(columns, func(column []float64) float64 {
		scaled := slices.DeleteFunc(each(column, s.apply), math.IsNaN)
		Sort(scaled) // an inexact sum must not depend on the order of the blocks
		return sum(scaled) / (float64(len(scaled)) * float64(s))
	})
}

func sum(values []float64) float64 {
	total := 0.0
	for _, x := range values {
		total += x
	}
	return total
}

func sumOfSquares(values []float64) float64 {
	total := 0.0
	for _, x := range values {
		total += x * x
	}
	return total
}

// ratio is a/b for a sum of squares b, with 0/0 = 0.
func ratio(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / max(b, 0)
}
