package dataset

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// A mode is how the one pass over a file treats a column: one of these, or a decimal mark to parse numbers with.
const (
	wholeNumbers = 0   // the decimal mark is not known yet
	allText      = 254 // every cell is kept as it is written
	passOver     = 255
)

// A loader turns an open file into grids.
type loader struct {
	file      *tabular.File
	blanks    blanks
	modes     []byte
	notations []notation
	levels    map[int]*vocabulary // that the training file has in each column
	notes     []string
}

// openLoader opens a file. Its caller sets what it knows in the hints and, afterwards, in modes.
func openLoader(path string, o Options, hints tabular.Options) (*loader, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	header := strings.ToLower(o.Header)
	hints.Separator, hints.Encoding, hints.Sheet, hints.Skip = o.Separator, o.Encoding, o.Sheet, o.Skip
	hints.Header, hints.NoHeader = header == "yes" || header == "true", header == "no" || header == "false"
	file, err := tabular.Open(path, hints)
	if err != nil {
		return nil, err
	}
	l := &loader{file: file, blanks: newBlanks(o.Missing), notes: file.Notes}
	l.studySample(o)
	return l, nil
}

func (l *loader) notef(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// sentences gives the notes as they are shown.
func (l *loader) sentences() []string {
	var all []string
	for _, note := range l.notes {
		all = append(all, strings.ToUpper(note[:1])+note[1:]+".")
	}
	return all
}

// blanks are the user's own spellings of a missing value.
type blanks struct {
	texts   []string
	numbers []float64
}

func newBlanks(spellings []string) blanks {
	var b blanks
	for _, text := range spellings {
		b.texts = append(b.texts, value.Clean(text))
		if v, ok := value.Plain(text, '.'); ok {
			b.numbers = append(b.numbers, v)
		}
	}
	return b
}

func (b *blanks) hold(cell []byte) bool {
	if len(cell) > 0 && cell[0] >= utf8.RuneSelf && value.Clean(string(cell)) == "" {
		return true
	}
	if b.texts == nil {
		return false
	}
	for _, mark := range []byte(".,") {
		if v, ok := value.Plain(cell, mark); ok {
			return slices.Contains(b.numbers, v) || slices.Contains(b.texts, string(cell))
		}
	}
	text := value.Clean(string(cell))
	return slices.ContainsFunc(b.texts, func(blank string) bool { return strings.EqualFold(blank, text) })
}

func (l *loader) isBlank(j int, cell []byte) bool {
	// A declared level is a level, even if it is called NA.
	return len(cell) == 0 || l.file.Columns[j].Type != tabular.Nominal && value.Missing(cell) || l.blanks.hold(cell)
}

func (l *loader) parse(b *tabular.Batch, g *grid) error {
	g.reset()
	modes, special := l.modes, l.blanks.numbers
	return l.file.Each(b, func(line int, cells [][]byte) {
		start := len(g.values)
		g.values, g.lines = slices.Grow(g.values, g.width)[:start+g.width], append(g.lines, int32(line))
		row := g.values[start:]
		for j, cell := range cells {
			if modes[j] < allText {
				v, ok := value.Short(cell, modes[j])
				if !ok {
					v, ok = value.Plain(cell, modes[j])
				}
				if ok && v <= maxMagnitude && v >= -maxMagnitude && (special == nil || !slices.Contains(special, v)) {
					row[j] = float32(v)
					continue
				}
			}
			if modes[j] == passOver || l.isBlank(j, cell) {
				row[j] = missing
				g.missing[j]++
				continue
			}
			row[j] = unread
			g.addText(j, cell)
		}
	})
}

// each parses batches on all cores, and hands their grids to use in the file's order. A grid is valid during the call.
func (l *loader) each(use func(*grid) error) error {
	const mostWorkers = 8 // more than one reader can feed
	type job struct {
		batch tabular.Batch
		grid  *grid
		done  chan error
	}
	var queue []*job
	var err, end error
	defer func() {
		for _, j := range queue {
			<-j.done
		}
	}()
	finishOldest := func() (*job, error) {
		j := queue[0]
		queue = queue[1:]
		if err := <-j.done; err != nil {
			return nil, err
		}
		j.grid.breaks = j.batch.Breaks
		j.grid.last = len(queue) == 0 && errors.Is(end, io.EOF)
		return j, use(j.grid)
	}
	for depth := 2 * min(runtime.GOMAXPROCS(0), mostWorkers); end == nil; {
		j := &job{grid: newGrid(len(l.modes)), done: make(chan error, 1)}
		if len(queue) == depth {
			if j, err = finishOldest(); err != nil {
				return err
			}
		}
		if end = l.file.Next(&j.batch); end == nil {
			queue, j.grid.progress = append(queue, j), l.file.Progress()
			go func() { j.done <- l.parse(&j.batch, j.grid) }()
		}
	}
	for len(queue) > 0 {
		if _, err := finishOldest(); err != nil {
			return err
		}
	}
	if errors.Is(end, io.EOF) {
		return nil
	}
	return end
}

// all reads the whole file into one grid, less any rows of totals at its foot.
func (l *loader) all() (*grid, error) {
	g := newGrid(len(l.modes))
	err := l.each(func(part *grid) error {
		if err := checkSize(g.rows()+part.rows(), g.width-1, 1); err != nil {
			return l.file.Errorf(0, "%w", err)
		}
		g.extend(part)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if g.rows() == 0 {
		return nil, l.file.Errorf(0, "the file has a header but no rows of data")
	}
	g.join()
	l.leaveOutSummaries(g)
	return g, nil
}

// A badWord is a cell that its column cannot hold.
type badWord struct {
	word
	cause string
}

// refuse places a bad word in the file.
func (l *loader) refuse(g *grid, j int, bad *badWord) error {
	c := l.file.Columns[j]
	if l.file.Header && bad.text == c.Name {
		bad.cause = "repeats the header; remove this row"
	}
	return l.file.Errorf(int(g.lines[bad.row]), "in column %s, %s %s", l.title(j), tabular.Quote(bad.text), bad.cause)
}

// title is how a message calls a column.
func (l *loader) title(j int) string {
	if !l.file.Header || l.file.Columns[j].Unnamed {
		return fmt.Sprint(j + 1)
	}
	return tabular.Quote(l.file.Columns[j].Name)
}

// titles lists columns for a message.
func (l *loader) titles(columns []int) string {
	return listOf("column", columns, l.title)
}

// listOf writes `thing a` or `things a, b, c`, and cuts a long list short.
func listOf[T any](thing string, items []T, text func(T) string) string {
	const most = 12
	texts := make([]string, min(len(items), most))
	for i := range texts {
		texts[i] = text(items[i])
	}
	list := tabular.Plural(len(items), thing) + " " + strings.Join(texts, ", ")
	if len(items) > most {
		list += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return list
}
