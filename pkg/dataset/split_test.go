package dataset

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func mustPrepare(t testing.TB, table *Table, s Split, sc Scaling, replicate int) *Parts {
	t.Helper()
	p, err := table.Prepare(s, sc, replicate, 7)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// tableOf has a row for each class entry, with one input.
func tableOf(class []int32, input func(i int) int, group []int32) *Table {
	cells, names := make([]float32, len(class)), make([]string, slices.Max(class)+1)
	for i := range cells {
		cells[i] = float32(input(i))
	}
	for i := range names {
		names[i] = fmt.Sprint(i)
	}
	t := generated(layout{Classes: names}, cells, class)
	t.group, t.Grouped = group, group != nil
	_ = t.finish(true)
	return t
}

func distinct(i int) int { return i }

func classesOf(counts ...int) []int32 {
	var class []int32
	for c, n := range counts {
		class = append(class, slices.Repeat([]int32{int32(c)}, n)...)
	}
	return class
}

func (t *Table) mustDivide(tb rapid.TB, s Split, replicate int) division {
	d, err := t.divide(s, replicate, 7)
	if err != nil {
		tb.Fatal(err)
	}
	return d
}

func TestHoldoutIsStratified(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := append(rapid.SliceOfN(rapid.IntRange(1, 40), 1, 6).Draw(t, "counts"), 60)
		table := tableOf(classesOf(counts...), distinct, nil)
		s := Split{Test: rapid.Float64Range(0.05, 0.5).Draw(t, "test"), Validation: 0.15, Stratify: true}
		d := table.mustDivide(t, s, rapid.IntRange(0, 99).Draw(t, "replicate"))
		if want, _ := s.Check(table.Facts()); want != (Sizes{len(d.train), len(d.validation), len(d.test)}) {
			t.Fatalf("sizes %d, %d and %d; planned %+v", len(d.train), len(d.validation), len(d.test), want)
		}
		if !slices.Equal(slices.Sorted(slices.Values(slices.Concat(d.train, d.validation, d.test))), allRows(table.Rows)) {
			t.Fatal("the parts are not each row once")
		}
		in := func(rows []int32, class int) (n float64) {
			for _, i := range rows {
				if table.class[i] == int32(class) {
					n++
				}
			}
			return n
		}
		for class, n := range counts {
			fair := float64(n*len(d.test)) / float64(table.Rows)
			if in(d.train, class) == 0 || slices.Min(counts) > 3 && math.Abs(in(d.test, class)-fair) > 1 {
				t.Fatalf("class %d has %v training and %v test rows of %d", class, in(d.train, class), in(d.test, class), n)
			}
		}
	})
}

func TestGroupsAndRepeatsStayTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(1, 9), 30, 60).Draw(t, "sizes")
		owner, class := classesOf(sizes...), []int32{0, 1}
		for len(class) < len(owner) {
			class = append(class, rapid.Int32Range(0, 2).Draw(t, "class"))
		}
		s := rapid.SampledFrom([]Split{
			DefaultSplit(), {Folds: 4, Validation: 0.2, Stratify: true}, {Test: 0.2, ValidationFolds: 3}, {Test: 0.2, Validation: 0.2, Unused: 0.1},
		}).Draw(t, "split")
		for _, table := range []*Table{tableOf(class, distinct, owner), tableOf(class, func(i int) int { return int(owner[i]) }, nil)} {
			d, side := table.mustDivide(t, s, rapid.IntRange(0, 9).Draw(t, "replicate")), make(map[int32]int)
			for part, rows := range [][]int32{d.train, d.validation, d.test} {
				for _, i := range rows {
					if other, ok := side[owner[i]]; ok && other != part {
						t.Fatalf("bundle %d is in parts %d and %d", owner[i], other, part)
					}
					side[owner[i]] = part
				}
			}
		}
	})
}

// Were large bundles passed over, the test error would speak only of rows that never repeat.
func TestEveryRowHasTheSameChanceOfTesting(t *testing.T) {
	const replicates = 2000
	owner := classesOf(append(slices.Repeat([]int{1}, 150), 10, 10, 10, 10, 10)...)
	class := make([]int32, len(owner))
	class[0], class[1] = 1, 1 // a rare class
	table, tested := tableOf(class, func(i int) int { return int(owner[i]) }, nil), make([]float64, len(owner))
	for r := range replicates {
		for _, i := range table.mustDivide(t, DefaultSplit(), r).test {
			tested[i] += 1.0 / replicates
		}
	}
	if low, high := slices.Min(tested), slices.Max(tested); low < 0.2 || high > 0.3 { // five standard errors
		t.Errorf("rows are tested in %.3f to %.3f of the replicates, want 0.25", low, high)
	}
}

func TestFoldsRotate(t *testing.T) {
	table := tableOf(classesOf(50, 25, 28), distinct, nil)
	var tests, validations []int32
	fixed := table.mustDivide(t, Split{Test: 0.2, Stratify: true}, 0).test
	for r := 5; r < 10; r++ {
		d := table.mustDivide(t, Split{Folds: 5, Stratify: true}, r)
		if first := slices.IndexFunc(d.test, func(i int32) bool { return i >= 50 }); first != 10 || len(d.test) < 20 || len(d.test) > 21 {
			t.Errorf("a fold has %d rows, %d of them in the first class", len(d.test), first)
		}
		if slices.Equal(d.test, table.mustDivide(t, Split{Folds: 5, Stratify: true}, r-5).test) {
			t.Error("the second round of folds repeats the first")
		}
		tests = append(tests, d.test...)
		d = table.mustDivide(t, Split{Test: 0.2, ValidationFolds: 5, Stratify: true}, r)
		if validations = append(validations, d.validation...); !slices.Equal(d.test, fixed) {
			t.Error("the test part moved with the validation fold")
		}
	}
	for _, rows := range [][]int32{tests, append(validations, fixed...)} {
		if slices.Sort(rows); !slices.Equal(rows, allRows(table.Rows)) {
			t.Errorf("the folds are not each row once: %v", rows)
		}
	}
}

func TestFileOrder(t *testing.T) {
	class := []int32{0, 1, 0, 1, 0, 1, 0, 1, 0, 1}
	for want, table := range map[string]*Table{
		"[0 1 2 3 4 5] [6 7] [8 9]": tableOf(class, func(i int) int { return i % 3 }, nil),
		"[0 1 2 3] [4 5 6] [7 8 9]": tableOf(class, distinct, classesOf(4, 3, 3)),
	} {
		d := table.mustDivide(t, Split{Test: 0.2, Validation: 0.25, Order: FileOrder, Stratify: true}, 3)
		if slices.Sort(d.train); fmt.Sprint(d.train, d.validation, d.test) != want {
			t.Errorf("the parts are %v, want %s", d, want)
		}
	}
	_, err := tableOf(classesOf(8, 2), distinct, nil).Prepare(Split{Test: 0.2, Order: FileOrder}, ZScore, 0, 1)
	wantError(t, err, `only class "0"`)
}

func TestImpossibleSplits(t *testing.T) {
	many := Facts{Rows: 100, Distinct: 100}
	for _, c := range []struct {
		split Split
		facts Facts
		want  string
	}{
		{Split{Test: 25}, many, "such as 0.25"},
		{Split{Validation: math.NaN()}, many, "must be shares"},
		{Split{Folds: 1}, many, "at least 2 folds"},
		{Split{Folds: 101}, many, "too few"},
		{Split{ValidationFolds: math.MaxInt}, many, "too few"},
		{Split{Folds: 5, Order: FileOrder}, many, "file's order"},
		{DefaultSplit(), Facts{Rows: 3, Distinct: 3}, "3 rows are too few"},
		{DefaultSplit(), Facts{Rows: 100, Distinct: 100, Groups: 2}, "at least 3 groups"},
		{DefaultSplit(), Facts{Rows: 100, Distinct: 2}, "separate_repeats"},
	} {
		_, err := c.split.Check(c.facts)
		wantError(t, err, c.want)
	}
}
