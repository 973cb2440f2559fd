package shrink

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
)

func TestIntervalsCoverTheTrueDifference(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 5))
	for _, c := range []struct {
		name string
		set  dataset.Set
		want float64
		draw func() (net, reference float64)
	}{
		{"few rows", dataset.Set{Rows: 40}, 3, func() (float64, float64) { return discordant(rng, 0.05, 0.02) }},
		{"many rows", dataset.Set{Rows: 2000}, 1, func() (float64, float64) { return discordant(rng, 0.015, 0.005) }},
		{"quantities", dataset.Set{Rows: 200, Unit: []float64{1}}, 25, func() (float64, float64) {
			e := rng.NormFloat64()
			return math.Pow(e+0.75*rng.NormFloat64(), 2), e * e // 1.25² = 1 + 0.75²
		}},
	} {
		const trials = 1000
		covered := 0
		for range trials {
			net, reference := answers{Set: &c.set}, answers{Set: &c.set}
			for range c.set.Rows {
				a, b := c.draw()
				net.errors, reference.errors = append(net.errors, a), append(reference.errors, b)
			}
			if d := difference(net, reference); d.Low <= c.want && c.want <= d.High {
				covered++
			}
		}
		if covered < 930 || covered > 970 && c.set.Rows >= 200 { // 95% ± 3 standard errors; on few rows it errs towards more
			t.Errorf("%s: %d of %d intervals cover", c.name, covered, trials)
		}
	}
}

func discordant(rng *rand.Rand, worse, better float64) (net, reference float64) {
	switch u := rng.Float64(); {
	case u < worse:
		return 1, 0
	case u < worse+better:
		return 0, 1
	}
	return 0, 0
}

func TestAgreementOnFewRowsDecidesNothing(t *testing.T) {
	for rows, want := range map[int]Verdict{40: Undecided, 400: Within} {
		same := answers{Set: &dataset.Set{Rows: rows}, errors: make([]float64, rows)}
		if got := difference(same, same).verdict(1); got != want {
			t.Errorf("%d rows: got %s, want %s", rows, got, want)
		}
	}
}

func TestCostDiscountsLuckButBelievesClearGains(t *testing.T) {
	lucky := comparison{rows: 200, rise: 0, squares: 16, expected: 6}
	better := comparison{rows: 200, rise: -20, squares: 36, expected: 24}
	if lucky.cost() != 1.5 || better.cost() != -4 {
		t.Errorf("got %v and %v, want 1.5 and -4", lucky.cost(), better.cost())
	}
}
