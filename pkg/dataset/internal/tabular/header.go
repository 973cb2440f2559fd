package tabular

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// LabelNames are the headers that mark a column as the label.
var LabelNames = []string{"class", "label", "target", "y"}

// A survey is what the first rows say about the table beneath any title and header.
type survey struct {
	Options
	rows    []Row
	width   int             // cells in most rows
	filled  int             // columns that hold anything
	numeric []bool          // the columns that mostly hold numbers or dates
	names   map[string]bool // in lower case
}

// findTable settles where the data starts and what its columns are called.
func (f *File) findTable(rows []Row, o Options, padded bool) error {
	if len(rows) == 0 {
		return errors.New("the file has no rows")
	}
	s := newSurvey(rows, o)
	top := s.titles()
	if top > 0 {
		f.notef("passed over %s above the table, from line %d: %s", Count(top, "row"), rows[0].Line, Quote(firstFilled(rows[0])))
	}
	rows = rows[top:]
	var err error
	if f.Header, err = s.isHeader(rows[0], rows[1:]); err != nil {
		return err
	}
	f.shape = shape{width: s.width, widest: s.width, padded: padded, from: "most rows have", comma: f.Separator == ','}
	table, names := rows, rows[0]
	if f.Header {
		if rows = rows[1:]; len(rows) > 1 && s.isSecondHeader(rows[0]) && !slices.Equal(names.Cells, rows[0].Cells) {
			other := rows[0]
			if s.namingPower(other) > s.namingPower(names) {
				names, other = other, names
			}
			f.notef("took line %d for the names of the columns, and passed over line %d", names.Line, other.Line)
			rows = rows[1:]
		}
		names.Cells[0] = strings.TrimPrefix(names.Cells[0], "# ") // as numpy writes a header
		if f.Separator == ' ' && names.Cells[0] == "#" && len(names.Cells) > s.width {
			names.Cells = names.Cells[1:]
		}
		if (f.Separator == ' ' || f.Separator == '\t') && len(names.Cells) == s.width-1 && startWithRowNames(rows) {
			f.notef("took the first cells for row names, as R writes them, since the header is one cell short")
			names.Cells = slices.Insert(names.Cells, 0, "")
			table[0] = names
		}
		f.shape.width, f.shape.widest = len(names.Cells), max(s.width, len(names.Cells))
		f.shape.from = fmt.Sprintf("the header on line %d has", names.Line)
	}
	f.shape.firstLine = table[len(table)-1].Line + 1
	if len(rows) > 0 {
		f.shape.firstLine = rows[0].Line
	}
	if f.Header || padded || len(rows) > 10 { // in a few bare rows, an empty column may be chance
		f.shape.trimEmpty(table, f.Header || padded)
	}
	f.Sample = f.shape.fitSample(rows)
	if !f.Header {
		return f.name(make([]string, f.shape.width))
	}
	return f.name(names.Cells[f.shape.left:][:f.shape.width])
}

// startWithRowNames reports whether the rows' first cells are names or counts that never repeat, and their last is not just padding.
func startWithRowNames(rows []Row) bool {
	seen, filled := make(map[string]bool), false
	for _, row := range rows {
		first := row.Cells[0]
		if _, whole := value.Whole(first); seen[first] || !whole && !isText(first) {
			return false
		}
		seen[first], filled = true, filled || row.Cells[len(row.Cells)-1] != ""
	}
	return filled && len(rows) > 2
}

func newSurvey(rows []Row, o Options) *survey {
	s := &survey{Options: o, rows: rows, names: make(map[string]bool)}
	for _, name := range o.Names {
		if !value.Is(name) {
			s.names[strings.ToLower(value.Clean(name))] = true
		}
	}
	s.width, _ = commonWidth(rows)
	s.numeric = make([]bool, s.width)
	body := rows[len(rows)/2:]
	for j := range s.width {
		values, texts := 0, 0
		for _, row := range body {
			if len(row.Cells) != s.width || value.Missing(row.Cells[j]) {
				continue
			}
			if isText(row.Cells[j]) {
				texts++
			} else {
				values++
			}
			if values+texts == 25 {
				break
			}
		}
		s.numeric[j] = values > 0 && values >= 4*texts || values > texts && len(body) < 10
		if slices.ContainsFunc(rows, func(r Row) bool { return j < len(r.Cells) && r.Cells[j] != "" }) {
			s.filled++
		}
	}
	return s
}

func isText(cell string) bool { return !value.Missing(cell) && !value.Is(value.Clean(cell)) }

func firstFilled(row Row) string {
	return row.Cells[slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" })]
}

func countFilled(row Row) int {
	n := 0
	for _, cell := range row.Cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// aboveNumbers counts the row's texts and values that stand in numeric columns.
func (s *survey) aboveNumbers(row Row) (texts, values int) {
	for j, cell := range row.Cells[:min(len(row.Cells), s.width)] {
		switch {
		case !s.numeric[j] || value.Missing(cell):
		case isText(cell):
			texts++
		default:
			values++
		}
	}
	return texts, values
}

// expected counts the row's cells that are names which the caller looks for.
func (s *survey) expected(row Row) int {
	n := 0
	for _, cell := range row.Cells {
		if s.names[strings.ToLower(value.Clean(cell))] {
			n++
		}
	}
	return n
}

// plainHeader reports whether a row is a header on its face.
func (s *survey) plainHeader(row Row) bool {
	texts, values := s.aboveNumbers(row)
	return texts > values || s.expected(row) > 0
}

func (s *survey) isSecondHeader(row Row) bool {
	texts, values := s.aboveNumbers(row)
	return len(row.Cells) == s.width && values == 0 && texts >= 2
}

// namingPower ranks two header rows: a row of units or of group names repeats itself and has gaps.
func (s *survey) namingPower(row Row) int {
	distinct := slices.Compact(slices.Sorted(slices.Values(append([]string{""}, row.Cells...))))
	return s.expected(row)*(s.width+1) + len(distinct)
}

// titles counts the rows above the table. Any row that could be data ends them.
func (s *survey) titles() int {
	const most = 30
	top, certain := 0, true
	for i, row := range s.rows[:min(len(s.rows)-1, most)] {
		next, first, filled := s.rows[i+1], firstFilled(row), countFilled(row)
		narrow := len(row.Cells) != s.width
		comment := first[0] == '#' && (narrow && len(row.Cells) != s.width+1 || next.Cells[0] != "" && next.Cells[0][0] == '#')
		slight := narrow || 2*filled <= s.filled
		if !comment && (!isText(first) || !slight && filled > 2) {
			break
		}
		// A comment or a lone phrase is no row of the table. Anything more must be followed by the header.
		certain = certain && (comment || filled == 1 && (narrow || s.filled > 2))
		header := len(next.Cells) >= s.filled && 2*countFilled(next) > s.filled && s.plainHeader(next)
		if certain || header && (slight || next.Line > row.Line+1) {
			top = i + 1
		}
		if top == i+1 && header && countFilled(next) > 2 {
			break
		}
	}
	return top
}

// isHeader decides whether the row above body names the columns.
func (s *survey) isHeader(row Row, body []Row) (bool, error) {
	texts, values := s.aboveNumbers(row)
	switch {
	case s.Header || s.NoHeader:
		return s.Header, nil
	case texts > values || s.expected(row) > 0 && (texts > 0 || !recurs(row, body)):
		return true, nil
	case values == 0:
		return !s.ExpectNoHeader && !recurs(row, body) && !slices.ContainsFunc(row.Cells, value.Is), nil
	case countsFromZero(row) && len(body) > 0:
		return true, nil
	case slices.ContainsFunc(row.Cells, isLabelName) && !recurs(row, body) && len(body) > 0:
		return true, nil
	}
	for j, cell := range row.Cells[:min(len(row.Cells), s.width)] {
		if isText(cell) && (s.numeric[j] || !s.ExpectNoHeader && standsAlone(cell, j, body)) {
			return false, errorAt(row.Line, "this row may be a header or data: it has numbers, but also %s in column %d, unlike the rows below; "+
				"set the header option to yes or no", Quote(cell), j+1)
		}
	}
	return false, nil
}

// isLabelName passes over y, which is also a way to say yes.
func isLabelName(cell string) bool {
	return len(cell) > 1 && slices.Contains(LabelNames, strings.ToLower(cell))
}

// recurs reports whether a text of the row comes again in its own column.
func recurs(row Row, body []Row) bool {
	return slices.ContainsFunc(body, func(other Row) bool {
		for j, cell := range row.Cells[:min(len(row.Cells), len(other.Cells))] {
			if cell == other.Cells[j] && isText(cell) {
				return true
			}
		}
		return false
	})
}

// standsAlone reports whether column j repeats a few texts many times, and cell is not one of them.
func standsAlone(cell string, j int, body []Row) bool {
	const often = 5
	counts := make(map[string]int)
	for _, row := range body {
		if j < len(row.Cells) {
			counts[row.Cells[j]]++
		}
	}
	for _, n := range counts {
		if n < often {
			return false
		}
	}
	return len(counts) > 0 && counts[cell] == 0
}

// countsFromZero recognises 0, 1, 2, ..., which pandas writes for columns without names.
func countsFromZero(row Row) bool {
	n := 0
	for _, cell := range row.Cells {
		if cell == strconv.Itoa(n) {
			n++
		} else if value.Is(cell) {
			return false
		}
	}
	return n >= 4
}
