package dataset

import (
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
)

// Cells are a table as text, for a reader that needs numbers exactly as they were written.
type Cells struct {
	Names  []string // numbers from 1 if there is no header
	Header bool
	Rows   [][]string
	Lines  []int    // on which each row starts
	Notes  []string // what was left out or assumed, as sentences for the user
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
	l.modes = slices.Repeat([]byte{allText}, len(l.modes))
	g, err := l.all()
	if err != nil {
		return nil, err
	}
	c := &Cells{Header: l.file.Header}
	all := make([]string, g.rows()*g.width)
	var percents []int
	for j, column := range l.file.Columns {
		c.Names = append(c.Names, column.Name)
		w := g.wordsOf(j, false)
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
	if percents != nil {
		l.notef("read 1%% as 0.01 in %s", l.titles(percents))
	}
	for row := range g.column(0) {
		c.Rows, c.Lines = append(c.Rows, all[row*g.width:][:g.width:g.width]), append(c.Lines, int(g.lines[row]))
	}
	c.Notes = l.sentences()
	return c, nil
}
