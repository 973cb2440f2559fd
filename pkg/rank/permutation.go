package rank

import (
	"cmp"
	"math"
	"slices"
)

// DefaultDraws is the usual size of a Monte Carlo permutation test.
const DefaultDraws = 99_999

// Seed starts every simulation in this package.
const Seed = 1

// A Permutation is the distribution of the rank sums when each block's ranks are
// shuffled on their own, which conditions on the ties.
type Permutation struct {
	Draws int // 0 if the distribution is exact

	f        *Friedman
	observed int64   // ΣR², in doubled ranks less each block's lowest
	extreme  float64 // the weight of the outcomes that reach it
	// The weights of the largest lead over the control, lag behind it, either, and of the
	// range of all sums. Element span stands for 0, and each step for half a rank.
	lead, lag, either, spread []float64
	span                      int
}

// Permute returns the exact distribution if that takes not many more operations than
// so many draws would, and otherwise simulates it. A draw costs blocks × methods steps.
func (f *Friedman) Permute(draws int) *Permutation {
	p := &Permutation{f: f}
	blocks, lowest := f.doubledBlocks(), int64(0)
	for _, block := range blocks {
		lowest += int64(block[0])
		for j := len(block) - 1; j >= 0; j-- {
			block[j] -= block[0]
		}
		p.span += int(block[f.k-1])
	}
	blocks = slices.DeleteFunc(blocks, func(block []int32) bool { return block[f.k-1] == 0 })
	for _, r := range f.Sums {
		p.observed += (int64(2*r) - lowest) * (int64(2*r) - lowest)
	}
	for _, weights := range []*[]float64{&p.lead, &p.lag, &p.either, &p.spread} {
		*weights = make([]float64, 2*p.span+2)
	}
	if draws = max(1, draws); enumerable(blocks, f.k, draws) {
		p.enumerate(blocks)
	} else {
		p.simulate(blocks, draws)
	}
	return p
}

// doubledBlocks returns twice the ranks, sorted within blocks and between them:
// all that the permutation distribution depends on.
func (f *Friedman) doubledBlocks() [][]int32 {
	blocks := make([][]int32, f.n)
	for i := range blocks {
		blocks[i] = each(f.t.block(f.t.ranks, i), func(r float64) int32 { return int32(2 * r) })
		slices.Sort(blocks[i])
	}
	slices.SortFunc(blocks, slices.Compare)
	return blocks
}

// record adds one outcome, whose first sum is the control's.
func (p *Permutation) record(sums []int32, weight float64) {
	control, low, high := sums[0], sums[1], sums[1]
	squares := int64(control) * int64(control)
	for _, r := range sums[1:] {
		// Go would branch for min and max, as they lead to addresses, and no branch here is predictable.
		below, above := r-low, high-r
		low, high = low+below&(below>>31), high-above&(above>>31)
		squares += int64(r) * int64(r)
	}
	if squares >= p.observed {
		p.extreme += weight
	}
	p.lead[p.span+int(control-low)] += weight
	p.lag[p.span+int(high-control)] += weight
	p.either[p.span+int(max(control-low, high-control))] += weight
	p.spread[p.span+int(max(high, control)-min(low, control))] += weight
}

func (p *Permutation) simulate(blocks [][]int32, draws int) {
	p.Draws = draws
	dealer, sums := newDealer(), make([]int32, p.f.k)
	var tabled []lanes
	if p.f.k <= laneCount && p.span < 1<<laneWidth && arrangementCount(slices.MaxFunc(blocks, byArrangements)) <= float64(draws) {
		tabled, blocks = dealer.drawArrangements(blocks[1:], draws), blocks[:1]
	}
	for draw := range draws {
		copy(sums, blocks[0])
		if tabled != nil {
			tabled[draw].addTo(sums)
		}
		for _, block := range blocks[1:] {
			deal(dealer, block, sums)
		}
		// The first block need not move if the control's column is drawn instead.
		control := dealer.IntN(len(sums))
		sums[0], sums[control] = sums[control], sums[0]
		p.record(sums, 1)
	}
}

func byArrangements(a, b []int32) int { return cmp.Compare(arrangementCount(a), arrangementCount(b)) }

func (p *Permutation) probability(weight float64) float64 {
	if p.Draws == 0 {
		return min(1, weight)
	}
	return (weight + 1) / float64(p.Draws+1)
}

func (p *Permutation) tail(weights []float64, evidence float64) float64 {
	at := p.span + int(2*evidence)
	if sum(weights[:at]) == 0 {
		return 1
	}
	return p.probability(sum(weights[at:]))
}

func (p *Permutation) weights(side Side) []float64 {
	switch side {
	case Better:
		return p.lead
	case Worse:
		return p.lag
	}
	return p.either
}

// Friedman returns the permutation p-value of Friedman's test.
func (p *Permutation) Friedman() float64 { return p.probability(p.extreme) }

// ManyToOne returns the family-wise p-values of the comparisons with the control.
func (p *Permutation) ManyToOne(control int, side Side) []float64 {
	return each(p.f.Differences(control), func(d float64) float64 { return p.tail(p.weights(side), side.evidence(d)) })
}

// ManyToOneCritical returns the smallest attainable difference of rank sums at which
// ManyToOne rejects, or +Inf if it never does.
func (p *Permutation) ManyToOneCritical(alpha float64, side Side) float64 {
	critical, beyond := math.Inf(1), 0.0
	for at, weight := range slices.Backward(p.weights(side)) {
		if beyond += weight; p.probability(beyond) > alpha {
			break
		}
		if weight > 0 {
			critical = float64(at-p.span) / 2
		}
	}
	return critical
}

// Nemenyi returns the family-wise p-values of all pairs.
func (p *Permutation) Nemenyi() []float64 {
	return p.f.byGap(func(gap float64) float64 { return p.tail(p.spread, gap) })
}

// StandardError returns that of a p-value simulated from so many draws; 0 draws stand for an exact one.
func StandardError(p float64, draws int) float64 {
	if draws == 0 {
		return 0
	}
	return math.Sqrt(p * (1 - p) / float64(draws))
}
