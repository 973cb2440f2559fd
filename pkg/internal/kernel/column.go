package kernel

import "math"

// checkColumns insists on what every kernel here needs: matrices of at least one
// row, whose length is a multiple of 16. Where weight is given, it is one such row.
func checkColumns(size, stride int) {
	if stride < 16 || stride%16 != 0 || size < stride || size%stride != 0 {
		panic("kernel: a matrix does not consist of rows of whole vectors")
	}
}

// Softmax normalises each column of src, whose rows are stride long.
func Softmax(dst, src []float32, stride int) {
	checkColumns(len(src), stride)
	softmaxColumns(dst[:len(src)], src, stride)
}

func softmaxColumnsGo(dst, src []float32, stride int) {
	for n := range stride {
		top, sum := src[n], float32(0)
		for i := n; i < len(src); i += stride {
			top = max(top, src[i])
		}
		for i := n; i < len(src); i += stride {
			dst[i] = expGo(src[i] - top)
			sum += dst[i]
		}
		for i := n; i < len(src); i += stride {
			dst[i] /= sum
		}
	}
}

// Argmax sets the one row of dst to the number of each column's largest row in y, the first on ties.
func Argmax(dst, y []float32) {
	checkColumns(len(y), len(dst))
	argmax(dst, y)
}

func argmaxGo(dst, y []float32) {
	for n := range dst {
		best := n
		for i := n; i < len(y); i += len(dst) {
			if y[i] > y[best] {
				best = i
			}
		}
		dst[n] = float32(best / len(dst))
	}
}

// SquaredError sets, for each column, loss to weight·½Σ(y−t)² and delta to weight·(y−t).
func SquaredError(delta, loss, y, t, weight []float32) {
	checkColumns(len(delta), len(weight))
	squaredError(delta, loss[:len(weight)], y[:len(delta)], t[:len(delta)], weight)
}

func squaredErrorGo(delta, loss, y, t, weight []float32) {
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
	checkColumns(len(delta), len(weight))
	crossEntropy(delta, loss[:len(weight)], y[:len(delta)], sums[:len(delta)], t[:len(delta)], weight)
}

func crossEntropyGo(delta, loss, y, sums, t, weight []float32) {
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
	checkColumns(len(delta), len(weight))
	chauvin(delta, loss[:len(weight)], z[:len(delta)], weight)
}

func chauvinGo(delta, loss, z, weight []float32) {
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
	checkColumns(len(dst), stride)
	pairSums(dst, a[:(depth-1)*aStep+stride], b[:(depth-1)*bStep+len(dst)], stride, depth, aStep, bStep)
}

func pairSumsGo(dst, a, b []float32, stride, depth, aStep, bStep int) {
	clear(dst)
	for at := 0; at < len(dst); at += stride {
		row := dst[at:][:stride]
		for k := range depth {
			x, y := a[k*aStep:][:len(row)], b[k*bStep+at:][:len(row)]
			for i := range row {
				row[i] += x[i] * y[i]
			}
		}
	}
}
