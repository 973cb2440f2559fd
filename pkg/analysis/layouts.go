package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/cell"
)

// layouts ends the errors that may stem from mistaking one layout for the other.
const layouts = "A wide table has a column for each method, and names each row once: in its first column, or in the columns dataset and replicate. " +
	"A long table needs the columns method, and dataset or replicate"

// wide reads a table with a column for each method. Its blocks are named by its columns of datasets and replicates, or else by its first.
func (r *reader) wide(datasets, replicates []int) error {
	scoresLike := func(at int) bool { return at > 0 && r.holdsFractions(at) }
	datasets, replicates = slices.DeleteFunc(datasets, scoresLike), slices.DeleteFunc(replicates, scoresLike)
	keys := slices.Concat(datasets, replicates)
	if len(keys) == 0 {
		if keys, replicates = []int{0}, []int{0}; r.holdsFractions(0) {
			r.doubt("took the first column, %q, to name the blocks; if it holds a method's scores, put a column of names before it", r.Names[0])
		}
	}
	var methods numbering
	var columns []int
	for at, name := range r.Names {
		switch {
		case slices.Contains(keys, at):
		case !r.holds(at, startsWithNumber) && r.holds(at, isText) || at == 0 && !r.holdsFractions(0):
			r.doubt("left out the column %q, which does not hold scores", name)
		case !r.holds(at, func(text string) bool { return text != "" }):
			r.doubt("left out the column %q, which is empty", name)
		case at == len(r.Names)-1 && len(columns) >= 2 && isSummary(name):
			r.doubt("left out the last column, %q, as a summary of the others; if it is a method, rename it", name)
		case name == "" || methods.of(unguarded(name)) != len(columns):
			return fmt.Errorf("%s: column %d needs a method's name of its own, and has %q", r.file, at+1, name)
		default:
			columns = append(columns, at)
		}
	}
	if slices.ContainsFunc(methods.names, func(name string) bool { return isNumber(name) && strings.Contains(name, ".") }) {
		r.doubt("took the first row to name the methods; if it holds scores, add a header or pass --header no")
	}
	r.metrics = []string{Score}
	places, err := r.arrange(methods.names, datasets, replicates)
	if err != nil {
		return err
	}
	if len(datasets) == 0 {
		r.sheets[0].Block = "block"
	}
	return r.fillWide(places, columns)
}

func (r *reader) fillWide(places []place, columns []int) error {
	if row, earlier := r.repeated(places); row != None {
		return r.errorf(row, "the block %q is on line %d too. %s",
			r.sheets[places[row].sheet].blocks[places[row].block], r.Lines[earlier], layouts)
	}
	for i, p := range places {
		for j, at := range columns {
			x, err := r.score(i, at, false)
			if err != nil {
				return err
			}
			if !math.IsNaN(x) {
				r.sheets[p.sheet].set(j, int(p.block), false, r.metrics, x)
			}
		}
	}
	return nil
}

// long reads a table with a row for each score.
func (r *reader) long(method int, datasets, replicates []int, score string) error {
	status := r.columns("status")
	values, err := r.valueColumns(score, slices.Concat([]int{method}, datasets, replicates, status))
	if err != nil {
		return err
	}
	var methods numbering
	for i, row := range r.Rows {
		if row[method] == "" {
			return r.errorf(i, "column %q is empty", r.Names[method])
		}
		methods.of(unguarded(row[method]))
	}
	places, err := r.arrange(methods.names, datasets, replicates)
	if err != nil {
		return err
	}
	for i, row := range r.Rows {
		places[i].method = int32(methods.of(unguarded(row[method])))
	}
	if row, earlier := r.repeated(places); row != None {
		p := places[row]
		return r.errorf(row, "%q has a score for %s %q on line %d too; tell such rows apart by the columns dataset and replicate",
			methods.names[p.method], r.sheets[p.sheet].Block, r.sheets[p.sheet].blocks[p.block], r.Lines[earlier])
	}
	return r.fillLong(places, values, status)
}

// valueColumns returns the column of the score and those of any sizes and epochs, and names the metrics.
func (r *reader) valueColumns(score string, keys []int) ([]int, error) {
	var free []string
	for at, name := range r.Names {
		if !slices.Contains(keys, at) && (at > 0 || !r.Index) {
			free = append(free, name)
		}
	}
	chosen := find(free, cmp.Or(score, TestError))
	if score == "" && len(free) == 1 {
		chosen = 0
	}
	if len(free) == 0 {
		return nil, fmt.Errorf("%s: there is no column of scores beside %s", r.file, List(r.Names))
	}
	if chosen == None {
		return nil, fmt.Errorf("%s: choose the column of scores with --score: the columns are %s", r.file, List(free))
	}
	values := r.columns(free[chosen])
	if r.metrics = []string{free[chosen]}; alike(free[chosen], TestError) {
		r.metrics[0] = TestError
	}
	if costs := []string{Neurons, Weights, Epochs}; find(costs, free[chosen]) == None {
		for _, metric := range costs {
			if at := find(r.Names, metric); at != None {
				values, r.metrics = append(values, at), append(r.metrics, metric)
			}
		}
	}
	return values, nil
}

func (r *reader) fillLong(places []place, columns, status []int) (err error) {
	values := make([]float64, len(columns))
	for i, p := range places {
		s := r.sheets[p.sheet]
		ended := cell.Status(strings.ToLower(join(r.Rows[i], status)))
		if ended == cell.Failed {
			s.states[p.method][p.block] = failed
			continue
		}
		for m, at := range columns {
			if values[m], err = r.score(i, at, ended == cell.Diverged); err != nil {
				return err
			}
			if ended == cell.Diverged && math.IsNaN(values[m]) {
				values[m] = math.Inf(1)
			}
		}
		if slices.ContainsFunc(values, func(x float64) bool { return !math.IsNaN(x) }) {
			s.set(int(p.method), int(p.block), ended == cell.Diverged, r.metrics, values...)
		}
	}
	return nil
}
