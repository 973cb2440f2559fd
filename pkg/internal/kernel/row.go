package kernel

// The Row kernels take one row through a layer of any net. The layer's weights w
// are a row per unit, as long as x, whose last value is the bias's 1. They work
// on whole vectors: each slice needs RowSlack values of capacity past its end,
// which must be finite in w and zero in x, and may be overwritten in a result.

// RowSlack is the spare capacity that the Row kernels need.
const RowSlack = 16

// RowFloats returns n zeros with the capacity that the Row kernels need.
func RowFloats(n int) []float32 { return Floats[float32](n + RowSlack)[:n] }

// RowForward sets sums to w·x.
func RowForward(sums, w, x []float32) {
	_, _ = w[:len(sums)*len(x)+RowSlack], x[:len(x)+RowSlack]
	for from, to := range spans(len(sums), max(1, callFloats/len(x))) {
		rowForward(sums[from:to], w[from*len(x):], x)
	}
}

// RowBack sets below, which is as long as a row of w, to deltas·w.
func RowBack(below, w, deltas []float32) {
	_, _ = w[:len(deltas)*len(below)+RowSlack], below[:len(below)+RowSlack]
	rowBack(below, w, deltas)
}

// RowOuter sets row j of gradient to deltas[j]·x.
func RowOuter(gradient, deltas, x []float32) {
	_, _ = gradient[:len(deltas)*len(x)+RowSlack], x[:len(x)+RowSlack]
	for from, to := range spans(len(deltas), max(1, callFloats/len(x))) {
		rowOuter(gradient[from*len(x):], deltas[from:to], x)
	}
}

// RowStep takes a step of descent with momentum where live is 1 and not 0, and
// adds −gradient × step to karnin.
func RowStep(w, velocity, karnin, gradient, live []float32, rate, momentum float32) {
	for from, to := range spans(len(w), mostElements) {
		rowStep(w[from:to], velocity[from:to], karnin[from:to], gradient[from:to], live[from:to], rate, momentum)
	}
}

func rowForwardGo(sums, w, x []float32) {
	for j := range sums {
		sum := float32(0)
		for i, v := range w[j*len(x):][:len(x)] {
			sum += v * x[i]
		}
		sums[j] = sum
	}
}

func rowBackGo(below, w, deltas []float32) {
	clear(below)
	for j, delta := range deltas {
		for i, v := range w[j*len(below):][:len(below)] {
			below[i] += delta * v
		}
	}
}

func rowOuterGo(gradient, deltas, x []float32) {
	for j, delta := range deltas {
		row := gradient[j*len(x):][:len(x)]
		for i, v := range x {
			row[i] = delta * v
		}
	}
}

func rowStepGo(w, velocity, karnin, gradient, live []float32, rate, momentum float32) {
	for i := range w {
		slope := gradient[i] * live[i]
		velocity[i] = momentum*velocity[i] - rate*slope
		w[i] += velocity[i]
		karnin[i] -= slope * velocity[i]
	}
}
