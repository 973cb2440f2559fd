package kernel

import "math"

// LogCosh sets dst to ln cosh(src).
func LogCosh(dst, src []float32) {
	for from, to := range spans(len(dst), mostElements) {
		logCoshEach(dst[from:to], src[from:to])
	}
}

func logCoshEachGo(dst, src []float32) {
	for i, v := range src {
		size := max(v, -v)
		dst[i] = size + float32(math.Log(float64(1+expGo(-2*size))/2))
	}
}

// EliminationSlopes adds to g factor·covers times the derivative of w²/(square+w²).
func EliminationSlopes(g, w, covers []float32, factor, square float32) {
	for from, to := range spans(len(g), mostElements) {
		eliminationSlopes(g[from:to], w[from:to], covers[from:to], factor, square)
	}
}

func eliminationSlopesGo(g, w, covers []float32, factor, square float32) {
	for i, v := range w {
		g[i] += factor * covers[i] * 2 * v * square / ((square + v*v) * (square + v*v))
	}
}

// A Normal is a component of a mixture, with the density exp(LogPeak − ½·Precision·(w−Mean)²).
type Normal struct{ Mean, Precision, LogPeak float32 }

// MixtureSlopes adds to g factor·covers times the derivative of −ln of the mixture's density at w.
func MixtureSlopes(g, w, covers []float32, factor float32, m *[3]Normal) {
	for from, to := range spans(len(g), mostElements) {
		mixtureSlopes(g[from:to], w[from:to], covers[from:to], factor, m)
	}
}

func mixtureSlopesGo(g, w, covers []float32, factor float32, m *[3]Normal) {
	for i, v := range w {
		var pulls, logs [3]float32
		for k, c := range m {
			pulls[k] = (v - c.Mean) * c.Precision
			logs[k] = c.LogPeak - (v-c.Mean)*pulls[k]/2
		}
		var mass, pull float32
		for k := range logs {
			share := expGo(logs[k] - max(logs[0], logs[1], logs[2]))
			mass, pull = mass+share, pull+share*pulls[k]
		}
		g[i] += factor * covers[i] * pull / mass
	}
}
