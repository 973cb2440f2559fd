package rank

import (
	"errors"
	"math"
	"slices"
)

// A Test is the outcome of a test that the methods differ at all.
type Test struct {
	Statistic float64 // +Inf where the approximation breaks down, with P = 0; prefer a permutation p then
	DF, DF2   int     // DF2 is 0 for χ²
	P         float64
}

func chiSquaredTest(statistic float64, df int) Test {
	return Test{Statistic: statistic, DF: df, P: chiSquaredTail(statistic, df)}
}

// Friedman holds the rank sums of a complete table, and the tests that rest on them.
type Friedman struct {
	Sums []float64 // of each method's ranks
	t    *Table
	totals
}

// totals sums up a table of values that are centred on 0 within each block.
type totals struct {
	n, k    int
	columns []float64 // each method's sum
	between float64   // S, the sum of their squares
	within  float64   // A, the sum of the squares of all values
}

func (t *Table) totalsOf(centred func(i, j int) float64) totals {
	s := totals{n: t.n, k: t.k, columns: make([]float64, t.k)}
	for i := range t.n {
		for j := range t.k {
			x := centred(i, j)
			s.columns[j] += x
			s.within += x * x
		}
	}
	s.between = sumOfSquares(s.columns)
	return s
}

func (s totals) residualDF() int   { return (s.n - 1) * (s.k - 1) }
func (s totals) residual() float64 { return max(0, float64(s.n)*s.within-s.between) }

// chiSquared is T = (k−1)S/A.
func (s totals) chiSquared() Test {
	return chiSquaredTest(ratio(float64(s.k-1)*s.between, s.within), s.k-1)
}

// f is F = (n−1)S/(nA−S).
func (s totals) f() Test {
	f := ratio(float64(s.n-1)*s.between, s.residual())
	return Test{Statistic: f, DF: s.k - 1, DF2: s.residualDF(), P: fTail(f, s.k-1, s.residualDF())}
}

// pairs tests each pair's gap by t = gap/√(2(nA−S)/ν).
func (s totals) pairs() []float64 {
	spread := math.Sqrt(2 * s.residual() / float64(s.residualDF()))
	return s.byGap(func(gap float64) float64 { return studentTwoSided(ratio(gap, spread), s.residualDF()) })
}

// byGap returns p(|R_a−R_b|) for every pair, computing each distinct gap once.
func (s totals) byGap(p func(gap float64) float64) []float64 {
	known := map[float64]float64{}
	return each(Pairs(s.k), func(pair [2]int) float64 {
		gap := math.Abs(s.columns[pair[0]] - s.columns[pair[1]])
		if _, ok := known[gap]; !ok {
			known[gap] = p(gap)
		}
		return known[gap]
	})
}

// ErrIncomplete is returned for a test that needs every score.
var ErrIncomplete = errors.New("the table has missing scores: use the Skillings–Mack test")

// Friedman returns the rank sums, or ErrIncomplete.
func (t *Table) Friedman() (*Friedman, error) {
	if t.missing > 0 {
		return nil, ErrIncomplete
	}
	f := &Friedman{t: t, totals: t.totalsOf(t.centredRank)}
	f.Sums = each(f.columns, func(x float64) float64 { return x + float64(t.n*(t.k+1))/2 })
	return f, nil
}

func (t *Table) centredRank(i, j int) float64 { return t.ranks[i*t.k+j] - float64(t.k+1)/2 }

// AllTied reports whether every block is fully tied, so that no test of a difference has anything to go on.
func (f *Friedman) AllTied() bool { return f.within == 0 }

// ChiSquared returns Friedman's test, corrected for ties. For two methods it is the sign test.
func (f *Friedman) ChiSquared() Test { return f.chiSquared() }

// Uncorrected returns Friedman's statistic without the correction for ties, as many publications give it.
func (f *Friedman) Uncorrected() float64 { return 12 * f.between / float64(f.n*f.k*(f.k+1)) }

// ImanDavenport returns the F form of Friedman's test.
func (f *Friedman) ImanDavenport() Test { return f.f() }

// KendallW returns the agreement between the blocks' rankings, from 0 to 1.
func (f *Friedman) KendallW() float64 { return f.chiSquared().Statistic / float64(f.n*(f.k-1)) }

// Quade returns Quade's test, which weights each block by the rank of its range, and
// its unadjusted p-values by pair. Scores must be comparable between blocks.
func (f *Friedman) Quade() (Test, []float64) {
	t := f.t
	ranges, weights := make([]float64, t.n), make([]float64, t.n)
	for i := range ranges {
		ranges[i] = slices.Max(t.block(t.scores, i)) - slices.Min(t.block(t.scores, i))
	}
	midRanks(weights, ranges, make([]int, t.n))
	s := t.totalsOf(func(i, j int) float64 { return weights[i] * t.centredRank(i, j) })
	return s.f(), s.pairs()
}

// AlignedRanks returns the test that ranks all scores together after taking out
// each block's mean. Scores must be comparable between blocks.
func (f *Friedman) AlignedRanks() Test {
	t, k := f.t, float64(f.k)
	aligned, ranks := make([]float64, 0, len(t.scores)), make([]float64, len(t.scores))
	for i := range t.n {
		total := sum(slices.Sorted(slices.Values(t.block(t.scores, i))))
		for _, x := range t.block(t.scores, i) {
			aligned = append(aligned, float64(k*x)-total)
		}
	}
	midRanks(ranks, aligned, make([]int, len(ranks)))
	blockSums := make([]float64, t.n)
	for i := range blockSums {
		blockSums[i] = sum(t.block(ranks, i))
	}
	// The statistic is free of scale, and k times the centred rank needs no division.
	return t.totalsOf(func(i, j int) float64 { return k*ranks[i*t.k+j] - blockSums[i] }).chiSquared()
}
