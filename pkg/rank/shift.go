package rank

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// A Shift is the Hodges–Lehmann estimate of a difference, with one-sided bounds that
// are infinite when there are too few pairs. The bounds are not adjusted for other comparisons.
type Shift struct{ Estimate, Lower, Upper float64 }

// Shift returns the median of the averages of all pairs of differences, and its 1−alpha bounds.
// It selects them without storing the n(n+1)/2 averages.
func (p *Paired) Shift(alpha float64) Shift {
	s := Shift{Lower: math.Inf(-1), Upper: math.Inf(1)}
	if p.N == 0 {
		return s
	}
	m, unit := int64(p.N)*int64(p.N+1)/2, 2*float64(p.scale)
	s.Estimate = (p.walshSum((m+1)/2) + p.walshSum(m/2+1)) / (2 * unit)
	if c := walshCutoff(p.N, alpha); c > 0 {
		s.Lower, s.Upper = p.walshSum(c)/unit, p.walshSum(m+1-c)/unit
	}
	return s
}

// walshCutoff returns the number of w ≥ 0 with P(W ≤ w) ≤ alpha for n pairs without ties.
func walshCutoff(n int, alpha float64) int64 {
	if n > LargeSample {
		x := float64(n)
		return int64(x*(x+1)/4 + mathext.NormalQuantile(alpha)*math.Sqrt(x*(x+1)*(2*x+1)/24) + 0.5)
	}
	c, below := int64(0), 0.0
	for _, chance := range subsetSums(Others(n+1, 0), n*(n+1)/4) {
		if below += chance; below <= alpha {
			c++
		}
	}
	return c
}

// walshSum returns the c-th smallest d_i + d_j with i ≤ j. It narrows a range between sums that occur: by secants
// while they fall inside it, as the count of many sums is nearly smooth, and otherwise by halves.
func (p *Paired) walshSum(c int64) float64 {
	const mostSecants = 16
	low, high := 2*p.runs[0].value, 2*p.runs[len(p.runs)-1].value
	type point struct{ sum, excess float64 } // by which the count up to a sum passes c
	older, newer := point{low, 0.5 - float64(c)}, point{high, float64(p.N)*float64(p.N+1)/2 + 0.5 - float64(c)}
	for step := 0; low < high; step++ {
		pivot := newer.sum - newer.excess*(newer.sum-older.sum)/(newer.excess-older.excess)
		if step >= mostSecants || !(low <= pivot && pivot < high) {
			pivot = low + (high-low)/2
		}
		if pivot == high {
			pivot = low
		}
		count, last, next := p.walshCount(pivot)
		if older, newer = newer, (point{pivot, float64(count-c) + 0.5}); count >= c {
			high = last
		} else {
			low = next
		}
	}
	return low
}

// walshCount returns the number of sums up to the pivot, the last of them, and the next one.
func (p *Paired) walshCount(pivot float64) (count int64, last, next float64) {
	last, next = math.Inf(-1), math.Inf(1)
	end, partners := len(p.runs), p.N // runs[:end] pair with the current run
	for _, r := range p.runs {
		for end > 0 && r.value+p.runs[end-1].value > pivot {
			end--
			partners -= p.runs[end].count
		}
		if end < len(p.runs) && r.value+p.runs[end].value < next {
			next = r.value + p.runs[end].value
		}
		if end == 0 {
			break
		}
		if s := r.value + p.runs[end-1].value; s > last {
			last = s
		}
		count += int64(r.count) * int64(partners)
		if 2*r.value <= pivot { // ordered pairs count i = j once and the others twice
			count += int64(r.count)
		}
	}
	return count / 2, last, next
}
