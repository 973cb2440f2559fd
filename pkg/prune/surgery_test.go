package prune

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/mlp"
)

func TestRemovingUnitsEqualsSilencingThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawView(t)
		u := rapid.SampledFrom(Units(v.Net)).Draw(t, "unit")
		want := exactLoss(v.Net, v.Train, u, 0)
		near(t, u, exactLoss(RemoveUnits(v.Net, u), v.Train, Unit{}, 1), want, want)
	})
}

func TestRemovingAnInput(t *testing.T) {
	n := RemoveUnits(workedNet(), Unit{0, 0}, Unit{1, 2})
	if !slices.Equal(n.Sizes, []int{1, 2, 1}) || !slices.Equal(n.W, []float32{0, 0, 4, 0, 4, -3, 9}) {
		t.Errorf("got %+v", n)
	}
}

func TestFoldingKeepsTheFunctionAndLeavesNothingDead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawView(t)
		places := rapid.SliceOfN(rapid.IntRange(0, len(v.Net.W)-1), len(v.Net.W)/2, 2*len(v.Net.W)).Draw(t, "places")
		sparse, folded := masked(v.Net, places), RemoveWeights(v.Net, places...)
		want := exactLoss(sparse, v.Train, Unit{}, 1)
		near(t, "loss", exactLoss(folded, v.Train, Unit{}, 1), want, want)
		if folded.Weights() > sparse.Weights() || slices.Min(folded.Sizes) < 1 {
			t.Fatalf("%d weights became %d, in %v", sparse.Weights(), folded.Weights(), folded.Sizes)
		}
		for place, w := range folded.W {
			if w != 0 && !folded.Live[place] {
				t.Fatalf("weight %d is %v but pruned", place, w)
			}
		}
		for _, u := range Units(folded) {
			in := folded.Layer(u.Layer - 1)
			if folded.Sizes[u.Layer] > 1 && (allZero(outgoing(folded, u)) || allZero(in.Row(u.Index)[:in.In])) {
				t.Fatalf("%v is dead", u)
			}
		}
	})
}

func TestAscendingBeginsAsAFullSortDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		special := rapid.SampledFrom([]float64{0, math.Copysign(0, -1), 1, math.Inf(1), math.Inf(-1)})
		scores := rapid.SliceOf(rapid.OneOf(rapid.Float64(), special)).Draw(t, "scores")
		candidates, count := rapid.SliceOfN(rapid.Bool(), len(scores), len(scores)).Draw(t, "candidates"), rapid.IntRange(1, 9).Draw(t, "count")
		var want []int
		for i := range scores {
			if candidates[i] {
				want = append(want, i)
			}
		}
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(scores[a], scores[b]) })
		if got := ascending(scores, candidates, count); len(got) < min(count, len(want)) || !slices.Equal(got, want[:len(got)]) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestTheLowestSpareEachLayersLast(t *testing.T) {
	n := mlp.New([]int{1, 2, 3, 1}, make([]mlp.Activation, 3))
	if got, want := LowestUnits(n, []float64{0, 0, 7, 5, 6}, 9), []Unit{{1, 0}, {2, 1}, {2, 2}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	n = masked(mlp.New([]int{2, 1, 1}, make([]mlp.Activation, 2)), []int{4})
	if got, want := LowestWeights(n, []float64{2, 1, 3, 0, 0}, 9), []int{1, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
