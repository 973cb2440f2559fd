package result

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/study"
)

// Records calls each with a study's recorded cells, in the order of their indices.
type Records func(each func(index int, r Record) error) error

// Write puts study.yaml, cells.csv, steps.csv, timings.csv and the models into dir, and returns the table.
// It holds only a few nets at a time.
func Write(dir string, s *study.Study, records Records) (*Table, error) {
	t, err := NewTable(s)
	if err != nil {
		return nil, err
	}
	text, err := s.YAML()
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "study.yaml"), text, 0o666); err != nil {
		return nil, err
	}
	steps := createCSV(filepath.Join(dir, "steps.csv"), "dataset,method,replicate,step,selected,neurons,weights,epochs,"+
		"train_error_before,validation_error_before,test_error_before,loss_before,train_error,validation_error,test_error,loss")
	timings := createCSV(filepath.Join(dir, "timings.csv"), "dataset,method,replicate,worker,code_path,seconds")
	models := &porter{shelf: newShelf(filepath.Join(dir, "models"), t)}

	err = records(func(index int, r Record) error {
		row, detail, err := t.add(index, r)
		if err != nil {
			return err
		}
		timings.begin(row).text(r.Worker, r.CodePath).floats(r.Seconds).end()
		if detail == nil {
			return nil
		}
		writeSteps(steps, row, detail)
		return models.put(row, &model.Model{Encoder: detail.Encoder, Net: detail.Net})
	})
	return t, errors.Join(cmp.Or(err, models.close()), steps.close(), timings.close(), t.writeCells(filepath.Join(dir, "cells.csv")))
}

func writeSteps(w *csvFile, row study.Row, detail *cell.Detail) {
	for i, s := range detail.Steps {
		selected := 0
		if i == detail.Selected {
			selected = 1
		}
		w.begin(row).ints(i, selected, s.Neurons, s.Weights, s.Epochs)
		for _, e := range []cell.Errors{s.Before, s.After} {
			w.floats(e.Train, e.Validation, e.Test, e.Loss)
		}
		w.end()
	}
}

func (t *Table) writeCells(path string) error {
	w := createCSV(path, "dataset,method,replicate,status,train_error,validation_error,test_error,neurons,weights,epochs")
	for data, d := range t.Datasets {
		for method, m := range t.Study.Methods {
			for replicate, c := range t.Cells(data, method) {
				if c.Status == Missing {
					continue
				}
				w.begin(study.Row{Dataset: d.Name, Method: m.Name, Replicate: replicate + 1}).text(string(c.Status))
				if c.Status == cell.Failed {
					w.text("", "", "", "", "", "")
				} else {
					w.floats(c.TrainError, c.ValidationError, c.TestError).ints(c.Neurons, c.Weights, c.Epochs)
				}
				w.end()
			}
		}
	}
	return w.close()
}
