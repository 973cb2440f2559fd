package scale

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
)

// A Result is a finished sweep.
type Result struct {
	Name    string // of the study
	Weak    bool
	Testbed string  // in words
	Points  []Point // by rising number of workers; the first is the baseline
}

// Seconds returns the median time of the point's runs.
func (p Point) Seconds() float64 {
	times := slices.Sorted(slices.Values(p.Times))
	return (times[(len(times)-1)/2] + times[len(times)/2]).Seconds() / 2
}

// Throughput returns the cells per second.
func (p Point) Throughput() float64 { return float64(p.Cells) / p.Seconds() }

// SpeedUp returns a point's throughput over the baseline's.
func (r *Result) SpeedUp(p Point) float64 { return p.Throughput() / r.Points[0].Throughput() }

// Efficiency returns the speed-up over the ideal one, which is the ratio of the workers.
func (r *Result) Efficiency(p Point) float64 { return r.SpeedUp(p) / r.ideal(p) }

func (r *Result) ideal(p Point) float64 { return float64(p.Workers) / float64(r.Points[0].Workers) }

// Document returns the table and the plots.
func (r *Result) Document() *document.Document {
	title := "Strong scaling of " + r.Name
	if r.Weak {
		title = "Weak scaling of " + r.Name
	}
	section := document.Section{Title: title}
	section.Add(
		document.Paragraph(fmt.Sprintf("On %s; %s of each.", r.Testbed, count(len(r.Points[0].Times), "run"))),
		r.table(),
		&document.Figure{Name: "scale", Caption: "Speed-up and efficiency. The band spans the fastest and slowest run.", Drawing: r.plots()})
	return &document.Document{Title: r.Name, Sections: []document.Section{section}}
}

func (r *Result) table() *document.Table {
	t := &document.Table{
		Name:    "scale",
		Note:    "Seconds is the median, from submission until the last cell is recorded. Speed-up and efficiency are relative to the first row.",
		Columns: document.Columns("Workers", "Cells", "Seconds", "Fastest", "Slowest", "Cells/s", "Speed-up", "Efficiency"),
	}
	t.Columns[0].Numeric = true
	whole := func(n int) document.Cell { return document.Number(strconv.Itoa(n), float64(n)) }
	number := func(x float64) document.Cell { return document.Number(analysis.Digits(x), x) }
	for _, p := range r.Points {
		t.Rows = append(t.Rows, []document.Cell{
			whole(p.Workers), whole(p.Cells), number(p.Seconds()), number(slices.Min(p.Times).Seconds()), number(slices.Max(p.Times).Seconds()),
			number(p.Throughput()), document.Number(fmt.Sprintf("%.2f", r.SpeedUp(p)), r.SpeedUp(p)),
			document.Number(fmt.Sprintf("%.0f%%", 100*r.Efficiency(p)), r.Efficiency(p)),
		})
	}
	return t
}

func (r *Result) plots() *figure.Figure {
	ideal, speedUp, efficiency := figure.Series{Name: "ideal"}, figure.Series{Name: "measured", Style: 1}, figure.Series{Name: "measured", Style: 1}
	for _, p := range r.Points {
		spread := func(y float64) figure.Point { // both measures fall in inverse proportion to the time
			low, high := y*p.Seconds()/slices.Max(p.Times).Seconds(), y*p.Seconds()/slices.Min(p.Times).Seconds()
			return figure.Point{X: float64(p.Workers), Y: y, YSpread: figure.Interval{Low: low, High: high}}
		}
		ideal.Points = append(ideal.Points, figure.Point{X: float64(p.Workers), Y: r.ideal(p)})
		speedUp.Points = append(speedUp.Points, spread(r.SpeedUp(p)))
		efficiency.Points = append(efficiency.Points, spread(100*r.Efficiency(p)))
	}
	workers := figure.Axis{Label: "Workers", Log: true, Whole: true}
	return figure.Beside(
		figure.Plot{X: workers, Y: figure.Axis{Label: "Speed-up", Log: true}, Series: []figure.Series{ideal, speedUp}}.Draw(),
		figure.Plot{X: workers, Y: figure.Axis{Label: "Efficiency (%)"}, Series: []figure.Series{efficiency}, Rules: []figure.Rule{{At: 100, Label: "ideal"}}}.Draw())
}
