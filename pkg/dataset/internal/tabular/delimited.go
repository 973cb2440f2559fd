package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// A separator stands between cells. A space means any run of spaces and tabs.
type separator byte

// separators are tried in this order; the first of equals wins.
var separators = []separator{'\t', ';', '|', ',', ' '}

var separatorNames = map[separator]string{'\t': "tab", ';': "semicolon", '|': "bar", ',': "comma", ' ': "space"}

func parseSeparator(name string) (separator, error) {
	for _, sep := range separators {
		if strings.EqualFold(name, separatorNames[sep]) {
			return sep, nil
		}
	}
	if name == `\t` {
		return '\t', nil
	}
	if len(name) != 1 || strings.ContainsAny(name, "\"\r\n") {
		return 0, fmt.Errorf("the separator must be comma, semicolon, tab, space or one ASCII character, not %q", name)
	}
	return separator(name[0]), nil
}

func (f *File) startDelimited(t *text, o Options) error {
	// Excel reads a first line such as sep=; as the separator's name.
	first, _, found := bytes.Cut(t.pending, newline)
	if line := bytes.Trim(first, "\"\r"); found && len(line) == len("sep=;") && bytes.EqualFold(line[:4], []byte("sep=")) {
		if t.advance(len(first) + 1); o.Separator == "" {
			o.Separator = string(line[4:])
		}
	}
	sep, err := parseSeparator(o.Separator)
	if o.Separator == "" {
		sep, err = f.guessSeparator(&Batch{text: t.head(), line: t.line}), nil
	}
	if err != nil {
		return err
	}
	f.Separator, f.split = byte(sep), sep.split
	f.Format = fmt.Sprintf("text separated by %q", rune(sep))
	if name, ok := separatorNames[sep]; ok {
		f.Format = name + "-separated text"
	}
	f.next = func(b *Batch) error { return t.next(b, sep.wholeRows) }
	head := t.pending
	if !t.ended {
		if end := sep.wholeRows(head); end > 0 {
			head = head[:end]
		}
	}
	rows, err := f.sample(&Batch{text: head, line: t.line})
	if err != nil {
		return err
	}
	return f.findTable(rows, o, false)
}

// guessSeparator prefers the one that gives rows of equal width, and then the one that gives the most numbers.
func (f *File) guessSeparator(head *Batch) separator {
	const spacePenalty = 0.45 // names and sentences hold spaces too
	best, bestScore, bestGlued := separator(','), 0.0, false
	for _, sep := range separators {
		f.split = sep.split
		rows, _ := f.sample(head) // the rows before an error still count
		width, agree := commonWidth(rows)
		if width < 2 {
			continue
		}
		values, glued := countValues(rows[len(rows)/2:])
		score := float64(agree) / float64(len(rows)) * (1 + values)
		if sep == ' ' && !bestGlued {
			score *= spacePenalty
		}
		if score > bestScore {
			best, bestScore, bestGlued = sep, score, glued
		}
	}
	return best
}

// countValues gives the share of cells that are values, and whether most rows have a cell that is several numbers.
func countValues(rows []Row) (share float64, glued bool) {
	rows = rows[:min(len(rows), 20)]
	values, cells, gluedRows := 0, 0, 0
	for _, row := range rows {
		several := false
		for _, cell := range row.Cells[:min(len(row.Cells), 1000)] {
			if cells++; value.Is(value.Clean(cell)) {
				values++
			} else if words := strings.Fields(cell); len(words) > 1 {
				several = several || !slices.ContainsFunc(words, isText)
			}
		}
		if several {
			gluedRows++
		}
	}
	return float64(values) / float64(cells), 2*gluedRows > len(rows)
}

// padding reports whether c may stand around a cell without being part of it.
func (sep separator) padding(c byte) bool {
	return c <= ' ' && c != '\n' && (sep == ' ' || c != byte(sep))
}

// ends reports whether c ends a cell that is not in quotes.
func (sep separator) ends(c byte) bool {
	return c == byte(sep) || c == '\n' || sep == ' ' && c == '\t'
}

func (sep separator) split(s *scanner) error {
	line, _, _ := bytes.Cut(s.text, newline)
	if len(line) > MaxColumns && sep != ' ' && bytes.Count(line, []byte{byte(sep)}) > 2*MaxColumns {
		return errTooWide
	}
	if sep != ' ' {
		if cells, ok := sep.splitLine(s.cells, line); ok {
			s.cells = cells
			s.nextLine()
			return nil
		}
	}
	return sep.splitWithCare(s)
}

// splitLine is the quick way with a row of one line. It gives up at a quoted cell that has padding, quotes or line breaks.
func (sep separator) splitLine(cells [][]byte, line []byte) ([][]byte, bool) {
	for line = bytes.TrimSuffix(line, []byte{'\r'}); ; {
		var cell []byte
		var end int
		if len(line) > 0 && line[0] == '"' {
			end = bytes.IndexByte(line[1:], '"') + 2
			if end == 1 || end < len(line) && line[end] != byte(sep) {
				return nil, false
			}
			cell = trim(line[1 : end-1])
		} else {
			if end = bytes.IndexByte(line, byte(sep)); end < 0 {
				end = len(line)
			}
			if cell = trim(line[:end]); len(cell) > 0 && cell[0] == '"' {
				return nil, false
			}
		}
		if cells = append(cells, cell); end == len(line) {
			return cells, true
		}
		line = line[end+1:]
	}
}

var errTooWide = fmt.Errorf("this row is past the limit of %d columns", MaxColumns)

// splitWithCare reads a row that may hold quotes, and so line breaks.
func (sep separator) splitWithCare(s *scanner) error {
	text, at := s.text, 0
	for more := true; more; at++ {
		for at < len(text) && sep.padding(text[at]) {
			at++
		}
		start, closed := at, -1
		if at < len(text) && text[at] == '"' {
			if closed = closingQuote(text, at); closed < 0 {
				return errors.New("a quote opens here and is never closed")
			}
			at = closed
		}
		for at < len(text) && !sep.ends(text[at]) {
			at++
		}
		more = at < len(text) && text[at] != '\n'
		cell := trim(text[start:at])
		if closed >= 0 {
			breaks := bytes.Count(cell, newline)
			s.line += breaks
			if len(cell) == closed+1-start {
				cell = s.unquote(cell)
			} else if breaks > 0 {
				return errors.New("a quote opens here and is not closed at the end of a cell")
			}
		}
		if sep != ' ' || at > start {
			s.cells = append(s.cells, cell)
		}
		if len(s.cells) > 2*MaxColumns {
			return errTooWide
		}
	}
	s.text = text[min(at, len(text)):]
	s.line++
	return nil
}

// closingQuote finds the quote that closes the one at open, or returns -1. Two in a row stand for one.
func closingQuote(text []byte, open int) int {
	for at := open + 1; ; at += 2 {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(text) || text[at+1] != '"' {
			return at
		}
	}
}

func (s *scanner) unquote(cell []byte) []byte {
	cell = trim(cell[1 : len(cell)-1])
	if bytes.IndexByte(cell, '"') < 0 {
		return cell
	}
	return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
}

// wholeRows is the length of text up to its last line end outside quotes.
func (sep separator) wholeRows(text []byte) int {
	end := 0 // of the last stretch outside quotes that has a line end
	for at := 0; at < len(text); at++ {
		next := bytes.IndexByte(text[at:], '"')
		if next < 0 {
			next = len(text) - at
		}
		if bytes.IndexByte(text[at:at+next], '\n') >= 0 {
			end = at + next
		}
		if at += next; at < len(text) && sep.startsCell(text, at) {
			if at = closingQuote(text, at); at < 0 {
				break
			}
		}
	}
	return wholeLines(text[:end])
}

func (sep separator) startsCell(text []byte, at int) bool {
	for at > 0 && !sep.ends(text[at-1]) && sep.padding(text[at-1]) {
		at--
	}
	return at == 0 || sep.ends(text[at-1])
}
