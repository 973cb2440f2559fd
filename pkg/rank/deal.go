package rank

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// A dealer shuffles with one random word for several swaps.
type dealer struct {
	*rand.Rand
	source *rand.PCG
}

func newDealer() dealer {
	source := rand.NewPCG(Seed, 0)
	return dealer{rand.New(source), source}
}

// deal adds the values to sums in a uniformly random order, and leaves them reordered.
// Multiplying a random word by i gives an index below i and, in the low half, a new
// word. A word is spent once the factors pass 2⁴⁰, so no order is favoured by more than 2⁻²⁴.
func deal[T int32 | float64](d dealer, values, sums []T) {
	sums = sums[:len(values)]
	for i := len(values); i > 1; {
		word := d.source.Uint64()
		for stop := max(1, i-40/bits.Len(uint(i))); i > stop; i-- {
			var j uint64
			j, word = bits.Mul64(word, uint64(i))
			x := values[j]
			values[j], values[i-1] = values[i-1], x
			sums[i-1] += x
		}
	}
	sums[0] += values[0]
}

const laneCount, laneWidth = 8, 16

// lanes holds a few rank sums so that two additions add a whole block.
type lanes [2]uint64

func (l *lanes) addTo(sums []int32) {
	for j := range sums {
		sums[j] += int32(uint16(l[j/4&1] >> (j % 4 * laneWidth)))
	}
}

// drawArrangements returns, for each draw, the sum of one random arrangement of every block. For a few
// methods it is quicker to list a block's arrangements once and pick among them than to shuffle it each time.
func (d dealer) drawArrangements(blocks [][]int32, draws int) []lanes {
	totals := make([]lanes, draws)
	var arrangements []lanes
	for i, block := range blocks {
		if half := min(len(block), laneCount/2); i == 0 || !slices.Equal(block, blocks[i-1]) {
			arrangements = arrangements[:0]
			for more := true; more; more = nextArrangement(block) {
				arrangements = append(arrangements, lanes{pack(block[:half], laneWidth), pack(block[half:], laneWidth)})
			}
		}
		var word, pick uint64
		for draw := range totals {
			if draw%2 == 0 { // 8! is below 2¹⁶, so a word serves twice
				word = d.source.Uint64()
			}
			pick, word = bits.Mul64(word, uint64(len(arrangements)))
			totals[draw][0] += arrangements[pick][0]
			totals[draw][1] += arrangements[pick][1]
		}
	}
	return totals
}
