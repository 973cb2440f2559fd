// Package figure draws the charts of poda's reports. A Figure is a list of shapes and
// texts, laid out once and written as SVG or PDF. Series differ by shape and dash as well
// as by colour, so that they survive print and colour blindness.
package figure

import "math"

// A Figure is a finished drawing. Its unit is the CSS pixel, and y grows downwards.
type Figure struct {
	Width, Height float64
	shapes        []shape
	texts         []text // drawn over the shapes
}

type (
	point struct{ x, y float64 }
	box   struct{ left, top, right, bottom float64 }
	color uint32 // 0xRRGGBB; 0 paints nothing
)

// A pen says how a shape is painted.
type pen struct {
	stroke, fill color
	width        float64
	dash         []float64
	faint        bool // a fill that lets what is beneath show
}

// A shape is a set of polylines, closed if it is filled.
type shape struct {
	paths [][]point
	pen   pen
}

// An anchor is the share of a text's width that lies before its position.
type anchor float64

const (
	start  anchor = 0
	middle anchor = 0.5
	end    anchor = 1
)

// A text is one line, centred on the height of its position.
type text struct {
	at      point
	s       string
	anchor  anchor
	color   color
	upwards bool
}

const (
	fontSize   = 12
	lineHeight = 16
	baseline   = 4.2 // below a line's centre
	margin     = 8
	plotWidth  = 500
	plotHeight = 310
	faintness  = 0.13 // the opacity of a faint fill
	maxLabel   = 220  // the width past which a name is shortened
)

const (
	ink   color = 0x1f2933
	muted color = 0x5f6b7a
	frame color = 0x9aa5b1
	grid  color = 0xe8ebef
	zone  color = 0xe9f3ee
	white color = 0xffffff
)

// tint returns c with only a share of its strength left.
func (c color) tint(share float64) color {
	var out color
	for shift := 0; shift < 24; shift += 8 {
		out |= color(255-math.Round(share*float64(255-c>>shift&255))) << shift
	}
	return out
}

func (f *Figure) draw(p pen, paths ...[]point) {
	if len(paths) > 0 {
		f.shapes = append(f.shapes, shape{paths, p})
	}
}

func (f *Figure) line(p pen, points ...point) { f.draw(p, points) }

func (f *Figure) rectangle(p pen, b box) {
	f.line(p, point{b.left, b.top}, point{b.right, b.top}, point{b.right, b.bottom}, point{b.left, b.bottom}, point{b.left, b.top})
}

func (f *Figure) write(at point, a anchor, c color, s string) {
	if s != "" {
		f.texts = append(f.texts, text{at: at, s: printable(s), anchor: a, color: c})
	}
}

func (b box) centre() point { return point{(b.left + b.right) / 2, (b.top + b.bottom) / 2} }

func (b box) overlaps(o box) bool {
	return b.left < o.right && o.left < b.right && b.top < o.bottom && o.top < b.bottom
}

func (b box) holds(o box) bool {
	return b.left <= o.left && o.right <= b.right && b.top <= o.top && o.bottom <= b.bottom
}

func around(p point, radius float64) box {
	return box{p.x - radius, p.y - radius, p.x + radius, p.y + radius}
}

// A Style tells one series from another. Style 0 is the neutral one, for a control; 35 in a row are distinct.
type Style int

// palette is that of Okabe and Ito, without its yellow.
var palette = [...]color{0x323f4b, 0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9}

func (s Style) color() color { return palette[int(s)%len(palette)] }

func (s Style) line() pen {
	return pen{stroke: s.color(), width: 1.6, dash: [...][]float64{{5, 3}, nil, {8, 3}, nil, {2, 3}}[s%5]}
}

// outline returns the style's marker: a square, circle, triangle, diamond or upturned triangle.
func (s Style) outline(at point, radius float64) []point {
	m := [...]struct{ corners, turn, size float64 }{{4, 0.5, 1.2}, {12, 0, 1}, {3, 0, 1.35}, {4, 0, 1.25}, {3, 0.5, 1.35}}[s%5]
	return polygon(at, radius*m.size, int(m.corners), m.turn)
}

func polygon(at point, radius float64, corners int, turn float64) []point {
	points := make([]point, corners)
	for i := range points {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(corners))
		points[i] = point{at.x + radius*sin, at.y - radius*cos}
	}
	return points
}

const markRadius = 4.5

func (f *Figure) mark(s Style, at point, radius float64) {
	f.draw(pen{fill: s.color(), stroke: white, width: 0.7}, s.outline(at, radius))
}

// A key is one entry of a legend.
type key struct {
	name  string
	style Style
	line  bool
}

// legend adds rows of keys below the figure, which grows to hold them.
func (f *Figure) legend(keys []key, left float64) {
	const sample = 26
	x := math.Inf(1)
	for _, k := range keys {
		name := shorten(k.name, maxLabel)
		if x+sample+textWidth(name) > f.Width-margin {
			x, f.Height = left, f.Height+lineHeight+2
		}
		y := f.Height - margin - lineHeight/2
		if k.line {
			f.line(k.style.line(), point{x, y}, point{x + sample - 4, y})
		}
		f.mark(k.style, point{x + sample/2 - 2, y}, 4)
		f.write(point{x + sample, y}, start, ink, name)
		x += sample + textWidth(name) + 14
	}
}

func finite(values ...float64) bool {
	for _, x := range values {
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return false
		}
	}
	return true
}
