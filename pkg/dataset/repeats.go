package dataset

import (
	"math"
	"math/bits"
	"slices"
)

// findRepeats links each row to the first one with the same inputs, and counts the repeats.
// The label takes no part in the link: twins that disagree on it would otherwise be pushed to
// opposite sides of a split, and make the test error look worse than it is.
func (t *Table) findRepeats() {
	twin := firstEqual(t.Rows,
		func(i int) uint64 { return hashRow(0, t.row(i)) },
		func(i, j int) bool { return sameRow(t.row(i), t.row(j)) })
	own, f := t.Rows-t.TestRows, &t.facts
	for i, first := range twin {
		switch {
		case int(first) == i:
			continue
		case i < own:
			f.Distinct--
		case int(first) < own:
			f.SharedRows++
		}
		t.twin = twin
	}
	if t.twin == nil {
		return
	}
	whole := firstEqual(t.Rows,
		func(i int) uint64 { return hashRow(uint64(twin[i])<<16^uint64(t.stratum(i)), t.target(i)) },
		func(i, j int) bool {
			return twin[i] == twin[j] && i < own == (j < own) &&
				t.stratum(i) == t.stratum(j) && sameRow(t.target(i), t.target(j))
		})
	for i, first := range whole {
		if int(first) != i {
			f.Repeats++
		}
	}
}

// stratum is a row's class, or 0 for regression.
func (t *Table) stratum(row int) int32 {
	if t.class == nil {
		return 0
	}
	return t.class[row]
}

// firstEqual gives, for each of n items, the first item equal to it.
func firstEqual(n int, hash func(i int) uint64, equal func(i, j int) bool) []int32 {
	type slot struct{ item, tag int32 } // item counts from 1
	size := bits.Len(uint(n + n/2))
	slots, first := make([]slot, 1<<size), make([]int32, n)
	hashes := make([]uint64, n)
	for i := range hashes { // apart, so that the cache misses of the loop below overlap
		hashes[i] = hash(i)
	}
	for i, h := range hashes {
		at, tag := h>>(64-size), int32(h)
		for slots[at].item != 0 && (slots[at].tag != tag || !equal(i, int(slots[at].item-1))) {
			at = (at + 1) & (1<<size - 1)
		}
		if slots[at].item == 0 {
			slots[at] = slot{int32(i + 1), tag}
		}
		first[i] = slots[at].item - 1
	}
	return first
}

// hashRow hashes values so that 0 and -0 agree.
func hashRow(h uint64, row []float32) uint64 {
	const odd = 0x9e3779b97f4a7c15
	for _, v := range row {
		h = bits.RotateLeft64((h^uint64(math.Float32bits(v+0)))*odd, 29)
	}
	h *= odd
	return (h ^ h>>32) * odd
}

func sameRow(a, b []float32) bool {
	return slices.EqualFunc(a, b, func(x, y float32) bool { return x == y || isMissing(x) && isMissing(y) })
}

var missing = float32(math.NaN())

func isMissing(v float32) bool { return math.IsNaN(float64(v)) }
