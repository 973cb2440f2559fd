// Package document holds a report as sections of text, tables and figures, and formats it:
// the whole as one HTML file, tables as CSV, Markdown, LaTeX or terminal text, and figures
// as SVG and PDF. Every string is plain text, and stays text in every format.
package document

import "github.com/poda-mlp/poda/pkg/report/figure"

// A Document is a report.
type Document struct {
	Title, Subtitle string
	Sections        []Section
}

// A Section is a titled run of blocks.
type Section struct {
	Title  string
	Note   string // a few words beside the title
	Lead   bool   // set apart, as the answer is
	Folded bool   // shown only on request
	Blocks []Block
}

// Add appends blocks, leaving out nil tables and empty paragraphs and lists.
func (s *Section) Add(blocks ...Block) {
	for _, b := range blocks {
		if !b.empty() {
			s.Blocks = append(s.Blocks, b)
		}
	}
}

// A Block is a Heading, Paragraph, Warning, List, Code, *Table or *Figure.
type Block interface{ empty() bool }

type (
	// A Heading opens a part of a section.
	Heading string
	// A Paragraph is running text.
	Paragraph string
	// A Warning is a paragraph that must not be missed.
	Warning string
	// A List is a bulleted list.
	List []string
	// Code is shown as it is typed.
	Code string
)

// A Table has a header and rows of the same width.
type Table struct {
	Name     string // of its files; none are written without one
	Caption  string
	Note     string // what a reader needs to know of its columns
	Columns  []Column
	Rows     [][]Cell
	FileOnly bool // left out of the HTML page
	Narrow   bool // may stand beside another
}

// A Column describes one column of a table.
type Column struct {
	Title   string
	Numeric bool // set flush right
}

// A Cell is a text, and optionally the numbers behind it.
type Cell struct {
	Text string
	// Values are written to CSV in place of the text, in full. A cell with several
	// spreads over as many columns there, each named by the column's title and its Label.
	Values []Value
	Strong bool
	Tone   Tone
	Shade  float64 // from 0 to 1, as in a heat map
	Bar    float64 // from 0 to 1, the length of a bar behind the text
}

// A Value is a number that a cell shows. NaN is an empty field.
type Value struct {
	Label  string
	Number float64
}

// A Tone colours a verdict. The text must say the same without it.
type Tone string

// The tones.
const (
	Good   Tone = "good"
	Bad    Tone = "bad"
	Unsure Tone = "unsure"
)

// A Figure is a drawing with its caption. Figures that follow each other share a row where they fit.
type Figure struct {
	Name     string // of its files; none are written without one
	Caption  string
	Drawing  *figure.Figure
	FileOnly bool // left out of the HTML page
}

func (b Heading) empty() bool   { return b == "" }
func (b Paragraph) empty() bool { return b == "" }
func (b Warning) empty() bool   { return b == "" }
func (b List) empty() bool      { return len(b) == 0 }
func (b Code) empty() bool      { return b == "" }
func (b *Table) empty() bool    { return b == nil || len(b.Rows) == 0 }
func (b *Figure) empty() bool   { return b == nil }

// Columns returns a first column of names, and numeric ones after it.
func Columns(names string, numeric ...string) []Column {
	columns := []Column{{Title: names}}
	for _, title := range numeric {
		columns = append(columns, Column{Title: title, Numeric: true})
	}
	return columns
}

// Number returns a cell that shows x as text.
func Number(text string, x float64) Cell { return Cell{Text: text, Values: []Value{{Number: x}}} }
