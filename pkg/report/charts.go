package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
)

func quartiles(s analysis.Summary) figure.Interval {
	return figure.Interval{Low: float64(s.Q1), High: float64(s.Q3)}
}

func deviation(s analysis.Summary) figure.Interval {
	return figure.Interval{Low: float64(max(s.Min, s.Mean-s.SD)), High: float64(min(s.Max, s.Mean+s.SD))}
}

// tradeOff plots error against size.
func (v *view) tradeOff() *document.Figure {
	sizes := v.Measure(v.sizeMetric())
	if sizes == nil || sizes == v.main || len(v.a.Methods) < 2 || v.Blocks == 0 {
		return nil
	}
	p := figure.Plot{X: figure.Axis{Label: v.title(sizes), Log: true, Whole: !sizes.Relative}, Y: figure.Axis{Label: v.title(v.main), Log: v.Unit != analysis.Margins}}
	if sizes.Relative {
		p.X.Label = capitalized(sizes.Title()) + ", % of the control's"
	}
	for j, e := range v.main.Summaries {
		s := sizes.Summaries[j]
		point := figure.Point{X: float64(s.Mean), Y: float64(e.Mean), XSpread: deviation(s), YSpread: deviation(e)}
		if v.index == analysis.None && v.Unit != analysis.Margins {
			point.YSpread = figure.Interval{} // it would show how the datasets differ, and not the methods
		}
		p.Series = append(p.Series, figure.Series{Name: v.method(j), Style: v.style(j), Points: []figure.Point{point}})
	}
	if v.Margin > 0 && v.a.Control != analysis.None && !v.main.Higher {
		p.Rules = []figure.Rule{{At: v.main.Mean(v.a.Control) + v.Margin, Label: "control + margin"}}
	}
	return &document.Figure{
		Name: v.file("error-against-size"), Drawing: p.Draw(),
		Caption: v.caption("%s against size. Means, with whiskers of one standard deviation over the %ss, cut at the range of the scores.", v.main.Title(), v.Block),
	}
}

// forest plots each method's shift from the control.
func (v *view) forest() *document.Figure {
	if v.main.Versus == nil {
		return nil
	}
	unit := map[analysis.Unit]string{analysis.Percent: " (points)", analysis.RMSE: " (RMSE)", analysis.Margins: " (margins)"}[v.Unit]
	p := figure.Forest{Label: fmt.Sprintf("Loss in %s against %s%s", v.main.Title(), v.a.ControlName(), unit), Margin: v.Margin}
	for j, c := range v.main.Versus {
		if c == nil {
			continue
		}
		e := figure.Estimate{Name: v.method(j), Note: v.verdict(v.main, c.Verdict).Text, Style: v.style(j), Value: float64(c.Shift), Low: float64(c.Lower), High: float64(c.Upper)}
		if v.main.Higher {
			e.Value, e.Low, e.High = -e.Value, -e.High, -e.Low
		}
		p.Rows = append(p.Rows, e)
	}
	return &document.Figure{
		Name: v.file("shifts"), Drawing: p.Draw(),
		Caption: v.caption("paired shifts with one-sided 95%% bounds; left is better. The verdicts are adjusted for the number of methods, and the bounds are not."),
	}
}

// rankSums is the plot of Silvestre and Ling (2006).
func (v *view) rankSums() *document.Figure {
	neurons := v.Measure(analysis.Neurons)
	if neurons == nil || neurons == v.main || !v.main.Tested() || len(v.a.Methods) < 3 {
		return nil
	}
	words, of := "Rank sum", func(s analysis.Summary) float64 { return s.RankSum }
	if v.main.Summaries[0].RankSum == 0 || neurons.Summaries[0].RankSum == 0 {
		words, of = "Mean rank", func(s analysis.Summary) float64 { return s.MeanRank }
	}
	p := figure.Plot{X: figure.Axis{Label: words + " of neurons"}, Y: figure.Axis{Label: words + " of " + v.main.Title()}}
	for j, s := range v.main.Summaries {
		if s.N > 0 {
			p.Series = append(p.Series, figure.Series{Name: v.method(j), Style: v.style(j), Points: []figure.Point{{X: of(neurons.Summaries[j]), Y: of(s)}}})
		}
	}
	caption := v.caption("ranks of %s against ranks of neurons, as in Silvestre and Ling (2006); lower left is better.", v.main.Title())
	if neurons.ByPaper() && !math.IsInf(float64(neurons.Omnibus.Critical), 0) {
		p.Rules = []figure.Rule{{At: neurons.Summaries[v.a.Control].RankSum - float64(neurons.Omnibus.Critical), Vertical: true}}
		caption += " Methods on or left of the dashed line have significantly fewer neurons than the control."
	}
	return &document.Figure{Name: v.file("rank-sums"), Caption: caption, Drawing: p.Draw()}
}

// diagrams returns a measure's critical-difference diagrams.
func (v *view) diagrams(m *analysis.Measure) []document.Block {
	const maxListedPairs = 30
	if m.Pairs == nil {
		return nil
	}
	d := figure.CriticalDifference{Order: m.Pairs.Order, Bars: m.Pairs.Bars, Best: "better " + m.Title(), Test: "Signed-rank tests with Holm's adjustment, α = 0.05"}
	if m != v.main {
		d.Best = "fewer " + m.Title()
	}
	for j, s := range m.Summaries {
		d.Names, d.MeanRanks = append(d.Names, v.method(j)), append(d.MeanRanks, s.MeanRank)
	}
	opening := v.caption("mean ranks of %s. A bar joins methods of which no pair differs significantly.", m.Title())
	caption := opening
	if m.Pairs.TooFew {
		caption += fmt.Sprintf(" No pair can differ with fewer than %d %ss.", rank.BlocksNeeded(len(m.Pairs.Holm), analysis.Alpha, rank.TwoSided), v.Block)
	}
	var uncovered []string
	for _, pair := range m.Pairs.Uncovered {
		uncovered = append(uncovered, v.method(pair[0])+" / "+v.method(pair[1]))
	}
	if len(uncovered) > 0 {
		caption += " Under no bar, yet not significantly different: " + strings.Join(uncovered[:min(len(uncovered), maxListedPairs)], ", ") + "."
	}
	if more := len(uncovered) - maxListedPairs; more > 0 {
		caption += fmt.Sprintf(" analysis.json lists %d more.", more)
	}
	signedRanks, n := &document.Figure{Name: v.file(m.Metric + "-critical-difference"), Caption: caption, Drawing: d.Draw()}, m.Pairs.Nemenyi
	// Nemenyi's is what readers of a table of scores expect, and it can tell methods apart on fewer blocks.
	if n == nil || !m.Pairs.TooFew && len(v.Measures) > 1 {
		return []document.Block{signedRanks}
	}
	signedRanks.FileOnly = m.Pairs.TooFew
	d.Bars, d.Ruler, d.Test = n.Bars, n.Critical, "Nemenyi's test, α = 0.05"
	return []document.Block{signedRanks, &document.Figure{Name: v.file(m.Metric + "-nemenyi"), Caption: opening + " CD is the critical difference.", Drawing: d.Draw()}}
}
