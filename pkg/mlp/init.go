package mlp

import (
	"math"
	"math/rand/v2"
)

// An Init is a way to draw a net's first weights.
type Init string

// The starts. Each draws from a uniform distribution.
const (
	Uniform      Init = "uniform"       // weights and biases in ±1
	NguyenWidrow Init = "nguyen-widrow" // the units' steep regions spread over inputs in ±1
	Glorot       Init = "glorot"        // variance 2/(inputs+units), biases zero
	He           Init = "he"            // variance 2/inputs, biases zero
)

// Init draws new weights and multiplies them by scale. Pruned weights stay zero.
func (n *Net) Init(how Init, scale float64, rng *rand.Rand) {
	for i := range n.Layers() {
		l := n.Layer(i)
		row := make([]float64, l.In+1)
		for j := range l.Out {
			how.draw(row, j, l.Out, rng)
			for k, w := range row {
				l.Row(j)[k] = float32(scale * w)
			}
		}
	}
	n.Mask()
}

// draw fills the weights and bias of unit j in a layer of the given size.
func (how Init) draw(row []float64, j, units int, rng *rand.Rand) {
	weights, in := row[:len(row)-1], float64(len(row)-1)
	switch how {
	case Glorot:
		fillUniform(weights, math.Sqrt(6/(in+float64(units))), rng)
	case He:
		fillUniform(weights, math.Sqrt(6/in), rng)
	case NguyenWidrow:
		// The leading 2 is half the width of tanh's steep region, as in MATLAB.
		length := 2 * 0.7 * math.Pow(float64(units), 1/in)
		fillUniform(weights, 1, rng)
		squares := 0.0
		for _, w := range weights {
			squares += w * w
		}
		for k := range weights {
			weights[k] *= length / math.Sqrt(squares)
		}
		if units > 1 {
			row[len(weights)] = math.Copysign(length, row[0]) * (2*float64(j)/float64(units-1) - 1)
		}
	default:
		fillUniform(row, 1, rng)
	}
}

func fillUniform(values []float64, limit float64, rng *rand.Rand) {
	for i := range values {
		values[i] = limit * (2*rng.Float64() - 1)
	}
}

// Mask sets every pruned weight to zero.
func (n *Net) Mask() {
	for i, live := range n.Live {
		if !live {
			n.W[i] = 0
		}
	}
}
