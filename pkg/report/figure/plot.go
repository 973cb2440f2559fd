package figure

import (
	"math"
	"slices"
)

// A Plot is a chart of series between two axes. Points that are not finite are left out.
type Plot struct {
	X, Y   Axis
	Series []Series
	Rules  []Rule
}

// A Series is a line through its points, named in a legend, or a single point with its name beside it.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// A Point is a position with an optional spread, which a single point shows as whiskers and a line as a band.
type Point struct {
	X, Y             float64
	XSpread, YSpread Interval
}

// An Interval is a range of values. The zero Interval is not drawn.
type Interval struct{ Low, High float64 }

func (i Interval) ends() []float64 {
	if i == (Interval{}) || !finite(i.Low, i.High) {
		return nil
	}
	return []float64{i.Low, i.High}
}

// A Rule is a dashed reference line across a plot, at a value of Y or, if Vertical, of X.
type Rule struct {
	At       float64
	Vertical bool
	Label    string
}

// maxBands is the number of lines past which their bands would only hide each other.
const maxBands = 4

// Draw lays the plot out.
func (p Plot) Draw() *Figure {
	var lines, dots []Series
	var xs, ys []float64
	for _, s := range p.Series {
		s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(q Point) bool { return !finite(q.X, q.Y) })
		if len(s.Points) == 1 {
			dots = append(dots, s)
		} else if len(s.Points) > 1 {
			lines = append(lines, s)
		}
	}
	for i, s := range slices.Concat(lines, dots) {
		for j := range s.Points {
			q := &s.Points[j]
			if i < len(lines) && len(lines) > maxBands {
				q.YSpread = Interval{}
			}
			xs, ys = append(xs, p.X.reach(q.X, q.XSpread)...), append(ys, p.Y.reach(q.Y, q.YSpread)...)
		}
	}
	for _, r := range p.Rules {
		if r.Vertical {
			xs = append(xs, r.At)
		} else {
			ys = append(ys, r.At)
		}
	}
	c := chart{Figure: &Figure{Width: plotWidth, Height: plotHeight}, x: p.X.fit(xs, 0.07), y: p.Y.fit(ys, 0.09)}
	if len(dots) > 10 {
		c.Width, c.Height = 2*plotWidth-100, 1.5*plotHeight
	}
	c.area = c.axes(c.x, c.y, grid)
	c.bands(lines)
	c.rules(p.Rules)
	keys := c.lines(lines)
	c.legend(append(keys, c.dots(dots)...), c.area.left)
	return c.Figure
}

// A chart is a figure with axes, which remembers where labels must not go.
type chart struct {
	*Figure
	x, y  *scale
	area  box
	taken []box
}

func (c *chart) at(x, y float64) point { return point{c.x.at(x), c.y.at(y)} }

func (c *chart) rules(rules []Rule) {
	for _, r := range rules {
		if !finite(r.At) {
			continue
		}
		from, to := point{c.area.left, c.y.at(r.At)}, point{c.area.right, c.y.at(r.At)}
		if r.Vertical {
			from, to = point{c.x.at(r.At), c.area.top}, point{c.x.at(r.At), c.area.bottom}
		}
		c.line(pen{stroke: muted, width: 1, dash: []float64{3, 3}}, from, to)
		c.taken = append(c.taken, box{from.x - 1, from.y - 1, to.x + 1, to.y + 1})
		for _, offset := range []point{{4, -9}, {4, 9}, {-4 - textWidth(r.Label), 9}, {4, 27}} {
			if room := labelBox(point{from.x + offset.x, from.y + offset.y}, r.Label); r.Label != "" && c.free(room) {
				c.label(room, muted, r.Label)
				break
			}
		}
	}
}

func (c *chart) bands(lines []Series) {
	for _, s := range lines {
		var upper, lower []point
		for _, q := range s.Points {
			if q.YSpread.ends() != nil {
				upper, lower = append(upper, c.at(q.X, q.YSpread.High)), append(lower, c.at(q.X, q.YSpread.Low))
			}
		}
		if slices.Reverse(lower); len(lower) > 1 {
			c.line(pen{fill: s.Style.color(), faint: true}, append(upper, lower...)...)
		}
	}
}

func (c *chart) lines(lines []Series) (keys []key) {
	for n, s := range lines {
		path := make([]point, len(s.Points))
		for i, q := range s.Points {
			path[i] = c.at(q.X, q.Y)
		}
		c.draw(s.Style.line(), path)
		// A few markers, staggered between the lines, tell them apart without colour.
		stride := 1 + len(path)*len(lines)/60
		for i := n % min(stride, len(path)); i < len(path); i += max(stride, len(path)/10) {
			c.mark(s.Style, path[i], 3.2)
		}
		if s.Name != "" {
			keys = append(keys, key{s.Name, s.Style, true})
		}
	}
	return keys
}

// dots draws single points with their names, and returns the keys of those that had no room for one.
func (c *chart) dots(dots []Series) (keys []key) {
	for _, s := range dots {
		q, whisker := s.Points[0], pen{stroke: s.Style.color().tint(0.5), width: 1.3}
		if q.XSpread.ends() != nil {
			c.line(whisker, c.at(q.XSpread.Low, q.Y), c.at(q.XSpread.High, q.Y))
		}
		if q.YSpread.ends() != nil {
			c.line(whisker, c.at(q.X, q.YSpread.Low), c.at(q.X, q.YSpread.High))
		}
		c.taken = append(c.taken, around(c.at(q.X, q.Y), markRadius+1))
	}
	for _, s := range dots {
		if s.Name != "" && !c.labelNear(c.at(s.Points[0].X, s.Points[0].Y), s) {
			keys = append(keys, key{name: s.Name, style: s.Style})
		}
	}
	for _, s := range dots {
		c.mark(s.Style, c.at(s.Points[0].X, s.Points[0].Y), markRadius)
	}
	return keys
}

// labelNear puts the name, in a dark shade of its colour, in the nearest free place round its point.
func (c *chart) labelNear(at point, s Series) bool {
	name := shorten(s.Name, maxLabel)
	width := textWidth(name)
	for distance := 11.0; distance < 130; distance += 9 {
		for _, degrees := range []float64{45, 135, -45, -135, 0, 180, 90, -90, 22, 158, -22, -158, 68, 112, -68, -112} {
			sin, cos := math.Sincos(degrees * math.Pi / 180)
			tip := point{at.x + distance*cos, at.y - distance*sin}
			before := min(1, max(0, 0.5-2*cos)) // the share of the name to the left of the tip
			room := labelBox(point{tip.x - before*width, tip.y - 5*sin}, name)
			if !c.free(room) || distance > 11 && c.crossesText(at, tip) {
				continue
			}
			if distance > 11 || c.crowded(at) {
				c.line(pen{stroke: s.Style.color(), width: 0.6}, at, tip)
			}
			c.label(room, s.Style.color().shade(), name)
			return true
		}
	}
	return false
}

// crowded reports whether anything but the point's own marker is close enough to claim its label.
func (c *chart) crowded(at point) bool {
	near := 0
	for _, b := range c.taken {
		if b.overlaps(around(at, 14)) {
			near++
		}
	}
	return near > 1
}

func (c *chart) crossesText(from, to point) bool {
	for share := 0.2; share < 1; share += 0.1 {
		spot := around(point{from.x + share*(to.x-from.x), from.y + share*(to.y-from.y)}, 1)
		if slices.ContainsFunc(c.taken, func(b box) bool { return b.bottom-b.top == labelHeight && b.overlaps(spot) }) {
			return true
		}
	}
	return false
}

const labelHeight = 14

func labelBox(left point, s string) box {
	top := math.Round(left.y) - labelHeight/2
	return box{left.x - 1, top, left.x + textWidth(s) + 2, top + labelHeight}
}

func (c *chart) free(room box) bool {
	return c.area.holds(room) && !slices.ContainsFunc(c.taken, room.overlaps)
}

func (c *chart) label(room box, ink color, s string) {
	c.taken = append(c.taken, room)
	c.rectangle(pen{fill: white}, box{room.left, room.top + 1, room.right, room.bottom - 1})
	c.write(point{room.left + 1, room.centre().y}, start, ink, s)
}

// shade darkens a colour until it is legible as text.
func (c color) shade() color { return c - c>>2&0x3f3f3f }
