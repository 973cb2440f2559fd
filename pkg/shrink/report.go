package shrink

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/report"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
)

// Text returns the answer for a terminal.
func (r *Result) Text() []byte {
	return (&document.Document{Sections: []document.Section{r.answerSection()}}).Text()
}

func (r *Result) report() *document.Document {
	d := &document.Document{
		Title:    "The smallest good net for " + r.search.name,
		Subtitle: fmt.Sprintf("%d training rows, %d test rows, seed %d", r.TrainRows, r.TestRows, r.Seed),
		Sections: []document.Section{r.answerSection(), r.raceSection(), r.netSection()},
	}
	if r.Task == dataset.Classification {
		d.Sections = append(d.Sections, r.classSection())
	}
	facts := r.search.table.Facts()
	data := document.Section{Title: "The data"}
	data.Add(document.List(facts.Notes), document.Paragraph(facts.Credit))
	for _, sum := range facts.Checksums {
		data.Add(document.Code("SHA-256 " + sum))
	}
	d.Sections = append(d.Sections, data)
	return d
}

// amount writes a number in the tolerance's units.
func (r *Result) amount(number string) string {
	switch {
	case r.Task == dataset.Regression:
		return number + "% of the reference's RMSE"
	case number == "1":
		return "1 point"
	}
	return number + " points"
}

func signed(x float64) string {
	if text := analysis.Fixed(x, 2); x <= 0 {
		return text
	}
	return "+" + analysis.Fixed(x, 2)
}

func count(n int) document.Cell { return document.Number(fmt.Sprint(n), float64(n)) }

func (r *Result) answerSection() document.Section {
	title, format := "Test error", func(e float64) string { return analysis.Fixed(e, 2) + "%" }
	if r.Task == dataset.Regression {
		title, format = "Test RMSE", analysis.Digits
	}
	row := func(name string, n *mlp.Net, err float64) []document.Cell {
		return []document.Cell{{Text: name}, count(n.Weights()), count(n.Neurons()), count(n.Inputs()), document.Number(format(err), err)}
	}
	s := document.Section{Title: "The answer", Lead: true}
	s.Add(&document.Table{
		Columns: document.Columns("Net", "Weights", "Neurons", "Inputs", title),
		Rows:    [][]document.Cell{row("reference", r.Reference.Net, r.ControlTestError), row("answer", r.Model.Net, r.TestError)},
	})
	s.Add(r.verdictBlocks()...)
	s.Add(document.Paragraph(r.columnsSentence()), document.List(r.caveats()))
	return s
}

func (r *Result) verdictBlocks() []document.Block {
	tolerance := r.amount(fmt.Sprint(r.Tolerance))
	if r.Verdict == IsReference {
		return []document.Block{document.Paragraph("No smaller net stayed within " + tolerance + " and kept every class that the reference recognises, so the answer is the reference.")}
	}
	d := r.Difference
	text := fmt.Sprintf("The answer has %s times fewer weights. On %d test rows its error differs from the reference's by %s (95%% interval %s to %s).",
		analysis.Digits(float64(r.ControlWeights)/float64(max(r.Weights, 1))), r.TestRows, r.amount(signed(d.Value)), signed(d.Low), signed(d.High))
	switch r.Verdict {
	case Within:
		text += " That is within the tolerance of " + tolerance + "."
	case Undecided:
		text += " The test rows are too few to tell whether that is within the tolerance of " + tolerance + "."
	default:
		return []document.Block{document.Paragraph(text), document.Warning("That is over the tolerance of " + tolerance +
			", although the folds were within it. The test rows may differ in kind from the training rows; a lower --tolerance gives a larger net.")}
	}
	return []document.Block{document.Paragraph(text)}
}

func (r *Result) columnsSentence() string {
	if len(r.UnneededColumns) == 0 {
		return "Every column is still needed."
	}
	const most = 100
	names := strings.Join(r.UnneededColumns[:min(len(r.UnneededColumns), most)], ", ")
	if len(r.UnneededColumns) > most {
		names += " and more, which summary.json lists"
	}
	return fmt.Sprintf("Columns no longer needed (%d of %d): %s.", len(r.UnneededColumns), r.search.table.Facts().Features, names)
}

// caveats lists what could make the test rows flatter a net.
func (r *Result) caveats() (list []string) {
	facts := r.search.table.Facts()
	if r.search.imported != nil && facts.TestRows == 0 {
		list = append(list, "If the given model was trained on this file, it has seen the test rows, and both errors are too low. Give rows that it has not seen with --test.")
	}
	if facts.SharedRows > 0 {
		list = append(list, fmt.Sprintf("%d of the test rows have the same inputs as a training row.", facts.SharedRows))
	}
	if facts.Groups > 0 && r.Verdict != IsReference {
		list = append(list, "The interval takes rows to be independent. If those of a group are alike, it is too narrow.")
	}
	return list
}

func (r *Result) raceSection() document.Section {
	s := document.Section{Title: "The race", Note: "no test row played a part in it"}
	s.Add(document.Paragraph(fmt.Sprintf(
		"Each way to a small net ran on all %d training rows, and again for each validation fold without its rows (folds: %d, rows in them: %d). "+
			"A net's cost is what the same way lost against the reference on those folds, at the same size. The answer is the smallest net that costs at most %s.",
		r.TrainRows, r.search.study.Replicates-1, r.ValidationRows, r.amount(analysis.Digits(spendable*r.Tolerance)))))
	plot := figure.Plot{
		X: figure.Axis{Label: "weights", Log: true}, Y: figure.Axis{Label: "cost, in " + strings.TrimSpace(r.amount(""))},
		Rules: []figure.Rule{{At: r.Tolerance, Label: "tolerance"}, {At: float64(r.Weights), Vertical: true, Label: "answer"}},
	}
	table := &document.Table{
		Caption: "The smallest net of each way that qualifies",
		Columns: append(document.Columns("Way", "Weights", "Neurons", "Cost"), document.Column{Title: "The next smaller net"}),
	}
	for i, m := range r.search.study.Methods[1:] {
		own := slices.DeleteFunc(slices.Clone(r.Candidates), func(c Candidate) bool { return c.Racer != m.Name })
		table.Rows = append(table.Rows, r.raceRow(m.Name, own))
		series := figure.Series{Name: m.Name, Style: figure.Style(i + 1)}
		for _, c := range own {
			if c.Cost <= math.Max(8*r.Tolerance, 5) { // further up, the part that matters would be a sliver
				series.Points = append(series.Points, figure.Point{X: float64(c.Net.Weights()), Y: c.Cost})
			}
		}
		if len(series.Points) > 0 {
			plot.Series = append(plot.Series, series)
		}
	}
	if s.Add(table); len(plot.Series) > 0 {
		s.Add(&document.Figure{Caption: "The cross-validated cost of each size.", Drawing: plot.Draw()})
	}
	return s
}

func (r *Result) raceRow(name string, path []Candidate) []document.Cell {
	best, none := smallest(path), document.Cell{Text: "–"}
	if best == nil {
		return []document.Cell{{Text: name}, {Text: "none"}, none, none, none}
	}
	next := none
	if i := slices.IndexFunc(path, func(c Candidate) bool { return c.Net.Weights() < best.Net.Weights() }); i >= 0 {
		next.Text = string(path[i].Refusal)
	}
	return []document.Cell{
		{Text: name, Strong: name == r.Method}, count(best.Net.Weights()), count(best.Net.Neurons()), document.Number(signed(best.Cost), best.Cost), next,
	}
}

func (r *Result) netSection() document.Section {
	e, n := r.Model.Encoder, r.Model.Net
	s := document.Section{Title: "The net"}
	layers := []string{fmt.Sprint(n.Inputs(), " inputs")}
	for i, act := range n.Acts {
		layers = append(layers, fmt.Sprint(n.Sizes[i+1], " ", act))
	}
	s.Add(document.Paragraph("Layers: " + strings.Join(layers, ", ") + "."))
	if n.Weights() <= figure.MaxDrawnWeights {
		outputs := e.Classes[len(e.Classes)-min(len(e.Classes), n.Outputs()):]
		for _, target := range e.Targets {
			outputs = append(outputs, target.Name)
		}
		s.Add(&document.Figure{Caption: "Solid lines are positive weights, and dashed ones negative.", Drawing: figure.Network(n, e.InputNames(), outputs)})
	}
	s.Add(document.Code("poda predict DIR/model.json new-rows.csv\npoda export DIR/model.json --to c --out net.c\npoda export DIR/model.json --to onnx --out net.onnx"))
	return s
}

func (r *Result) classSection() document.Section {
	s := document.Section{Title: "Classes", Note: "on the test rows"}
	answer := report.Confusion(r.Model.Encoder.Classes, r.test.confusion(len(r.Model.Encoder.Classes)))
	answer.Caption = "The answer"
	if s.Add(answer); r.Verdict != IsReference {
		reference := report.Confusion(r.Reference.Encoder.Classes, r.referenceTest.confusion(len(r.Reference.Encoder.Classes)))
		reference.Caption = "The reference"
		s.Add(reference)
	}
	return s
}

// confusion counts rows by true and predicted class. One past the classes stands for any that training never met.
func (a answers) confusion(classes int) map[[2]int]int {
	counts := map[[2]int]int{}
	for r, predicted := range a.classes {
		truth := int(a.Class[r])
		if truth == dataset.Unseen {
			truth = classes
		}
		counts[[2]int{truth, predicted}]++
	}
	return counts
}
