package analysis

import (
	"math"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

// Study analyses a study's results, whole or in part. A table without the
// cells' details gives all but the baselines' errors and the comparisons at equal size.
func Study(t *result.Table) (*Analysis, error) {
	s := &scores{name: t.Study.Name, metrics: []string{TestError, Neurons, Weights, Epochs}, paper: t.Study.Tests == study.PaperTests}
	for _, m := range t.Study.Methods {
		s.methods = append(s.methods, Method{m.Name, roleOf(m.Use)})
	}
	for i := range t.Datasets {
		s.sheets = append(s.sheets, s.studySheet(t, i))
	}
	a, _, err := s.analyse()
	if err != nil {
		return nil, err
	}
	for i := range a.Datasets {
		if a.Datasets[i].EqualSize, err = equalSizes(t, i, s.methods); err != nil {
			return nil, err
		}
	}
	a.conclude()
	return a, nil
}

func roleOf(use string) Role {
	switch use {
	case study.Control:
		return Unpruned
	case "scratch", "fixed":
		return Scratch
	case "random":
		return Random
	}
	return Pruning
}

func (s *scores) studySheet(t *result.Table, data int) *sheet {
	d := &t.Datasets[data]
	sheet := newSheet(settingOf(d), len(s.metrics), len(s.methods), t.Study.Replicates)
	sheet.margin = Margin{d.Margin, sheet.Unit == RMSE}
	for j := range s.methods {
		for i, c := range t.Cells(data, j) {
			switch c.Status {
			case cell.OK, cell.Diverged:
				sheet.set(j, i, c.Status == cell.Diverged, s.metrics, c.TestError, float64(c.Neurons), float64(c.Weights), float64(c.Epochs))
			case cell.Failed:
				if sheet.states[j][i] = failed; sheet.messages[j] == "" {
					sheet.messages[j] = c.Message
				}
			}
		}
	}
	return sheet
}

// set enters one cell's values. A diverged cell's epochs are without end, and not the large number that stands for that.
func (s *sheet) set(method, block int, hasDiverged bool, metrics []string, values ...float64) {
	if s.states[method][block] = scored; hasDiverged {
		s.states[method][block] = diverged
	}
	for m, x := range values {
		if hasDiverged && metrics[m] == Epochs {
			x = math.Inf(1)
		}
		s.values[m][method][block] = x
	}
}

func settingOf(d *result.Dataset) Setting {
	s := Setting{Name: d.Name, Block: "replicate", Unit: Percent, Sampling: Resplit, TestRows: d.Sizes.Test}
	if d.Facts.Task == dataset.Regression {
		s.Unit = RMSE
	}
	given := d.Facts.TestRows > 0 && !d.Split.Rejoin
	if d.Fresh {
		s.Sampling = FreshRows
	} else if given || d.Facts.Whole || d.Split.ValidationFolds > 0 || d.Split.Order != dataset.Random && d.Split.Folds == 0 {
		s.Sampling = SameTest
	}
	if baseline := Summarize(d.Baselines); baseline.N > 0 {
		s.Baseline = &baseline.Mean
	}
	return s
}
