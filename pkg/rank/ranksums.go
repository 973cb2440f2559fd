package rank

import (
	"math"
	"slices"
)

// A Variance is a way to find the standard deviation of the difference of two rank sums.
type Variance int

// The variances.
const (
	Classical    Variance = iota // nk(k+1)/6, conservative with ties
	TieCorrected                 // 2A/(k−1)
)

func (f *Friedman) sigma(v Variance) float64 {
	if v == TieCorrected {
		return math.Sqrt(2 * f.within / float64(f.k-1))
	}
	return math.Sqrt(float64(f.n*f.k*(f.k+1)) / 6)
}

// Differences returns each other method's rank sum less the control's.
func (f *Friedman) Differences(control int) []float64 {
	return each(Others(f.k, control), func(j int) float64 { return f.Sums[j] - f.Sums[control] })
}

// Z returns the Differences in standard deviations.
func (f *Friedman) Z(control int, v Variance) []float64 {
	return each(f.Differences(control), func(d float64) float64 { return ratio(d, f.sigma(v)) })
}

// ManyToOne returns the large-sample p-values of the comparisons with the control
// (Nemenyi, Wilcoxon–Wilcox, Miller). They are family-wise already.
func (f *Friedman) ManyToOne(control int, side Side, v Variance) []float64 {
	return f.byZ(control, v, func(z float64) float64 { return ManyToOneTail(side.evidence(z), f.k-1, side) })
}

// ManyToOneCritical returns the difference of rank sums at which ManyToOne rejects.
func (f *Friedman) ManyToOneCritical(alpha float64, side Side, v Variance) float64 {
	return f.sigma(v) * ManyToOneQuantile(alpha, f.k-1, side)
}

// Unadjusted returns the normal p-value of each comparison with the control on its own.
func (f *Friedman) Unadjusted(control int, side Side) []float64 {
	return f.byZ(control, Classical, func(z float64) float64 { return normalP(z, side) })
}

func (f *Friedman) byZ(control int, v Variance, p func(z float64) float64) []float64 {
	if f.AllTied() {
		return slices.Repeat([]float64{1}, f.k-1)
	}
	return each(f.Z(control, v), p)
}

func normalP(z float64, side Side) float64 {
	if side == TwoSided {
		return 2 * normalTail(math.Abs(z))
	}
	return normalTail(side.evidence(z))
}

// ExactRankSums returns the exact two-sided p-value of each comparison with the control
// on its own, given the ties (Eisinga et al. 2017, without them). It costs about (2nk)²·k operations.
func (f *Friedman) ExactRankSums(control int) []float64 {
	reach := 2 * (f.k - 1) // of one block's difference of doubled ranks
	chances := []float64{1}
	for _, block := range f.doubledBlocks() {
		pairs := make([]float64, 2*reach+1)
		for _, pair := range Pairs(f.k) {
			gap := int(block[pair[1]] - block[pair[0]])
			pairs[reach+gap]++
			pairs[reach-gap]++
		}
		next := make([]float64, len(chances)+2*reach)
		for step, count := range pairs {
			if count > 0 {
				share, shifted := count/float64(f.k*(f.k-1)), next[step:]
				for at, chance := range chances {
					shifted[at] += share * chance
				}
			}
		}
		chances = next
	}
	return each(f.Differences(control), func(d float64) float64 {
		return min(1, 2*sum(chances[:f.n*reach-int(2*math.Abs(d))+1]))
	})
}

// Nemenyi returns the large-sample p-values of all pairs. They are family-wise already.
func (f *Friedman) Nemenyi() []float64 {
	return f.byGap(func(gap float64) float64 { return RangeTail(math.Sqrt2*gap/f.sigma(Classical), f.k) })
}

// NemenyiCritical returns the difference of mean ranks at which Nemenyi rejects.
func (f *Friedman) NemenyiCritical(alpha float64) float64 {
	return f.NemenyiDistance(RangeQuantile(alpha, f.k))
}

// NemenyiDistance is NemenyiCritical from a RangeQuantile, which many tables can share.
func (f *Friedman) NemenyiDistance(quantile float64) float64 {
	return quantile * f.sigma(Classical) / math.Sqrt2 / float64(f.n)
}

// PairsZ returns the normal p-values of all pairs. They need adjusting.
func (f *Friedman) PairsZ() []float64 {
	return f.byGap(func(gap float64) float64 { return normalP(gap/f.sigma(Classical), TwoSided) })
}

// Conover returns the Student's t p-values of all pairs. They need adjusting.
func (f *Friedman) Conover() []float64 { return f.pairs() }
