package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/result"
)

// maxCells bounds the methods × blocks of a table, present or missing.
const maxCells = 20_000_000

// The headers that a table's columns are known by, in any case.
var (
	methodHeaders    = []string{"method", "algorithm", "classifier", "classifier_name", "model", "learner", "estimator"}
	datasetHeaders   = []string{"dataset", "data set", "data_set", "dataset_name", "problem", "task"}
	replicateHeaders = []string{"replicate", "block", "run", "seed", "fold", "repeat", "repetition", "trial", "split"}
	summaryRows      = []string{"mean", "average", "avg", "median", "total", "sum", "sd", "std", "mean rank", "average rank", "avg rank", "avg. rank"}
)

// A reader turns a file's cells into scores.
type reader struct {
	file string
	*dataset.Cells
	*scores
	doubts []string // about how the table was read
}

func (r *reader) errorf(row int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", r.file, r.Lines[row], fmt.Sprintf(format, args...))
}

func (r *reader) doubt(format string, args ...any) {
	r.doubts = append(r.doubts, fmt.Sprintf(format, args...))
}

// columns returns those that have one of the headers, in the headers' order.
func (r *reader) columns(headers ...string) (found []int) {
	for _, header := range headers {
		if at := find(r.Names, header); at != None {
			found = append(found, at)
		}
	}
	return found
}

func (r *reader) holdsText(column int) bool {
	return slices.ContainsFunc(r.Rows, func(row []string) bool {
		_, err := strconv.ParseFloat(row[column], 64)
		return err != nil && row[column] != ""
	})
}

func (r *reader) read(score string) error {
	if len(r.Rows) == 0 {
		return fmt.Errorf("%s: there are no scores below the header", r.file)
	}
	// A wide table may well have a method that is called "model", but then it holds numbers.
	method := slices.DeleteFunc(r.columns(methodHeaders...), func(at int) bool { return !strings.EqualFold(r.Names[at], "method") && !r.holdsText(at) })
	datasets, replicates := r.columns(datasetHeaders...), r.columns(replicateHeaders...)
	switch {
	case len(method) > 0 && len(datasets)+len(replicates) > 0:
		return r.long(method[0], datasets, replicates, score)
	case len(method) > 0:
		return fmt.Errorf("%s: the column %q names methods, but none names a dataset or replicate. "+
			"Add such a column, or turn the table so that each method is a column", r.file, r.Names[method[0]])
	case score != "":
		return fmt.Errorf("%s: --score chooses a column of a long table, and this has no column named method", r.file)
	}
	return r.wide()
}

// score reads one cell. Only a diverged cell may be infinite.
func (r *reader) score(row, column int, hasDiverged bool) (float64, error) {
	text := r.Rows[row][column]
	if text == "" {
		return math.NaN(), nil
	}
	x, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil && !math.IsInf(x, 0):
		return 0, r.errorf(row, "column %q: %.40q is not a number; leave a missing score empty", r.Names[column], text)
	case !(math.Abs(x) <= rank.MaxScore || hasDiverged && math.IsInf(x, 1)):
		return 0, r.errorf(row, "column %q: %.40s cannot be ranked; leave a missing score empty, and give a run that diverged the worst score", r.Names[column], text)
	}
	return x, nil
}

func (r *reader) setMethods(names []string, blocks int) error {
	if len(names) == 0 {
		return fmt.Errorf("%s: a comparison needs at least 2 methods, and this has only the column %.60q", r.file, r.Names[0])
	}
	if len(names) > maxPairedMethods {
		return fmt.Errorf("%s: there are %d methods, and the limit is %d; in a wide table each method is a column", r.file, len(names), maxPairedMethods)
	}
	if len(names)*blocks > maxCells {
		return fmt.Errorf("%s: %d methods × %d blocks is past the limit of %d cells", r.file, len(names), blocks, maxCells)
	}
	for _, name := range names {
		r.methods = append(r.methods, Method{name, roleOf(name)})
	}
	return nil
}

func (r *reader) wide() error {
	var methods, blocks numbering
	for j, name := range r.Names[1:] {
		if name == "" || methods.of(unguarded(name)) != j {
			return fmt.Errorf("%s: column %d needs a method's name of its own, and has %q", r.file, j+2, name)
		}
	}
	if err := r.setMethods(methods.names, len(r.Rows)); err != nil {
		return err
	}
	r.metrics = []string{Score}
	s := newSheet(Setting{Name: r.name, Block: "block"}, 1, len(r.methods), len(r.Rows))
	if slices.Contains(r.columns(datasetHeaders...), 0) {
		s.Block = "dataset"
	}
	for i, row := range r.Rows {
		if err := r.checkBlock(i, row[0]); err != nil {
			return err
		}
		if first := blocks.of(row[0]); first != i {
			return r.errorf(i, "the block %q is on line %d too. Replicates of one dataset must not be pooled with others: "+
				"use a long table with the columns dataset, replicate, method and score", row[0], r.Lines[first])
		}
		for j := range r.methods {
			x, err := r.score(i, j+1, false)
			if err != nil {
				return err
			}
			if !math.IsNaN(x) {
				s.set(j, i, false, r.metrics, x)
			}
		}
	}
	if !r.holdsText(0) && slices.ContainsFunc(blocks.names, func(name string) bool { return strings.Contains(name, ".") }) {
		r.doubt("took the first column, %q, to name the blocks; if it holds a method's scores, put a column of names before it", r.Names[0])
	}
	if _, err := strconv.ParseFloat(r.Names[1], 64); err == nil && strings.Contains(strings.Join(r.Names[1:], ""), ".") {
		r.doubt("took the first row to name the methods; if it holds scores, add a header or pass --header no")
	}
	s.blocks, r.sheets = blocks.names, []*sheet{s}
	return nil
}

func (r *reader) checkBlock(row int, name string) error {
	if name == "" {
		return r.errorf(row, "the row has no name for its block")
	}
	if slices.ContainsFunc(summaryRows, func(s string) bool { return strings.EqualFold(s, name) }) {
		return r.errorf(row, "%q looks like a summary of the other rows, which would count them twice; remove the row or rename it", name)
	}
	return nil
}

// A numbering gives names their places in the order that they are first met.
type numbering struct {
	names []string
	index map[string]int
}

func (n *numbering) of(name string) int {
	at, ok := n.index[name]
	if !ok {
		if n.index == nil {
			n.index = map[string]int{}
		}
		at, n.index[name], n.names = len(n.names), len(n.names), append(n.names, name)
	}
	return at
}

// A place is where one row of a long table belongs.
type place struct{ sheet, method, block int32 }

// long reads a table whose blocks are its replicates within each dataset or, if it has none, its datasets.
func (r *reader) long(method int, datasets, replicates []int, score string) error {
	status := r.columns("status")
	values, err := r.valueColumns(score, slices.Concat([]int{method}, datasets, replicates, status))
	if err != nil {
		return err
	}
	block := "replicate"
	if datasets = datasets[:min(1, len(datasets))]; len(replicates) == 0 {
		block, datasets, replicates = "dataset", nil, datasets
	}
	var sheets, methods numbering
	var blocks []numbering
	places, total := make([]place, len(r.Rows)), 0
	for i, row := range r.Rows {
		for _, at := range slices.Concat([]int{method}, datasets, replicates) {
			if row[at] == "" {
				return r.errorf(i, "column %q is empty", r.Names[at])
			}
		}
		sheet, name := sheets.of(cmp.Or(join(row, datasets), r.name)), join(row, replicates)
		if err := r.checkBlock(i, name); err != nil {
			return err
		}
		if sheet == len(blocks) {
			blocks = append(blocks, numbering{})
		}
		total -= len(blocks[sheet].names)
		places[i] = place{int32(sheet), int32(methods.of(unguarded(row[method]))), int32(blocks[sheet].of(name))}
		total += len(blocks[sheet].names)
	}
	if err := r.setMethods(methods.names, total); err != nil {
		return err
	}
	for i, name := range sheets.names {
		s := newSheet(Setting{Name: name, Block: block}, len(values), len(r.methods), len(blocks[i].names))
		s.blocks, r.sheets = blocks[i].names, append(r.sheets, s)
	}
	return r.fill(places, values, status)
}

func join(row []string, columns []int) string {
	var name string
	for i, at := range columns {
		if i > 0 {
			name += " / "
		}
		name += unguarded(row[at])
	}
	return name
}

// valueColumns returns the column of the score and those of any sizes and epochs, and names the metrics.
func (r *reader) valueColumns(score string, keys []int) ([]int, error) {
	var free []string
	for at, name := range r.Names {
		if !slices.Contains(keys, at) {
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
	if r.metrics = []string{free[chosen]}; strings.EqualFold(free[chosen], TestError) {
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

func (r *reader) fill(places []place, columns, status []int) (err error) {
	first, values := make(map[place]int32, len(places)), make([]float64, len(columns))
	for i, p := range places {
		s := r.sheets[p.sheet]
		if earlier, twice := first[p]; twice {
			return r.errorf(i, "%q has a score for %s %q on line %d too; tell repeats apart by a column named replicate",
				r.methods[p.method].Name, s.Block, s.blocks[p.block], r.Lines[earlier])
		}
		first[p] = int32(i)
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

// unguarded returns a name without the apostrophe that keeps a spreadsheet from running it.
func unguarded(name string) string {
	if bare := strings.TrimPrefix(name, "'"); result.CSVText(bare) == name {
		return bare
	}
	return name
}
