package figure

import (
	"fmt"
	"html"
	"math"
	"strconv"
)

// SVG returns the figure as an element that stands alone as a file or inside HTML.
// The description is what a screen reader says.
func (f *Figure) SVG(description string) []byte {
	width, height := math.Ceil(f.Width), math.Ceil(f.Height)
	b := fmt.Appendf(make([]byte, 0, 8<<10),
		`<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" viewBox="0 0 %[1]g %[2]g" role="img" aria-label="%s" `+
			`font-family="%s" font-size="%d" stroke-linejoin="round"><rect width="%[1]g" height="%[2]g" fill="#fff"/>`,
		width, height, html.EscapeString(printable(description)), fontFamily, fontSize)
	for _, s := range f.shapes {
		b = s.appendSVG(b)
	}
	for _, t := range f.texts {
		b = t.appendSVG(b)
	}
	return append(b, "\n</svg>\n"...)
}

func (s shape) appendSVG(b []byte) []byte {
	b = append(b, "\n<path d=\""...)
	for _, path := range s.paths {
		separator := byte('M')
		for _, p := range path {
			b = appendLength(append(appendLength(append(b, separator), p.x), ' '), p.y)
			separator = ' '
		}
		if s.pen.fill != 0 {
			b = append(b, 'Z')
		}
	}
	if s.pen.fill == 0 {
		b = append(b, `" fill="none"`...)
	} else {
		b = fmt.Appendf(b, `" fill="#%06x"`, uint32(s.pen.fill))
	}
	if s.pen.faint {
		b = fmt.Appendf(b, ` opacity="%g"`, faintness)
	}
	if s.pen.stroke != 0 {
		b = append(appendLength(fmt.Appendf(b, ` stroke="#%06x" stroke-width="`, uint32(s.pen.stroke)), s.pen.width), '"')
	}
	if s.pen.dash != nil {
		b = fmt.Appendf(b, ` stroke-dasharray="%g %g"`, s.pen.dash[0], s.pen.dash[1])
	}
	return append(b, "/>"...)
}

func (t text) appendSVG(b []byte) []byte {
	b = fmt.Appendf(b, "\n"+`<text x="%.1f" y="%.1f" fill="#%06x"`, t.at.x, t.at.y+baseline, uint32(t.color))
	switch t.anchor {
	case middle:
		b = append(b, ` text-anchor="middle"`...)
	case end:
		b = append(b, ` text-anchor="end"`...)
	}
	if known(t.s) { // so that a browser with other fonts still sets it as wide as it was measured
		b = fmt.Appendf(b, ` textLength="%.1f" lengthAdjust="spacingAndGlyphs"`, textWidth(t.s))
	}
	if t.upwards {
		b = fmt.Appendf(b, ` transform="rotate(-90 %.1f %.1f)"`, t.at.x, t.at.y)
	}
	return fmt.Appendf(b, ">%s</text>", html.EscapeString(t.s))
}

func appendLength(b []byte, x float64) []byte {
	return strconv.AppendFloat(b, math.Round(10*x)/10, 'f', -1, 64)
}
