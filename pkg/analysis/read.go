package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/result"
)

// maxCells bounds the methods × blocks of a table, present or missing.
const maxCells = 20_000_000

// The headers that a table's columns are known by, in any case.
var (
	methodHeaders    = []string{"method", "algorithm", "classifier", "classifier_name", "model", "learner", "estimator"}
	datasetHeaders   = []string{"dataset", "data_set", "dataset_name", "problem", "task"}
	replicateHeaders = []string{"replicate", "block", "run", "seed", "fold", "repeat", "repetition", "trial", "split"}
	summaries        = []string{"mean", "average", "avg", "median", "total", "sum", "sd", "std", "mean rank", "average rank", "avg rank", "avg. rank"}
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

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

func isText(text string) bool { return text != "" && !isNumber(text) }

func isSummary(name string) bool {
	return !startsWithNumber(name) && slices.ContainsFunc(summaries, func(s string) bool { return strings.EqualFold(s, name) })
}

// startsWithNumber is true of a score, and of what is meant for one, such as "0.9 ± 0.1".
func startsWithNumber(text string) bool {
	for _, c := range text {
		if c != '+' && c != '-' && c != '.' {
			return '0' <= c && c <= '9'
		}
	}
	return false
}

// holds reports whether any cell of the column is of a kind.
func (r *reader) holds(column int, kind func(string) bool) bool {
	return slices.ContainsFunc(r.Rows, func(row []string) bool { return kind(row[column]) })
}

// holdsFractions reports whether a column looks like scores and not like names or counts.
func (r *reader) holdsFractions(column int) bool {
	return r.holds(column, func(text string) bool { return strings.Contains(text, ".") }) && !r.holds(column, isText)
}

func (r *reader) read(score string) error {
	if len(r.Rows) == 0 {
		return fmt.Errorf("%s: there are no scores below the header", r.file)
	}
	// A wide table may well have a method that is called "model", but then it holds numbers.
	method := slices.DeleteFunc(r.columns(methodHeaders...), func(at int) bool { return !strings.EqualFold(r.Names[at], "method") && !r.holds(at, isText) })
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
	return r.wide(datasets, replicates)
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
		return 0, r.errorf(row, "column %q: %.40q is not a number; leave a missing score empty, or give its spelling with --missing", r.Names[column], text)
	case !(math.Abs(x) <= rank.MaxScore || hasDiverged && math.IsInf(x, 1)):
		return 0, r.errorf(row, "column %q: %.40s cannot be ranked; leave a missing score empty, and give a run that diverged the worst score", r.Names[column], text)
	}
	return x, nil
}

// repeated returns the first row whose place an earlier row has, and that row; or None.
func (r *reader) repeated(places []place) (row, earlier int) {
	seen := make([][]bool, len(r.sheets))
	for i, s := range r.sheets {
		seen[i] = make([]bool, len(s.blocks)*len(r.methods))
	}
	for i, p := range places {
		taken := &seen[p.sheet][int(p.block)*len(r.methods)+int(p.method)]
		if *taken {
			return i, slices.Index(places, p)
		}
		*taken = true
	}
	return None, None
}

// A numbering gives names their places in the order that they are first met.
type numbering struct {
	names []string
	index map[string]int // nil while the names rise, as 9 and 10 do, so that none can be a repeat
}

func (n *numbering) of(name string) int {
	if last := len(n.names) - 1; n.index == nil {
		if last < 0 || cmp.Or(cmp.Compare(len(name), len(n.names[last])), strings.Compare(name, n.names[last])) > 0 {
			n.names = append(n.names, name)
			return last + 1
		}
		n.index = make(map[string]int, len(n.names))
		for at, known := range n.names {
			n.index[known] = at
		}
	}
	at, ok := n.index[name]
	if !ok {
		at, n.index[name], n.names = len(n.names), len(n.names), append(n.names, name)
	}
	return at
}

// A place is where one row belongs. In a wide table its method is 0.
type place struct{ sheet, method, block int32 }

// arrange makes the empty sheets, and returns each row's sheet and block. The blocks are
// the replicates within each dataset or, if there are none, the datasets.
func (r *reader) arrange(methods []string, datasets, replicates []int) ([]place, error) {
	block := "replicate"
	if datasets = datasets[:min(1, len(datasets))]; len(replicates) == 0 {
		block, datasets, replicates = "dataset", nil, datasets
	}
	var sheets numbering
	var blocks []numbering
	places, keys, total := make([]place, len(r.Rows)), slices.Concat(datasets, replicates), 0
	for i, row := range r.Rows {
		if err := r.checkNames(i, keys); err != nil {
			return nil, err
		}
		sheet := sheets.of(cmp.Or(join(row, datasets), r.name))
		if sheet == len(blocks) {
			blocks = append(blocks, numbering{})
		}
		total -= len(blocks[sheet].names)
		places[i] = place{sheet: int32(sheet), block: int32(blocks[sheet].of(join(row, replicates)))}
		total += len(blocks[sheet].names)
	}
	switch k := len(methods); {
	case k < 2:
		causes := strings.Join(append([]string{"the columns are " + List(r.Names)}, r.doubts...), "; ")
		return nil, fmt.Errorf("%s: a comparison needs at least 2 methods, and this has %d; %.400s. %s", r.file, k, causes, layouts)
	case k > maxPairedMethods:
		return nil, fmt.Errorf("%s: there are %d methods, and the limit is %d; in a wide table each method is a column", r.file, k, maxPairedMethods)
	case k*total > maxCells:
		return nil, fmt.Errorf("%s: %d methods × %d blocks is past the limit of %d cells", r.file, k, total, maxCells)
	}
	for _, name := range methods {
		r.methods = append(r.methods, Method{name, roleOf(name)})
	}
	for i, name := range sheets.names {
		s := newSheet(Setting{Name: name, Block: block}, len(r.metrics), len(methods), len(blocks[i].names))
		s.blocks, r.sheets = blocks[i].names, append(r.sheets, s)
	}
	return places, nil
}

func (r *reader) checkNames(row int, columns []int) error {
	for _, at := range columns {
		name := r.Rows[row][at]
		if name == "" {
			return r.errorf(row, "column %q is empty", r.Names[at])
		}
		if isSummary(name) {
			return r.errorf(row, "%q looks like a summary of the other rows, which would count them twice; remove the row or rename it", name)
		}
	}
	return nil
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

// unguarded returns a name without the apostrophe that keeps a spreadsheet from running it.
func unguarded(name string) string {
	if bare := strings.TrimPrefix(name, "'"); result.CSVText(bare) == name {
		return bare
	}
	return name
}
