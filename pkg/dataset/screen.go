package dataset

import (
	"bytes"
	"math"
	"regexp"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
)

// This file finds the rows and columns that are in a table without being data.

var summaryTitle = regexp.MustCompile(`(?i)^((grand|sub|overall)[ -]?)?(totale?s?|sum|summe|soma|suma|gesamt|average|avg\.?|mean|média|media|median|std\.?( ?dev\.?)?|sd)( ranks?)? ?:?$`)

// leaveOutSummaries takes rows of totals and averages off the foot of the table.
func (l *loader) leaveOutSummaries(g *grid) {
	const most = 5
	for row := g.rows() - 1; row >= max(2, g.rows()-most); row-- {
		if j, title := g.summaryTitle(row); title != "" && !l.levels[j].has(title) {
			l.notef("left out line %d, which is headed %s", g.lines[row], tabular.Quote(title))
		} else if g.sumsUp(row) {
			l.notef("left out line %d, which holds the sums of the rows above", g.lines[row])
		} else {
			return
		}
		g.leaveOut(row)
		for j := range g.width {
			if isMissing(*g.at(row, j)) {
				g.missing[j]--
			}
		}
	}
}

// summaryTitle returns a row's first cell and its column, if that is a word such as Total which its column has nowhere else.
func (g *grid) summaryTitle(last int) (j int, _ string) {
	for j < g.width-1 && isMissing(*g.at(last, j)) {
		j++
	}
	var title []byte
	for row, text := range g.textsOf(j) {
		if row == last && summaryTitle.Match(text) {
			title = text
		}
	}
	for row, text := range g.textsOf(j) {
		if title == nil || row < last && bytes.Equal(text, title) {
			return j, ""
		}
	}
	return j, string(title)
}

// sumsUp reports whether all of a row's numbers, and at least two, are the sums of several above them.
func (g *grid) sumsUp(last int) bool {
	sums := 0
	for j := range g.width {
		total := *g.at(last, j)
		if total == unread || isMissing(total) {
			continue
		}
		sum, size, terms := 0.0, 0.0, 0
		for row := range last {
			if v := *g.at(row, j); v != unread && !isMissing(v) && v != 0 {
				sum, size, terms = sum+float64(v), size+math.Abs(float64(v)), terms+1
			}
		}
		if math.Abs(sum-float64(total)) > 1e-6*size {
			return false
		}
		if terms >= 3 && total != 0 {
			sums++
		}
	}
	return sums >= 2
}

var (
	idName    = regexp.MustCompile(`^(?i:id|index|idx|no\.?|nr\.?|#|row|row[ _]?(no|num|number|names?)|serial)$|[ _.-](?i:id)$|[a-z](Id|ID)$`)
	indexName = regexp.MustCompile(`^Unnamed: \d+$`) // what pandas calls its own index when it reads it back
)

// numbersRows reports whether column j only tells rows apart: whole numbers that count up by one,
// or that are all different under a name such as id, or that are a shuffled count from 0 or 1.
func (g *grid) numbersRows(j int, name string) bool {
	const enough = 10 // rows, for a run of numbers not to be chance
	named := idName.MatchString(name)
	seen := make(map[float32]bool)
	rows, counting, low, high := 0, true, unread, -unread
	for _, v := range g.column(j) {
		if v != float32(math.Trunc(float64(v))) || !named && (v < 0 || !counting && v > float32(g.rows())) {
			return false
		}
		if counting = counting && (rows == 0 || float64(v) == float64(high)+1); !counting && math.Abs(float64(v)) < 1<<24 { // beyond, float32 merges neighbours
			if seen[v] {
				return false
			}
			seen[v] = true
		}
		rows, low, high = rows+1, min(low, v), max(high, v)
	}
	return named && rows > 2 || rows >= enough && (counting || low <= 1 && int(high-low) == rows-1)
}

// span reports whether column j has any value, and whether it has two that differ.
func (g *grid) span(j int) (filled, varies bool) {
	first := missing
	for _, v := range g.column(j) {
		if isMissing(first) {
			first = v
		} else if v != first && !isMissing(v) {
			return true, true
		}
	}
	return !isMissing(first), false
}

// coarse reports whether column j varies only in the last digits that a float32 has, as the times of one hour do.
func (g *grid) coarse(j int) bool {
	const steps = 100
	low, high := unread, -unread
	for _, v := range g.column(j) {
		if isMissing(v) {
			continue
		}
		if low, high = min(low, v), max(high, v); high-low > steps*(math.Nextafter32(high, unread)-high) {
			return false
		}
	}
	return true
}

const rowsToSuspect = 8 // in fewer, a column can match the label by chance

// recodesClasses reports whether the values of column j and the classes in another column pair off one to one.
func (g *grid) recodesClasses(j, label, classes int) bool {
	valueOf, classOf := make(map[float32]float32), make(map[float32]float32)
	rows := 0
	for row, v := range g.column(j) {
		if isMissing(v) {
			continue
		}
		class := *g.at(row, label)
		if known, ok := valueOf[class]; ok && known != v {
			return false
		}
		if known, ok := classOf[v]; ok && known != class {
			return false
		}
		valueOf[class], classOf[v] = v, class
		rows++
	}
	return len(valueOf) == classes && rows >= max(rowsToSuspect, 2*classes, g.rows()/2)
}

// recodesTarget reports whether column j is a target in other units: a straight line through all rows.
func (g *grid) recodesTarget(j, target int) bool {
	var n, meanX, meanY, xx, yy, xy float64
	offLine := func(share float64) bool { return xx*yy-xy*xy > share*xx*yy } // 1 - r² > share
	for row, v := range g.column(j) {
		if isMissing(v) {
			continue
		}
		x, y := float64(v), float64(*g.at(row, target))
		dx, dy := x-meanX, y-meanY
		n++
		meanX, meanY = meanX+dx/n, meanY+dy/n
		xx, yy, xy = xx+dx*(x-meanX), yy+dy*(y-meanY), xy+dx*(y-meanY)
		if int(n)%1024 == 0 && offLine(0.1) {
			return false
		}
	}
	return int(n) >= max(rowsToSuspect, g.rows()/2) && xx*yy > 0 && !offLine(1e-9)
}
