package mlp

import (
	"math"
	"slices"
)

// An Activation is the function that a layer applies to its units' net inputs.
type Activation string

// The activations. Softmax suits only the last layer.
const (
	Logistic Activation = "logistic"
	Tanh     Activation = "tanh"
	ReLU     Activation = "relu"
	Linear   Activation = "linear"
	Softmax  Activation = "softmax"
)

// Threshold returns the value of a single output that divides two classes:
// midway between its targets, which are ±1 for tanh and otherwise 0 and 1.
func (a Activation) Threshold() float32 {
	if a == Tanh {
		return 0
	}
	return 0.5
}

// Apply sets dst to the activation of the net inputs in src, which hold whole
// rows of width units each. Only Softmax reads width. dst may be src.
func (a Activation) Apply(dst, src []float32, width int) {
	switch a {
	case Logistic:
		for i, v := range src {
			dst[i] = float32(1 / (1 + math.Exp(-float64(v))))
		}
	case Tanh:
		for i, v := range src {
			dst[i] = float32(math.Tanh(float64(v)))
		}
	case ReLU:
		for i, v := range src {
			dst[i] = max(v, 0)
		}
	case Softmax:
		for at := 0; at < len(src); at += width {
			top, sum := slices.Max(src[at:at+width]), float32(0)
			for i := at; i < at+width; i++ {
				dst[i] = float32(math.Exp(float64(src[i] - top)))
				sum += dst[i]
			}
			for i := at; i < at+width; i++ {
				dst[i] /= sum
			}
		}
	default:
		copy(dst, src)
	}
}

// Slope returns the activation's derivative at the point where its value is y.
// For Softmax it is that of an output by its own net input.
func (a Activation) Slope(y float32) float32 {
	switch {
	case a == Logistic || a == Softmax:
		return y * (1 - y)
	case a == Tanh:
		return 1 - y*y
	case a == ReLU && y <= 0:
		return 0
	}
	return 1
}

// Curvature returns the second derivative at the point where the value is y.
func (a Activation) Curvature(y float32) float32 {
	switch a {
	case Logistic, Softmax:
		return a.Slope(y) * (1 - 2*y)
	case Tanh:
		return -2 * y * a.Slope(y)
	}
	return 0
}
