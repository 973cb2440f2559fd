package figure

import "math"

// Regions shows how a classifier of two inputs divides their plane.
type Regions struct {
	X, Y    Axis
	Classes []string
	Samples []Sample // they set the range shown
	// Classify returns the class of each point, given as x and y in turn.
	Classify func(points []float64) []int
	// Lines are drawn where a·x + b·y + c = 0.
	Lines [][3]float64
}

// A Sample is one row of data.
type Sample struct {
	X, Y  float64
	Class int
}

// Draw lays the chart out.
func (r Regions) Draw() *Figure {
	const cells, maxKeys = 160, 12
	var xs, ys []float64
	for _, s := range r.Samples {
		xs, ys = append(xs, s.X), append(ys, s.Y)
	}
	spare, radius := 0.05, 2.0
	if len(r.Samples) <= 20 {
		spare, radius = 0.3, 6
	}
	c := chart{Figure: &Figure{Width: 340, Height: 330}, x: r.X.fit(xs, spare), y: r.Y.fit(ys, spare)}
	c.area = c.axes(c.x, c.y, 0)
	position := func(column, row float64) (x, y float64) {
		return c.x.low + (c.x.high-c.x.low)*column/cells, c.y.low + (c.y.high-c.y.low)*row/cells
	}
	points := make([]float64, 0, 2*cells*cells)
	for i := range cells * cells {
		x, y := position(float64(i%cells)+0.5, float64(i/cells)+0.5)
		points = append(points, x, y)
	}
	classes, shown := r.Classify(points), make([]bool, len(r.Classes))
	for _, class := range classes {
		if shown[class] {
			continue
		}
		shown[class] = true
		loops := outlines(cells, func(column, row int) bool { return classes[row*cells+column] == class })
		for _, loop := range loops {
			for i, p := range loop {
				loop[i] = c.at(position(p.x, p.y))
			}
		}
		c.draw(pen{fill: Style(class + 1).color().tint(0.17)}, loops...)
	}
	for _, line := range r.Lines {
		if ends := c.crossing(line); len(ends) >= 2 {
			c.line(pen{stroke: muted.tint(max(0.45, 1-float64(len(r.Lines))/60)), width: 1}, ends[0], ends[len(ends)-1])
		}
	}
	marks := make([][][]point, len(r.Classes))
	for _, s := range r.Samples {
		if finite(s.X, s.Y) {
			marks[s.Class] = append(marks[s.Class], Style(s.Class+1).outline(c.at(s.X, s.Y), radius))
		}
	}
	var keys []key
	for class, name := range r.Classes {
		c.draw(pen{fill: Style(class + 1).color()}, marks[class]...)
		keys = append(keys, key{name: name, style: Style(class + 1)})
	}
	if len(keys) <= maxKeys {
		c.legend(keys, c.area.left)
	}
	return c.Figure
}

// crossing returns where a line meets the edges of the chart.
func (c *chart) crossing(line [3]float64) (ends []point) {
	a, b, d := line[0], line[1], line[2]
	for _, x := range []float64{c.x.low, c.x.high} {
		if y := -(a*x + d) / b; c.y.low <= y && y <= c.y.high {
			ends = append(ends, c.at(x, y))
		}
	}
	for _, y := range []float64{c.y.low, c.y.high} {
		if x := -(b*y + d) / a; c.x.low < x && x < c.x.high {
			ends = append(ends, c.at(x, y))
		}
	}
	return ends
}

// outlines traces the loops round the cells of a square grid that are inside. They pass through
// the middles of the cells' edges, which smooths the steps, and holes wind the other way.
func outlines(size int, inside func(column, row int) bool) (loops [][]point) {
	in := func(x, y int) bool { return 0 <= min(x, y) && max(x, y) < size && inside(x, y) }
	steps := [4][2]int{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}
	corner := [4][2]int{{0, 0}, {1, 0}, {1, 1}, {0, 1}} // where the edge that heads each way starts
	// isEdge says that a cell has the outside on its right when its rim is walked this way.
	isEdge := func(x, y, way int) bool { return in(x, y) && !in(x+steps[(way+3)%4][0], y+steps[(way+3)%4][1]) }
	seen := make([]bool, size*size)
	for i := range seen {
		if seen[i] || !isEdge(i%size, i/size, 0) {
			continue
		}
		var loop []point
		for x, y, way := i%size, i/size, 0; way != 0 || !seen[y*size+x]; {
			seen[y*size+x] = seen[y*size+x] || way == 0
			step, right := steps[way], (way+3)%4
			loop = extend(loop, point{float64(x+corner[way][0]) + float64(step[0])/2, float64(y+corner[way][1]) + float64(step[1])/2})
			switch x2, y2 := x+step[0], y+step[1]; {
			case !in(x2, y2):
				way = (way + 1) % 4
			case isEdge(x2, y2, way):
				x, y = x2, y2
			default:
				x, y, way = x2+steps[right][0], y2+steps[right][1], right
			}
		}
		loops = append(loops, loop)
	}
	return loops
}

// extend adds a point to a path, in place of the last one if that lies on the way.
func extend(path []point, p point) []point {
	if n := len(path); n >= 2 {
		if a, b := path[n-2], path[n-1]; math.Abs((b.x-a.x)*(p.y-a.y)-(b.y-a.y)*(p.x-a.x)) < 1e-9 {
			path = path[:n-1]
		}
	}
	return append(path, p)
}
