package figure

import (
	"fmt"
	"slices"
	"strconv"
)

// A CriticalDifference is Demšar's (2006) diagram: methods on an axis of mean ranks,
// with bars over those that a test does not tell apart.
type CriticalDifference struct {
	Names     []string
	MeanRanks []float64
	Order     []int   // the methods from best to worst
	Bars      [][]int // runs of Order
	Ruler     float64 // the critical difference, if the test has one
	Best      string  // what rank 1 means, such as "lower error"
	Test      string  // the test and its level
}

// Draw lays the diagram out.
func (d CriticalDifference) Draw() *Figure {
	const barGap, axisY = 7, margin + 2*lineHeight + 8
	k, half := len(d.Order), (len(d.Order)+1)/2
	labels, widths := make([]string, k), [2]float64{}
	for at, j := range d.Order {
		labels[at] = fmt.Sprintf("%s (%.2f)", shorten(d.Names[j], maxLabel), d.MeanRanks[j])
		widths[at/half] = max(widths[at/half], textWidth(labels[at]))
	}
	f := &Figure{Width: max(plotWidth, widths[0]+widths[1]+2*margin+32+max(170, min(18*float64(k), 600)))}
	left, right := margin+widths[0]+16, f.Width-margin-widths[1]-16
	x := func(rank float64) float64 { return left + (right-left)*(rank-1)/float64(k-1) }
	thin := pen{stroke: ink, width: 1}

	f.write(point{left, margin + lineHeight/2}, start, muted, "← "+d.Best)
	f.line(thin, point{left, axisY}, point{right, axisY})
	every := 1 + int(textWidth(strconv.Itoa(k)+" ")/(x(2)-x(1)))
	for rank := 1; rank <= k; rank += every {
		f.line(thin, point{x(float64(rank)), axisY - 4}, point{x(float64(rank)), axisY})
		f.write(point{x(float64(rank)), axisY - 13}, middle, muted, strconv.Itoa(rank))
	}

	var ends []float64 // of the last bar in each row; bars that do not meet share one
	var bars [][]point
	for _, bar := range d.Bars {
		from, to := x(d.MeanRanks[bar[0]])-3, x(d.MeanRanks[bar[len(bar)-1]])+3
		row := slices.IndexFunc(ends, func(end float64) bool { return end+4 < from })
		if row < 0 {
			row, ends = len(ends), append(ends, 0)
		}
		ends[row] = to
		y := axisY + 10 + barGap*float64(row)
		bars = append(bars, []point{{from, y}, {to, y}})
	}
	top := axisY + 18 + barGap*float64(len(ends))
	for at, j := range d.Order {
		row, edge, gap, side := at, left-12, -4.0, end
		if at >= half {
			row, edge, gap, side = k-1-at, right+12, 4, start
		}
		y := top + float64(row)*(lineHeight+2)
		f.line(pen{stroke: muted, width: 0.8}, point{x(d.MeanRanks[j]), axisY}, point{x(d.MeanRanks[j]), y}, point{edge, y})
		f.write(point{edge + gap, y}, side, ink, labels[at])
	}
	f.draw(pen{stroke: palette[1], width: 3.5}, bars...)

	y := top + float64(half)*(lineHeight+2) + 4
	if d.Ruler > 0 {
		to := x(min(1+d.Ruler, float64(k)))
		f.draw(thin, []point{{left, y}, {to, y}}, []point{{left, y - 3}, {left, y + 3}}, []point{{to, y - 3}, {to, y + 3}})
		f.write(point{left - 6, y}, end, ink, fmt.Sprintf("CD %.2f", d.Ruler))
		y += lineHeight + 2
	}
	f.write(point{f.Width / 2, y}, middle, muted, d.Test)
	f.Height = y + lineHeight/2 + margin
	return f
}
