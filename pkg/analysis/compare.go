package analysis

import (
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/rank"
)

// maxPairedMethods is the most methods whose every pair is tested.
const maxPairedMethods = 200

// compare fills in a dataset's measures and verdicts, and returns the table of its first metric, if there are tests.
func (s *scores) compare(d *Dataset, sheet *sheet, draws int, paper bool) (*rank.Table, error) {
	d.Pick, d.methods = None, s.methods
	if d.Blocks > rank.LargeSample {
		draws = 0
	}
	tables := map[string]*rank.Table{}
	for i, metric := range s.metrics {
		m := Measure{Metric: metric, Higher: i == 0 && s.higher, Relative: i > 0 && sheet.relative}
		for j, column := range sheet.values[i] {
			m.Summaries = append(m.Summaries, summarize(column, sheet.states[j]))
		}
		t := tester{control: s.control, side: sideOf(i, metric), draws: draws, paper: paper, quantile: s.quantile}
		if i == 0 {
			d.Margin = sheet.margin.of(&m, s.control)
			t.margin = d.Margin
			if !paper {
				t.bayesDraws = rank.BayesDraws(draws)
			}
		}
		if err := t.test(&m, s.methods, sheet.values[i]); err != nil {
			return nil, fmt.Errorf("%s, %s: %w", d.Name, metric, err)
		}
		if i == 0 || metric == Weights {
			tables[metric] = t.table
		}
		d.Measures = append(d.Measures, m)
	}
	if errors, sizes := tables[s.metrics[0]], tables[Weights]; errors != nil && sizes != nil && errors != sizes && d.Margin > 0 {
		d.claim(s.control)
		d.contest(s.control, errors, sizes)
	}
	return tables[s.metrics[0]], nil
}

// of returns the margin in the measure's unit. There is none around a control that has no score.
func (g Margin) of(m *Measure, control int) float64 {
	switch {
	case g.Value == 0 || m.Summaries[control].N == 0:
		return 0
	case g.Percent:
		return math.Abs(m.Mean(control)) * g.Value / 100
	}
	return g.Value
}

// sideOf is fixed before the data is seen: pruning is meant to save size, and costs epochs.
func sideOf(index int, metric string) rank.Side {
	switch {
	case index == 0:
		return rank.TwoSided
	case metric == Epochs:
		return rank.Worse
	}
	return rank.Better
}

// summarize describes the finite scores of the cells that did not diverge. States may be nil.
func summarize(column []float64, states []state) Summary {
	values := make([]float64, 0, len(column))
	for i, x := range column {
		if math.Abs(x) <= rank.MaxScore && (states == nil || states[i] == scored) {
			values = append(values, x)
		}
	}
	rank.Sort(values)
	n, none := float64(len(values)), rank.Number(math.NaN())
	if n == 0 {
		return Summary{Mean: none, SD: none, Min: none, Q1: none, Median: none, Q3: none, Max: none}
	}
	quantile := func(q float64) rank.Number {
		whole, part := math.Modf(q * (n - 1))
		low, high := values[int(whole)], values[int(math.Ceil(whole+part))]
		return rank.Number(low + part*(high-low))
	}
	median, offset, squares := float64(quantile(0.5)), 0.0, 0.0
	for _, x := range values { // about the median, so that equal scores have exactly that mean and no spread
		offset += x - median
	}
	mean := median + offset/n
	for _, x := range values {
		squares += (x - mean) * (x - mean)
	}
	return Summary{
		N: len(values), Mean: rank.Number(mean), SD: rank.Number(math.Sqrt(squares / (n - 1))),
		Min: quantile(0), Q1: quantile(0.25), Median: rank.Number(median), Q3: quantile(0.75), Max: quantile(1),
	}
}

// Summarize describes the finite values.
func Summarize(values []float64) Summary { return summarize(values, nil) }

// A tester runs the tests of one measure.
type tester struct {
	control    int
	side       rank.Side
	margin     float64
	draws      int // of a permutation test; 0 for the large-sample tests
	bayesDraws int // 0 for none
	paper      bool
	quantile   func() float64 // of the range, for Nemenyi's test; nil for none

	table *rank.Table
}

// test leaves a measure without tests if there is nothing to compare.
func (t *tester) test(m *Measure, methods []Method, columns [][]float64) (err error) {
	if len(columns) < 2 || len(columns[0]) < 2 || !slices.ContainsFunc(columns, hasScore) {
		return nil
	}
	if t.table, err = newTable(methods, columns, m.Higher); err != nil {
		return err
	}
	for j, mean := range t.table.MeanRanks() {
		m.Summaries[j].MeanRank = mean
	}
	if t.control != None {
		t.versusControl(m)
	}
	if len(methods) <= maxPairedMethods && !slices.ContainsFunc(columns, func(column []float64) bool { return !hasScore(column) }) {
		t.allPairs(m)
	}
	if f, err := t.table.Friedman(); err == nil {
		t.friedman(m, f)
	} else {
		t.skillingsMack(m)
	}
	return nil
}

func hasScore(column []float64) bool {
	return slices.ContainsFunc(column, func(x float64) bool { return !math.IsNaN(x) })
}

// newTable gives an infinite score the worst that a table can hold.
func newTable(methods []Method, columns [][]float64, higher bool) (*rank.Table, error) {
	better, worst := rank.LowerIsBetter, rank.MaxScore
	if higher {
		better, worst = rank.HigherIsBetter, -rank.MaxScore
	}
	names, finite := make([]string, len(methods)), slices.Clone(columns)
	for j, column := range columns {
		if names[j] = methods[j].Name; !slices.Contains(column, math.Inf(1)) {
			continue
		}
		finite[j] = slices.Clone(column)
		for i, x := range column {
			if math.IsInf(x, 1) {
				finite[j][i] = worst
			}
		}
	}
	return rank.New(names, finite, better)
}

func (t *tester) allPairs(m *Measure) {
	p := rank.Holm(t.table.AllPairs())
	m.Pairs = &Pairs{
		Holm: p, Grouping: rank.Group(t.table.MeanRanks(), p, Alpha),
		TooFew: t.table.Blocks() < rank.BlocksNeeded(len(p), Alpha, rank.TwoSided),
	}
}

// The ways in which an omnibus p-value is found.
const (
	Exact       = "exact"
	MonteCarlo  = "monte-carlo"
	LargeSample = "large-sample"
)

func newOmnibus(name string, test rank.Test) *Omnibus {
	none := rank.Number(math.NaN())
	return &Omnibus{
		Test: name, P: test.P, By: LargeSample, ChiSquared: test.Statistic, DF: test.DF, PChiSquared: test.P,
		F: none, PF: none, KendallW: none,
	}
}

func (o *Omnibus) permuted(p float64, draws int) {
	if o.P, o.By = p, Exact; draws > 0 {
		o.By, o.Draws, o.Seed, o.StandardError = MonteCarlo, draws, rank.Seed, rank.StandardError(p, draws)
	}
}

func (t *tester) skillingsMack(m *Measure) {
	if s, err := t.table.SkillingsMack(); err == nil { // else some method shares no block with the rest
		m.Omnibus = newOmnibus("skillings-mack", s.Test)
		if t.draws > 0 {
			m.Omnibus.permuted(s.Permute(t.draws), t.draws)
		}
	}
}

func (t *tester) friedman(m *Measure, f *rank.Friedman) {
	for j, sum := range f.Sums {
		m.Summaries[j].RankSum = sum
	}
	o, iman := newOmnibus("friedman", f.ChiSquared()), f.ImanDavenport()
	o.F, o.PF, o.KendallW, o.AllTied = rank.Number(iman.Statistic), rank.Number(iman.P), rank.Number(f.KendallW()), f.AllTied()
	m.Omnibus = o
	var permutation *rank.Permutation
	if t.draws > 0 {
		permutation = f.Permute(t.draws)
		o.permuted(permutation.Friedman(), permutation.Draws)
	}
	if t.paper && t.control != None {
		t.rankSums(m, f, permutation)
	}
	if t.quantile != nil && m.Pairs != nil {
		m.Pairs.Nemenyi = nemenyi(t.table.MeanRanks(), f.NemenyiDistance(t.quantile()))
	}
}

func nemenyi(meanRanks []float64, critical float64) *Nemenyi {
	pairs := rank.Pairs(len(meanRanks))
	p := make([]float64, len(pairs)) // only their side of Alpha matters
	for i, pair := range pairs {
		if math.Abs(meanRanks[pair[0]]-meanRanks[pair[1]]) < critical {
			p[i] = 1
		}
	}
	return &Nemenyi{critical, rank.Group(meanRanks, p, Alpha).Bars}
}
