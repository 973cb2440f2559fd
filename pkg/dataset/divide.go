package dataset

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
)

// A division lists the rows of each part.
type division struct{ train, validation, test []int32 }

// Each random choice has its own stream, so that changing one leaves the others as they were.
const (
	testStream = iota + 1
	validationStream
	unusedStream
	shuffleStream
)

// A divider draws the parts of one replicate.
type divider struct {
	Split
	table *Table
	seed  uint64
	pcg   rand.PCG
}

// random restarts the generator for one choice.
func (d *divider) random(stream uint64, round int) *rand.Rand {
	d.pcg.Seed(d.seed, (uint64(round)<<8|stream)*0x9e3779b97f4a7c15)
	return rand.New(&d.pcg)
}

func (t *Table) divide(s Split, replicate int, seed uint64) (division, error) {
	if _, err := s.Check(t.facts); err != nil {
		return division{}, err
	}
	if replicate < 0 {
		return division{}, errors.New("replicates count from 0")
	}
	rest := allRows(t.Rows)
	if t.Whole {
		return division{train: rest, test: rest}, nil
	}
	d := &divider{Split: s, table: t, seed: seed}
	var parts division
	rest, parts.test = d.test(rest, replicate)
	validates := s.Validation+float64(s.ValidationFolds) > 0
	switch {
	case !s.Refit:
		parts.train, parts.validation = d.validation(rest, replicate)
	case replicate > 0:
		parts.train, parts.validation = d.validation(rest, replicate-1)
	default:
		parts.train, validates = rest, false
	}
	if s.Unused > 0 {
		parts.train, _ = d.holdOut(parts.train, shareOf(len(rest), s.Unused), s.Order != FileOrder, d.random(unusedStream, replicate))
	}
	if len(parts.train) == 0 || len(parts.test) == 0 && s.Test+float64(s.Folds) > 0 || len(parts.validation) == 0 && validates {
		if t.Grouped {
			return division{}, errors.New("the groups are too few or too uneven to give every part of this split some rows")
		}
		return division{}, errors.New("too few rows differ to give every part of this split some; " + repeatsAdvice)
	}
	shuffle(parts.train, d.random(shuffleStream, replicate))
	return parts, nil
}

func shuffle[T any](items []T, rng *rand.Rand) {
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}

func (d *divider) test(rows []int32, replicate int) (rest, test []int32) {
	if own := len(rows) - d.table.TestRows; own < len(rows) {
		if !d.Rejoin {
			return rows[:own], rows[own:]
		}
		rows = slices.Concat(rows[own:], rows[:own])
	}
	if d.Folds > 0 {
		return d.fold(rows, d.Folds, replicate%d.Folds, d.random(testStream, replicate/d.Folds))
	}
	if d.ValidationFolds > 0 {
		replicate = 0
	}
	return d.holdOut(rows, testRows(len(rows), d.Test), d.randomTest(), d.random(testStream, replicate))
}

func (d *divider) validation(rows []int32, replicate int) (rest, validation []int32) {
	if k := d.ValidationFolds; k > 0 {
		return d.fold(rows, k, replicate%k, d.random(validationStream, replicate/k))
	}
	return d.holdOut(rows, shareOf(len(rows), d.Validation), d.Order != FileOrder, d.random(validationStream, replicate))
}

// A bundle is rows that stay together: a group, identical rows, or one row.
type bundle struct{ id, rows, class int32 }

// bundles gathers rows in the order of their first appearance, and gives the id of any row's bundle.
func (d *divider) bundles(rows []int32, random bool) (all []bundle, id func(row int32) int32) {
	t, key := d.table, d.table.group
	if key == nil && random && !d.SeparateRepeats {
		key = t.twin
	}
	all = make([]bundle, 0, len(rows))
	if key == nil {
		for _, row := range rows {
			all = append(all, bundle{row, 1, t.stratum(int(row))})
		}
		return all, func(row int32) int32 { return row }
	}
	place, mixed := make([]int32, t.Rows), false // place counts from 1
	for _, row := range rows {
		if place[key[row]] == 0 {
			all = append(all, bundle{key[row], 0, t.stratum(int(row))})
			place[key[row]] = int32(len(all))
		}
		b := &all[place[key[row]]-1]
		b.rows++
		mixed = mixed || b.class != t.stratum(int(row))
	}
	if mixed && t.Grouped { // such groups have no class to stratify by
		for i := range all {
			all[i].class = 0
		}
	}
	return all, func(row int32) int32 { return key[row] }
}

// strata shuffles the bundles and sorts them into classes, the rarest first.
func (d *divider) strata(all []bundle, rng *rand.Rand) [][]bundle {
	shuffle(all, rng)
	if !d.Stratify || d.table.class == nil {
		return [][]bundle{all}
	}
	counts := make([]int, len(d.table.Classes))
	for _, b := range all {
		counts[b.class]++
	}
	strata, space := make([][]bundle, len(counts)), make([]bundle, len(all))
	for class, n := range counts {
		strata[class], space = space[:0:n], space[n:]
	}
	for _, b := range all {
		strata[b.class] = append(strata[b.class], b)
	}
	slices.SortStableFunc(strata, func(a, b []bundle) int { return cmp.Compare(len(a), len(b)) })
	return strata
}

// holdOut takes about want rows, at random or from the end. Each class keeps a bundle among the rest if it can.
func (d *divider) holdOut(rows []int32, want int, random bool, rng *rand.Rand) (rest, held []int32) {
	if want == 0 || len(rows) == 0 {
		return rows, nil
	}
	all, id := d.bundles(rows, random)
	strata := [][]bundle{all}
	if random {
		strata = d.strata(all, rng)
	} else {
		slices.Reverse(all)
	}
	// Quotas are rounded as a running total from a random start, so they add up and a rare class has its fair chance.
	taken, seen, start := 0, 0, rng.IntN(len(rows))
	take := make([]bool, d.table.Rows)
	for _, stratum := range strata {
		for _, b := range stratum {
			seen += int(b.rows)
		}
		quota := (want*seen + start) / len(rows)
		for _, b := range stratum[:max(len(stratum)-1, 0)] {
			if 2*taken+int(b.rows) > 2*quota {
				break
			}
			take[b.id] = true
			taken += int(b.rows)
		}
	}
	if taken == 0 && len(all) > 1 {
		take[strata[len(strata)-1][0].id] = true
	}
	return partition(rows, taken, func(row int32) bool { return take[id(row)] })
}

// fold deals the bundles out to k folds in turn, passing over full ones, and holds out one fold.
func (d *divider) fold(rows []int32, k, which int, rng *rand.Rand) (rest, held []int32) {
	all, id := d.bundles(rows, true)
	if len(all) < k {
		return rows, nil
	}
	sizes, full, next := make([]int, k), (len(rows)+k-1)/k, 0
	take := make([]bool, d.table.Rows)
	for _, stratum := range d.strata(all, rng) {
		for _, b := range stratum {
			for sizes[next] >= full {
				next = (next + 1) % k
			}
			sizes[next] += int(b.rows)
			take[b.id] = next == which
			next = (next + 1) % k
		}
	}
	return partition(rows, sizes[which], func(row int32) bool { return take[id(row)] })
}

// partition keeps the rows' order, and reuses their memory for the rest.
func partition(rows []int32, size int, hold func(row int32) bool) (rest, held []int32) {
	rest, held = rows[:0], make([]int32, 0, size)
	for _, row := range rows {
		if hold(row) {
			held = append(held, row)
		} else {
			rest = append(rest, row)
		}
	}
	return rest, held
}
