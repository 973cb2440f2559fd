package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// An Axis describes one direction of a chart. Its range comes from the data.
type Axis struct {
	Label    string
	Log      bool // where all values are positive and span a factor of 8 or more
	Whole    bool // ticks only at whole numbers
	Reversed bool
}

// reach returns the values that the axis must hold for a point. A spread down to 0 does not rule out a log scale.
func (a Axis) reach(x float64, spread Interval) []float64 {
	return append(slices.DeleteFunc(spread.ends(), func(end float64) bool { return a.Log && end == 0 }), x)
}

// A scale maps an axis's values to positions.
type scale struct {
	Axis
	low, high float64 // logarithms on a log scale
	from, to  float64
	ticks     []float64
}

// fit returns the scale that holds the finite values with a share of their range to spare at each end.
func (a Axis) fit(values []float64, spare float64) *scale {
	values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) })
	if len(values) == 0 {
		values = []float64{0, 1}
	}
	least, most := slices.Min(values), slices.Max(values)
	s := &scale{Axis: a}
	s.Log = a.Log && least > 0 && most >= 8*least
	s.low, s.high = s.transform(least), s.transform(most)
	pad := spare * (s.high - s.low)
	if s.high-s.low <= 1e-9*math.Abs(s.high) {
		pad = max(1, math.Abs(s.high)/10)
	}
	s.low, s.high = s.low-pad, s.high+pad
	if s.Log {
		s.ticks = logTicks(s.low, s.high)
	} else {
		s.ticks = linearTicks(s.low, s.high, a.Whole)
	}
	s.ticks = slices.DeleteFunc(s.ticks, func(x float64) bool { return x < 0 && least >= 0 })
	return s
}

func (s *scale) transform(x float64) float64 {
	if s.Log {
		return math.Log10(x)
	}
	return x
}

// span lays the scale between two positions.
func (s *scale) span(from, to float64) {
	if s.from, s.to = from, to; s.Reversed {
		s.from, s.to = to, from
	}
}

// at returns the position of x, held within the axis.
func (s *scale) at(x float64) float64 {
	return s.from + (s.to-s.from)*min(1, max(0, (s.transform(x)-s.low)/(s.high-s.low)))
}

func linearTicks(low, high float64, whole bool) (ticks []float64) {
	step := math.Pow(10, math.Floor(math.Log10((high-low)/7)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if (high-low)/(step*factor) <= 8 {
			step *= factor
			break
		}
	}
	if whole {
		step = max(step, 1)
	}
	for i := math.Ceil(low / step); i*step <= high && len(ticks) < 10; i++ {
		ticks = append(ticks, i*step)
	}
	return ticks
}

func logTicks(low, high float64) (ticks []float64) {
	factors := []float64{1, 2, 5}
	if high-low > 2.7 {
		factors = factors[:1]
	}
	for power := math.Floor(low); power <= high; power += math.Ceil((high - low) / 7) {
		for _, factor := range factors {
			if at := power + math.Log10(factor); low <= at && at <= high {
				ticks = append(ticks, factor*math.Pow(10, power))
			}
		}
	}
	return ticks
}

func tickLabel(x float64) string {
	s := strconv.FormatFloat(x+0, 'g', 12, 64)
	if math.Abs(x) >= 1e7 {
		rounded, _ := strconv.ParseFloat(s, 64)
		s = strconv.FormatFloat(rounded, 'g', -1, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(s)
}

// axisHeight is the room below a chart for its ticks and label.
const axisHeight = 40

// drawX draws the scale along the bottom of the area, with grid lines if asked.
func (s *scale) drawX(f *Figure, area box, lines color) {
	var taken box
	for _, tick := range s.ticks {
		x, label := s.at(tick), tickLabel(tick)
		if lines != 0 {
			f.line(pen{stroke: lines, width: 1}, point{x, area.top}, point{x, area.bottom})
		}
		half := textWidth(label)/2 + 3
		if room := (box{x - half, 0, x + half, 1}); !room.overlaps(taken) && room.right <= f.Width {
			taken = room
			f.write(point{x, area.bottom + 12}, middle, muted, label)
		}
	}
	f.line(pen{stroke: frame, width: 1}, point{area.left, area.bottom}, point{area.right, area.bottom})
	label := shorten(s.title(), f.Width-2*margin)
	f.write(point{min(area.centre().x, f.Width-margin-textWidth(label)/2), area.bottom + 31}, middle, ink, label)
}

func (s *scale) title() string {
	if s.Log {
		return s.Label + " (log scale)"
	}
	return s.Label
}

// axes lays two scales over the figure, draws them, and returns the area between.
func (f *Figure) axes(x, y *scale, lines color) box {
	widest := 0.0
	for _, tick := range y.ticks {
		widest = max(widest, textWidth(tickLabel(tick)))
	}
	area := box{margin + lineHeight + widest + 12, margin + 4, f.Width - 2*margin, f.Height - margin - axisHeight}
	x.span(area.left, area.right)
	y.span(area.bottom, area.top)
	for _, tick := range y.ticks {
		if lines != 0 {
			f.line(pen{stroke: lines, width: 1}, point{area.left, y.at(tick)}, point{area.right, y.at(tick)})
		}
		f.write(point{area.left - 6, y.at(tick)}, end, muted, tickLabel(tick))
	}
	x.drawX(f, area, lines)
	f.line(pen{stroke: frame, width: 1}, point{area.left, area.top}, point{area.left, area.bottom})
	f.texts = append(f.texts, text{point{margin + lineHeight/2, area.centre().y}, printable(shorten(y.title(), area.bottom-area.top)), middle, ink, true})
	return area
}
