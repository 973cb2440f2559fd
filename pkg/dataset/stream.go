package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// Stream reads a file of new rows, or standard input for "-", in bounded memory. It hands their inputs to each in
// batches, in the file's order; x is valid during the call. It returns notes for the user.
//
// Columns are matched by name if both this file and the training file have a header, and unused ones may be absent.
// Otherwise the file must have the training file's columns in order, with or without the label,
// once any that o.Label and o.Drop name are set aside.
func (e *Encoder) Stream(path string, o Options, each func(x []float32, rows int) error) (notes []string, err error) {
	const batchInputs = 1 << 18
	o.Missing = slices.Concat(o.Missing, e.Missing)
	m, err := openMatch(path, o, e.Columns, e.Header, false, func(j int) bool { return e.Columns[j].Used() })
	if err != nil {
		return nil, err
	}
	defer m.file.Close()
	coders, levels := e.coders()
	m.expectLevels(levels)
	places, inputs := pick(m.at, usedColumns(e.Columns)), e.Inputs()
	step, total := max(1, batchInputs/max(inputs, 1)), 0
	var raw, x []float32
	var empty emptyLines
	err = m.each(func(g *grid) error {
		if g.last {
			m.leaveOutSummaries(g)
		}
		if err := m.convertFeatures(g, levels, 0); err != nil {
			return err
		}
		empty.find(g)
		left := g.left()
		raw, total = g.gather(raw[:0], places), total+left
		for first := 0; first < left; first += step {
			rows := min(step, left-first)
			x = append(x[:0], make([]float32, rows*inputs)...)
			for i := range rows {
				encodeRow(x[i*inputs:][:inputs], raw[(first+i)*len(places):][:len(places)], coders)
			}
			if err := each(x, rows); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if empty.count > 0 {
		m.notef("passed over %s between the rows, from line %d; the results below it move up", tabular.Count(empty.count, "empty line"), empty.first)
	}
	if total == 0 {
		m.notef("the file has a header but no rows of data")
	} else {
		m.noteDifferences()
	}
	return m.sentences(), nil
}

// emptyLines are those between rows, which put a column of results out of step with the file.
type emptyLines struct {
	first, count int
	next         int // the line after the last row
}

func (e *emptyLines) find(g *grid) {
	for row := range g.column(0) {
		line := int(g.lines[row])
		if e.next > 0 && line > e.next {
			e.first, e.count = cmp.Or(e.first, e.next), e.count+line-e.next
		}
		e.next = line + 1 + g.breaks[line]
	}
}

// coders returns one for each used column, and each category's vocabulary by column.
func (e *Encoder) coders() ([]coder, []*vocabulary) {
	var coders []coder
	levels, at := make([]*vocabulary, len(e.Columns)), 0
	for _, j := range usedColumns(e.Columns) {
		c := &e.Columns[j]
		next := coder{at: at, fill: c.Fill, offset: c.Offset, scale: c.Scale}
		if c.Kind == Category {
			levels[j], next.level = newVocabulary(c.Levels), make([]int32, len(c.Levels))
			for i := range next.level {
				next.level[i] = int32(i)
			}
		}
		coders, at = append(coders, next), at+c.Inputs()
	}
	return coders, levels
}

// EncodeRow writes into x the inputs for one row, whose cells are given by column name.
// Every used column needs an entry, if only "" for a missing value. A date may also be given as days since 1970.
func (e *Encoder) EncodeRow(x []float32, cells map[string]string) error {
	coders, levels := e.coders()
	blanks := newBlanks(e.Missing)
	row := make([]float32, 0, len(coders))
	for _, j := range usedColumns(e.Columns) {
		c := &e.Columns[j]
		text, ok := cells[c.Name]
		if !ok {
			return fmt.Errorf("the row lacks column %q", c.Name)
		}
		w := &words{list: []word{{text: value.Clean(text), count: 1}}}
		var n notation
		n.follow(c)
		_, plain := value.Plain(w.list[0].text, '.')
		values, bad := []float32{missing}, (*badWord)(nil)
		switch {
		case c.Kind == Category:
			values = levels[j].codes(w, 0)
		case value.Missing(w.list[0].text) || blanks.hold([]byte(w.list[0].text)):
		case c.Kind == Date && !plain:
			values, bad = n.dates(w)
		default:
			if plain {
				n.mark = '.'
			}
			values, bad = n.numbers(w, true)
		}
		if bad != nil {
			return fmt.Errorf("in column %q, %s %s", c.Name, tabular.Quote(bad.text), bad.cause)
		}
		row = append(row, values[0])
	}
	clear(x[:e.Inputs()])
	encodeRow(x, row, coders)
	return nil
}
