package cli

import (
	"fmt"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

// A modelReport is what inspect says of a model.
type modelReport struct {
	Task        dataset.Task     `json:"task"`
	Classes     []string         `json:"classes,omitempty"`
	Targets     []string         `json:"targets,omitempty"`
	Sizes       []int            `json:"sizes"`
	Activations []mlp.Activation `json:"activations"`
	Inputs      int              `json:"inputs"`
	Neurons     int              `json:"neurons"`
	Weights     int              `json:"weights"`
	Features    int              `json:"features"`
	Dropped     []string         `json:"dropped"`
	Columns     []dataset.Column `json:"columns"`
	Test        *model.Test      `json:"test,omitempty"`
}

func inspectModel(m *model.Model) *modelReport {
	e, n := m.Encoder, m.Net
	r := &modelReport{
		Task: dataset.Classification, Classes: e.Classes, Columns: e.Columns, Dropped: []string{}, Test: m.Test,
		Sizes: n.Sizes, Activations: n.Acts, Inputs: n.Inputs(), Neurons: n.Neurons(), Weights: n.Weights(),
	}
	for _, target := range e.Targets {
		r.Task, r.Targets = dataset.Regression, append(r.Targets, target.Name)
	}
	for _, c := range e.Columns {
		if c.Used() {
			r.Features++
		} else if c.Kind == dataset.Unused {
			r.Dropped = append(r.Dropped, c.Name)
		}
	}
	return r
}

func (r *modelReport) print(w columns) {
	layers := []string{fmt.Sprintf("%d inputs", r.Inputs)}
	for i, activation := range r.Activations {
		layers = append(layers, fmt.Sprintf("%d %v", r.Sizes[i+1], activation))
	}
	w.printf("Layers\t%s\nNeurons\t%d\n", strings.Join(layers, ", "), r.Neurons)
	w.printf("Weights\t%d of %d are not zero\n", r.Weights, mlp.Parameters(r.Sizes))
	unit := "%"
	if r.Task == dataset.Regression {
		unit = " (RMSE)"
		w.printf("Targets\t%s\n", inspectList(r.Targets))
	} else {
		w.printf("Classes\t%s\n", inspectList(r.Classes))
	}
	if r.Test != nil {
		w.printf("Test error\t%.4g%s on %d rows\n", r.Test.Error, unit, r.Test.Rows)
	}
	w.printf("\nColumn\tName\tRead as\tInputs\n")
	for j, c := range r.Columns {
		inputs := "none"
		switch c.Kind {
		case dataset.Category:
			inputs = inspectList(c.Levels)
		case dataset.Number, dataset.Date:
			inputs = fmt.Sprintf("(x %+.6g) × %.6g; x is %.6g if missing", 0-c.Offset, c.Scale, c.Fill)
		}
		w.printf("%d\t%s\t%s\t%s\n", j+1, inspectText(c.Name), c.Kind, inputs)
	}
}
