package rank

import (
	"math"
	"slices"
)

// Sort puts values, of which none is NaN, in ascending order. Many it sorts by radix, several times as fast as slices.Sort.
func Sort(values []float64) {
	const bits, many = 11, 2000
	if len(values) < many {
		slices.Sort(values)
		return
	}
	key := func(x float64) uint64 { // rises with x
		b := math.Float64bits(x)
		return b ^ (uint64(int64(b)>>63) | 1<<63)
	}
	var varying uint64
	for _, x := range values {
		varying |= math.Float64bits(x) ^ math.Float64bits(values[0])
	}
	from, to := values, make([]float64, len(values))
	for shift := 0; shift < 64; shift += bits {
		if varying>>shift%(1<<bits) == 0 && shift+bits < 64 { // as in the last digits of whole numbers
			continue
		}
		var places [1 << bits]int
		for _, x := range from {
			places[key(x)>>shift%(1<<bits)]++
		}
		next := 0
		for digit, count := range places {
			places[digit], next = next, next+count
		}
		for _, x := range from {
			place := &places[key(x)>>shift%(1<<bits)]
			to[*place] = x
			*place++
		}
		from, to = to, from
	}
	copy(values, from)
}
