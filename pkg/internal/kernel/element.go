package kernel

import "math"

// Logistic sets dst to 1/(1+exp(−src)).
func Logistic(dst, src []float32) {
	for i, v := range src {
		dst[i] = float32(1 / (1 + math.Exp(-float64(v))))
	}
}

// Tanh sets dst to tanh(src).
func Tanh(dst, src []float32) {
	for i, v := range src {
		dst[i] = float32(math.Tanh(float64(v)))
	}
}

// ReLU sets dst to max(src, 0).
func ReLU(dst, src []float32) {
	for i, v := range src {
		dst[i] = max(v, 0)
	}
}

// LogisticBack multiplies delta by the logistic's slope where its value is y.
func LogisticBack(delta, y []float32) {
	for i := range delta {
		delta[i] *= y[i] * (1 - y[i])
	}
}

// TanhBack multiplies delta by the slope of tanh where its value is y.
func TanhBack(delta, y []float32) {
	for i := range delta {
		delta[i] *= 1 - y[i]*y[i]
	}
}

// ReLUBack clears delta where y is not above 0.
func ReLUBack(delta, y []float32) {
	for i := range delta {
		if !(y[i] > 0) {
			delta[i] = 0
		}
	}
}

// Softmax normalises each column of src, whose rows are stride long.
func Softmax(dst, src []float32, stride int) {
	for n := range stride {
		top, sum := src[n], float32(0)
		for i := n; i < len(src); i += stride {
			top = max(top, src[i])
		}
		for i := n; i < len(src); i += stride {
			dst[i] = float32(math.Exp(float64(src[i] - top)))
			sum += dst[i]
		}
		for i := n; i < len(src); i += stride {
			dst[i] /= sum
		}
	}
}

// SquaredError sets, for each column, loss to weight·½Σ(y−t)² and delta to weight·(y−t).
func SquaredError(delta, loss, y, t, weight []float32) {
	for n, w := range weight {
		loss[n] = 0
		for i := n; i < len(delta); i += len(weight) {
			delta[i] = w * (y[i] - t[i])
			loss[n] += delta[i] * (y[i] - t[i]) / 2
		}
	}
}

// CrossEntropy sets, for each column, loss to −weight·Σ t ln y and delta to
// weight·(y−t), where y is the softmax of sums and t adds up to 1.
func CrossEntropy(delta, loss, y, sums, t, weight []float32) {
	for n, w := range weight {
		topSum, topY, mean := sums[n], y[n], float32(0)
		for i := n; i < len(delta); i += len(weight) {
			delta[i] = w * (y[i] - t[i])
			topSum, topY, mean = max(topSum, sums[i]), max(topY, y[i]), mean+t[i]*sums[i]
		}
		loss[n] = w * (topSum - mean - float32(math.Log(float64(topY))))
	}
}

// Chauvin adds, for each column, weight·Σ ln(1+z²) to loss and its derivatives to delta.
func Chauvin(delta, loss, z, weight []float32) {
	for n, w := range weight {
		for i := n; i < len(delta); i += len(weight) {
			delta[i] += 2 * w * z[i] / (1 + z[i]*z[i])
			loss[n] += w * float32(math.Log(float64(1+z[i]*z[i])))
		}
	}
}

// PairSums sets row m of dst to Σ a_k·(row m of b_k), element by element, where
// a_k and b_k start k·aStep and k·bStep into a and b, k < depth, and rows are stride long.
func PairSums(dst, a, b []float32, stride, depth, aStep, bStep int) {
	for i := range dst {
		sum := float32(0)
		for k := range depth {
			sum += a[k*aStep+i%stride] * b[k*bStep+i]
		}
		dst[i] = sum
	}
}

// Multiply multiplies dst by x, element by element.
func Multiply(dst, x []float32) {
	for i := range dst {
		dst[i] *= x[i]
	}
}

// MultiplyAdd adds scale·x·y to dst, element by element.
func MultiplyAdd(dst []float32, scale float32, x, y []float32) {
	for i := range dst {
		dst[i] += scale * x[i] * y[i]
	}
}

// Widen adds x to dst.
func Widen(dst []float64, x []float32) {
	for i := range dst {
		dst[i] += float64(x[i])
	}
}

// Axpy adds alpha·x to y.
func Axpy(y []float64, alpha float64, x []float64) {
	for i := range y {
		y[i] += alpha * x[i]
	}
}

// Dot returns Σ x·y.
func Dot(x, y []float64) float64 {
	sum := 0.0
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

// AdamRates are the constants of one step of Adam.
type AdamRates struct {
	Keep1, Take1, Keep2, Take2 float32 // m = Keep1·m + Take1·g, v = Keep2·v + Take2·g²
	Step, Epsilon              float32 // w −= Step·m/(√v + Epsilon)
	Shrink                     float32 // after w is multiplied by this
}

// AdamStep updates the moments m and v from the gradient g, and then the weights.
func AdamStep(w, m, v, g []float32, r *AdamRates) {
	for i := range w {
		m[i] = r.Keep1*m[i] + r.Take1*g[i]
		v[i] = r.Keep2*v[i] + r.Take2*g[i]*g[i]
		w[i] = r.Shrink*w[i] - r.Step*m[i]/(float32(math.Sqrt(float64(v[i])))+r.Epsilon)
	}
}

// Sum returns Σ x for a length that is a multiple of 4.
func Sum(x []float32) float64 {
	var a, b, c, d float64
	for ; len(x) >= 4; x = x[4:] {
		a, b, c, d = a+float64(x[0]), b+float64(x[1]), c+float64(x[2]), d+float64(x[3])
	}
	return a + b + c + d
}

// Root sets dst to √src.
func Root(dst, src []float32) {
	for i, v := range src {
		dst[i] = float32(math.Sqrt(float64(v)))
	}
}
