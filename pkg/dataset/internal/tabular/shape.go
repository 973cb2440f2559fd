package tabular

import "slices"

// A shape is where the table lies among a file's rows and cells.
type shape struct {
	firstLine int    // of the data
	left      int    // empty cells before the table
	width     int    // columns
	widest    int    // cells that a row may have, if those past the table are empty
	padded    bool   // short rows end in empty cells, as in a workbook
	from      string // what set the width, for messages
	comma     bool   // the separator is a comma
}

// fit cuts a row down to the table's columns.
func (s *shape) fit(line int, cells [][]byte) ([][]byte, error) {
	end := s.left + s.width
	if len(cells) == end && s.left == 0 {
		return cells, nil
	}
	for s.padded && len(cells) < end {
		cells = append(cells, nil)
	}
	switch {
	case len(cells) < end:
		return nil, errorAt(line, "ragged row: it has %s, and %s %d (it starts with %s)",
			Count(len(cells), "cell"), s.from, end, Quote(string(cells[0])))
	case s.padded && !blank(cells[end:]), !blank(cells[:s.left]):
		return nil, errorAt(line, "this row has a value beside the table, in a column with no name")
	case !s.padded && (len(cells) > s.widest || !blank(cells[end:])):
		advice := ""
		if s.comma {
			advice = "; a decimal comma or a comma in text needs quotes around its cell"
		}
		return nil, errorAt(line, "ragged row: it has %d cells, and %s %d%s", len(cells), s.from, end, advice)
	}
	return cells[s.left:end], nil
}

// fitSample keeps the rows that have the table's columns. Each reports the others, in their turn.
func (s *shape) fitSample(rows []Row) []Row {
	var fitted []Row
	for _, row := range rows {
		if end := s.left + s.width; len(row.Cells) >= end {
			fitted = append(fitted, Row{row.Line, row.Cells[s.left:end]})
		}
	}
	return fitted
}

// trimEmpty leaves out the columns on the right, and perhaps on the left, in which none of the rows has anything.
func (s *shape) trimEmpty(rows []Row, left bool) {
	empty := func(j int) bool {
		return !slices.ContainsFunc(rows, func(r Row) bool { return j < len(r.Cells) && r.Cells[j] != "" })
	}
	for s.width > 1 && empty(s.width-1) {
		s.width--
	}
	for left && s.width > 1 && empty(s.left) {
		s.left++
		s.width--
	}
}

// commonWidth is the number of cells that most rows have, and how many have it. Of equals it takes the first.
func commonWidth(rows []Row) (width, agree int) {
	counts := make(map[int]int)
	for _, row := range rows {
		counts[len(row.Cells)]++
	}
	for _, row := range rows {
		if n := counts[len(row.Cells)]; n > agree || n == agree && width < 2 {
			width, agree = len(row.Cells), n
		}
	}
	return width, agree
}
