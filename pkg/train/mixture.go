package train

import (
	"math"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// A mixture is the density that soft weight sharing (Nowlan and Hinton, 1992)
// expects the weights to follow.
type mixture [3]kernel.Normal

// leastDeviation keeps a component from collapsing onto a single weight.
const leastDeviation = 0.05

var firstMixture = mixture{newNormal(0.5, 0, 0.25), newNormal(0.25, -1, 0.5), newNormal(0.25, 1, 0.5)}

func newNormal(share, mean, deviation float64) kernel.Normal {
	return kernel.Normal{
		Mean: float32(mean), Precision: float32(1 / (deviation * deviation)),
		LogPeak: float32(math.Log(share / (deviation * math.Sqrt(2*math.Pi)))),
	}
}

// shares returns each component's posterior share of w, and ln of the density at w.
func (m *mixture) shares(w float64) (shares [3]float64, logDensity float64) {
	for i, c := range m {
		distance := w - float64(c.Mean)
		shares[i] = float64(c.LogPeak) - float64(c.Precision)*distance*distance/2
	}
	top, sum := max(shares[0], shares[1], shares[2]), 0.0
	for i := range shares {
		shares[i] = math.Exp(shares[i] - top)
		sum += shares[i]
	}
	return [3]float64{shares[0] / sum, shares[1] / sum, shares[2] / sum}, top + math.Log(sum)
}

// precision returns the second derivative of −ln density with the shares held fixed.
func (m *mixture) precision(w float64) float64 {
	shares, _ := m.shares(w)
	sum := 0.0
	for i, c := range m {
		sum += shares[i] * float64(c.Precision)
	}
	return sum
}

// refit takes one step of expectation-maximisation over the weights that p covers.
func (m *mixture) refit(p *penalty) {
	var mass, sum, squares [3]float64
	p.eachCovered(func(_ int, w float64) {
		shares, _ := m.shares(w)
		for i, share := range shares {
			mass[i] += share
			sum[i] += share * w
			squares[i] += share * w * w
		}
	})
	for i := range m {
		if mass[i] > 0 {
			mean := sum[i] / mass[i]
			variance := max(squares[i]/mass[i]-mean*mean, leastDeviation*leastDeviation)
			m[i] = newNormal(mass[i]/(mass[0]+mass[1]+mass[2]), mean, math.Sqrt(variance))
		}
	}
}
