package rank_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/rankcases"
	"github.com/poda-mlp/poda/pkg/rank"
)

func table(t testing.TB, columns ...[]float64) *rank.Table {
	t.Helper()
	names := make([]string, len(columns))
	for j := range names {
		names[j] = strconv.Itoa(j)
	}
	table, err := rank.New(names, columns, rank.LowerIsBetter)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func friedman(t testing.TB, columns ...[]float64) *rank.Friedman {
	t.Helper()
	f, err := table(t, columns...).Friedman()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func columns(n, k int, score func(i, j int) float64) [][]float64 {
	out := make([][]float64, k)
	for j := range out {
		for i := range n {
			out[j] = append(out[j], score(i, j))
		}
	}
	return out
}

func noise(n, k int) [][]float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	return columns(n, k, func(int, int) float64 { return rng.NormFloat64() })
}

func decoded(t interface{ Fatal(...any) }, c rank.Catalogue) (tests map[string]any) {
	text, err := json.Marshal(c)
	if err == nil {
		err = json.Unmarshal(text, &tests)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tests
}

func TestCases(t *testing.T) {
	cases, _ := rankcases.Load(t)
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			better := rank.LowerIsBetter
			if c.Direction == "higher" {
				better = rank.HigherIsBetter
			}
			scores := columns(len(c.Scores), len(c.Methods), func(i, j int) float64 { return float64(c.Scores[i][j]) })
			table, err := rank.New(c.Methods, scores, better)
			if err != nil {
				t.Fatal(err)
			}
			c.Check(t, decoded(t, table.Catalogue(c.Control, c.Margin, 0.05, rank.DefaultDraws)))
		})
	}
}

func TestQuantiles(t *testing.T) {
	_, tables := rankcases.Load(t)
	for name, quantile := range map[string]func(alpha float64, k int) float64{
		"studentized_range":     rank.RangeQuantile,
		"many_to_one_one_sided": func(alpha float64, k int) float64 { return rank.ManyToOneQuantile(alpha, k-1, rank.Better) },
		"many_to_one_two_sided": func(alpha float64, k int) float64 { return rank.ManyToOneQuantile(alpha, k-1, rank.TwoSided) },
	} {
		want := tables[name]
		for i, row := range want.Value {
			for j, value := range row {
				if got := quantile(want.Alpha[j], want.K[i]); math.Abs(got/value.(float64)-1) > 1e-7 {
					t.Errorf("%s, k %d, alpha %g: %.10g, want %v", name, want.K[i], want.Alpha[j], got, value)
				}
			}
		}
	}
}

func TestFarTails(t *testing.T) {
	_, tables := rankcases.Load(t)
	for _, row := range tables["tails"].Value {
		k, z := int(row[0].(float64)), row[1].(float64)
		for i, got := range []float64{rank.ManyToOneTail(z, k-1, rank.Worse), rank.ManyToOneTail(z, k-1, rank.TwoSided), rank.RangeTail(math.Sqrt2*z, k)} {
			if math.Abs(got/row[2+i].(float64)-1) > 1e-7 {
				t.Errorf("tail %d of %v: %.10g", i, row, got)
			}
		}
	}
}

// The reference sizes come from 10⁷ permutations. Two lie within 0.0002 of 5%, where a
// simulation may rightly settle on the next critical difference.
func TestCriticalDifferencesOfSilvestreAndLing(t *testing.T) {
	_, tables := rankcases.Load(t)
	const draws = 400_000
	for _, row := range tables["paper_designs"].Value {
		n, normal, critical, size := int(row[0].(float64)), row[2].(float64), row[3].(float64), row[4].(float64)
		f := friedman(t, noise(n, 8)...)
		side, ok := map[any]rank.Side{"control_one_sided": rank.Better, "control_two_sided": rank.TwoSided}[row[1]]
		if !ok {
			if got := f.NemenyiCritical(0.05) * float64(n); math.Abs(got/normal-1) > 1e-7 {
				t.Errorf("%v: normal %g", row, got)
			}
			continue
		}
		if got := f.ManyToOneCritical(0.05, side, rank.Classical); math.Abs(got/normal-1) > 1e-7 {
			t.Errorf("%v: normal %g", row, got)
		}
		borderline := 0.05-size < 3*rank.StandardError(size, draws)
		if got := f.Permute(draws).ManyToOneCritical(0.05, side); got != critical && (!borderline || got != critical+1) {
			t.Errorf("%v: permutation %g", row, got)
		}
	}
}
