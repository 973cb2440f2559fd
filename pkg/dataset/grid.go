package dataset

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// A grid is a file's cells after one pass: plain numbers are parsed, and all else is kept as text
// until its whole column can be judged.
type grid struct {
	width   int
	values  []float32 // row-major: a number, missing, or unread where the cell is in texts
	lines   []int32   // of each row
	texts   [][]segment
	missing []int  // by column
	gone    []bool // rows that have been left out; nil if none

	progress float64     // the share of the file that ends with these rows, or 0 if that is unknown
	waiting  [][]float32 // see extend
	breaks   map[int]int // of one batch: see tabular.Batch
	last     bool        // no rows follow
}

var unread = float32(math.Inf(1))

// A segment is a run of one column's texts, each after its row and length as uvarints.
type segment struct {
	firstRow, cells int
	data            []byte
}

func newGrid(width int) *grid {
	return &grid{width: width, texts: make([][]segment, width), missing: make([]int, width)}
}

func (g *grid) rows() int { return len(g.lines) }

func (g *grid) at(row, j int) *float32 { return &g.values[row*g.width+j] }

// addText records the text of a cell in the last row.
func (g *grid) addText(j int, cell []byte) {
	if g.texts[j] == nil {
		g.texts[j] = []segment{{}}
	}
	s := &g.texts[j][0]
	s.data = binary.AppendUvarint(binary.AppendUvarint(s.data, uint64(g.rows()-1)), uint64(len(cell)))
	s.data, s.cells = append(s.data, cell...), s.cells+1
}

// reset empties a grid of one batch, and keeps its memory.
func (g *grid) reset() {
	g.values, g.lines = g.values[:0], g.lines[:0]
	for _, segments := range g.texts {
		if segments != nil {
			segments[0] = segment{data: segments[0].data[:0]}
		}
	}
	clear(g.missing)
}

// extend appends the next part of a file. If there is no telling how many will follow, its values wait for join.
func (g *grid) extend(more *grid) {
	switch need := len(g.values) + len(more.values); {
	case g.waiting != nil || need > cap(g.values) && more.progress == 0:
		g.waiting = append(g.waiting, slices.Clone(more.values))
	case need > cap(g.values):
		g.values = append(append(make([]float32, 0, room(need, more.progress)), g.values...), more.values...)
		g.lines = slices.Grow(g.lines, cap(g.values)/g.width-len(g.lines))
	default:
		g.values = append(g.values, more.values...)
	}
	for j, segments := range more.texts {
		for _, s := range segments {
			if s.cells > 0 {
				g.texts[j] = append(g.texts[j], segment{g.rows(), s.cells, slices.Clone(s.data)})
			}
		}
		g.missing[j] += more.missing[j]
	}
	g.lines = append(g.lines, more.lines...)
}

// join ends a run of calls to extend.
func (g *grid) join() {
	g.values = slices.Grow(g.values, g.rows()*g.width-len(g.values))
	for _, values := range g.waiting {
		g.values = append(g.values, values...)
	}
	g.waiting = nil
}

// room is the capacity for a file that has given need values by this share of its length. It aims at the whole
// file, to copy little, but in a few steps, as the first rows may mislead.
func room(need int, progress float64) int {
	if progress < 0.01 {
		return 4 * need
	}
	return int(1.1 * float64(need) / progress)
}

func (g *grid) leaveOut(row int) {
	if g.gone == nil {
		g.gone = make([]bool, g.rows())
	}
	g.gone[row] = true
}

// left counts the rows that have not been left out.
func (g *grid) left() int {
	n := g.rows()
	for _, gone := range g.gone {
		if gone {
			n--
		}
	}
	return n
}

func (g *grid) isGone(row int) bool { return g.gone != nil && g.gone[row] }

// column yields the rows that are left, with their values in column j.
func (g *grid) column(j int) iter.Seq2[int, float32] {
	return func(yield func(int, float32) bool) {
		for row := range g.rows() {
			if !g.isGone(row) && !yield(row, *g.at(row, j)) {
				return
			}
		}
	}
}

// textsOf yields the rows that are left and have text in column j.
func (g *grid) textsOf(j int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for _, s := range g.texts[j] {
			for data := s.data; len(data) > 0; {
				offset, n := binary.Uvarint(data)
				size, m := binary.Uvarint(data[n:])
				row, text := s.firstRow+int(offset), data[n+m:][:size]
				if data = data[n+m+int(size):]; !g.isGone(row) && !yield(row, text) {
					return
				}
			}
		}
	}
}

// gather appends the given columns of the rows that are left. Rising columns may be gathered into values[:0].
func (g *grid) gather(into []float32, columns []int) []float32 {
	into = slices.Grow(into, g.rows()*len(columns))
	for row := range g.rows() {
		if g.isGone(row) {
			continue
		}
		values := g.values[row*g.width:][:g.width]
		dst := into[len(into) : len(into)+len(columns)]
		for k, j := range columns {
			dst[k] = values[j]
		}
		into = into[:len(into)+len(columns)]
	}
	return into
}

// A word is one distinct text of a column.
type word struct {
	text       string // clean
	row, count int    // where it first comes, and how often
}

// words are the texts of one column.
type words struct {
	list        []word
	rows, codes []int32 // of each text cell: its row, and its index in list
	parsed      int     // the column's other cells that hold a number, if it has any texts

	index  map[string]int32 // by text, raw and clean
	recent [64]spelling     // in front of index, as most columns repeat a few texts
}

// A spelling is a text as the file has it, and its word's index.
type spelling struct {
	raw  string
	code int32
}

func newWords(cells int) *words {
	return &words{rows: make([]int32, 0, cells), codes: make([]int32, 0, cells), index: make(map[string]int32)}
}

// add takes a text that is not empty.
func (w *words) add(row int, text []byte) {
	n := len(text)
	seen := &w.recent[(n+int(text[0])*3+int(text[n/2])*5+int(text[n-1])*11)%len(w.recent)]
	code := seen.code
	if seen.raw != string(text) {
		var ok bool
		if code, ok = w.index[string(text)]; !ok {
			raw := string(text)
			code = w.learn(row, raw)
			*seen = spelling{raw, code}
		}
	}
	w.list[code].count++
	w.rows, w.codes = append(w.rows, int32(row)), append(w.codes, code)
}

// learn returns the index of a new spelling's word.
func (w *words) learn(row int, raw string) int32 {
	clean := value.Clean(raw)
	code, ok := w.index[clean]
	if !ok {
		code = int32(len(w.list))
		w.list = append(w.list, word{text: clean, row: row})
		w.index[clean] = code
	}
	if raw != clean {
		w.index[raw] = code
	}
	return code
}

// wordsOf collects the texts of column j. With spell, it writes the column's parsed numbers out as texts too.
func (g *grid) wordsOf(j int, spell bool) *words {
	cells := 0
	for _, s := range g.texts[j] {
		cells += s.cells
	}
	w := newWords(cells)
	if cells == 0 && !spell {
		return w
	}
	for row, text := range g.textsOf(j) {
		w.add(row, text)
	}
	if cells+g.missing[j] == g.rows() {
		return w
	}
	for row, v := range g.column(j) {
		switch {
		case v == unread || isMissing(v):
		case spell:
			w.add(row, []byte(value.Format(v)))
		default:
			w.parsed++
		}
	}
	return w
}

// fill gives each text cell of column j the value of its word.
func (g *grid) fill(j int, w *words, values []float32) {
	for i, row := range w.rows {
		*g.at(int(row), j) = values[w.codes[i]]
	}
}
