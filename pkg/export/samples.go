package export

import (
	"math"
	"math/rand/v2"

	"github.com/poda-mlp/poda/pkg/dataset"
)

// madeUp returns raw rows drawn from the columns' own centres and spreads, and the
// net's inputs for them. An export thus holds none of the user's rows.
func madeUp(all []feature, count int) (rows [][]float32, x []float32) {
	rng, list := rand.New(rand.NewPCG(1, 1)), inputs(all)
	for range count {
		row := make([]float32, len(all))
		for i, f := range all {
			row[i] = f.draw(rng)
		}
		for _, in := range list {
			x = append(x, in.value(row))
		}
		rows = append(rows, row)
	}
	return rows, x
}

func (f feature) draw(rng *rand.Rand) float32 {
	const missing = 16 // one value in so many
	switch {
	case !f.Used():
		return 0
	case rng.IntN(missing) == 0 || f.Kind == dataset.Category && len(f.Codes) == 0:
		return float32(math.NaN())
	case f.Kind == dataset.Category:
		return f.Codes[rng.IntN(len(f.Codes))]
	case f.Scale == 0:
		return f.Offset
	}
	return f.Offset + (4*rng.Float32()-2)/f.Scale
}
