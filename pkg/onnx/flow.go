package onnx

import (
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// An affine maps value i of a row to x·scale[i] + shift[i].
type affine struct{ scale, shift []float64 }

func identity(width int) affine {
	return affine{slices.Repeat([]float64{1}, width), make([]float64, width)}
}

func (a affine) is(scale, shift float64) bool {
	for i := range a.scale {
		if a.scale[i] != scale || a.shift[i] != shift {
			return false
		}
	}
	return true
}

// A layer is a dense layer and, through below, all those before it. Flows share
// layers, so none is ever changed.
type layer struct {
	below *layer
	rows  [][]float64 // each unit's weights, the bias last
	act   mlp.Activation
	input affine // of the first layer only: the scaler before it
}

// A flow is a value that depends on the graph's input, as the perceptron that computes it.
type flow struct {
	top     *layer // nil before the first layer
	pending affine // applied after top, and folded into a layer when one can take it
	rank    int
	loose   bool // the last axis may not be a whole row
}

func (f flow) width() int { return len(f.pending.scale) }

// scaled returns f·scale + shift. Each holds one value, or one for each of f's.
func (f flow) scaled(scale, shift []float64) (flow, error) {
	for _, values := range [][]float64{scale, shift} {
		if len(values) != 1 && (len(values) != f.width() || f.loose) {
			return f, fmt.Errorf("it applies %d constants to rows of %d values", len(values), f.width())
		}
	}
	next := identity(f.width())
	for i := range next.scale {
		s := scale[i%len(scale)]
		next.scale[i], next.shift[i] = f.pending.scale[i]*s, f.pending.shift[i]*s+shift[i%len(shift)]
	}
	f.pending = next
	return f, nil
}

// dense returns f followed by a linear layer without biases.
func (f flow) dense(units int, weight func(unit, input int) float64) flow {
	top := &layer{below: f.top, rows: make([][]float64, units), act: mlp.Linear}
	if f.top == nil { // folding a scaler into float32 weights would cost precision
		top.input, f.pending = f.pending, identity(f.width())
	}
	for j := range top.rows {
		row := make([]float64, f.width()+1)
		for i := range f.width() {
			row[i] = weight(j, i) * f.pending.scale[i]
			row[f.width()] += weight(j, i) * f.pending.shift[i]
		}
		top.rows[j] = row
	}
	return flow{top: top, pending: identity(units), rank: f.rank}
}

// activated returns act(f).
func (f flow) activated(act mlp.Activation) (flow, error) {
	if f.top == nil || f.top.act != mlp.Linear {
		return f, errors.New("it does not follow a dense layer")
	}
	top := &layer{below: f.top.below, act: act, input: f.top.input}
	for j, old := range f.top.rows {
		row := make([]float64, len(old))
		for i, w := range old {
			row[i] = w * f.pending.scale[j]
		}
		row[len(row)-1] += f.pending.shift[j]
		top.rows = append(top.rows, row)
	}
	f.top, f.pending = top, identity(f.width())
	return f, nil
}

// checkAxis accepts an operator's axis only if it runs along a row.
func (f flow) checkAxis(axis int64) error {
	if f.loose || axis != -1 && axis != int64(f.rank-1) {
		return fmt.Errorf("its axis (%d) does not run along a row", axis)
	}
	return nil
}

// layers returns the whole perceptron, first layer first.
func (f flow) layers() ([]*layer, error) {
	if f.top == nil {
		return nil, errors.New("the graph has no dense layer")
	}
	if !f.pending.is(1, 0) {
		var err error
		if f, err = f.activated(mlp.Linear); err != nil {
			return nil, errors.New("the graph rescales its output after an activation")
		}
	}
	var layers []*layer
	for l := f.top; l != nil; l = l.below {
		if l != f.top && l.act == mlp.Softmax {
			return nil, errors.New("the graph has a Softmax before its last layer")
		}
		layers = append(layers, l)
	}
	slices.Reverse(layers)
	return layers, nil
}
