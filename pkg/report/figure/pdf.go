package figure

import (
	"bytes"
	"fmt"
	"strings"
	"time"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

// PDF returns the figure as one page of its own size, with its font embedded and its text
// searchable. A character that the font lacks is written as its code point.
func (f *Figure) PDF() ([]byte, error) {
	pdf := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: f.Width, Ht: f.Height}})
	pdf.SetCreationDate(time.Unix(0, 0).UTC()) // the same figure gives the same bytes
	pdf.SetModificationDate(time.Unix(0, 0).UTC())
	pdf.SetCatalogSort(true)
	pdf.AddUTF8FontFromBytes("sans", "", liberationsansregular.TTF)
	pdf.AddPage()
	pdf.SetFont("sans", "", fontSize)
	pdf.SetLineJoinStyle("round")
	for _, s := range f.shapes {
		s.drawPDF(pdf)
	}
	for _, t := range f.texts {
		t.drawPDF(pdf)
	}
	var out bytes.Buffer
	err := pdf.Output(&out)
	return out.Bytes(), err
}

func (c color) rgb() (r, g, b int) { return int(c >> 16), int(c >> 8 & 255), int(c & 255) }

func (s shape) drawPDF(pdf *fpdf.Fpdf) {
	if s.pen.faint {
		pdf.SetAlpha(faintness, "Normal")
		defer pdf.SetAlpha(1, "Normal")
	}
	style := ""
	if s.pen.fill != 0 {
		style = "F"
		pdf.SetFillColor(s.pen.fill.rgb())
	}
	if s.pen.stroke != 0 {
		style += "D"
		pdf.SetDrawColor(s.pen.stroke.rgb())
		pdf.SetLineWidth(s.pen.width)
		pdf.SetDashPattern(s.pen.dash, 0)
	}
	for _, path := range s.paths {
		pdf.MoveTo(path[0].x, path[0].y)
		for _, p := range path[1:] {
			pdf.LineTo(p.x, p.y)
		}
		if s.pen.fill != 0 {
			pdf.ClosePath()
		}
	}
	pdf.DrawPath(style)
}

func (t text) drawPDF(pdf *fpdf.Fpdf) {
	var spelled strings.Builder
	for _, r := range t.s {
		if _, ok := advance(r); ok {
			spelled.WriteRune(r)
		} else {
			fmt.Fprintf(&spelled, "[%U]", r)
		}
	}
	pdf.SetTextColor(t.color.rgb())
	if t.upwards {
		pdf.TransformBegin()
		defer pdf.TransformEnd()
		pdf.TransformRotate(90, t.at.x, t.at.y)
	}
	pdf.Text(t.at.x-float64(t.anchor)*textWidth(spelled.String()), t.at.y+baseline, spelled.String())
}
