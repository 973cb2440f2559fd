package mlp

import "github.com/poda-mlp/poda/pkg/internal/kernel"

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
// The values have the same bits as those of a forward pass.
func (a Activation) Apply(dst, src []float32, width int) {
	if a != Softmax {
		a.applyByUnit(dst, src, 0)
		return
	}
	const stride = 16
	var small [32 * stride]float32
	block := resize(small[:], width*stride)
	for at := 0; at < len(src); at += len(block) {
		rows := min(stride, (len(src)-at)/width)
		kernel.Transpose(block, stride, src[at:], width, rows, width)
		kernel.Softmax(block, block, stride)
		kernel.Transpose(dst[at:], width, block, stride, width, rows)
	}
}

// applyByUnit is Apply for the layout of a Batch.
func (a Activation) applyByUnit(dst, src []float32, stride int) {
	switch a {
	case Logistic:
		kernel.Logistic(dst, src)
	case Tanh:
		kernel.Tanh(dst, src)
	case ReLU:
		kernel.ReLU(dst, src)
	case Softmax:
		kernel.Softmax(dst, src, stride)
	default:
		copy(dst, src)
	}
}

// Back multiplies each delta by the slope where the activation's value is y.
// It leaves the deltas of Softmax alone, as cross-entropy's already include it.
func (a Activation) Back(delta, y []float32) {
	switch a {
	case Logistic:
		kernel.LogisticBack(delta, y)
	case Tanh:
		kernel.TanhBack(delta, y)
	case ReLU:
		kernel.ReLUBack(delta, y)
	}
}
