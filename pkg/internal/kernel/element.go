package kernel

import "math"

// Logistic sets dst to 1/(1+exp(−src)).
func Logistic(dst, src []float32) {
	for from, to := range spans(len(dst), mostElements) {
		logisticEach(dst[from:to], src[from:to])
	}
}

func logisticEachGo(dst, src []float32) {
	for i := range dst {
		dst[i] = logisticGo(src[i])
	}
}

// Tanh sets dst to tanh(src).
func Tanh(dst, src []float32) {
	for from, to := range spans(len(dst), mostElements) {
		tanhEach(dst[from:to], src[from:to])
	}
}

func tanhEachGo(dst, src []float32) {
	for i := range dst {
		dst[i] = tanhGo(src[i])
	}
}

// ReLU sets dst to max(src, 0).
func ReLU(dst, src []float32) {
	for from, to := range spans(len(dst), mostElements) {
		reluEach(dst[from:to], src[from:to])
	}
}

func reluEachGo(dst, src []float32) {
	for i := range dst {
		dst[i] = max(src[i], 0)
	}
}

// Root sets dst to √src.
func Root(dst, src []float32) {
	for from, to := range spans(len(dst), mostElements) {
		rootEach(dst[from:to], src[from:to])
	}
}

func rootEachGo(dst, src []float32) {
	for i := range dst {
		dst[i] = float32(math.Sqrt(float64(src[i])))
	}
}

// LogisticBack multiplies delta by the logistic's slope where its value is y.
func LogisticBack(delta, y []float32) {
	for from, to := range spans(len(delta), mostElements) {
		logisticBack(delta[from:to], y[from:to])
	}
}

func logisticBackGo(delta, y []float32) {
	for i := range delta {
		delta[i] *= y[i] * (1 - y[i])
	}
}

// TanhBack multiplies delta by the slope of tanh where its value is y.
func TanhBack(delta, y []float32) {
	for from, to := range spans(len(delta), mostElements) {
		tanhBack(delta[from:to], y[from:to])
	}
}

func tanhBackGo(delta, y []float32) {
	for i := range delta {
		delta[i] *= 1 - y[i]*y[i]
	}
}

// ReLUBack clears delta where y is not above 0.
func ReLUBack(delta, y []float32) {
	for from, to := range spans(len(delta), mostElements) {
		reluBack(delta[from:to], y[from:to])
	}
}

func reluBackGo(delta, y []float32) {
	for i := range delta {
		if !(y[i] > 0) {
			delta[i] = 0
		}
	}
}

// Multiply multiplies dst by x, element by element.
func Multiply(dst, x []float32) {
	for from, to := range spans(len(dst), mostElements) {
		multiplyEach(dst[from:to], x[from:to])
	}
}

func multiplyEachGo(dst, x []float32) {
	for i := range dst {
		dst[i] *= x[i]
	}
}

// MultiplyAdd adds scale·x·y to dst, element by element.
func MultiplyAdd(dst []float32, scale float32, x, y []float32) {
	for from, to := range spans(len(dst), mostElements) {
		multiplyAdd(dst[from:to], scale, x[from:to], y[from:to])
	}
}

func multiplyAddGo(dst []float32, scale float32, x, y []float32) {
	for i := range dst {
		dst[i] += scale * x[i] * y[i]
	}
}

// AdamRates are the constants of one step of Adam.
type AdamRates struct {
	Keep1, Keep2 float32 // m = Keep1·m + g, v = Keep2·v + g²
	Step, Floor  float32 // w −= Step·m/√(v + Floor)
}

// AdamStep updates the moments m and v from the gradient g, and then the weights.
func AdamStep(w, m, v, g []float32, r *AdamRates) {
	for from, to := range spans(len(w), mostElements) {
		adamStep(w[from:to], m[from:to], v[from:to], g[from:to], r)
	}
}

func adamStepGo(w, m, v, g []float32, r *AdamRates) {
	for i := range w {
		m[i] = r.Keep1*m[i] + g[i]
		v[i] = r.Keep2*v[i] + g[i]*g[i]
		w[i] -= r.Step * m[i] / float32(math.Sqrt(float64(v[i]+r.Floor)))
	}
}

// Widen adds src to dst.
func Widen(dst []float64, src []float32) {
	whole := len(dst) &^ 7
	for from, to := range spans(whole, mostElements) {
		widen(dst[from:to], src[from:to])
	}
	widenGo(dst[whole:], src[whole:])
}

func widenGo(dst []float64, src []float32) {
	for i := range dst {
		dst[i] += float64(src[i])
	}
}

// Axpy adds alpha·x to y.
func Axpy(y []float64, alpha float64, x []float64) {
	for from, to := range spans(len(y), mostElements) {
		axpy64(y[from:to], &alpha, x[from:to])
	}
}

func axpy64Go(y []float64, alpha *float64, x []float64) {
	factor := *alpha
	for i := range y {
		y[i] += factor * x[i]
	}
}

// Dot returns Σ x·y.
func Dot(x, y []float64) float64 {
	var sums [16]float64
	whole := len(x) &^ 15
	for from, to := range spans(whole, mostElements) {
		dot64(&sums, x[from:to], y[from:to])
	}
	dot64Go(&sums, x[whole:], y[whole:])
	return total(&sums)
}

func dot64Go(sums *[16]float64, x, y []float64) {
	for i := range x {
		sums[i%16] += x[i] * y[i]
	}
}

// Sum returns Σ x.
func Sum(x []float32) float64 {
	var sums [16]float64
	whole := len(x) &^ 15
	for from, to := range spans(whole, mostElements) {
		sum32(&sums, x[from:to])
	}
	sum32Go(&sums, x[whole:])
	return total(&sums)
}

func sum32Go(sums *[16]float64, x []float32) {
	for i, v := range x {
		sums[i%16] += float64(v)
	}
}

func total(sums *[16]float64) float64 {
	quarter := func(i int) float64 { return (sums[i] + sums[i+4]) + (sums[i+8] + sums[i+12]) }
	return (quarter(0) + quarter(1)) + (quarter(2) + quarter(3))
}
