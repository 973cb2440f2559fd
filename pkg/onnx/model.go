package onnx

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

// Model returns the perceptron as a model of a file that holds just its inputs, in order.
// Classes that the graph does not name are numbered from 0. Without a task, a graph
// that has no labels and ends in a single linear unit is taken for regression.
func (p *Perceptron) Model(task dataset.Task) (*model.Model, error) {
	e := dataset.Identity(p.Inputs())
	if task == dataset.Regression || task == "" && p.Labels == nil && p.Outputs() == 1 && p.lastActivation() != mlp.Logistic {
		for k := range p.Outputs() {
			e.Targets = append(e.Targets, dataset.Target{Name: strconv.Itoa(k + 1)})
		}
	} else if e.Classes = p.Labels; p.Labels == nil {
		e.Classes = numbered(max(2, p.Outputs()))
	}
	return p.ModelOf(e)
}

// ModelOf returns the perceptron as a model of the data that an encoder was fitted to.
// The graph's inputs are the file's columns in order: all but the label, or all that are used.
func (p *Perceptron) ModelOf(data *dataset.Encoder) (*model.Model, error) {
	e := *data
	e.Columns, e.Targets = slices.Clone(data.Columns), slices.Clone(data.Targets)
	if err := p.scaleColumns(e.Columns); err != nil {
		return nil, err
	}
	m := &model.Model{Encoder: &e, Net: p.net()}
	for k := range e.Targets {
		e.Targets[k].Offset, e.Targets[k].Unit = 0, 1
	}
	if m.Regression() && (p.Labels != nil || p.lastActivation() == mlp.Softmax) {
		return nil, fmt.Errorf("the graph predicts classes, but %q was read as a quantity; give --task classification", e.Targets[0].Name)
	}
	if !m.Regression() {
		e.Single = p.Outputs() == 1
		var err error
		if e.Classes, err = p.classes(data.Classes); err != nil {
			return nil, err
		}
		if last := &m.Net.Acts[m.Net.Layers()-1]; *last == mlp.Linear && e.Single { // the outputs are logits
			*last = mlp.Logistic
		} else if *last == mlp.Linear {
			*last = mlp.Softmax
		}
	}
	if err := m.Validate(); err != nil {
		return nil, fmt.Errorf("the graph does not fit the data: %w", err)
	}
	return m, nil
}

func (p *Perceptron) lastActivation() mlp.Activation { return p.layers[len(p.layers)-1].act }

// scaleColumns gives each column that the graph reads the graph's own scaling.
func (p *Perceptron) scaleColumns(columns []dataset.Column) error {
	var features []*dataset.Column
	for i := range columns {
		if columns[i].Kind != dataset.Label {
			features = append(features, &columns[i])
		}
	}
	all := len(features)
	if all != p.Inputs() {
		features = slices.DeleteFunc(features, func(c *dataset.Column) bool { return !c.Used() })
	}
	if len(features) != p.Inputs() {
		return fmt.Errorf("the graph takes %d features, but the data has %d beside the label; leave out others with --drop", p.Inputs(), all)
	}
	scaler := p.layers[0].input
	for i, c := range features {
		if c.Kind == dataset.Category {
			return fmt.Errorf("column %q holds categories, but the graph takes numbers; give the columns as the model was trained on them", c.Name)
		}
		if !c.Used() {
			return fmt.Errorf("the graph takes column %q, which was left out; bring it back with --keep", c.Name)
		}
		c.Offset, c.Scale = 0, float32(scaler.scale[i])
		if c.Scale != 0 {
			c.Offset = float32(-scaler.shift[i] / scaler.scale[i])
		}
	}
	return nil
}

func (p *Perceptron) net() *mlp.Net {
	n := &mlp.Net{Sizes: []int{p.Inputs()}}
	for _, l := range p.layers {
		n.Sizes, n.Acts = append(n.Sizes, len(l.rows)), append(n.Acts, l.act)
		for _, row := range l.rows {
			bias := row[len(row)-1]
			for i, w := range row[:len(row)-1] {
				n.W = append(n.W, float32(w))
				if l.below == nil && l.input.scale[i] == 0 { // the scaler makes this input a constant
					bias += w * l.input.shift[i]
				}
			}
			n.W = append(n.W, float32(bias))
		}
	}
	return n
}

// classes returns the label of each output, spelled as in the data. A graph that names
// none is taken to count from 0 if the data does, and otherwise to have them in sorted order.
func (p *Perceptron) classes(inData []string) ([]string, error) {
	labels := slices.Clone(p.Labels)
	if labels == nil {
		labels = numbered(max(2, p.Outputs()))
		if _, missing := respell(labels, inData); missing != "" && len(inData) == len(labels) {
			return sorted(inData), nil
		}
	}
	labels, missing := respell(labels, inData)
	if missing != "" {
		return nil, fmt.Errorf("the data has the class %q, but the graph's classes are %q", missing, labels)
	}
	return labels, nil
}

// respell writes labels as the data does, where 1 may be 1.0 or True. It also returns a class that they lack.
func respell(labels, inData []string) (respelled []string, missing string) {
	respelled = slices.Clone(labels)
	for _, class := range inData {
		at := slices.Index(labels, class)
		if value, ok := numeric(class); ok && at < 0 {
			at = slices.IndexFunc(labels, func(label string) bool { v, ok := numeric(label); return ok && v == value })
		}
		if at < 0 {
			return labels, class
		}
		respelled[at] = class
	}
	return respelled, ""
}

func numeric(label string) (float64, bool) {
	if value, ok := map[string]float64{"false": 0, "true": 1}[strings.ToLower(label)]; ok {
		return value, true
	}
	value, err := strconv.ParseFloat(label, 64)
	return value, err == nil
}

// sorted orders labels as NumPy does: by value if all are numbers, otherwise by code point.
func sorted(labels []string) []string {
	if slices.ContainsFunc(labels, func(label string) bool { _, ok := numeric(label); return !ok }) {
		return slices.Sorted(slices.Values(labels))
	}
	return slices.SortedFunc(slices.Values(labels), func(a, b string) int {
		x, _ := numeric(a)
		y, _ := numeric(b)
		return cmp.Compare(x, y)
	})
}

func numbered(count int) []string {
	labels := make([]string, count)
	for k := range labels {
		labels[k] = strconv.Itoa(k)
	}
	return labels
}
