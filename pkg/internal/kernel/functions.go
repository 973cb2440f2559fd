package kernel

import "math"

//go:generate go run -C _gen .

// The plain Go kernels have functions of their own, because the bits of
// math.Exp depend on whether the processor can fuse a multiply and an add.

// expGo returns e^x, with x held to ±80 as on the vector paths.
func expGo(x float32) float32 {
	scale, even, odd := expParts(float64(x))
	return float32(scale * (even + odd) / (even - odd))
}

func logisticGo(x float32) float32 {
	scale, even, odd := expParts(-float64(x))
	return float32((even - odd) / (even - odd + scale*(even+odd)))
}

func tanhGo(x float32) float32 {
	scale, even, odd := expParts(2 * float64(x))
	return float32((even*(scale-1) + odd*(scale+1)) / (even*(scale+1) + odd*(scale-1)))
}

// expParts writes e^x as scale·(even+odd)/(even-odd), a Padé form good to 1e-8.
func expParts(x float64) (scale, even, odd float64) {
	const rounder = 3<<51 + 1023 // leaves a biased exponent in a sum's low bits
	if math.Abs(x) > 80 {
		x = math.Copysign(80, x)
	}
	rounded := x*math.Log2E + rounder
	r := x - (rounded-rounder)*math.Ln2
	return math.Float64frombits(math.Float64bits(rounded) << 52), 120 + 12*r*r, r * (60 + r*r)
}
