package main

import (
	"fmt"
	"io"

	"gonum.org/v1/gonum/stat"

	"github.com/poda-mlp/poda/pkg/analysis"
)

// writeShowdown sums up a study that has no published numbers: by method, and then by dataset.
func writeShowdown(w io.Writer, r *run) {
	table := [][]string{{"Method", "Neurons", "Error", "Proven on", "Error at 8", "at 4", "at 2", "Epochs"}}
	for method, m := range r.Methods {
		if method == r.Control {
			continue
		}
		var neurons []float64
		proven := 0
		for _, d := range r.Datasets {
			neurons = append(neurons, d.Measure(analysis.Neurons).Mean(method))
			if d.Proven(method) {
				proven++
			}
		}
		steps := r.steps.where("method", m.Name)
		row := []string{"`" + m.Name + "`", fmt.Sprintf("%.1f", stat.GeometricMean(neurons, nil)), r.loss(steps.where("selected", 1)), fmt.Sprint(proven)}
		for _, size := range []int{8, 4, 2} {
			row = append(row, r.loss(steps.where("neurons", size)))
		}
		table = append(table, append(row, fmt.Sprintf("%.0f", stat.Mean(steps.where("selected", 1).column("epochs"), nil))))
	}
	writeTable(w, table)
	writeDatasets(w, r, "weighted-least-squares", "scratch", "random")
	writeDatasets(w, r, "brute-force", "one-step", "saliency-gap", "pca")
}

// loss returns how much more test error one net of every replicate has than
// the control, in each dataset's margins and averaged over the datasets.
func (r *run) loss(nets rows) string {
	var losses []float64
	for _, d := range r.Datasets {
		errs := nets.where("dataset", d.Name).column("test_error")
		if len(errs) < d.Blocks {
			return "–"
		}
		losses = append(losses, (stat.Mean(errs, nil)-d.Measure(analysis.TestError).Mean(r.Control))/d.Margin)
	}
	return fmt.Sprintf("%+.2f", stat.Mean(losses, nil))
}

// writeDatasets gives each dataset's mean test error and neurons under some methods, if the study has them all.
func writeDatasets(w io.Writer, r *run, names ...string) {
	table := [][]string{{"Dataset", "`control`"}}
	for _, name := range names {
		if r.method(name) < 0 {
			return
		}
		table[0] = append(table[0], "`"+name+"`")
	}
	for _, d := range r.Datasets {
		errs, neurons := d.Measure(analysis.TestError), d.Measure(analysis.Neurons)
		row := []string{d.Name, analysis.Digits(errs.Mean(r.Control))}
		for _, name := range names {
			method := r.method(name)
			text := fmt.Sprintf("%s (%.1f)", analysis.Digits(errs.Mean(method)), neurons.Mean(method))
			if d.Proven(method) {
				text += " ✓"
			}
			row = append(row, text)
		}
		table = append(table, row)
	}
	writeTable(w, table)
}
