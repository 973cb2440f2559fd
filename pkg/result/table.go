// Package result gathers a study's cells into a table, and keeps the results folder.
package result

import (
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/train"
)

// Missing is the status of a cell that has not been recorded.
const Missing cell.Status = ""

// DetailedReplicates is how many of each dataset's replicates keep their paths in a Table.
const DetailedReplicates = 200

// A Record is a cell's result, and how it came about.
type Record struct {
	cell.Result
	Worker, CodePath string
	Seconds          float64
}

// A Table holds a study's results, whole or in part. Method 0 is the control.
type Table struct {
	Study    *study.Study
	Datasets []Dataset // parallel to Study.Datasets

	plan    *study.Plan
	cells   []Cell
	encoder *dataset.Encoder // the latest that a cell had
	block   int              // its dataset and replicate, as the plan counts them
}

// A Dataset is what the cells of one dataset have in common.
type Dataset struct {
	Name    string
	Facts   dataset.Facts
	Split   dataset.Split
	Sizes   dataset.Sizes // rows in each part, as planned
	Fresh   bool          // every replicate draws new rows
	Margin  float64       // points, or for regression percent of the control's RMSE
	Methods []Method      // parallel to Study.Methods

	// These come from the cells' details.
	Baselines []float64     // by replicate: test error of always answering the commonest class, or the mean
	Sample    []cell.Sample // of the first replicate's training rows, when there are two inputs
}

// A Method is what the cells' details say of one method on one dataset.
//
// Confusion's classes index Facts.Classes. One past them stands for any class that training never met.
type Method struct {
	Paths     [][]cell.Step  // of each finished replicate up to DetailedReplicates; a control's has one step
	Confusion map[[2]int]int // test rows by true and predicted class, summed over the replicates
	Model     *model.Model   // of the first replicate; nil if that has no net
	Curve     []train.Point  // of the first replicate, for a control
}

// A Cell is one row of cells.csv, and the time it took.
type Cell struct {
	cell.Summary
	Seconds float64
}

// NewTable returns a study's table with every cell missing.
func NewTable(s *study.Study) (*Table, error) {
	plan, err := s.Plan()
	if err != nil {
		return nil, err
	}
	t := &Table{Study: s, plan: plan, cells: make([]Cell, len(s.Datasets)*len(s.Methods)*s.Replicates)}
	for i := range s.Datasets {
		d := &s.Datasets[i]
		_, sizes := plan.Control(i)
		t.Datasets = append(t.Datasets, Dataset{
			Name: d.Name, Facts: d.Facts(), Split: s.SplitOf(d), Sizes: sizes, Margin: s.MarginOf(d),
			Fresh: d.Generate != nil && !d.Facts().Whole, Methods: make([]Method, len(s.Methods)),
		})
	}
	return t, nil
}

// Cells returns the replicates of one dataset and method, in order.
func (t *Table) Cells(data, method int) []Cell {
	n := t.Study.Replicates
	return t.cells[(data*len(t.Study.Methods)+method)*n:][:n]
}

// Count returns how many cells have a status.
func (t *Table) Count(status cell.Status) int {
	count := 0
	for i := range t.cells {
		if t.cells[i].Status == status {
			count++
		}
	}
	return count
}

// Add enters the record of the plan's cell at index. Records with their Detail
// must come in the order of their indices; those without fill in only Cells.
func (t *Table) Add(index int, r Record) error {
	_, _, err := t.add(index, r)
	return err
}

// add also returns the cell's row, and its detail if it has a row, a net and an encoder.
func (t *Table) add(index int, r Record) (study.Row, *cell.Detail, error) {
	if index < 0 || index >= t.plan.Len() {
		return study.Row{}, nil, fmt.Errorf("the study has no cell %d", index)
	}
	row := t.plan.Row(index)
	if row.MethodIndex >= 0 {
		t.Cells(row.DatasetIndex, row.MethodIndex)[row.Replicate-1] = Cell{r.Summary, r.Seconds}
	}
	if len(r.Detail) == 0 {
		return row, nil, nil
	}
	detail, err := cell.DecodeDetail(r.Detail)
	if err != nil {
		return row, nil, fmt.Errorf("%s, %s, replicate %d: %w", row.Dataset, row.Method, row.Replicate, err)
	}
	// While a study runs, a reader can pass a base net just before it is recorded and still
	// meet a cell that starts from it. Another replicate's encoder would give a wrong model.
	if block := index / t.plan.Width(); detail.Encoder != nil {
		t.encoder, t.block = detail.Encoder, block
	} else if t.block == block {
		detail.Encoder = t.encoder
	}
	if row.MethodIndex < 0 || detail.Encoder == nil {
		return row, nil, nil
	}
	t.Datasets[row.DatasetIndex].add(row, detail)
	return row, detail, nil
}

func (d *Dataset) add(row study.Row, detail *cell.Detail) {
	m := &d.Methods[row.MethodIndex]
	if row.Replicate <= DetailedReplicates {
		m.Paths = append(m.Paths, detail.Steps)
		if row.MethodIndex == 0 {
			d.Baselines = append(d.Baselines, detail.Baseline)
		}
	}
	if row.Replicate == 1 {
		m.Model, m.Curve = &model.Model{Encoder: detail.Encoder, Net: detail.Net}, detail.Curve
		if detail.Sample != nil {
			d.Sample = detail.Sample
		}
	}
	for _, c := range detail.Confusion {
		if m.Confusion == nil {
			m.Confusion = map[[2]int]int{}
		}
		m.Confusion[[2]int{d.class(detail.Encoder, c.True), d.class(detail.Encoder, c.Predicted)}] += c.Rows
	}
}

// class turns a replicate's class, of those that its training met, into the dataset's.
func (d *Dataset) class(e *dataset.Encoder, class int) int {
	switch {
	case class >= len(e.Classes):
		return len(d.Facts.Classes)
	case len(e.Classes) == len(d.Facts.Classes):
		return class
	}
	return slices.Index(d.Facts.Classes, e.Classes[class])
}
