package mlp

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
