package document

import (
	"bytes"
	"encoding/csv"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/poda-mlp/poda/pkg/result"
)

// oneLine replaces with spaces the characters that would break a line or steer a terminal.
func oneLine(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

// CSV returns the table with its numbers in full. A text that a spreadsheet would run as a formula gets an apostrophe before it.
func (t *Table) CSV() []byte {
	records := make([][]string, 1+len(t.Rows))
	for j, column := range t.Columns {
		var widest []Value
		for _, row := range t.Rows {
			if len(row[j].Values) > len(widest) {
				widest = row[j].Values
			}
		}
		for part := range max(1, len(widest)) {
			title := column.Title
			if part < len(widest) && widest[part].Label != "" {
				title += ": " + widest[part].Label
			}
			records[0] = append(records[0], result.CSVText(title))
			for i, row := range t.Rows {
				records[1+i] = append(records[1+i], row[j].field(part))
			}
		}
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(records) // a buffer takes every write
	return out.Bytes()
}

func (c Cell) field(part int) string {
	switch {
	case part < len(c.Values) && !math.IsNaN(c.Values[part].Number):
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(c.Values[part].Number+0, 'g', 12, 64), "+"))
	case part == 0 && len(c.Values) == 0:
		return result.CSVText(c.Text)
	}
	return ""
}

// Markdown returns the table in GitHub's dialect, after its caption.
func (t *Table) Markdown() []byte {
	var b bytes.Buffer
	b.WriteString(markdown(t.Caption) + "\n\n|")
	for _, c := range t.Columns {
		b.WriteString(" " + markdown(c.Title) + " |")
	}
	b.WriteString("\n|")
	for _, c := range t.Columns {
		if c.Numeric {
			b.WriteString("---:|")
		} else {
			b.WriteString(":---|")
		}
	}
	for _, row := range t.Rows {
		b.WriteString("\n|")
		for _, c := range row {
			if c.Strong {
				b.WriteString(" **" + markdown(c.Text) + "** |")
			} else {
				b.WriteString(" " + markdown(c.Text) + " |")
			}
		}
	}
	if t.Note != "" {
		b.WriteString("\n\n" + markdown(t.Note))
	}
	return append(b.Bytes(), '\n')
}

func markdown(s string) string {
	var b strings.Builder
	for _, r := range oneLine(s) {
		if strings.ContainsRune("\\`*_[]<>|&~$#", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
