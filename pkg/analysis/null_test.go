package analysis

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/rank"
)

// Each family of default tests is run where its null hypothesis is only just true: no
// difference at all, or a loss of exactly the margin. Errors are counts, so ties abound.
func TestFamilyWiseErrorUnderTheNull(t *testing.T) {
	const trials, k, n, margin = 2000, 6, 15, 3
	rng := rand.New(rand.NewPCG(2006, 4))
	methods := make([]Method, k)
	for j := range methods {
		methods[j].Name = fmt.Sprint(j)
	}
	measure := func(loss float64, t tester) *Measure {
		columns := make([][]float64, k)
		for range n {
			level := float64(rng.IntN(50))
			for j := range columns {
				columns[j] = append(columns[j], level+math.Round(4*rng.NormFloat64())+loss*float64(min(j, 1)))
			}
		}
		m := &Measure{Summaries: slices.Repeat([]Summary{{N: n}}, k)}
		if err := t.test(m, methods, columns); err != nil {
			panic(err)
		}
		return m
	}
	found := func(m *Measure, verdicts ...Verdict) bool {
		return slices.ContainsFunc(m.Versus[1:], func(c *Comparison) bool { return slices.Contains(verdicts, c.Verdict) })
	}
	mistakes := map[string]int{}
	for range trials {
		same := measure(0, tester{side: rank.TwoSided, draws: 1999})
		atMargin := measure(margin, tester{side: rank.TwoSided, margin: margin})
		for family, rejected := range map[string]bool{
			"omnibus":       same.Omnibus.P <= Alpha,
			"differs":       found(same, Better, Worse),
			"all pairs":     slices.Min(same.Pairs.Holm) <= Alpha,
			"smaller":       found(measure(0, tester{side: rank.Better}), Better),
			"paper":         found(measure(0, tester{side: rank.Better, draws: 1999, paper: true}), Better),
			"kept":          found(atMargin, NonInferior),
			"beyond margin": found(atMargin, BeyondMargin),
		} {
			mistakes[family] += map[bool]int{true: 1}[rejected]
		}
	}
	for family, count := range mistakes {
		rate := float64(count) / trials
		t.Logf("%s: %.4f", family, rate)
		if rate > Alpha+2*rank.StandardError(Alpha, trials) || rate < Alpha/10 {
			t.Errorf("%s: a false verdict in %.2f%% of the trials", family, 100*rate)
		}
	}
}
