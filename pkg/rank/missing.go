package rank

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
)

// A pattern gathers the blocks in which the same methods, at least two, have scores.
type pattern struct {
	present []int // by name
	blocks  int
	sums    []float64 // of centred ranks, parallel to present
	ranks   []float64 // centred, block after block; kept only in small tables
}

// byName returns the methods in the order of their names, which no reordering of columns changes.
func (t *Table) byName() []int {
	order := Others(t.k, -1)
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(t.methods[a], t.methods[b]) })
	return order
}

func (t *Table) patterns() []*pattern {
	order, found := t.byName(), map[string]*pattern{}
	key, present := make([]byte, t.k), make([]int, 0, t.k)
	for i := range t.n {
		ranks := t.block(t.ranks, i)
		present = present[:0]
		for at, j := range order {
			if key[at] = 0; ranks[j] > 0 {
				key[at], present = 1, append(present, j)
			}
		}
		if len(present) < 2 {
			continue
		}
		p := found[string(key)]
		if p == nil {
			p = &pattern{present: slices.Clone(present), sums: make([]float64, len(present))}
			found[string(key)] = p
		}
		p.blocks++
		for at, j := range present {
			centred := ranks[j] - float64(len(present)+1)/2
			p.sums[at] += centred
			if t.n <= LargeSample {
				p.ranks = append(p.ranks, centred)
			}
		}
	}
	return each(slices.Sorted(maps.Keys(found)), func(key string) *pattern { return found[key] })
}

func (p *pattern) weight() float64 { return math.Sqrt(12 / float64(len(p.present)+1)) }

// SkillingsMack is the test of Skillings and Mack (1981): Friedman's for tables with missing
// scores. It assumes that the gaps have nothing to do with the scores, and has no correction for ties.
type SkillingsMack struct {
	Test
	t        *Table
	patterns []*pattern
	order    []int
	inverse  mat.SymDense // of the covariance of all methods' sums but the last
}

// ErrDisconnected is returned when no chain of shared blocks links some method to another.
var ErrDisconnected = errors.New("the blocks that methods share do not connect them all")

// SkillingsMack returns the test, or ErrDisconnected.
func (t *Table) SkillingsMack() (*SkillingsMack, error) {
	s := &SkillingsMack{t: t, patterns: t.patterns(), order: t.byName()}
	shared, sums := mat.NewDense(t.k, t.k, nil), make([]float64, t.k)
	for _, p := range s.patterns {
		for at, a := range p.present {
			sums[a] += p.weight() * p.sums[at]
			row := shared.RawRowView(a)
			for _, b := range p.present {
				row[b] -= float64(p.blocks)
			}
			row[a] += float64(p.blocks * len(p.present))
		}
	}
	if !connected(shared) {
		return nil, ErrDisconnected
	}
	covariance := mat.NewSymDense(t.k-1, nil)
	for a := range t.k - 1 {
		for b := range a + 1 {
			covariance.SetSym(a, b, shared.At(s.order[a], s.order[b]))
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(covariance) || factor.InverseTo(&s.inverse) != nil {
		return nil, ErrDisconnected
	}
	s.Test = chiSquaredTest(s.quadratic(sums), t.k-1)
	return s, nil
}

func connected(links *mat.Dense) bool {
	k, _ := links.Dims()
	reached, queue := make([]bool, k), []int{0}
	reached[0] = true
	for at := 0; at < len(queue); at++ {
		for b, link := range links.RawRowView(queue[at]) {
			if link != 0 && !reached[b] {
				reached[b], queue = true, append(queue, b)
			}
		}
	}
	return len(queue) == k
}

// quadratic returns aᵀΣ⁻¹a.
func (s *SkillingsMack) quadratic(sums []float64) float64 {
	raw, total := s.inverse.RawSymmetric(), 0.0
	for a := range raw.N {
		row := raw.Data[a*raw.Stride:]
		across := row[a] * sums[s.order[a]]
		for b := a + 1; b < raw.N; b++ {
			across += 2 * row[b] * sums[s.order[b]]
		}
		total += across * sums[s.order[a]]
	}
	return total
}

// Permute returns the Monte Carlo p-value from shuffling each block among the scores
// present. Above LargeSample blocks it returns the χ² p-value.
func (s *SkillingsMack) Permute(draws int) float64 {
	if s.t.n > LargeSample {
		return s.P
	}
	blocks := each(s.patterns, func(p *pattern) [][]float64 {
		sorted := each(slices.Collect(slices.Chunk(p.ranks, len(p.present))), func(block []float64) []float64 {
			return slices.Sorted(slices.Values(block))
		})
		slices.SortFunc(sorted, slices.Compare)
		return sorted
	})
	dealer, extreme := newDealer(), 0
	sums, part := make([]float64, s.t.k), make([]float64, s.t.k)
	for range draws {
		clear(sums)
		for i, p := range s.patterns {
			clear(part)
			for _, block := range blocks[i] {
				deal(dealer, block, part)
			}
			weight := p.weight()
			for at, j := range p.present {
				sums[j] += weight * part[at]
			}
		}
		if s.quadratic(sums) >= s.Statistic*(1-1e-9) {
			extreme++
		}
	}
	return float64(extreme+1) / float64(draws+1)
}
