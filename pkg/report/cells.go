package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
)

func text(s string) document.Cell { return document.Cell{Text: s} }

func whole(n int) document.Cell { return document.Number(strconv.Itoa(n), float64(n)) }

func number[T ~float64](x T) document.Cell {
	return document.Number(analysis.Digits(float64(x)), float64(x))
}

func fixed[T ~float64](x T, decimals int) document.Cell {
	return document.Number(analysis.Fixed(float64(x), decimals), float64(x))
}

// pValue shows a p-value, in bold if it rejects.
func pValue[T ~float64](p T) document.Cell {
	c := fixed(p, 4)
	if p < 0.0001 {
		c.Text = "< 0.0001"
	}
	c.Strong = p <= analysis.Alpha
	return c
}

func value(label string, x rank.Number) document.Value {
	return document.Value{Label: label, Number: float64(x)}
}

// meanAndSpread shows a mean, with its standard deviation if asked and known.
func meanAndSpread(s analysis.Summary, decimals int, spread bool) document.Cell {
	c := document.Cell{Text: analysis.Fixed(float64(s.Mean), decimals), Values: []document.Value{value("mean", s.Mean), value("sd", s.SD)}}
	if spread && s.N > 1 {
		c.Text += " ± " + analysis.Fixed(float64(s.SD), decimals)
	}
	return c
}

// decimals returns how many decimals suit a column of the measure.
func (v *view) decimals(m *analysis.Measure) int {
	switch {
	case m == v.main && v.Unit != "" && v.Unit != analysis.RMSE:
		return 2
	case m != v.main && (m.Metric == analysis.Neurons || m.Relative && m.Metric != analysis.Epochs):
		return 1
	case m != v.main:
		return 0
	}
	var sizes []float64
	for j := range m.Summaries {
		sizes = append(sizes, math.Abs(m.Mean(j)))
	}
	return analysis.Decimals(10*float64(analysis.Summarize(sizes).Median)) + 2
}

// title returns a measure's name with its unit.
func (v *view) title(m *analysis.Measure) string {
	title := m.Title()
	if m.Metric == analysis.TestError || m != v.main || m.Metric == analysis.Score {
		title = capitalized(title)
	}
	switch {
	case m.Relative:
		return title + " (%)"
	case m != v.main:
		return title
	case v.Unit == analysis.Margins:
		return "Change (margins)"
	}
	return title + map[analysis.Unit]string{analysis.Percent: " (%)", analysis.RMSE: " (RMSE)"}[v.Unit]
}

func capitalized(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}

// verdict words one comparison's verdict.
func (v *view) verdict(m *analysis.Measure, verdict analysis.Verdict) document.Cell {
	better, worse, neither := "better", "worse", "not significant"
	switch m.Metric {
	case analysis.TestError:
		better, worse, neither = "lower error", "higher error", "error n.s."
	case analysis.Neurons, analysis.Weights:
		better, worse, neither = "fewer "+m.Metric, "more "+m.Metric, "not significant"
	case analysis.Epochs:
		better, worse = "fewer epochs", "more epochs"
	}
	subject := ""
	if m.Metric == analysis.TestError {
		subject = "error "
	}
	switch verdict {
	case analysis.Better:
		return document.Cell{Text: better, Tone: document.Good}
	case analysis.Worse:
		return document.Cell{Text: worse, Tone: document.Bad}
	case analysis.NonInferior:
		return document.Cell{Text: subject + "kept", Tone: document.Good}
	case analysis.BeyondMargin:
		return document.Cell{Text: subject + "worse than margin", Tone: document.Bad}
	case analysis.Inconclusive:
		return document.Cell{Text: subject + "inconclusive", Tone: document.Unsure}
	case analysis.TooFewBlocks:
		return document.Cell{Text: "too few " + v.Block + "s", Tone: document.Unsure}
	}
	return document.Cell{Text: neither, Tone: document.Unsure}
}

// verdicts sums up a method: the verdict on its error, and whatever else is significant.
func (v *view) verdicts(method int) document.Cell {
	c := v.main.Versus[method]
	if c == nil {
		return text("")
	}
	cell := v.verdict(v.main, c.Verdict)
	if c.Verdict == analysis.NonInferior && c.Difference.Verdict == analysis.Better {
		cell = v.verdict(v.main, analysis.Better)
	}
	significant := func(metric string, verdict analysis.Verdict) bool {
		m := v.Measure(metric)
		return m != nil && m != v.main && m.Versus != nil && m.Versus[method].Verdict == verdict
	}
	words := []string{cell.Text}
	if significant(analysis.Weights, analysis.Better) || significant(analysis.Neurons, analysis.Better) {
		words = append(words, "smaller")
	}
	if significant(analysis.Epochs, analysis.Worse) {
		words = append(words, "more epochs")
	}
	cell.Text = strings.Join(words, ", ")
	return cell
}
