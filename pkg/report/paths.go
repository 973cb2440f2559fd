package report

import (
	"slices"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
)

// fewWeights is the size up to which a path is plotted by the weights removed, as in Gaona and Ballesteros (2012).
const fewWeights = 100

// A stage is one size along a method's paths: each replicate's first step within it.
type stage struct {
	size  int
	steps []cell.Step
	cost  []float64 // the epochs of each step alone
}

func (s stage) summary(of func(cell.Step) float64) analysis.Summary {
	values := make([]float64, len(s.steps))
	for i, step := range s.steps {
		values[i] = of(step)
	}
	return analysis.Summarize(values)
}

func testError(s cell.Step) float64 { return s.After.Test }
func loss(s cell.Step) float64      { return s.After.Loss }

// stages returns the sizes, largest first, that at least half of the paths reach. Of many, it keeps some at even ratios.
func stages(paths [][]cell.Step, size func(cell.Step) int) (all []stage) {
	const everySize, ratio = 64, 0.95
	var sizes []int
	for _, path := range paths {
		for _, step := range path {
			sizes = append(sizes, size(step))
		}
	}
	slices.Sort(sizes)
	sizes = slices.Compact(sizes)
	at := make([]int, len(paths))
	for _, limit := range slices.Backward(sizes) {
		if len(sizes) > everySize && len(all) > 0 && float64(limit) > ratio*float64(all[len(all)-1].size) {
			continue
		}
		s := stage{size: limit}
		for i, path := range paths {
			for at[i] < len(path) && size(path[at[i]]) > limit {
				at[i]++
			}
			if at[i] < len(path) {
				cost := path[at[i]].Epochs
				if at[i] > 0 {
					cost -= path[at[i]-1].Epochs
				}
				s.steps, s.cost = append(s.steps, path[at[i]]), append(s.cost, float64(cost))
			}
		}
		if 2*len(s.steps) < len(paths) {
			break
		}
		all = append(all, s)
	}
	return all
}

// paths returns the figures and the table of what happens along the pruning paths.
func (v *view) paths() ([]document.Block, *document.Table) {
	if v.t == nil {
		return nil, nil
	}
	metric, size := analysis.PathMetric(v.data())
	byMethod, largest := make([][]stage, len(v.a.Methods)), 0
	for j, m := range v.data().Methods {
		if s := stages(m.Paths, size); len(s) > 1 && slices.ContainsFunc(m.Paths, func(path []cell.Step) bool { return len(path) > 1 }) {
			byMethod[j], largest = s, max(largest, s[0].size)
		}
	}
	if largest == 0 {
		return nil, nil
	}
	axis, x := figure.Axis{Label: capitalized(metric) + " left", Log: true, Whole: true, Reversed: true}, func(size int) int { return size }
	if metric == analysis.Weights && largest <= fewWeights {
		axis, x = figure.Axis{Label: "Weights removed", Whole: true}, func(size int) int { return largest - size }
	}
	plot := func(name, title, words string, of func(cell.Step) float64) *document.Figure {
		p := figure.Plot{X: axis, Y: figure.Axis{Label: title, Log: true}}
		for j, path := range byMethod {
			series := figure.Series{Name: v.method(j), Style: v.style(j)}
			for _, s := range path {
				summary := s.summary(of)
				series.Points = append(series.Points, figure.Point{X: float64(x(s.size)), Y: float64(summary.Median), YSpread: quartiles(summary)})
			}
			p.Series = append(p.Series, series)
		}
		return &document.Figure{
			Name: v.file(name), Drawing: p.Draw(),
			Caption: v.caption("median %s along each pruning path, after any retraining. With few methods, bands show the middle half of the replicates.", words),
		}
	}
	blocks := []document.Block{plot("paths", v.title(v.main), "test error", testError)}
	if v.data().Facts.Whole { // its few rows make the error too coarse
		blocks = append(blocks, plot("loss-paths", "Training loss", "training loss", loss))
	}
	return blocks, v.pathTable(metric, byMethod)
}

// pathTable is table I of Silvestre and Ling (2006), for every method.
func (v *view) pathTable(metric string, byMethod [][]stage) *document.Table {
	const maxShownRows, maxRows = 24, 60
	t := &document.Table{
		Name: v.file("paths"), Caption: v.caption("medians at each size along the pruning paths"),
		Note:    "Epochs are those of that step alone. The loss is summed over the training rows; for squared error it is half the sum of squares.",
		Columns: document.Columns("Method", capitalized(metric), "Epochs", "Training loss", v.title(v.main)),
	}
	for j, path := range byMethod {
		for _, s := range path {
			t.Rows = append(t.Rows, []document.Cell{
				text(v.method(j)), whole(s.size), fixed(analysis.Summarize(s.cost).Median, 0),
				number(s.summary(loss).Median), fixed(s.summary(testError).Median, v.decimals(v.main)),
			})
		}
	}
	if t.FileOnly = len(t.Rows) > maxShownRows; len(t.Rows) > maxRows { // steps.csv serves better
		return nil
	}
	return t
}
