// Package rank compares methods that were scored on the same blocks (replicates
// or datasets) by rank tests: Friedman's and its relatives, comparisons with a
// control and between all pairs, and paired signed-rank tests of difference,
// non-inferiority and equivalence.
//
// Throughout, rank 1 is best and a negative difference is better. Ties are found
// exactly, no function returns NaN, and no result depends on the order of the
// blocks or the methods.
package rank

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxScore is the largest magnitude that a score may have.
const MaxScore = 1e100

// LargeSample is the number of blocks above which large-sample distributions
// replace exact and simulated ones.
const LargeSample = 200

// A Direction says which scores are the better ones.
type Direction int

// The directions.
const (
	LowerIsBetter Direction = iota
	HigherIsBetter
)

// A Side is the alternative that a test looks for.
type Side string

// The sides.
const (
	Better   Side = "better"
	Worse    Side = "worse"
	TwoSided Side = "two_sided"
)

// evidence returns how far a difference lies on side s.
func (s Side) evidence(difference float64) float64 {
	switch s {
	case Better:
		return -difference
	case Worse:
		return difference
	}
	return math.Abs(difference)
}

// A Table holds the scores of several methods on the same blocks. It is safe for concurrent use.
type Table struct {
	methods []string
	n, k    int
	scale   scale
	sign    float64
	scores  []float64 // by blocks, scaled, lower is better; NaN where missing
	ranks   []float64 // mid-ranks among the scores present; 0 where missing
	missing int
}

// New returns the table with one column of scores for each method. NaN marks a
// missing score. A score is read as the decimal or simple fraction that it stands
// for, so 5.50−5.40 ties with 5.65−5.55, and 2/750−1/750 with 8/750−7/750.
func New(methods []string, columns [][]float64, better Direction) (*Table, error) {
	if err := check(methods, columns); err != nil {
		return nil, err
	}
	t := &Table{methods: slices.Clone(methods), n: len(columns[0]), k: len(columns), scale: commonScale(columns), sign: 1}
	if better == HigherIsBetter {
		t.sign = -1
	}
	t.scores = make([]float64, t.n*t.k)
	for j, column := range columns {
		for i, x := range column {
			t.scores[i*t.k+j] = t.sign * t.scale.apply(x)
			if math.IsNaN(x) {
				t.missing++
			}
		}
	}
	t.ranks = make([]float64, t.n*t.k)
	order := make([]int, t.k)
	for i := range t.n {
		midRanks(t.block(t.ranks, i), t.block(t.scores, i), order)
	}
	return t, nil
}

func check(methods []string, columns [][]float64) error {
	if len(methods) != len(columns) {
		return fmt.Errorf("%d method names for %d columns of scores", len(methods), len(columns))
	}
	if len(columns) < 2 {
		return errors.New("a comparison needs at least 2 methods")
	}
	if len(columns[0]) < 2 {
		return errors.New("a comparison needs at least 2 blocks")
	}
	for j, column := range columns {
		if slices.Index(methods, methods[j]) != j {
			return fmt.Errorf("two methods are named %q", methods[j])
		}
		if len(column) != len(columns[0]) {
			return fmt.Errorf("method %q has %d scores and %q has %d", methods[j], len(column), methods[0], len(columns[0]))
		}
		if i := slices.IndexFunc(column, func(x float64) bool { return math.Abs(x) > MaxScore }); i >= 0 {
			return fmt.Errorf("method %q, block %d: the score %g is outside ±%g", methods[j], i+1, column[i], MaxScore)
		}
	}
	return nil
}

// midRanks ranks the values into dst, ties sharing their mean rank. NaN gets 0. order is scratch.
func midRanks(dst, values []float64, order []int) {
	order = order[:0]
	for j, x := range values {
		if !math.IsNaN(x) {
			order = append(order, j)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
	for start, end := 0, 0; start < len(order); start = end {
		for end < len(order) && values[order[end]] == values[order[start]] {
			end++
		}
		for _, j := range order[start:end] {
			dst[j] = float64(start+1+end) / 2
		}
	}
}

func (t *Table) block(cells []float64, i int) []float64 { return cells[i*t.k : (i+1)*t.k] }

// Blocks returns the number of blocks.
func (t *Table) Blocks() int { return t.n }

// Ranks returns the mid-ranks within block i, with NaN for a missing score.
func (t *Table) Ranks(i int) []Number {
	return each(t.block(t.ranks, i), func(r float64) Number { return Number(cmp.Or(r, math.NaN())) })
}

// MeanRanks returns each method's mean rank. The ranks of an incomplete block are
// stretched about their middle as in the Skillings–Mack test. A method that shares
// no block with another gets the middle rank.
func (t *Table) MeanRanks() []float64 {
	sums, counts := make([]float64, t.k), make([]int, t.k)
	for _, b := range t.patterns() {
		stretch := math.Sqrt(float64(t.k+1) / float64(len(b.present)+1))
		for at, j := range b.present {
			sums[j] += stretch * b.sums[at]
			counts[j] += b.blocks
		}
	}
	for j := range sums {
		sums[j] = float64(t.k+1)/2 + sums[j]/float64(max(1, counts[j]))
	}
	return sums
}

// Pairs lists the pairs of k methods in the order that all results by pair follow:
// (0,1), (0,2), …, (1,2), ….
func Pairs(k int) [][2]int {
	pairs := make([][2]int, 0, k*(k-1)/2)
	for a := range k {
		for b := a + 1; b < k; b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// Others lists the k methods but for the control, in the order that all results against a control follow.
func Others(k, control int) []int {
	others := make([]int, 0, k)
	for j := range k {
		if j != control {
			others = append(others, j)
		}
	}
	return others
}

func each[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}
