package analysis

import (
	"fmt"
	"math"

	"github.com/poda-mlp/poda/pkg/rank"
)

// versusControl runs the signed-rank tests of each method against the control, with Holm's adjustment over the methods.
func (t *tester) versusControl(m *Measure) {
	others := rank.Others(len(m.Summaries), t.control)
	m.Versus = make([]*Comparison, len(m.Summaries))
	var differs, leans, kept, lost []float64
	for _, j := range others {
		pair := t.table.Pair(t.control, j)
		test := pair.SignedRank()
		differs, leans = append(differs, test.P(t.side)), append(leans, test.Z)
		m.Versus[j] = newComparison(pair, t.side, m.Higher)
		if t.margin > 0 {
			test = pair.AgainstMargin(t.margin)
			kept, lost = append(kept, test.Better), append(lost, test.Worse)
			if t.bayesDraws > 0 && pair.N > 0 {
				posterior := pair.Bayes(t.margin, t.bayesDraws)
				m.Versus[j].Bayes = &posterior
			}
		}
	}
	for i, holm := range rank.Holm(differs) {
		c := m.Versus[others[i]]
		c.Verdict = undecided(NotSignificant, c.N, len(others), t.side)
		if holm <= Alpha {
			c.Verdict = direction(leans[i])
		}
		c.Difference = Test{differs[i], holm, c.Verdict}
	}
	lost = rank.Holm(lost)
	for i, holm := range rank.Holm(kept) {
		c := m.Versus[others[i]]
		c.Verdict = undecided(Inconclusive, c.N, len(others), rank.Better)
		if holm <= Alpha {
			c.Verdict = NonInferior
		} else if lost[i] <= Alpha {
			c.Verdict = BeyondMargin
		}
		c.Margin = &MarginTest{Test{kept[i], holm, c.Verdict}, lost[i]}
	}
}

func newComparison(pair *rank.Paired, side rank.Side, higher bool) *Comparison {
	s := pair.Shift(Alpha)
	if higher {
		s = rank.Shift{Estimate: -s.Estimate, Lower: -s.Upper, Upper: -s.Lower}
	}
	if pair.N == 0 {
		s.Estimate = math.NaN()
	}
	return &Comparison{
		N: pair.N, Wins: pair.Wins, Ties: pair.Ties, Losses: pair.Losses, Side: side,
		Shift: unbounded(s.Estimate), Lower: unbounded(s.Lower), Upper: unbounded(s.Upper),
	}
}

// unbounded turns what stems from the stand-in for an infinite score back into infinity.
func unbounded(x float64) rank.Number {
	if math.Abs(x) >= rank.MaxScore/8 {
		x *= math.Inf(1)
	}
	return rank.Number(x)
}

func direction(difference float64) Verdict {
	if difference < 0 {
		return Better
	}
	return Worse
}

// undecided returns the verdict of a test that did not reject: TooFewBlocks if it never could have.
func undecided(otherwise Verdict, blocks, tests int, side rank.Side) Verdict {
	if blocks < rank.BlocksNeeded(tests, Alpha, side) {
		return TooFewBlocks
	}
	return otherwise
}

// rankSums runs the comparisons of Silvestre and Ling (2006), by permutation if there is one.
func (t *tester) rankSums(m *Measure, f *rank.Friedman, permutation *rank.Permutation) {
	var p []float64
	var critical float64
	if permutation != nil {
		p, critical = permutation.ManyToOne(t.control, t.side), permutation.ManyToOneCritical(Alpha, t.side)
	} else {
		p, critical = f.ManyToOne(t.control, t.side, rank.TieCorrected), f.ManyToOneCritical(Alpha, t.side, rank.TieCorrected)
	}
	m.Omnibus.Critical = rank.Number(critical)
	differences := f.Differences(t.control)
	for i, j := range rank.Others(len(m.Summaries), t.control) {
		c := m.Versus[j]
		switch {
		case m.Omnibus.P <= Alpha && p[i] <= Alpha:
			c.Verdict = direction(differences[i])
		case c.N < paperBlocksNeeded(len(m.Summaries)):
			c.Verdict = TooFewBlocks
		default:
			c.Verdict = NotSignificant
		}
		c.RankSum = &RankSumTest{differences[i], p[i], c.Verdict}
	}
}

// paperBlocksNeeded returns the fewest blocks with which k methods can pass Friedman's test, whose least p is
// (1/k!)ⁿ⁻¹, and then a two-sided comparison with the control, whose least p is 2(k−1)/(k(k−1))ⁿ.
func paperBlocksNeeded(k int) int {
	x := float64(k)
	n := 2.0
	for math.Pow(math.Gamma(x+1), 1-n) > Alpha || 2*(x-1)*math.Pow(x*(x-1), -n) > Alpha {
		n++
	}
	return int(n)
}

// Advice returns why a study of so many methods, the control among them, has too few
// replicates for any verdict, or "" if it has enough or nothing to compare.
func Advice(methods, replicates int, paper bool) string {
	if methods < 2 {
		return ""
	}
	needed := rank.BlocksNeeded(methods-1, Alpha, rank.Better)
	if paper {
		needed = paperBlocksNeeded(methods)
	}
	if replicates >= needed {
		return ""
	}
	return fmt.Sprintf("%s cannot give any verdict on %s against the control; that takes at least %d, and 20 are advisable",
		Count(replicates, "replicate"), Count(methods-1, "method"), needed)
}
