package document

import (
	"bytes"
	_ "embed" // for the style sheet
	"fmt"
	"html"
	"strings"
)

//go:embed style.css
var styleSheet string

// HTML returns the document as one page that runs no script and loads nothing.
func (d *Document) HTML() []byte {
	var p page
	p.printf(`<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,"><title>%s</title>
<style>
`, d.Title)
	p.WriteString(styleSheet)
	p.printf("</style></head><body><main>\n<header><h1>%s</h1><p>%s</p></header>\n", d.Title, d.Subtitle)
	for i, s := range d.Sections {
		p.section(i, s)
		if i == 0 {
			p.contents(d.Sections)
		}
	}
	p.WriteString("</main></body></html>\n")
	return p.Bytes()
}

type page struct{ bytes.Buffer }

// printf escapes every string among its arguments.
func (p *page) printf(format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = html.EscapeString(strings.ToValidUTF8(s, "\ufffd"))
		}
	}
	fmt.Fprintf(p, format, args...)
}

func (p *page) contents(sections []Section) {
	if len(sections) < 5 {
		return
	}
	p.WriteString("<nav>")
	for i, s := range sections {
		if i > 0 && !s.Folded {
			p.printf(`<a href="#s%d">%s</a>`, i, s.Title)
		}
	}
	p.WriteString("</nav>\n")
}

func (p *page) section(index int, s Section) {
	switch {
	case s.Folded:
		p.printf(`<details id="s%d"><summary><h2>%s <small>%s</small></h2></summary>`, index, s.Title, s.Note)
		defer p.WriteString("</details>\n")
	case s.Lead:
		p.printf(`<section id="s%d" class="lead"><h2>%s <small>%s</small></h2>`, index, s.Title, s.Note)
		defer p.WriteString("</section>\n")
	default:
		p.printf(`<section id="s%d"><h2>%s <small>%s</small></h2>`, index, s.Title, s.Note)
		defer p.WriteString("</section>\n")
	}
	for _, block := range s.Blocks {
		p.block(block)
	}
}

func (p *page) block(block Block) {
	switch b := block.(type) {
	case Heading:
		p.printf("<h3>%s</h3>\n", string(b))
	case Paragraph:
		p.printf("<p>%s</p>\n", string(b))
	case Warning:
		p.printf("<p class=\"warning\">%s</p>\n", string(b))
	case Code:
		p.printf("<pre>%s</pre>\n", string(b))
	case List:
		p.WriteString("<ul>")
		for _, item := range b {
			p.printf("<li>%s</li>\n", item)
		}
		p.WriteString("</ul>\n")
	case *Table:
		if !b.FileOnly {
			p.table(b)
		}
	case *Figure:
		if !b.FileOnly {
			p.printf(`<figure style="--width:%.0fpx"><div class="scroll">`, b.Drawing.Width)
			p.Write(b.Drawing.SVG(b.Caption))
			p.printf("</div><figcaption>%s</figcaption></figure>\n", b.Caption)
		}
	}
}

func (p *page) table(t *Table) {
	class := "table"
	if t.Narrow {
		class += " narrow"
	}
	p.printf(`<div class="%s"><p class="caption">%s</p><div class="scroll"><table><thead><tr>`, class, t.Caption)
	for _, c := range t.Columns {
		p.WriteString("<th")
		p.cell(c, Cell{Text: c.Title})
	}
	p.WriteString("</thead><tbody>\n")
	for _, row := range t.Rows {
		p.WriteString("<tr>")
		for j, c := range row {
			p.WriteString("<td")
			p.cell(t.Columns[j], c)
		}
		p.WriteByte('\n')
	}
	p.printf("</tbody></table></div><p class=\"note\">%s</p></div>\n", t.Note)
}

// cell finishes an open tag, which the next cell or row closes.
func (p *page) cell(column Column, c Cell) {
	if column.Numeric {
		p.WriteString(` class="n"`)
	}
	if c.Shade > 0 {
		p.printf(` style="background:rgba(0,114,178,%.2f)"`, 0.08+0.4*min(1, c.Shade))
	} else if c.Bar > 0 {
		p.printf(` style="--bar:%.0f%%"`, 100*min(1, c.Bar))
	}
	switch {
	case c.Tone != "":
		p.printf(`><span class="%s">%s</span>`, string(c.Tone), c.Text)
	case c.Strong:
		p.printf("><b>%s</b>", c.Text)
	default:
		p.printf(">%s", c.Text)
	}
}
