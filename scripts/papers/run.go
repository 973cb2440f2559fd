package main

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/study"
)

// A run is a results folder.
type run struct {
	*analysis.Analysis
	seed                  uint64
	cells, steps, timings rows
}

func read(folder string) (*run, error) {
	text, err := os.ReadFile(filepath.Join(folder, "analysis.json"))
	if err != nil {
		return nil, err
	}
	r := new(run)
	if r.Analysis, err = analysis.Decode(text); err != nil {
		return nil, err
	}
	if text, err = os.ReadFile(filepath.Join(folder, "study.yaml")); err != nil {
		return nil, err
	}
	s, err := study.Parse(folder, text)
	if err != nil {
		return nil, err
	}
	r.seed = s.Seed
	for name, table := range map[string]*rows{"cells.csv": &r.cells, "steps.csv": &r.steps, "timings.csv": &r.timings} {
		if *table, err = readRows(filepath.Join(folder, name)); err != nil {
			return nil, err
		}
	}
	if finished := len(r.cells.where("status", "ok")) + len(r.cells.where("status", "diverged")); finished < len(r.cells) {
		return nil, fmt.Errorf("%s: only %d of %d cells have a result", folder, finished, len(r.cells))
	}
	return r, nil
}

func (r *run) method(name string) int {
	return slices.IndexFunc(r.Methods, func(m analysis.Method) bool { return m.Name == name })
}

// rows are those of a CSV file, by the header's names.
type rows []map[string]string

func readRows(path string) (rows, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	var all rows
	for i := 1; i < len(records); i++ {
		row := map[string]string{}
		for k, name := range records[0] {
			row[name] = records[i][k]
		}
		all = append(all, row)
	}
	return all, err
}

func (all rows) where(column string, value any) rows {
	text := fmt.Sprint(value)
	return slices.DeleteFunc(slices.Clone(all), func(row map[string]string) bool { return row[column] != text })
}

// column returns the numbers in a column, with NaN for anything else.
func (all rows) column(name string) []float64 {
	values := make([]float64, len(all))
	for i, row := range all {
		var err error
		if values[i], err = strconv.ParseFloat(row[name], 64); err != nil {
			values[i] = math.NaN()
		}
	}
	return values
}

func (all rows) median(column string) float64 { return median(all.column(column)) }

func median(values []float64) float64 { return float64(analysis.Summarize(values).Median) }

// percent returns how many of all the rows the part has.
func (all rows) percent(part rows) float64 { return 100 * float64(len(part)) / float64(len(all)) }
