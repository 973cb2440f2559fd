package dataset

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// The spellings of Options.Decimal, Options.Dates and Column.Spelling.
const (
	pointMark  = "point"
	commaMark  = "comma"
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

var marks = map[string]byte{pointMark: '.', commaMark: ','}

// A notation is how one column writes its numbers or dates. What its cells leave open follows the rest of the file
// or the training file, and is noted or refused where those do not settle it.
type notation struct {
	mark            byte   // the decimal mark, once it is settled
	dots, commas    byte   // the mark to assume if only cells like 1.234, or like 1,234, could show it; 0 for none
	order, oldOrder string // of day and month: once it is settled, and in the training file
	unit            string // that the numbers carry
	assumed         string // how a cell was taken that could be read otherwise
	spelling        string // for Column.Spelling
}

// studySample sets each column's mode and notation from the first rows.
func (l *loader) studySample(o Options) {
	f := l.file
	l.modes, l.notations = make([]byte, len(f.Columns)), make([]notation, len(f.Columns))
	samples := make([]columnSample, len(f.Columns))
	shown := make(map[byte]bool)
	for j := range samples {
		if f.Columns[j].Type != tabular.Nominal {
			samples[j] = l.sampleColumn(j)
			shown[samples[j].mark] = true
		}
	}
	base := notation{mark: marks[strings.ToLower(o.Decimal)], order: strings.ToLower(o.Dates)}
	switch {
	case shown['.'] && shown[',']:
	case shown[',']:
		base.dots, base.commas = ',', ','
	case shown['.'] || f.Separator == ',':
		base.dots, base.commas = '.', '.'
	case f.Separator != ';':
		base.dots = '.'
	}
	if f.Separator == 0 && base.dots == ',' { // a workbook's true numbers have a point, whatever its texts have
		base.dots = 0
	}
	for j, s := range samples {
		n := base
		switch {
		case s.plain[0] && s.plain[1]: // whole numbers so far
			if f.Separator == ',' && !shown[','] || f.Columns[j].Type == tabular.Numeric {
				n.mark = cmp.Or(n.mark, '.')
			}
		case s.plain[0] && cmp.Or(n.mark, s.mark, n.dots) == '.':
			n.mark = '.'
		case s.plain[1] && cmp.Or(n.mark, s.mark, n.commas) == ',':
			n.mark = ','
		default:
			l.modes[j] = allText
		}
		l.modes[j], l.notations[j] = cmp.Or(l.modes[j], n.mark, wholeNumbers), n
	}
}

// A columnSample is what a column's first cells show.
type columnSample struct {
	plain [2]bool // all are plain numbers with a decimal point, or with a decimal comma
	mark  byte    // one that they prove
}

func (l *loader) sampleColumn(j int) columnSample {
	s := columnSample{plain: [2]bool{true, true}}
	for _, row := range l.file.Sample {
		cell := row.Cells[j]
		if l.isBlank(j, []byte(cell)) {
			continue
		}
		_, point := value.Plain(cell, '.')
		_, comma := value.Plain(cell, ',')
		s.plain = [2]bool{s.plain[0] && point, s.plain[1] && comma}
		if point && comma || s.mark != 0 && (point || comma) {
			continue
		}
		n, ok := value.ScanNumber(value.Clean(cell))
		if !ok {
			return columnSample{}
		}
		s.mark = cmp.Or(s.mark, provenMark(n))
	}
	return s
}

// provenMark is the only decimal mark under which n is a number, or 0.
func provenMark(n value.Number) byte {
	switch {
	case n.Point != "" && n.Comma == "":
		return '.'
	case n.Point == "" && n.Comma != "":
		return ','
	}
	return 0
}

// follow lets the training file settle what this one leaves open.
func (n *notation) follow(c *Column) {
	n.unit = c.Unit
	if mark := marks[c.Spelling]; mark != 0 {
		n.dots, n.commas = cmp.Or(n.dots, mark), cmp.Or(n.commas, mark)
	} else {
		n.oldOrder = c.Spelling
	}
}

// settleMark decides the decimal mark if any of the numbers needs one.
func (n *notation) settleMark(w *words, numbers []value.Number) *badWord {
	var proofs [256]int
	var dots, commas []int // the words like 1.234, and like 1,234
	for i, number := range numbers {
		proofs[provenMark(number)] += w.list[i].count
		if provenMark(number) != 0 || number.Point == number.Comma {
			continue
		}
		if strings.Contains(w.list[i].text, ",") {
			commas = append(commas, i)
		} else {
			dots = append(dots, i)
		}
	}
	open, written, usual := dots, byte('.'), n.dots
	if commas != nil {
		open, written, usual = commas, ',', n.commas
	}
	switch {
	case proofs[','] > proofs['.']:
		n.mark = ','
	case proofs['.'] > 0:
		n.mark = '.'
	case open == nil:
	case usual == written:
		n.mark = written
	case usual != 0, len(open) == len(numbers) && w.parsed == 0: // if all are alike, at worst their unit is off
		n.mark = cmp.Or(usual, written)
		n.assumed = fmt.Sprintf("%s as %s", tabular.Quote(w.list[open[0]].text), numbers[open[0]].Under(n.mark))
	default:
		return &badWord{w.list[open[0]], fmt.Sprintf("may be %s or %s; set the decimal option to point or comma", numbers[open[0]].Point, numbers[open[0]].Comma)}
	}
	return nil
}

// decimals gives each word as plain decimal text, or "" if it is not a number.
func (n *notation) decimals(w *words) ([]value.Number, []string, *badWord) {
	list := w.list
	numbers, texts := make([]value.Number, len(list)), make([]string, len(list))
	for i, word := range list {
		numbers[i], _ = value.ScanNumber(word.text)
	}
	if n.mark == 0 {
		if bad := n.settleMark(w, numbers); bad != nil {
			return nil, nil, bad
		}
	}
	for i, number := range numbers {
		if texts[i] = number.Under(n.mark); texts[i] == "" && provenMark(number) != 0 {
			return nil, nil, &badWord{list[i], fmt.Sprintf("is not a number with %q as its decimal mark, which the column has otherwise; "+
				"mend the cell, or set the decimal option to point or comma", n.mark)}
		}
		if n.mark == '.' && strings.Contains(list[i].text, ",") {
			n.spelling = pointMark
		}
	}
	if n.mark == ',' {
		n.spelling = commaMark
	}
	return numbers, texts, nil
}

// numbers gives the value of each word. With bare, a number may lack the percent sign of its column.
func (n *notation) numbers(w *words, bare bool) ([]float32, *badWord) {
	numbers, texts, bad := n.decimals(w)
	if bad != nil {
		return nil, bad
	}
	values := make([]float32, len(texts))
	for i, text := range texts {
		v, ok := value.Plain(text, '.')
		unit := numbers[i].Unit
		switch {
		case !ok || numbers[i].Worded() && n.unit == "":
			return nil, notValue(w.list[i], "a number")
		case math.Abs(v) > maxMagnitude:
			return nil, &badWord{w.list[i], fmt.Sprintf("is past the limit of %g", maxMagnitude)}
		case unit == "%" && (w.parsed > 0 && !bare || n.unit != "%" && !bare), unit == "" && n.unit == "%" && v != 0 && !bare:
			return nil, &badWord{w.list[i], "stands among numbers with and without a percent sign; write them all one way"}
		case unit != "" && n.unit != "" && unit != n.unit:
			return nil, &badWord{w.list[i], fmt.Sprintf("is not in %s, as the column is otherwise", n.unit)}
		}
		values[i] = float32(v)
	}
	return values, nil
}

func notValue(w word, kind string) *badWord {
	if value.NotFinite(w.text) {
		return &badWord{w, fmt.Sprintf("is not a finite number; if it stands for a missing value, set the missing option to %s", w.text)}
	}
	return &badWord{w, fmt.Sprintf("is not %s; mend the cell, or add it to the missing option if it stands for no value", kind)}
}

// dates gives each word as days since 1970.
func (n *notation) dates(w *words) ([]float32, *badWord) {
	dates := make([]value.Date, len(w.list))
	open := -1
	for i, word := range w.list {
		d := value.ScanDate(word.text)
		switch dates[i] = d; {
		case !d.Valid():
			return nil, notValue(word, "a date")
		case math.IsNaN(d.MonthFirst):
			n.order, n.spelling = cmp.Or(n.order, dayFirst), cmp.Or(n.order, dayFirst)
		case math.IsNaN(d.DayFirst):
			n.order, n.spelling = cmp.Or(n.order, monthFirst), cmp.Or(n.order, monthFirst)
		case d.DayFirst != d.MonthFirst && open < 0:
			open = i
		}
	}
	if open >= 0 {
		if n.order = cmp.Or(n.order, n.oldOrder); n.order == "" {
			return nil, &badWord{w.list[open], "may have its day or its month first; set the dates option to dmy or mdy"}
		}
		n.spelling = n.order
	}
	values := make([]float32, len(dates))
	for i, d := range dates {
		if values[i] = float32(d.DayFirst); n.order == monthFirst {
			values[i] = float32(d.MonthFirst)
		}
		if isMissing(values[i]) {
			return nil, &badWord{w.list[i], fmt.Sprintf("is not a date in the order %s, which the column has otherwise", n.order)}
		}
	}
	return values, nil
}

// convert reads the texts of column j as numbers or dates. With bare, see notation.numbers.
func (l *loader) convert(g *grid, j int, w *words, kind Kind, bare bool) error {
	n := &l.notations[j]
	var values []float32
	var bad *badWord
	if kind == Number {
		values, bad = n.numbers(w, bare)
	} else if values, bad = n.dates(w); bad == nil {
		bad = firstParsed(g, j)
	}
	if bad != nil {
		return l.refuse(g, j, bad)
	}
	l.noteAssumption(j)
	g.fill(j, w, values)
	return nil
}

func (l *loader) noteAssumption(j int) {
	if n := &l.notations[j]; n.assumed != "" {
		l.notef("in column %s, took %s; if that is wrong, set the decimal option", l.title(j), n.assumed)
		n.assumed = ""
	}
}

// firstParsed finds a plain number in a column of dates.
func firstParsed(g *grid, j int) *badWord {
	for row, v := range g.column(j) {
		if v != unread && !isMissing(v) {
			return notValue(word{text: value.Format(v), row: row}, "a date")
		}
	}
	return nil
}
