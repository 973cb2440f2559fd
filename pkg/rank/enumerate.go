package rank

import (
	"math/bits"
	"slices"
)

// workPerDraw is how many pairs of a state and an arrangement may be visited in place of one draw.
const workPerDraw = 80

// enumerable reports whether the exact distribution fits the budget, and a state one word.
func enumerable(blocks [][]int32, k, draws int) bool {
	states, work, span, step := 1.0, 0.0, 0, int64(0)
	for i, block := range blocks {
		span += int(block[k-1])
		for _, r := range block {
			step = gcd(step, int64(r))
		}
		if i == 0 {
			continue
		}
		work += states * arrangementCount(block)
		// Sorted vectors of k sums within the span that have a given total, roughly.
		vectors := 1 / float64(k)
		for j := 1; j < k; j++ {
			vectors *= float64(span/int(step)+j) / float64(j)
		}
		states = min(states*arrangementCount(block), max(1, vectors))
	}
	return work <= workPerDraw*float64(draws) && k*bits.Len(uint(span)) <= 64
}

func arrangementCount(sorted []int32) float64 {
	count, run := 1.0, 1.0
	for j := 1; j < len(sorted); j++ {
		if run++; sorted[j] != sorted[j-1] {
			run = 1
		}
		count *= float64(j+1) / run
	}
	return count
}

// nextArrangement steps through the distinct orders of the values, from ascending round to ascending again.
func nextArrangement(values []int32) (more bool) {
	i := len(values) - 2
	for i >= 0 && values[i] >= values[i+1] {
		i--
	}
	if i >= 0 {
		j := len(values) - 1
		for values[j] <= values[i] {
			j--
		}
		values[i], values[j] = values[j], values[i]
	}
	slices.Reverse(values[i+1:])
	return i >= 0
}

// A state is a sorted vector of rank sums, packed into fields of equal width.
type state struct {
	sums   uint64
	chance float64
}

// enumerate adds one block at a time to the chances of the sorted rank sums.
// The methods are exchangeable, so in the end the control is each of them equally often.
func (p *Permutation) enumerate(blocks [][]int32) {
	k, width := p.f.k, bits.Len(uint(p.span))
	states := []state{{0, 1}}
	if len(blocks) > 0 {
		states[0].sums, blocks = pack(blocks[0], width), blocks[1:]
	}
	sums := make([]int32, k)
	for _, block := range blocks {
		share := 1 / arrangementCount(block)
		next, index := make([]state, 0, 2*len(states)), make(map[uint64]int, 2*len(states))
		for more := true; more; more = nextArrangement(block) {
			arrangement := pack(block, width)
			for _, s := range states {
				unpack(sums, s.sums+arrangement, width)
				slices.Sort(sums)
				key := pack(sums, width)
				at, ok := index[key]
				if !ok {
					at, index[key] = len(next), len(next)
					next = append(next, state{sums: key})
				}
				next[at].chance += share * s.chance
			}
		}
		states = next
	}
	for _, s := range states {
		unpack(sums, s.sums, width)
		for control := range k {
			sums[0], sums[control] = sums[control], sums[0]
			p.record(sums, s.chance/float64(k))
		}
	}
	if len(states) == 1 {
		p.extreme = 1 // k shares of 1/k may fall short of it by rounding
	}
}

func pack(sums []int32, width int) (word uint64) {
	for j, r := range sums {
		word |= uint64(r) << (j * width)
	}
	return word
}

func unpack(sums []int32, word uint64, width int) {
	for j := range sums {
		sums[j] = int32(word >> (j * width) & (1<<width - 1))
	}
}
