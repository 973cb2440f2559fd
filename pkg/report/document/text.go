package document

import (
	"bytes"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
)

// lineWidth is where running text wraps in a terminal.
const lineWidth = 100

// Text returns the document's sections for a terminal, without figures or the notes of tables.
func (d *Document) Text() []byte {
	var b bytes.Buffer
	for i, s := range d.Sections {
		if i > 0 {
			b.WriteByte('\n')
		}
		if s.Note != "" {
			s.Title += ": " + s.Note
		}
		if s.Title != "" {
			b.WriteString(oneLine(s.Title) + "\n")
		}
		for _, block := range s.Blocks {
			b.WriteString(blockText(block))
		}
	}
	return b.Bytes()
}

func blockText(block Block) (s string) {
	switch b := block.(type) {
	case Heading:
		return "\n" + oneLine(string(b)) + "\n"
	case Paragraph:
		return wrap("  ", string(b))
	case Warning:
		return wrap("  ! ", string(b))
	case List:
		for _, item := range b {
			s += wrap("  - ", item)
		}
	case Code:
		for line := range strings.Lines(string(b)) {
			s += "    " + strings.TrimRight(oneLine(line), " ") + "\n"
		}
	case *Table:
		if !b.FileOnly {
			return b.text()
		}
	}
	return s
}

func wrap(prefix, s string) string {
	var b strings.Builder
	b.WriteString(prefix)
	column := len(prefix)
	for i, word := range strings.Fields(oneLine(s)) {
		width := text.StringWidth(word)
		if i > 0 && column+1+width > lineWidth {
			b.WriteString("\n" + strings.Repeat(" ", len(prefix)))
			column = len(prefix)
		} else if i > 0 {
			b.WriteByte(' ')
			column++
		}
		b.WriteString(word)
		column += width
	}
	return b.String() + "\n"
}

func (t *Table) text() string {
	lines := make([]string, 1+len(t.Rows))
	for j, c := range t.Columns {
		cells, width := []string{oneLine(c.Title)}, 0
		for _, row := range t.Rows {
			cells = append(cells, oneLine(row[j].Text))
		}
		for _, cell := range cells {
			width = max(width, text.StringWidth(cell))
		}
		for i, cell := range cells {
			if pad := strings.Repeat(" ", width-text.StringWidth(cell)); c.Numeric {
				lines[i] += "  " + pad + cell
			} else {
				lines[i] += "  " + cell + pad
			}
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ") + "\n"
	}
	return strings.Join(lines, "")
}
