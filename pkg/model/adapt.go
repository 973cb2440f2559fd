package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// NetFor returns a net that predicts as m does from the inputs of another encoder of the
// same columns, with an output for each of that encoder's classes or targets. It cannot follow m
// where that encoder has lost something: a level, a class, or a column that it found constant.
// Missing values take that encoder's fill.
func (m *Model) NetFor(e *dataset.Encoder) (*mlp.Net, error) {
	n, err := m.netForInputs(e)
	if err != nil {
		return nil, err
	}
	if len(e.Targets) != len(m.Encoder.Targets) {
		return nil, fmt.Errorf("the model predicts %d quantities, and the data has %d", len(m.Encoder.Targets), len(e.Targets))
	}
	if m.Regression() {
		return n, rescaleOutputs(n, m.Encoder.Targets, e.Targets)
	}
	return reorderOutputs(n, m.Encoder, e)
}

func (m *Model) netForInputs(e *dataset.Encoder) (*mlp.Net, error) {
	old := m.Net.Layer(0)
	n := mlp.New(slices.Concat([]int{e.Inputs()}, m.Net.Sizes[1:]), m.Net.Acts)
	first := n.Layer(0)
	copy(n.W[len(first.W):], m.Net.W[len(old.W):])
	biases := make([]float64, old.Out)
	places := inputPlaces(e)
	from := 0
	for _, c := range m.Encoder.Columns {
		to, ok := places[c.Name]
		if c.Used() && (!ok || to.Used() && to.Kind != c.Kind) {
			return nil, fmt.Errorf("the model needs %q as a %s column, which the data does not have", c.Name, c.Kind)
		}
		for i := range c.Inputs() {
			at, factor, constant := translate(c, to, i)
			for j := range biases {
				w := float64(old.Row(j)[from])
				if biases[j] += float64(w * constant); factor != 0 {
					first.Row(j)[at] = float32(w * factor)
				}
			}
			from++
		}
	}
	for j, bias := range biases {
		first.Row(j)[first.In] = float32(bias + float64(old.Row(j)[old.In]))
	}
	return n, nil
}

// A place is a column with the index of its first input.
type place struct {
	dataset.Column
	first int
}

func inputPlaces(e *dataset.Encoder) map[string]place {
	places, first := map[string]place{}, 0
	for _, c := range e.Columns {
		places[c.Name] = place{c, first}
		first += c.Inputs()
	}
	return places
}

// translate expresses input i of a column as factor·x[at] + constant, x being the other encoder's inputs.
func translate(c dataset.Column, to place, i int) (at int, factor, constant float64) {
	switch {
	case c.Kind == dataset.Category:
		if level := slices.Index(to.Levels, c.Levels[i]); level >= 0 {
			return to.first + level, 1, 0
		}
		return 0, 0, 0
	case !to.Used():
		return 0, 0, float64((c.Fill - c.Offset) * c.Scale)
	case to.Scale != 0:
		factor = float64(c.Scale) / float64(to.Scale)
	}
	return to.first, factor, (float64(to.Offset) - float64(c.Offset)) * float64(c.Scale)
}

func rescaleOutputs(n *mlp.Net, from, to []dataset.Target) error {
	if n.Acts[n.Layers()-1] != mlp.Linear {
		return errors.New("a model of quantities must end in a linear layer")
	}
	last := n.Layer(n.Layers() - 1)
	for k := range to {
		row, factor := last.Row(k), float64(from[k].Unit)/float64(to[k].Unit)
		for i, w := range row[:last.In] {
			row[i] = float32(float64(w) * factor)
		}
		row[last.In] = float32(float64(float64(row[last.In])*factor) + (float64(from[k].Offset)-float64(to[k].Offset))/float64(to[k].Unit))
	}
	return nil
}

// reorderOutputs gives n one output for each of to's classes. A single logistic unit
// becomes a softmax against zero, which gives the same probabilities.
func reorderOutputs(n *mlp.Net, from, to *dataset.Encoder) (*mlp.Net, error) {
	top := n.Layers() - 1
	if to.Single && from.Single && slices.Equal(from.Classes, to.Classes) {
		return n, nil
	}
	if to.Single || from.Single && n.Acts[top] != mlp.Logistic {
		return nil, fmt.Errorf("the model's %d outputs cannot become the %d that the data needs", n.Outputs(), to.Outputs())
	}
	last := n.Layer(top)
	out := mlp.New(slices.Concat(n.Sizes[:top+1], []int{to.Outputs()}), n.Acts)
	copy(out.W, n.W[:last.Offset])
	for k, class := range to.Classes {
		switch at := slices.Index(from.Classes, class); {
		case at < 0:
			return nil, fmt.Errorf("the data has the class %q, but the model's classes are %q", class, from.Classes)
		case !from.Single:
			copy(out.Layer(top).Row(k), last.Row(at))
		case at == 1:
			out.Acts[top] = mlp.Softmax
			copy(out.Layer(top).Row(k), last.Row(0))
		}
	}
	return out, nil
}
