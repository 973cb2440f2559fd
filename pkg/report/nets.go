package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/train"
)

// nets returns what the cells' details show: regions, curves, confusion matrices and costs.
func (v *view) nets() (blocks []document.Block) {
	if v.t == nil {
		return nil
	}
	d, shown := v.data(), v.featured()
	for _, j := range shown {
		if m := d.Methods[j].Model; m != nil && len(d.Sample) > 0 {
			blocks = append(blocks, &document.Figure{
				Name: v.file(v.method(j) + "-regions"), Drawing: Regions(m, d.Sample),
				Caption: v.caption("%s in the first replicate, with %s and %s. Each grey line is where a first-layer unit's net input is 0. "+
					"Solid weights are positive, dashed ones negative.", v.method(j), analysis.Count(m.Net.Neurons(), "neuron"), analysis.Count(m.Net.Weights(), "weight")),
			})
		}
	}
	blocks = append(blocks, v.curves())
	for _, j := range shown {
		if t := Confusion(d.Facts.Classes, d.Methods[j].Confusion); t != nil {
			t.Name, t.Caption = v.file(v.method(j)+"-confusion"), v.caption("test rows of %s by true and predicted class, summed over the replicates", v.method(j))
			t.Note += fmt.Sprintf(" Medians: %s epochs, %s s.", analysis.Digits(float64(v.Measure(analysis.Epochs).Summaries[j].Median)), analysis.Digits(float64(v.median(j, seconds))))
			blocks = append(blocks, t)
		}
	}
	return append(blocks, v.costTable())
}

// featured returns the methods whose nets are shown: all of a few that are not alternative ways
// to prune, and otherwise the control, the leading pruning method and the pick, or failing those the smallest.
func (v *view) featured() []int {
	const few = 6
	k := len(v.a.Methods)
	if k <= few && (v.data().Facts.Whole || !slices.ContainsFunc(v.a.Methods, func(m analysis.Method) bool { return m.Role == analysis.Pruning })) {
		return rank.Others(k, analysis.None)
	}
	shown := []int{0}
	if len(v.Contests) > 0 && v.Contests[0].Leader != v.Pick {
		shown = append(shown, v.Contests[0].Leader)
	}
	if v.Pick != analysis.None {
		shown = append(shown, v.Pick)
	}
	weights := v.Measure(analysis.Weights)
	scored := slices.DeleteFunc(rank.Others(k, 0), func(j int) bool { return weights.Summaries[j].N == 0 })
	if len(shown) > 1 || len(scored) == 0 {
		return shown
	}
	return []int{0, slices.MinFunc(scored, func(a, b int) int { return cmp.Compare(weights.Mean(a), weights.Mean(b)) })}
}

func seconds(c *result.Cell) float64 { return c.Seconds }

func (v *view) median(method int, of func(*result.Cell) float64) rank.Number {
	var values []float64
	for cells, i := v.t.Cells(v.index, method), 0; i < len(cells); i++ {
		if cells[i].Status == cell.OK {
			values = append(values, of(&cells[i]))
		}
	}
	return analysis.Summarize(values).Median
}

func (v *view) costTable() *document.Table {
	t := &document.Table{
		Name: v.file("training"), Caption: v.caption("medians of the errors, epochs and times"),
		Note:    "A pruning method's epochs include its base net's, and its seconds do not. Seconds are by the clock, while other cells may share the core.",
		Columns: document.Columns("Method", "Training error", "Validation error", "Test error", "Epochs", "Seconds"),
	}
	decimals := v.decimals(v.main)
	for j := range v.a.Methods {
		t.Rows = append(t.Rows, []document.Cell{
			text(v.method(j)), fixed(v.median(j, func(c *result.Cell) float64 { return c.TrainError }), decimals),
			fixed(v.median(j, func(c *result.Cell) float64 { return c.ValidationError }), decimals),
			fixed(v.main.Summaries[j].Median, decimals), fixed(v.Measure(analysis.Epochs).Summaries[j].Median, 0), number(v.median(j, seconds)),
		})
	}
	return t
}

func (v *view) curves() *document.Figure {
	var names []string
	var curves [][]train.Point
	for j, m := range v.data().Methods {
		if len(m.Curve) > 1 {
			names, curves = append(names, v.method(j)), append(curves, m.Curve)
		}
	}
	if names == nil {
		return nil
	}
	return &document.Figure{Name: v.file("training-curves"), Caption: v.caption("training curves in the first replicate."), Drawing: Curves(names, curves)}
}

// Curves plots each net's loss on its training rows and, if it had any, its validation rows.
func Curves(names []string, curves [][]train.Point) *figure.Figure {
	p := figure.Plot{X: figure.Axis{Label: "Epoch", Whole: true}, Y: figure.Axis{Label: "Mean loss per row", Log: true}}
	for i, curve := range curves {
		training, validation := figure.Series{Name: names[i] + ", training"}, figure.Series{Name: names[i] + ", validation"}
		for _, point := range curve {
			training.Points = append(training.Points, figure.Point{X: float64(point.Epoch), Y: point.Train})
			if point.Validation > 0 {
				validation.Points = append(validation.Points, figure.Point{X: float64(point.Epoch), Y: point.Validation})
			}
		}
		for _, s := range []figure.Series{training, validation} {
			if s.Style = figure.Style(len(p.Series) + 1); s.Points != nil {
				p.Series = append(p.Series, s)
			}
		}
	}
	return p.Draw()
}

// Regions draws the decision regions of a classifier of two inputs, with the line of each unit of
// its first hidden layer, beside the net itself. The samples are rows as the net sees them.
func Regions(m *model.Model, samples []cell.Sample) *figure.Figure {
	names := m.Encoder.InputNames()
	// The plot is in the user's units where both inputs are numbers that vary: input = (x − offset)·scale.
	offset, scale := [2]float64{}, [2]float64{1, 1}
	used := slices.DeleteFunc(slices.Clone(m.Encoder.Columns), func(c dataset.Column) bool { return !c.Used() })
	for i, c := range used {
		if len(used) == 2 && c.Levels == nil && c.Scale != 0 {
			offset[i], scale[i] = float64(c.Offset), float64(c.Scale)
		}
	}
	r := figure.Regions{X: figure.Axis{Label: names[0]}, Y: figure.Axis{Label: names[1]}, Classes: m.Encoder.Classes}
	for _, s := range samples {
		r.Samples = append(r.Samples, figure.Sample{X: float64(s.X)/scale[0] + offset[0], Y: float64(s.Y)/scale[1] + offset[1], Class: s.Class})
	}
	for layer, j := m.Net.Layer(0), 0; m.Net.Layers() > 1 && j < layer.Out; j++ {
		a, b := float64(layer.Row(j)[0])*scale[0], float64(layer.Row(j)[1])*scale[1]
		r.Lines = append(r.Lines, [3]float64{a, b, float64(layer.Row(j)[2]) - a*offset[0] - b*offset[1]})
	}
	r.Classify = func(points []float64) []int {
		x, classes := make([]float32, len(points)), make([]int, 0, len(points)/2)
		for i, p := range points {
			x[i] = float32((p - offset[i%2]) * scale[i%2])
		}
		for outputs := range slices.Chunk(new(mlp.Workspace).Forward(m.Net, x, len(x)/2), m.Net.Outputs()) {
			classes = append(classes, m.Net.Class(outputs))
		}
		return classes
	}
	if len(m.Net.W) > figure.MaxDrawnWeights {
		return r.Draw()
	}
	return figure.Beside(r.Draw(), figure.Network(m.Net, names, m.Encoder.Classes))
}

// Confusion returns the matrix of counts by true and predicted class, with each class's recall; for very many
// classes, only the recall. A true class past the last stands for any that training never met. Without counts it is nil.
func Confusion(classes []string, counts map[[2]int]int) *document.Table {
	const maxColumns, maxShownRows = 30, 60
	if len(counts) == 0 {
		return nil
	}
	totals, right, all := make([]int, len(classes)+1), 0, 0
	for pair, rows := range counts {
		totals[pair[0]] += rows
		if all += rows; pair[0] == pair[1] {
			right += rows
		}
	}
	predicted := classes
	if len(classes) > maxColumns {
		predicted = nil
	}
	t := &document.Table{
		Columns:  document.Columns("True class", append(slices.Clone(predicted), "Rows", "Recall (%)")...),
		FileOnly: len(classes) > maxShownRows, Narrow: len(predicted) <= 3,
		Note: fmt.Sprintf("Accuracy: %d of %d, or %.2f%%.", right, all, 100*float64(right)/float64(all)),
	}
	for class, name := range append(slices.Clone(classes), "(not in training)") {
		if class == len(classes) && totals[class] == 0 {
			break
		}
		row := []document.Cell{text(name)}
		for guess := range predicted {
			c := whole(counts[[2]int{class, guess}])
			if rows := counts[[2]int{class, guess}]; rows > 0 {
				c.Shade = math.Sqrt(float64(rows) / float64(totals[class])) // so that rare mistakes still show
			}
			row = append(row, c)
		}
		t.Rows = append(t.Rows, append(row, whole(totals[class]), fixed(100*float64(counts[[2]int{class, class}])/float64(totals[class]), 1)))
	}
	return t
}
