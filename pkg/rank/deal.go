package rank

import (
	"math/bits"
	"math/rand/v2"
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
