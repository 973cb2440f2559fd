package figure

import "math"

// A Forest shows an estimated difference for each of several methods, with its bounds.
type Forest struct {
	Label  string  // of the axis
	Margin float64 // if not 0, differences below it are shaded
	Rows   []Estimate
}

// An Estimate is one row of a Forest. A bound that is infinite runs to the edge, dashed.
type Estimate struct {
	Name, Note       string
	Style            Style
	Value, Low, High float64
}

// Draw lays the chart out.
func (p Forest) Draw() *Figure {
	const rowHeight = 22
	values, names, notes := []float64{0, p.Margin}, 0.0, 0.0
	for _, r := range p.Rows {
		values = append(values, r.Value, r.Low, r.High)
		names, notes = max(names, textWidth(shorten(r.Name, maxLabel))), max(notes, textWidth(r.Note))
	}
	f := &Figure{Width: max(plotWidth, names+notes+260)}
	area := box{margin + names + 10, margin + lineHeight, f.Width - margin - notes - 10, 0}
	area.bottom = area.top + float64(len(p.Rows))*rowHeight + 8
	f.Height = area.bottom + axisHeight + margin
	x := Axis{Label: p.Label}.fit(values, 0.08)
	x.span(area.left, area.right)
	if p.Margin > 0 {
		f.rectangle(pen{fill: zone}, box{area.left, area.top, x.at(p.Margin), area.bottom})
		f.line(pen{stroke: muted, width: 1, dash: []float64{3, 3}}, point{x.at(p.Margin), area.top}, point{x.at(p.Margin), area.bottom})
		f.write(point{min(x.at(p.Margin), f.Width-30), area.top - 9}, middle, muted, "margin")
	}
	x.drawX(f, area, 0)
	f.line(pen{stroke: frame, width: 1}, point{x.at(0), area.top}, point{x.at(0), area.bottom})
	for i, r := range p.Rows {
		y := area.top + 4 + (float64(i)+0.5)*rowHeight
		f.write(point{area.left - 10, y}, end, ink, shorten(r.Name, maxLabel))
		f.write(point{area.right + 10, y}, start, muted, r.Note)
		if math.IsNaN(r.Value) {
			continue
		}
		for _, bound := range []float64{r.Low, r.High} {
			whisker := pen{stroke: r.Style.color(), width: 1.8}
			if !finite(bound) {
				whisker.width, whisker.dash = 1, []float64{2, 3}
			}
			f.line(whisker, point{x.at(r.Value), y}, point{x.at(bound), y})
		}
		switch at := (point{x.at(r.Value), y}); {
		case math.IsInf(r.Value, 1): // a mark at the edge would pass for a value
			f.write(at, end, ink, "∞")
		case math.IsInf(r.Value, -1):
			f.write(at, start, ink, "−∞")
		default:
			f.mark(r.Style, at, markRadius)
		}
	}
	return f
}
