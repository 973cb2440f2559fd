// Package studytest gives tests the results of studies: really computed, or invented.
package studytest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

// Empty returns the table of a study on generated data, with every cell missing.
func Empty(t testing.TB, yaml string) *result.Table {
	t.Helper()
	s, err := study.Parse("study.yaml", []byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	table, err := result.NewTable(s)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// Run computes a study on generated data, one cell after another.
func Run(t testing.TB, yaml string) *result.Table {
	t.Helper()
	table := Empty(t, yaml)
	plan, err := table.Study.Plan()
	if err != nil {
		t.Fatal(err)
	}
	runner, results := cell.NewRunner(cell.Options{Jobs: 1}), map[int]cell.Result{}
	for i := range plan.Len() {
		if results[i], err = runner.Run(t.Context(), plan.Spec(i), results[plan.Parent(i)]); err == nil {
			err = table.Add(i, result.Record{Result: results[i], Seconds: 0.01})
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return table
}

// Design returns a study of so many datasets and replicates, with the control and the methods, each an entry in YAML.
func Design(datasets, replicates int, methods ...string) string {
	yaml := fmt.Sprintf("replicates: %d\nmethods: [%s]\ndatasets:\n", replicates, strings.Join(methods, ", "))
	for d := range datasets {
		yaml += fmt.Sprintf("- {name: data-%d, generate: gaussian-1}\n", d+1)
	}
	return yaml
}

// Methods returns the entries of n pruning methods.
func Methods(n int) (entries []string) {
	for j := range n {
		entries = append(entries, fmt.Sprintf("{use: saliency, name: method-%d}", j+1))
	}
	return entries
}

// Invent returns a study's table with the cells that outcome makes up. Method 0 is the control.
func Invent(t testing.TB, yaml string, outcome func(data, method, replicate int) cell.Summary) *result.Table {
	t.Helper()
	table := Empty(t, yaml)
	for d := range table.Datasets {
		for j := range table.Study.Methods {
			for i, cells := 0, table.Cells(d, j); i < len(cells); i++ {
				cells[i].Summary = outcome(d, j, i)
			}
		}
	}
	return table
}

// Cell returns the summary of a net of 2 inputs and 2 outputs that gets so many of 750 test rows wrong.
func Cell(wrong, neurons, epochs int) cell.Summary {
	return cell.Summary{
		Status: cell.OK, TestError: 100 * float64(wrong) / 750, TestWrong: wrong, TestRows: 750,
		Neurons: neurons, Weights: 5*neurons + 2, Epochs: epochs,
	}
}
