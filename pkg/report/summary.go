package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
)

// mainTable has a row for each method, and one for the constant answer.
func (v *view) mainTable() *document.Table {
	t := &document.Table{Name: v.file("summary"), Columns: document.Columns("Method"), Rows: make([][]document.Cell, len(v.a.Methods))}
	t.Caption, t.Note = v.caption("means over %s", analysis.Count(v.Blocks, v.Block)), v.mainNote()
	column := func(c document.Column, cell func(method int) document.Cell) {
		t.Columns = append(t.Columns, c)
		for j := range t.Rows {
			t.Rows[j] = append(t.Rows[j], cell(j))
		}
	}
	for j := range t.Rows {
		t.Rows[j] = []document.Cell{{Text: v.method(j), Strong: j == v.Pick}}
	}
	for i := range v.Measures {
		m := &v.Measures[i]
		decimals := v.decimals(m)
		column(document.Column{Title: v.title(m), Numeric: true}, func(j int) document.Cell {
			c := meanAndSpread(m.Summaries[j], decimals, i == 0 || m.Metric == analysis.Neurons && !m.Relative)
			if i > 0 && m.Metric == analysis.Weights && v.a.Control != analysis.None && len(t.Rows) > 1 {
				c.Bar = m.Mean(j) / m.Mean(v.a.Control)
			}
			return c
		})
	}
	if len(v.Measures) == 1 && v.main.Tested() {
		column(document.Column{Title: "Mean rank", Numeric: true}, func(j int) document.Cell {
			if v.main.Summaries[j].N == 0 && v.main.Pairs == nil { // its middle rank would be made up
				return text("–")
			}
			return fixed(v.main.Summaries[j].MeanRank, 2)
		})
	}
	if v.main.Versus != nil && (v.index != analysis.None || v.a.TestedAcross()) {
		column(document.Column{Title: "Against " + v.a.ControlName()}, v.verdicts)
	}
	if len(v.Gaps) > 0 {
		column(document.Column{Title: "Gaps"}, v.gaps)
	}
	if v.Baseline != nil {
		row := make([]document.Cell, len(t.Columns))
		row[0], row[1] = text("(majority class)"), fixed(*v.Baseline, v.decimals(v.main))
		if v.Unit == analysis.RMSE {
			row[0] = text("(mean target)")
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func (v *view) mainNote() string {
	var notes []string
	if v.Blocks > 1 {
		notes = append(notes, "± is the standard deviation.")
	}
	switch {
	case v.main.ByPaper():
		notes = append(notes, "Verdicts: Friedman's test, then rank sums against the control, at a family-wise 5%. n.s. is not significant, which does not mean the same.")
	case v.main.Versus != nil && v.Margin > 0:
		notes = append(notes, fmt.Sprintf("Kept: shown to lose less than %s, by signed-rank tests with Holm's adjustment at 5%%.", v.Amount(v.Margin)))
	case v.main.Versus != nil:
		notes = append(notes, "Verdicts: two-sided signed-rank tests with Holm's adjustment at 5%.")
	}
	if v.Measures[len(v.Measures)-1].Relative {
		notes = append(notes, "Sizes and epochs are percentages of the control's.")
	}
	if v.Unit == analysis.Margins {
		notes = append(notes, "The datasets' errors have different units, so each change from the control's error is counted in that dataset's own margin.")
	}
	if v.Pick != analysis.None {
		notes = append(notes, "The pick is in bold.")
	}
	return strings.Join(notes, " ")
}

func (v *view) gaps(method int) document.Cell {
	var counts []string
	for _, gap := range v.Gaps {
		if gap.Method == method {
			counts = append(counts, fmt.Sprintf("%d %s", gap.Count, gap.Kind))
		}
	}
	return text(strings.Join(counts, ", "))
}

func gapTable(a *analysis.Analysis) *document.Table {
	t := &document.Table{
		Name: "gaps", Caption: "Cells that are missing, failed or diverged",
		Columns: []document.Column{{Title: "Dataset"}, {Title: "Method"}, {Title: "Kind"}, {Title: "Cells", Numeric: true}, {Title: "The first"}, {Title: "Cause"}},
	}
	for _, d := range a.Datasets {
		for _, gap := range d.Gaps {
			t.Rows = append(t.Rows, []document.Cell{
				text(d.Name), text(a.Methods[gap.Method].Name), text(gap.Kind), whole(gap.Count),
				text(strings.Join(gap.Blocks, ", ")), text(fmt.Sprintf("%.300s", gap.Message)),
			})
		}
	}
	if t.Rows == nil {
		return nil
	}
	return t
}

// overviewTable sets each dataset's control beside its pick.
func overviewTable(a *analysis.Analysis) *document.Table {
	if a.Control == analysis.None || a.Across.Measure(analysis.Weights) == nil {
		return nil
	}
	t := &document.Table{
		Name: "picks", Caption: "The control and the pick on each dataset",
		Note: "Means over replicates. Errors are percent misclassified, or RMSE where marked. " +
			"The pick is the smallest method shown to keep the error; (unproven) marks one that was only not found worse.",
		Columns: slices.Concat(document.Columns("Dataset", "Control's error", "Control's weights"), document.Columns("Pick", "Its error", "Its weights", "Weights saved (%)")),
	}
	for i := range a.Datasets {
		v := newView(nil, a, i)
		sizes, decimals := v.Measure(analysis.Weights), v.decimals(v.main)
		row := []document.Cell{text(v.Name), fixed(v.main.Mean(a.Control), decimals), fixed(sizes.Mean(a.Control), 0), text("none"), {}, {}, {}}
		if v.Unit == analysis.RMSE {
			row[0].Text += " (RMSE)"
		}
		if v.Pick != analysis.None {
			saving := sizes.Saving(v.Pick, a.Control)
			row = append(row[:3], text(v.method(v.Pick)), fixed(v.main.Mean(v.Pick), decimals), fixed(sizes.Mean(v.Pick), 0), fixed(saving, 1))
			if row[6].Bar = saving / 100; !v.Proven(v.Pick) {
				row[3].Text += " (unproven)"
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// verdictTables returns tables II and III of Silvestre and Ling (2006), and if asked their like for the error.
func verdictTables(a *analysis.Analysis, withError bool) (tables []document.Block) {
	if a.Control == analysis.None {
		return nil
	}
	for i, m := range a.Datasets[0].Measures {
		if i == 0 && !withError || i > 0 && m.Metric == analysis.Weights {
			continue
		}
		t := &document.Table{Name: "verdicts-" + m.Metric, Columns: document.Columns("Method")}
		t.Caption = capitalized(m.Title()) + " against " + a.ControlName()
		t.Note = "* significant at a family-wise 5%; NS not significant; – too few blocks to tell."
		switch {
		case i == 0 && a.Datasets[0].Margin > 0 && !a.Paper:
			t.Note = "Kept: shown to lose less than the margin; worse: shown to lose more; ? neither; – too few blocks to tell."
		case i > 0 && m.Metric == analysis.Neurons:
			t.Caption = "Fewer neurons than " + a.ControlName() + " (as in table II of Silvestre and Ling, 2006)"
		case i > 0 && m.Metric == analysis.Epochs:
			t.Caption = "More epochs than " + a.ControlName() + " (as in table III of Silvestre and Ling, 2006)"
		}
		t.Rows, t.Narrow, t.FileOnly = verdictRows(a, i), len(a.Datasets) <= 2, len(a.Datasets) > maxVerdictColumns
		for _, d := range a.Datasets {
			t.Columns = append(t.Columns, document.Column{Title: d.Name, Numeric: true})
		}
		tables = append(tables, t)
	}
	return tables
}

func verdictRows(a *analysis.Analysis, measure int) (rows [][]document.Cell) {
	if !slices.ContainsFunc(a.Datasets, func(d analysis.Dataset) bool { return d.Measures[measure].Tested() }) {
		return nil
	}
	for _, j := range rank.Others(len(a.Methods), a.Control) {
		row := []document.Cell{text(a.Methods[j].Name)}
		for _, d := range a.Datasets {
			if versus := d.Measures[measure].Versus; versus != nil {
				row = append(row, mark(versus[j]))
			} else {
				row = append(row, text("–"))
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// mark is a verdict in a word or a sign.
func mark(c *analysis.Comparison) document.Cell {
	cell := map[analysis.Verdict]document.Cell{
		analysis.Better:         {Text: "better", Tone: document.Good},
		analysis.Worse:          {Text: "worse", Tone: document.Bad},
		analysis.NonInferior:    {Text: "kept", Tone: document.Good},
		analysis.BeyondMargin:   {Text: "worse", Tone: document.Bad},
		analysis.Inconclusive:   {Text: "?", Tone: document.Unsure},
		analysis.NotSignificant: {Text: "NS", Tone: document.Unsure},
		analysis.TooFewBlocks:   {Text: "–"},
	}[c.Verdict]
	if c.Side != rank.TwoSided && (c.Verdict == analysis.Better || c.Verdict == analysis.Worse) {
		cell.Text = "*"
	}
	return cell
}
