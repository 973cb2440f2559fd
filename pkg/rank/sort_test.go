package rank

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func samples(rng *rand.Rand) map[string]func() float64 {
	return map[string]func() float64{
		"normal":   rng.NormFloat64,
		"whole":    func() float64 { return math.Round(100 * rng.NormFloat64()) },
		"signs":    func() float64 { return float64(2*rng.IntN(2) - 1) },
		"equal":    func() float64 { return -3.7 },
		"any size": func() float64 { return rng.NormFloat64() * math.Pow10(rng.IntN(180)-90) },
	}
}

func TestSort(t *testing.T) {
	for name := range samples(nil) {
		draw := samples(rand.New(rand.NewPCG(1, 2)))[name]
		values := each(make([]int, 5000), func(int) float64 { return draw() })
		want := slices.Sorted(slices.Values(values))
		if Sort(values); !slices.Equal(values, want) {
			t.Errorf("%s: out of order", name)
		}
	}
}

func TestWalshSumsAreSelectedAsIfSorted(t *testing.T) {
	const n = 300
	for name := range samples(nil) {
		draw := samples(rand.New(rand.NewPCG(3, 4)))[name]
		table, err := New([]string{"a", "b"}, [][]float64{make([]float64, n), each(make([]int, n), func(int) float64 { return draw() })}, LowerIsBetter)
		if err != nil {
			t.Fatal(err)
		}
		var sums []float64
		for i := range n {
			for j := range i + 1 {
				sums = append(sums, table.scores[2*i+1]+table.scores[2*j+1])
			}
		}
		slices.Sort(sums)
		for c, pair := 1, table.Pair(0, 1); c <= len(sums); c += 599 {
			if got := pair.walshSum(int64(c)); got != sums[c-1] {
				t.Fatalf("%s: sum %d is %v, want %v", name, c, got, sums[c-1])
			}
		}
	}
}
