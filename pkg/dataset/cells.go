package dataset

import (
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// Cells are a table as text, for a reader that needs numbers exactly as they were written.
type Cells struct {
	Names  []string // numbers from 1 if there is no header
	Header bool
	Rows   [][]string
	Lines  []int    // on which each row starts
	Notes  []string // what was left out or assumed, as sentences for the user

	Index    bool // the first column has no name, as when pandas or R saves its row names
	Percents bool // some number had a percent sign
}

// ReadCells reads any file that Read does, but types nothing. A missing value is "". A number is rewritten as plain
// decimal text with a point and the same digits: 1.234,50 as 1234.50, and 7% as 0.07. Other text is only tidied.
// Rows of totals or averages at the foot are left out.
func ReadCells(path string, o Options) (*Cells, error) {
	l, err := openLoader(path, o, tabular.Options{Names: o.expectedNames()})
	if err != nil {
		return nil, err
	}
	defer l.file.Close()
	marks := l.modes
	l.modes = slices.Repeat([]byte{allText}, len(marks))
	g, err := l.all()
	if err != nil {
		return nil, err
	}
	c := &Cells{Header: l.file.Header, Index: l.file.Columns[0].Unnamed, Rows: make([][]string, 0, g.rows()), Lines: make([]int, 0, g.rows())}
	all := make([]string, g.rows()*g.width)
	var percents []int
	for j, column := range l.file.Columns {
		c.Names = append(c.Names, column.Name)
		w := g.copyPlain(all, j, marks[j])
		numbers, texts, bad := l.notations[j].decimals(w)
		if bad != nil {
			return nil, l.refuse(g, j, bad)
		}
		for i, word := range w.list {
			if texts[i] == "" || numbers[i].Worded() || !strings.ContainsAny(word.text, "0123456789０１２３４５６７８９") {
				texts[i] = word.text
			} else if numbers[i].Unit == "%" && !slices.Contains(percents, j) {
				percents = append(percents, j)
			}
		}
		for i, row := range w.rows {
			all[int(row)*g.width+j] = texts[w.codes[i]]
		}
		l.noteAssumption(j)
	}
	if c.Percents = percents != nil; c.Percents {
		l.notef("read 1%% as 0.01 in %s", l.titles(percents))
	}
	for row := range g.column(0) {
		c.Rows, c.Lines = append(c.Rows, all[row*g.width:][:g.width:g.width]), append(c.Lines, int(g.lines[row]))
	}
	c.Notes = l.sentences()
	return c, nil
}

// copyPlain writes column j's plain numbers into all, which is laid out as the grid is, and returns its other texts.
// The mode is the one that Read would parse the column in.
func (g *grid) copyPlain(all []string, j int, mode byte) *words {
	size := 0
	for _, s := range g.texts[j] {
		size += len(s.data)
	}
	var plain strings.Builder // holds them all, in one allocation
	plain.Grow(size)
	w := newWords(0)
	for row, text := range g.textsOf(j) {
		if _, ok := value.Plain(text, mode); !ok || mode >= allText {
			w.add(row, text)
			continue
		}
		start := plain.Len()
		plain.Write(text)
		cell := strings.TrimPrefix(plain.String()[start:], "+")
		if mode == ',' {
			cell = strings.Replace(cell, ",", ".", 1)
		}
		all[row*g.width+j] = cell
		w.parsed++
	}
	return w
}
