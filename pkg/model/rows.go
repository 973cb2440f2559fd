package model

import (
	"errors"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
)

// ReadRows reads a file that has the label too, and encodes it for the model's net.
// It leaves out rows without a target. It also returns notes on how the file was read.
func (m *Model) ReadRows(path string, o dataset.Options) (*dataset.Set, []string, error) {
	e, isLabel := m.labelsAsInputs()
	if !slices.Contains(isLabel, true) {
		return nil, nil, errors.New("the model does not say which column is the label")
	}
	s := &dataset.Set{In: m.Net.Inputs(), Out: m.Net.Outputs()}
	for _, t := range m.Encoder.Targets {
		s.Unit = append(s.Unit, float64(t.Unit))
	}
	var x, label []float32
	notes, err := e.Stream(path, o, func(batch []float32, rows int) error {
		for row := range slices.Chunk(batch[:rows*len(isLabel)], len(isLabel)) {
			x, label = x[:0], label[:0]
			for i, value := range row {
				if isLabel[i] {
					label = append(label, value)
				} else {
					x = append(x, value)
				}
			}
			addRow(s, x, label)
		}
		return nil
	})
	if err == nil && s.Rows == 0 {
		err = errors.New(path + ": no row has a label")
	}
	return s, notes, err
}

// labelsAsInputs returns an encoder that reads the label columns too, and which of its inputs are theirs.
// They are one for each class or target.
func (m *Model) labelsAsInputs() (*dataset.Encoder, []bool) {
	e := *m.Encoder
	e.Columns = slices.Clone(e.Columns)
	var labels []*dataset.Column
	for i := range e.Columns {
		if e.Columns[i].Kind == dataset.Label {
			labels = append(labels, &e.Columns[i])
		}
	}
	for k, c := range labels {
		switch {
		case len(labels) == len(e.Targets):
			c.Kind, c.Fill, c.Offset, c.Scale = dataset.Number, float32(math.NaN()), e.Targets[k].Offset, 1/e.Targets[k].Unit
		case len(labels) == len(e.Classes):
			c.Kind, c.Scale = dataset.Number, 1
		case len(labels) == 1 && !m.Regression():
			c.Kind, c.Levels = dataset.Category, e.Classes
		}
	}
	var isLabel []bool
	for i, c := range e.Columns {
		isLabel = append(isLabel, slices.Repeat([]bool{m.Encoder.Columns[i].Kind == dataset.Label}, c.Inputs())...)
	}
	return &e, isLabel
}

func addRow(s *dataset.Set, x, label []float32) {
	if slices.ContainsFunc(label, func(v float32) bool { return math.IsNaN(float64(v)) }) {
		return
	}
	s.Rows, s.X, s.Y = s.Rows+1, append(s.X, x...), append(s.Y, label[len(label)-s.Out:]...)
	if !s.Regression() {
		s.Class = append(s.Class, int32(slices.Index(label, 1))) // dataset.Unseen if the model lacks it
	}
}
