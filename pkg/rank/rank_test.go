package rank_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/poda-mlp/poda/pkg/rank"
)

func TestNewRefuses(t *testing.T) {
	for want, c := range map[string]struct {
		names   []string
		columns [][]float64
	}{
		"at least 2 methods":        {[]string{"a"}, [][]float64{{1, 2}}},
		"at least 2 blocks":         {[]string{"a", "b"}, [][]float64{{1}, {2}}},
		`two methods are named "a"`: {[]string{"a", "a"}, [][]float64{{1, 2}, {1, 2}}},
		`"b" has 3 scores`:          {[]string{"a", "b"}, [][]float64{{1, 2}, {1, 2, 3}}},
		`method "b", block 2`:       {[]string{"a", "b"}, [][]float64{{1, 2}, {1, math.Inf(1)}}},
		"1 method names for 2":      {[]string{"a"}, [][]float64{{1, 2}, {1, 2}}},
	} {
		if _, err := rank.New(c.names, c.columns, rank.LowerIsBetter); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGapsAreNeverDroppedSilently(t *testing.T) {
	gap := math.NaN()
	apart := table(t, []float64{1, gap}, []float64{2, gap}, []float64{gap, 1}, []float64{gap, 2})
	if _, err := apart.Friedman(); !errors.Is(err, rank.ErrIncomplete) {
		t.Errorf("Friedman: %v", err)
	}
	if _, err := apart.SkillingsMack(); !errors.Is(err, rank.ErrDisconnected) {
		t.Errorf("SkillingsMack: %v", err)
	}
}

// Percentages of a test set and decimals must tie just as the counts behind them do.
func TestUnitsChangeNoTie(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for _, rows := range []float64{3, 122, 750, 3428, 2199, 99_991, 1_000_003, 1e4, 1e9} {
		counts := columns(30, 3, func(int, int) float64 { return math.Floor(rows/7) + float64(rng.IntN(6)) })
		percent := columns(30, 3, func(i, j int) float64 { return 100 * counts[j][i] / rows })
		want, got := table(t, counts...), table(t, percent...)
		if !slices.Equal(got.AllPairs(), want.AllPairs()) || got.Pair(0, 1).AgainstMargin(200/rows) != want.Pair(0, 1).AgainstMargin(2) {
			t.Errorf("%g rows: %v, want %v", rows, got.AllPairs(), want.AllPairs())
		}
	}
}

func TestOddScoresSpoilNoOtherTie(t *testing.T) {
	got := table(t, []float64{5.40, 5.65, 0, 1e-30}, []float64{5.50, 5.55, math.Pi * 1e40, math.E * 1e-30}).Pair(0, 1)
	if w := got.SignedRank().WPlus; got.Ties != 0 || w != 1+2.5+4 {
		t.Errorf("%d ties, W+ = %g", got.Ties, w)
	}
}

func TestMeansTieExactly(t *testing.T) {
	if m := rank.Means([][]float64{{0.1, 0.2, math.NaN()}, {0.3, 0, 0.15}}); m[0] != 0.15 || m[1] != 0.15 {
		t.Error(m)
	}
}

func TestShiftMatchesAllAverages(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for trial := range 200 {
		n := 2 + rng.IntN(40)
		d := columns(n, 1, func(int, int) float64 {
			if trial%2 == 0 {
				return float64(rng.IntN(7) - 3)
			}
			return rng.NormFloat64()
		})[0]
		var averages []float64
		for i := range d {
			for _, other := range d[i:] {
				averages = append(averages, (d[i]+other)/2)
			}
		}
		slices.Sort(averages)
		want := (averages[(len(averages)-1)/2] + averages[len(averages)/2]) / 2
		if got := table(t, make([]float64, n), d).Pair(0, 1).Shift(0.05).Estimate; math.Abs(got-want) > 1e-14 {
			t.Fatalf("%v: %g, want %g", d, got, want)
		}
	}
}

// One more block, tied, takes a table from the exact rules to the large-sample ones.
func TestLargeSampleRulesContinueTheExactOnes(t *testing.T) {
	scores := noise(rank.LargeSample, 2)
	small := table(t, scores...).Pair(0, 1)
	large := table(t, append(scores[0], 0), append(scores[1], 0)).Pair(0, 1)
	a, b := small.Bayes(0.45, 20_000), large.Bayes(0.45, 20_000)
	if a.ROPE < 0.05 || a.ROPE > 0.95 {
		t.Fatalf("the posterior %v is too sure to tell the rules apart", a)
	}
	for name, c := range map[string]struct{ exact, approximate, tolerance float64 }{
		"p":      {small.SignedRank().Better, large.SignedRank().Better, 0.005},
		"lower":  {small.Shift(0.05).Lower, large.Shift(0.05).Lower, 0.005},
		"upper":  {small.Shift(0.05).Upper, large.Shift(0.05).Upper, 0.005},
		"rope":   {a.ROPE, b.ROPE, 0.04},
		"better": {a.Better, b.Better, 0.04},
	} {
		if math.Abs(c.exact-c.approximate) > c.tolerance {
			t.Errorf("%s: exact %g, large-sample %g", name, c.exact, c.approximate)
		}
	}
}

// Random tables, many with ties and gaps: JSON would refuse a NaN, and so would a null.
func TestAnswersIgnoreOrderAndHoldNoNaN(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for trial := range 60 {
		n, k, levels := 2+rng.IntN(6), 2+rng.IntN(8), 1+rng.IntN(9)
		scores := columns(n, k, func(int, int) float64 {
			if trial%3 == 0 && rng.IntN(4) == 0 {
				return math.NaN()
			}
			return float64(rng.IntN(levels)) / 10
		})
		catalogue := func(rows, order []int) map[string]any {
			names := make([]string, k)
			for at, j := range order {
				names[at] = fmt.Sprint(j)
			}
			table, err := rank.New(names, columns(n, k, func(i, j int) float64 { return scores[order[j]][rows[i]] }), rank.LowerIsBetter)
			if err != nil {
				t.Fatal(err)
			}
			control := slices.Index(order, 0)
			return byName(decoded(t, table.Catalogue(control, 0.1, 0.05, 199)), names, control)
		}
		want, got := catalogue(rank.Others(n, -1), rank.Others(k, -1)), catalogue(rng.Perm(n), rng.Perm(k))
		if diff := cmp.Diff(want, got); diff != "" || strings.Contains(fmt.Sprint(got), "nil") {
			t.Fatalf("%v:\n%s\n%v", scores, diff, got)
		}
	}
}

// byName keys each listed value by the methods that it is about.
func byName(tests map[string]any, names []string, control int) map[string]any {
	out := map[string]any{}
	for test, value := range tests {
		list, isList := value.([]any)
		switch {
		case test == "ranks" || test == "rank_sums" || strings.HasPrefix(test, "bars."):
		case !isList:
			out[test] = value
		case strings.Contains(test, "pairs") || strings.HasPrefix(test, "nemenyi") || strings.HasPrefix(test, "conover"):
			for i, pair := range rank.Pairs(len(names)) {
				a, b := names[pair[0]], names[pair[1]]
				out[test+" "+min(a, b)+" "+max(a, b)] = list[i]
			}
		default:
			for i, j := range rank.Others(len(names), control) {
				out[test+" "+names[j]] = list[i]
			}
		}
	}
	return out
}

func TestBlocksNeeded(t *testing.T) {
	got := []int{rank.BlocksNeeded(7, 0.05, rank.Better), rank.BlocksNeeded(7, 0.05, rank.TwoSided), rank.BlocksNeeded(28, 0.05, rank.TwoSided)}
	if !slices.Equal(got, []int{8, 9, 11}) {
		t.Error(got)
	}
}

func BenchmarkPermute(b *testing.B) {
	for _, size := range [][2]int{{7, 8}, {10, 5}, {20, 4}, {20, 5}, {20, 20}} {
		f := friedman(b, noise(size[0], size[1])...)
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				f.Permute(rank.DefaultDraws)
			}
		})
	}
}

func BenchmarkPaired(b *testing.B) {
	for _, n := range []int{20, 500_000} {
		scores := noise(n, 2)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				p := table(b, scores...).Pair(0, 1)
				p.SignedRank()
				p.Shift(0.05)
				p.Bayes(0.5, rank.DefaultBayesDraws)
			}
		})
	}
}

func Example() {
	// Test errors in percent on eight replicates.
	table, err := rank.New([]string{"full", "pruned"}, [][]float64{
		{2.1, 2.4, 1.9, 2.2, 2.6, 2.0, 2.3, 2.1},
		{2.2, 2.3, 2.3, 2.2, 2.9, 2.1, 2.1, 2.6},
	}, rank.LowerIsBetter)
	if err != nil {
		panic(err)
	}
	pair := table.Pair(0, 1)
	shift := pair.Shift(0.05)
	fmt.Printf("shift %.3f, at most %.2f\n", shift.Estimate, shift.Upper)
	fmt.Printf("loses less than a point: p = %.4f\n", pair.AgainstMargin(1).Better)
	// Output:
	// shift 0.125, at most 0.30
	// loses less than a point: p = 0.0039
}
