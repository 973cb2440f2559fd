package rank

import "math"

// Paired holds the differences between two methods, over the blocks where both have a score.
type Paired struct {
	N                  int
	Wins, Ties, Losses int // blocks in which the method is better than, equal to and worse than the reference

	runs  []run // ascending
	scale scale
}

// A run is a difference and the number of blocks that have it.
type run struct {
	value float64
	count int
}

// Pair returns the differences method − reference, of which negative ones favour the method.
func (t *Table) Pair(reference, method int) *Paired {
	differences := make([]float64, 0, t.n)
	for i := range t.n {
		if d := t.scores[i*t.k+method] - t.scores[i*t.k+reference]; !math.IsNaN(d) {
			differences = append(differences, d)
		}
	}
	Sort(differences)
	p := &Paired{N: len(differences), scale: t.scale}
	for i, d := range differences {
		if i == 0 || d != differences[i-1] {
			p.runs = append(p.runs, run{value: d})
		}
		p.runs[len(p.runs)-1].count++
		switch {
		case d < 0:
			p.Wins++
		case d > 0:
			p.Losses++
		default:
			p.Ties++
		}
	}
	return p
}

// A SignedRank is Wilcoxon's test that differences are symmetric about 0. Its one-sided
// p-values are exact, given the ties, up to LargeSample pairs, and normal above.
type SignedRank struct {
	WPlus         float64 // the sum of the ranks of the positive differences
	Z             float64 // without continuity correction
	Better, Worse float64
}

// P returns the p-value for one alternative.
func (s SignedRank) P(side Side) float64 {
	switch side {
	case Better:
		return s.Better
	case Worse:
		return s.Worse
	}
	return min(1, 2*min(s.Better, s.Worse))
}

// SignedRank returns the test with zeros ranked and then left out, as Pratt (1959) proposed.
func (p *Paired) SignedRank() SignedRank { return p.signedRank(0, true) }

// SignedRankDropZeros returns the test with zeros removed before ranking.
func (p *Paired) SignedRankDropZeros() SignedRank { return p.signedRank(0, false) }

// AgainstMargin tests the differences less a margin. Its Better p-value is that of non-inferiority:
// the method loses less than the margin. Its Worse p-value is for losing more.
func (p *Paired) AgainstMargin(margin float64) SignedRank {
	return p.signedRank(p.scale.apply(margin), true)
}

// Equivalence returns the p-value for a difference within ±margin, by two one-sided signed-rank tests.
func (p *Paired) Equivalence(margin float64) float64 {
	return max(p.AgainstMargin(margin).Better, p.AgainstMargin(-margin).Worse)
}

// EquivalenceT is Equivalence by paired t tests.
func (p *Paired) EquivalenceT(margin float64) float64 {
	if p.N < 2 {
		return 1
	}
	n := float64(p.N)
	mean := sum(each(p.runs, func(r run) float64 { return float64(r.count) * r.value })) / n
	squares := sum(each(p.runs, func(r run) float64 { return float64(r.count) * (r.value - mean) * (r.value - mean) }))
	room := p.scale.apply(margin) - math.Abs(mean)
	if squares == 0 && room == 0 {
		return 1
	}
	return studentTail(ratio(room, math.Sqrt(squares/(n-1)/n)), p.N-1)
}

func (p *Paired) signedRank(centre float64, rankZeros bool) SignedRank {
	var s SignedRank
	var total, squares float64
	var doubled []int
	p.outwards(centre, rankZeros, func(rank float64, below, above int) {
		s.WPlus += rank * float64(above)
		total += rank * float64(below+above)
		squares += rank * rank * float64(below+above)
		if p.N <= LargeSample {
			for range below + above {
				doubled = append(doubled, int(2*rank))
			}
		}
	})
	s.Z = ratio(s.WPlus-total/2, math.Sqrt(squares/4))
	switch {
	case total == 0:
		s.Better, s.Worse = 1, 1
	case p.N > LargeSample:
		s.Better, s.Worse = normalP(s.Z, Better), normalP(s.Z, Worse)
	default: // the distribution is symmetric, so its lower end serves both tails
		nearer := int(2 * min(s.WPlus, total-s.WPlus))
		chances := subsetSums(doubled, nearer)
		s.Better, s.Worse = sum(chances), 1-sum(chances[:nearer])
		if s.Z > 0 {
			s.Better, s.Worse = s.Worse, s.Better
		}
	}
	return s
}

// outwards visits the distances from the centre in ascending order, each with its
// mid-rank and the numbers of differences that lie so far below and above.
func (p *Paired) outwards(centre float64, rankZeros bool, visit func(rank float64, below, above int)) {
	high := 0
	for high < len(p.runs) && p.runs[high].value < centre {
		high++
	}
	low, ranked := high-1, 0
	if high < len(p.runs) && p.runs[high].value == centre {
		if rankZeros {
			ranked = p.runs[high].count
		}
		high++
	}
	for low >= 0 || high < len(p.runs) {
		down, up := math.Inf(1), math.Inf(1)
		if low >= 0 {
			down = centre - p.runs[low].value
		}
		if high < len(p.runs) {
			up = p.runs[high].value - centre
		}
		below, above := 0, 0
		if low >= 0 && down <= up {
			below, low = p.runs[low].count, low-1
		}
		if high < len(p.runs) && up <= down {
			above, high = p.runs[high].count, high+1
		}
		visit(float64(ranked)+float64(below+above+1)/2, below, above)
		ranked += below + above
	}
}

// subsetSums returns the chance of each sum from 0 to limit when every rank joins with chance ½.
func subsetSums(ranks []int, limit int) []float64 {
	counts, reach := make([]float64, limit+1), 0
	counts[0] = 1
	for _, r := range ranks {
		if reach = min(limit, reach+r); r <= reach {
			with := counts[r : reach+1]
			without := counts[:len(with)]
			for w := len(with) - 1; w >= 0; w-- {
				with[w] += without[w]
			}
		}
	}
	chance := math.Ldexp(1, -len(ranks))
	for w := range counts {
		counts[w] *= chance
	}
	return counts
}
