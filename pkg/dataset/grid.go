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

	progress float64 // the share of the file that ends with these rows, or 0 if that is unknown
	last     bool    // no rows follow
}

var unread = float32(math.Inf(1))

// A segment is a run of one column's texts, each after its row and length as uvarints.
type segment struct {
	firstRow int
	data     []byte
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
	data := binary.AppendUvarint(g.texts[j][0].data, uint64(g.rows()-1))
	g.texts[j][0].data = append(binary.AppendUvarint(data, uint64(len(cell))), cell...)
}

// reset empties the grid, and gives up its texts.
func (g *grid) reset() {
	g.values, g.lines = g.values[:0], g.lines[:0]
	clear(g.texts)
	clear(g.missing)
}

// extend appends the next part of a file. It makes room for the whole file early, while there is little to copy;
// room that is never written takes no memory.
func (g *grid) extend(more *grid) {
	need := g.rows() + more.rows()
	expected := need
	if more.progress > 0 {
		expected = max(need, min(int(float64(need)/more.progress), MaxCells/g.width))
	}
	if expected*g.width > cap(g.values) {
		g.values = append(make([]float32, 0, (expected+expected/2)*g.width), g.values...)
	}
	for j, segments := range more.texts {
		for _, s := range segments {
			g.texts[j] = append(g.texts[j], segment{g.rows() + s.firstRow, s.data})
		}
		g.missing[j] += more.missing[j]
	}
	g.values, g.lines = append(g.values, more.values...), append(g.lines, more.lines...)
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
}

func (w *words) add(index map[string]int32, row int, text []byte) {
	code, ok := index[string(text)]
	if !ok {
		raw := string(text)
		clean := value.Clean(raw)
		if code, ok = index[clean]; !ok {
			code = int32(len(w.list))
			w.list = append(w.list, word{text: clean, row: row})
			index[clean] = code
		}
		if raw != clean {
			index[raw] = code
		}
	}
	w.list[code].count++
	w.rows, w.codes = append(w.rows, int32(row)), append(w.codes, code)
}

// wordsOf collects the texts of column j. With spell, it writes the column's parsed numbers out as texts too.
func (g *grid) wordsOf(j int, spell bool) *words {
	w := new(words)
	if g.texts[j] == nil && !spell {
		return w
	}
	index := make(map[string]int32)
	for row, text := range g.textsOf(j) {
		w.add(index, row, text)
	}
	for row, v := range g.column(j) {
		switch {
		case v == unread || isMissing(v):
		case spell:
			w.add(index, row, []byte(value.Format(v)))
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
