package figure

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func (t text) box() box {
	width := textWidth(t.s)
	if t.upwards {
		return box{t.at.x - fontSize/2, t.at.y - width/2, t.at.x + fontSize/2, t.at.y + width/2}
	}
	left := t.at.x - float64(t.anchor)*width
	return box{left, t.at.y - fontSize/2, left + width, t.at.y + fontSize/2}
}

// Random charts, with crowds of equal points, long names and values of any size.
func TestLabelsNeverOverlapOrLeaveTheFigure(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		k, unit, origin := 2+rng.IntN(39), math.Pow(10, float64(rng.IntN(40)-20)), float64(rng.IntN(3)*rng.IntN(1000))
		value := func() float64 {
			if rng.IntN(30) == 0 {
				return []float64{math.NaN(), math.Inf(1), 0}[rng.IntN(3)]
			}
			return unit * (origin + float64(rng.IntN(1+trial%9)))
		}
		plot := Plot{X: Axis{Label: "x", Log: trial%2 == 0, Reversed: trial%3 == 0}, Y: Axis{Label: "y"}, Rules: []Rule{{At: value(), Label: "rule"}}}
		forest, diagram := Forest{Label: "loss", Margin: unit}, CriticalDifference{Best: "better", Test: "a test", Ruler: 2}
		for j := range k {
			name := strings.Repeat("name ", 1+rng.IntN(1+trial%20))
			series := Series{Name: name, Style: Style(j)}
			for range 1 + 3*(trial%4/3) {
				series.Points = append(series.Points, Point{X: value(), Y: value(), YSpread: Interval{value(), value()}})
			}
			plot.Series = append(plot.Series, series)
			forest.Rows = append(forest.Rows, Estimate{Name: name, Note: "kept", Value: value(), Low: math.Inf(-1), High: 9 * unit})
			diagram.Names, diagram.MeanRanks, diagram.Order = append(diagram.Names, name), append(diagram.MeanRanks, float64(j+1)), append(diagram.Order, j)
		}
		for kind, f := range []*Figure{plot.Draw(), forest.Draw(), diagram.Draw()} {
			if svg := f.SVG(""); bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
				t.Fatalf("trial %d, figure %d has a position that is not finite", trial, kind)
			}
			for i, a := range f.texts {
				if !(box{0, 0, f.Width, f.Height}).holds(a.box()) {
					t.Fatalf("trial %d, figure %d: %q is cut off", trial, kind, a.s)
				}
				for _, b := range f.texts[:i] {
					if a.box().overlaps(b.box()) {
						t.Fatalf("trial %d, figure %d: %q overlaps %q", trial, kind, a.s, b.s)
					}
				}
			}
		}
	}
}

func TestStylesDifferWithoutColour(t *testing.T) {
	seen := map[string]bool{}
	for s := range Style(35) {
		shape := fmt.Sprint(s.outline(point{}, 1))
		if seen[fmt.Sprint(s.color(), shape)] || shape == fmt.Sprint((s+1).outline(point{}, 1)) {
			t.Errorf("style %d looks like another", s)
		}
		seen[fmt.Sprint(s.color(), shape)] = true
	}
}

// A cell's centre must be wound round once if the cell is inside, and not at all otherwise.
func TestOutlinesEncloseExactlyTheCellsInside(t *testing.T) {
	const size = 9
	rng := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		var cells [size][size]int
		for i := range size * size {
			cells[i/size][i%size] = min(1, rng.IntN(3))
		}
		loops := outlines(size, func(column, row int) bool { return cells[row][column] == 1 })
		for i := range size * size {
			x, y, turns := float64(i%size)+0.5, float64(i/size)+0.5, 0.0
			for _, loop := range loops {
				for at, a := range loop {
					b := loop[(at+1)%len(loop)]
					turns += math.Remainder(math.Atan2(b.y-y, b.x-x)-math.Atan2(a.y-y, a.x-x), 2*math.Pi) / (2 * math.Pi)
				}
			}
			if int(math.Round(turns)) != cells[i/size][i%size] {
				t.Fatalf("%v: cell %d is wound round %g times", cells, i, turns)
			}
		}
	}
}

func TestAnInfiniteEstimateSaysSo(t *testing.T) {
	inf := math.Inf(1)
	f := Forest{Margin: 1, Rows: []Estimate{{Name: "diverged", Value: inf, Low: inf, High: inf}}}.Draw()
	if svg := string(f.SVG("")); !strings.Contains(svg, "∞") {
		t.Errorf("it is drawn like a finite one: %s", svg)
	}
}

func ExamplePlot() {
	f := Plot{
		X: Axis{Label: "Neurons", Whole: true}, Y: Axis{Label: "Test error (%)"},
		Series: []Series{{Name: "pruned", Style: 1, Points: []Point{{X: 2, Y: 9}, {X: 4, Y: 3}, {X: 8, Y: 2.5}}}},
	}.Draw()
	pdf, err := f.PDF()
	fmt.Printf("%.4s %.4s %v", f.SVG("Test error against neurons"), pdf, err)
	// Output: <svg %PDF <nil>
}
