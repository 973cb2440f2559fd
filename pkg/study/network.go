package study

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/mlp"
)

const maxWidth = 100_000

// Network describes the control net.
type Network struct {
	Hidden     []Width        `json:"hidden" doc:"units in each hidden layer; [] for none. A width may be a rule on the d inputs and c outputs: between (d+c)/2, two-thirds 2d/3+c, under-double 2d-1"`
	Activation mlp.Activation `json:"activation" enum:"logistic,tanh,relu,linear" doc:"of the hidden units"`
	Output     mlp.Activation `json:"output" enum:"softmax,logistic,tanh,linear" doc:"of the outputs for classes: softmax trains on cross-entropy, the others on squared error. Regression is always linear"`
	Init       mlp.Init       `json:"init" enum:"glorot,he,nguyen-widrow,uniform" doc:"how the first weights are drawn"`
	InitScale  float64        `json:"init_scale" min:"1e-9" doc:"multiplies the first weights; uniform draws within plus or minus this"`
}

// A Width is a hidden layer's number of units, or the name of a rule of thumb for it.
type Width string

// rules are those of Mattamala (2013), for d inputs and c outputs.
var rules = map[string]func(d, c int) int{
	"between":      func(d, c int) int { return (d + c) / 2 },
	"two-thirds":   func(d, c int) int { return 2*d/3 + c },
	"under-double": func(d, _ int) int { return 2*d - 1 },
}

// Widths returns layers of these sizes.
func Widths(units ...int) []Width {
	widths := make([]Width, len(units))
	for i, n := range units {
		widths[i] = Width(strconv.Itoa(n))
	}
	return widths
}

// MarshalText writes a number without quotes.
func (w Width) MarshalText() ([]byte, error) { return []byte(w), nil }

// UnmarshalText accepts a count or a rule.
func (w *Width) UnmarshalText(text []byte) error {
	x, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		rule, err := keys.Match("width", string(text), slices.Sorted(maps.Keys(rules)))
		*w = Width(rule)
		return err
	}
	if x < 1 || x > maxWidth || x != float64(int(x)) {
		return fmt.Errorf("a layer has a whole number of units from 1 to %d, not %s", maxWidth, text)
	}
	*w = Widths(int(x))[0]
	return nil
}

func (w Width) units(inputs, outputs int) int {
	if rule, ok := rules[string(w)]; ok {
		return rule(inputs, outputs)
	}
	n, _ := strconv.Atoi(string(w)) // 0, which planning refuses, if a program set something else
	return n
}

// resolve returns the net for data with these facts.
func (n Network) resolve(facts dataset.Facts) cell.Network {
	net := cell.Network{Sizes: []int{facts.Inputs}, Hidden: n.Activation, Output: n.Output, Init: n.Init, InitScale: n.InitScale}
	for _, w := range n.Hidden {
		net.Sizes = append(net.Sizes, w.units(facts.Inputs, facts.Outputs))
	}
	if facts.Task == dataset.Regression {
		net.Output = mlp.Linear
	} else if facts.Outputs == 1 && n.Output == mlp.Softmax {
		net.Output = mlp.Logistic
	}
	net.Sizes = append(net.Sizes, facts.Outputs)
	return net
}
