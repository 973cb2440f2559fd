package rank

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// normalTail is Q, the upper tail of the standard normal distribution.
func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

func chiSquaredTail(x float64, df int) float64 {
	return mathext.GammaIncRegComp(float64(df)/2, max(x, 0)/2)
}

// fTail keeps the small tails that 1−CDF would lose.
func fTail(f float64, df1, df2 int) float64 {
	a, b := float64(df1), float64(df2)
	return mathext.RegIncBeta(b/2, a/2, b/(b+a*f))
}

func studentTwoSided(t float64, df int) float64 { return fTail(t*t, 1, df) }

func studentTail(t float64, df int) float64 {
	if t < 0 {
		return 1 - studentTwoSided(t, df)/2
	}
	return studentTwoSided(t, df) / 2
}

// ManyToOneTail returns the chance that the largest of m standard normals with
// correlation ½ reaches z, in absolute value if side is TwoSided: Dunnett's
// distribution with infinite degrees of freedom.
func ManyToOneTail(z float64, m int, side Side) float64 {
	if z <= 0 && side == TwoSided {
		return 1
	}
	a := math.Sqrt2 * z
	return normalExpectation(a, func(u float64) float64 {
		beyond := normalTail(u + a)
		if side == TwoSided {
			beyond += normalTail(a - u)
		}
		return anyOf(m, beyond)
	})
}

// RangeTail returns the chance that the range of k standard normals reaches a:
// the studentized range with infinite degrees of freedom.
func RangeTail(a float64, k int) float64 {
	if a <= 0 {
		return 1
	}
	return normalExpectation(a, func(u float64) float64 {
		above := normalTail(u)
		if above == 0 {
			return 0
		}
		return float64(k) * math.Pow(above, float64(k-1)) * anyOf(k-1, normalTail(u+a)/above)
	})
}

// ManyToOneQuantile returns the z at which ManyToOneTail is alpha.
func ManyToOneQuantile(alpha float64, m int, side Side) float64 {
	return invert(alpha, func(z float64) float64 { return ManyToOneTail(z, m, side) })
}

// RangeQuantile returns the range at which RangeTail is alpha.
func RangeQuantile(alpha float64, k int) float64 {
	return invert(alpha, func(a float64) float64 { return RangeTail(a, k) })
}

// anyOf returns 1−(1−p)^m without cancellation.
func anyOf(m int, p float64) float64 { return -math.Expm1(float64(m) * math.Log1p(-min(p, 1))) }

// normalExpectation integrates φ(u)·f(u) over |u| ≤ 10+|reach| by the trapezoid rule,
// which converges geometrically on such integrands. The result is a probability.
func normalExpectation(reach float64, f func(u float64) float64) float64 {
	const step, underflow = 1.0 / 32, 39
	end, total := min(10+math.Ceil(math.Abs(reach)), underflow), 0.0
	for u := -end; u <= end; u += step {
		total += math.Exp(-u*u/2) * f(u)
	}
	return min(1, total*step/math.Sqrt(2*math.Pi))
}

// invert finds by bisection where a falling tail is alpha.
func invert(alpha float64, tail func(float64) float64) float64 {
	low, high := -16.0, 16.0
	for high-low > 1e-10 {
		if middle := (low + high) / 2; tail(middle) > alpha {
			low = middle
		} else {
			high = middle
		}
	}
	return (low + high) / 2
}
