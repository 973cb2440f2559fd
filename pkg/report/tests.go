package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
)

// tests returns the tables and diagrams behind the verdicts.
func (v *view) tests() []document.Block {
	blocks := []document.Block{v.omnibusTable()}
	for i := range v.Measures {
		m := &v.Measures[i]
		t := v.versusTable(m)
		if t != nil {
			t.FileOnly = i > 0 && m.Metric != v.sizeMetric()
		}
		blocks = append(blocks, t, v.pairsTable(m))
	}
	blocks = append(blocks, v.contestTable(), v.equalSizeTable())
	for i := range v.Measures {
		if m := &v.Measures[i]; i == 0 || m.Metric == v.sizeMetric() {
			blocks = append(blocks, v.diagrams(m)...)
		}
	}
	return append(blocks, v.rankSums())
}

// sizeMetric returns neurons, unless the weights tell another story: some method removes single ones.
func (v *view) sizeMetric() string {
	neurons, weights := v.Measure(analysis.Neurons), v.Measure(analysis.Weights)
	if neurons == nil || weights != nil && !slices.EqualFunc(neurons.Summaries, weights.Summaries, func(a, b analysis.Summary) bool { return a.MeanRank == b.MeanRank }) {
		return analysis.Weights
	}
	return analysis.Neurons
}

func (v *view) omnibusTable() *document.Table {
	t := &document.Table{
		Name: v.file("omnibus"), Caption: v.caption("do the methods differ at all?"),
		Note: "Friedman's test corrected for ties, or Skillings and Mack's where cells are missing. F is Iman and Davenport's; " +
			"where it is infinite it has broken down. W is Kendall's agreement between blocks, from 0 to 1.",
		Columns: slices.Concat(document.Columns("Measure", "p"), document.Columns("Found by", "χ²", "df", "p (χ²)", "F", "p (F)", "W")),
	}
	for _, m := range v.Measures {
		o := m.Omnibus
		if o == nil {
			continue
		}
		by := map[string]string{analysis.Exact: "exact permutation", analysis.LargeSample: "large-sample χ²"}[o.By]
		switch {
		case o.AllTied:
			by = "no variation"
		case o.By == analysis.MonteCarlo:
			by = fmt.Sprintf("%d permutations, s.e. %.1g", o.Draws, o.StandardError)
		}
		if o.Test != "friedman" {
			by = "Skillings–Mack, " + by
		}
		pF := o.PF
		if math.IsInf(float64(o.F), 1) {
			pF = rank.Number(math.NaN())
		}
		t.Rows = append(t.Rows, []document.Cell{
			text(capitalized(m.Title())), pValue(o.P), text(by), fixed(o.ChiSquared, 2), whole(o.DF), pValue(o.PChiSquared), fixed(o.F, 2), pValue(pF), fixed(o.KendallW, 2),
		})
	}
	return t
}

func (v *view) versusTable(m *analysis.Measure) *document.Table {
	if m.Versus == nil {
		return nil
	}
	others, decimals := rank.Others(len(m.Versus), v.a.Control), v.decimals(m)
	first := m.Versus[others[0]]
	t := &document.Table{
		Name: v.file(m.Metric + "-against-control"), Caption: v.caption("%s against %s", m.Title(), v.a.ControlName()),
		Note:    "Shift is the Hodges–Lehmann estimate of method − control, with one-sided 95% bounds that are not adjusted. Signed-rank p-values have Holm's adjustment over the methods.",
		Columns: document.Columns("Method"), Rows: make([][]document.Cell, len(others)),
	}
	column := func(title string, cell func(method int, c *analysis.Comparison) document.Cell) {
		t.Columns = append(t.Columns, document.Column{Title: title, Numeric: title != "Verdict"})
		for i, j := range others {
			t.Rows[i] = append(t.Rows[i], cell(j, m.Versus[j]))
		}
	}
	for i, j := range others {
		t.Rows[i] = []document.Cell{text(v.method(j))}
	}
	column("Shift [bounds]", func(_ int, c *analysis.Comparison) document.Cell { return shiftCell(c, decimals) })
	column("Wins/ties/losses", func(_ int, c *analysis.Comparison) document.Cell {
		return document.Cell{
			Text:   fmt.Sprintf("%d/%d/%d", c.Wins, c.Ties, c.Losses),
			Values: []document.Value{value("wins", rank.Number(c.Wins)), value("ties", rank.Number(c.Ties)), value("losses", rank.Number(c.Losses))},
		}
	})
	alternative := map[rank.Side]string{rank.Better: "fewer", rank.Worse: "more", rank.TwoSided: "differs"}[first.Side]
	column("p, "+alternative, func(_ int, c *analysis.Comparison) document.Cell { return pValue(c.Difference.Holm) })
	if first.Margin != nil {
		column("p, kept", func(_ int, c *analysis.Comparison) document.Cell { return pValue(c.Margin.Holm) })
	}
	if m == v.main && v.Claims != nil {
		column("p, kept and smaller", func(j int, _ *analysis.Comparison) document.Cell { return pValue(v.Claims[j].Holm) })
	}
	if slices.ContainsFunc(others, func(j int) bool { return m.Versus[j].Bayes != nil }) {
		column("P(better/same/worse)", func(_ int, c *analysis.Comparison) document.Cell { return bayesCell(c.Bayes) })
		t.Note += " P(better/same/worse) is the Bayesian signed-rank test, with the margin as its region of practical equivalence; conclude at 0.95."
	}
	if first.RankSum != nil {
		column("Rank sum − control's", func(_ int, c *analysis.Comparison) document.Cell { return number(c.RankSum.Difference) })
		column("p, rank sums", func(_ int, c *analysis.Comparison) document.Cell { return pValue(c.RankSum.P) })
		t.Note += fmt.Sprintf(" The verdict is that of the rank sums, whose critical difference is %s.", analysis.Digits(float64(m.Omnibus.Critical)))
	}
	column("Verdict", func(_ int, c *analysis.Comparison) document.Cell { return v.verdict(m, c.Verdict) })
	return t
}

func shiftCell(c *analysis.Comparison, decimals int) document.Cell {
	show := func(x rank.Number) string { return analysis.Fixed(float64(x), decimals) }
	return document.Cell{
		Text:   fmt.Sprintf("%s [%s, %s]", show(c.Shift), show(c.Lower), show(c.Upper)),
		Values: []document.Value{value("estimate", c.Shift), value("lower", c.Lower), value("upper", c.Upper)},
	}
}

func bayesCell(p *rank.Posterior) document.Cell {
	if p == nil {
		return document.Cell{}
	}
	return document.Cell{
		Text:   fmt.Sprintf("%.2f/%.2f/%.2f", p.Better, p.ROPE, p.Worse),
		Values: []document.Value{value("better", rank.Number(p.Better)), value("same", rank.Number(p.ROPE)), value("worse", rank.Number(p.Worse))},
	}
}

// pairsTable is the lower triangle of the adjusted p-values of all pairs, for the first measure.
func (v *view) pairsTable(m *analysis.Measure) *document.Table {
	k := len(v.a.Methods)
	if m != v.main || m.Pairs == nil || k < 3 {
		return nil
	}
	t := &document.Table{
		Name: v.file(m.Metric + "-pairs"), Caption: v.caption("%s, all pairs", m.Title()),
		Note: "Two-sided signed-rank p-values with Holm's adjustment over all pairs.", Columns: document.Columns("Method"),
		FileOnly: v.a.Control != analysis.None,
	}
	for j := 1; j < k; j++ {
		t.Columns = append(t.Columns, document.Column{Title: v.method(j - 1), Numeric: true})
		t.Rows = append(t.Rows, append([]document.Cell{text(v.method(j))}, make([]document.Cell, k-1)...))
	}
	for i, pair := range rank.Pairs(k) {
		t.Rows[pair[1]-1][pair[0]+1] = pValue(m.Pairs.Holm[i])
	}
	return t
}

func (v *view) contestTable() *document.Table {
	if len(v.Contests) == 0 {
		return nil
	}
	t := &document.Table{
		Name: v.file("baselines"), Caption: v.caption("the baselines against the leading pruning method, %s", v.method(v.Contests[0].Leader)),
		Note: "One method beats another by being smaller and keeping its error, or by a lower error at no larger a mean size. " +
			"Holm's adjustment covers every pair of a baseline and a pruning method.",
		Columns: append(document.Columns("Baseline", "p, beats it", "p, is beaten", "p, keeps its error"), document.Column{Title: "Verdict"}),
	}
	for _, c := range v.Contests {
		verdict := map[analysis.Outcome]document.Cell{
			analysis.BaselineBetter: {Text: "better", Tone: document.Good}, analysis.BaselineAsGood: {Text: "as good", Tone: document.Good},
			analysis.BaselineBeaten: {Text: "beaten", Tone: document.Bad}, analysis.Unresolved: {Text: "unresolved", Tone: document.Unsure},
		}[c.Outcome]
		t.Rows = append(t.Rows, []document.Cell{text(v.method(c.Baseline)), pValue(c.PBetter), pValue(c.PBeaten), pValue(c.PNonInferior), verdict})
	}
	return t
}

func (v *view) equalSizeTable() *document.Table {
	if len(v.EqualSize) == 0 {
		return nil
	}
	t := &document.Table{
		Name: v.file("equal-size"), Caption: v.caption("mean test error at equal size"), Columns: document.Columns("Method"),
		Note: "Each method's largest net within the size, whichever it would select.",
	}
	first, last := &v.EqualSize[0], []document.Cell{text("(Friedman's p, large-sample)")}
	if first.Reference != analysis.None {
		t.Note += " Better and worse: than the baseline marked as the reference, by two-sided signed-rank tests with Holm's adjustment within each column."
	}
	for _, j := range first.Methods {
		t.Rows = append(t.Rows, []document.Cell{text(v.method(j))})
	}
	for _, e := range v.EqualSize {
		t.Columns = append(t.Columns, document.Column{Title: fmt.Sprintf("%s ≤ %d", capitalized(e.Metric), e.Size), Numeric: true})
		for row, j := range first.Methods {
			t.Rows[row] = append(t.Rows[row], v.equalSizeCell(&e, j))
		}
		if o := e.Measure.Omnibus; o != nil {
			last = append(last, pValue(o.P))
		}
	}
	if len(last) == len(t.Columns) {
		t.Rows = append(t.Rows, last)
	}
	return t
}

func (v *view) equalSizeCell(e *analysis.EqualSize, method int) document.Cell {
	at := slices.Index(e.Methods, method)
	if at < 0 {
		return document.Cell{}
	}
	c := fixed(e.Measure.Mean(at), v.decimals(v.main))
	switch versus := e.Measure.Versus; {
	case versus == nil:
	case versus[at] == nil:
		c.Text = "reference " + c.Text
	case versus[at].Verdict == analysis.Better || versus[at].Verdict == analysis.Worse:
		c.Text, c.Tone = mark(versus[at]).Text+" "+c.Text, mark(versus[at]).Tone
	}
	return c
}
