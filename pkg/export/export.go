// Package export writes a model as C99 source or as an ONNX graph, with its
// preprocessing and labels inside.
//
// Both take a row as the data file has it: one float for each column but the
// label, used or not, with NaN for a missing value.
package export

import (
	"math"
	"strconv"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// A feature is a column of the raw row.
type feature struct {
	dataset.Column
	Codes []float32 // the raw value that stands for each of Levels
	Text  bool      // the codes only number the levels; otherwise they are the levels' own values
}

func features(e *dataset.Encoder) []feature {
	var all []feature
	for _, c := range e.Columns {
		if c.Kind == dataset.Label {
			continue
		}
		f, seen := feature{Column: c}, map[float64]bool{}
		for _, level := range c.Levels {
			value, err := strconv.ParseFloat(level, 32)
			f.Text = f.Text || err != nil || math.IsNaN(value-value) || seen[value]
			f.Codes, seen[value] = append(f.Codes, float32(value)), true
		}
		if f.Text {
			for i := range f.Codes {
				f.Codes[i] = float32(i)
			}
		}
		all = append(all, f)
	}
	return all
}

// An input says how one of the net's inputs follows from the raw row.
type input struct {
	Feature             int
	Level               bool    // the input is 1 if the feature equals Offset, and otherwise 0
	Fill, Offset, Scale float32 // otherwise it is (value - Offset)·Scale, with Fill for NaN
}

func inputs(all []feature) []input {
	var list []input
	for at, f := range all {
		if f.Kind == dataset.Number || f.Kind == dataset.Date {
			list = append(list, input{Feature: at, Fill: f.Fill, Offset: f.Offset, Scale: f.Scale})
		}
		for _, code := range f.Codes {
			list = append(list, input{Feature: at, Level: true, Fill: code, Offset: code})
		}
	}
	return list
}

func (in input) value(row []float32) float32 {
	v := row[in.Feature]
	switch {
	case in.Level && v == in.Offset:
		return 1
	case in.Level:
		return 0
	case math.IsNaN(float64(v)):
		v = in.Fill
	}
	return (v - in.Offset) * in.Scale
}

// inputTables holds the fields of inputs side by side.
type inputTables struct {
	features, isLevel      []int32
	fills, offsets, scales []float32
}

func tabulate(list []input) (t inputTables) {
	for i, in := range list {
		t.features, t.isLevel = append(t.features, int32(in.Feature)), append(t.isLevel, 0)
		t.fills, t.offsets, t.scales = append(t.fills, in.Fill), append(t.offsets, in.Offset), append(t.scales, in.Scale)
		if in.Level {
			t.isLevel[i] = 1
		}
	}
	return t
}

// split returns a layer's weights, unit by unit, apart from its biases.
func split(l mlp.Layer) (weights, biases []float32) {
	for j := range l.Out {
		weights, biases = append(weights, l.Row(j)[:l.In]...), append(biases, l.Row(j)[l.In])
	}
	return weights, biases
}
