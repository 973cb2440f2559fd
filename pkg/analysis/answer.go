package analysis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/rank"
)

// conclude puts the verdicts in words.
func (a *Analysis) conclude() {
	for i := range a.Datasets {
		a.Datasets[i].Findings = a.Datasets[i].findings(a.Control)
	}
	a.Answer = Answer{Gaps: a.gaps(), Findings: a.Datasets[0].Findings, Limits: a.limits()}
	if a.Across != nil {
		a.Across.Findings = a.Across.findings(a.Control)
		a.Answer.Findings = a.overview()
	}
}

// where returns the names of the datasets for which is holds.
func (a *Analysis) where(is func(*Dataset) bool) (names []string) {
	for i := range a.Datasets {
		if is(&a.Datasets[i]) {
			names = append(names, a.Datasets[i].Name)
		}
	}
	return names
}

func tested(d *Dataset) bool { return d.Measures[0].Tested() }

// on names some of the datasets, or says that it is all of them.
func (a *Analysis) on(names []string) string {
	switch len(names) {
	case len(a.Datasets):
		return "every dataset"
	case 1, 2, 3, 4:
		return List(names)
	}
	return fmt.Sprintf("%d of the %d datasets", len(names), len(a.Datasets))
}

// TestedAcross reports whether there are enough datasets for a verdict across them.
func (a *Analysis) TestedAcross() bool {
	return a.Control == None || slices.ContainsFunc(a.Across.Measures[0].Versus, func(c *Comparison) bool { return c != nil && c.Verdict != TooFewBlocks })
}

// overview answers for several datasets: by the tests across them if there are enough, and by counting their own verdicts.
func (a *Analysis) overview() []string {
	var s story
	if len(a.Methods) == 1 {
		s.say("There is nothing to compare %s with, so there are no tests.", a.Methods[0].Name)
		return s
	}
	if a.TestedAcross() {
		s = slices.Clone(a.Across.Findings)
		if !slices.ContainsFunc(a.Methods, func(m Method) bool { return strings.HasPrefix(s[0], m.Name+" ") || strings.HasPrefix(s[0], m.Name+",") }) {
			s[0] = strings.ToLower(s[0][:1]) + s[0][1:]
		}
		s[0] = fmt.Sprintf("Across the %d datasets, %s", a.Across.Blocks, s[0])
	}
	if a.TestedAcross() && a.Across.Unit == Margins {
		s.say("The datasets' errors have different units, so each is counted in its own margin.")
	}
	if a.Control == None {
		return s
	}
	if len(a.where(tested)) == 0 {
		s.say("One replicate allows no tests within a dataset, so any difference there may be chance.")
		return s
	}
	if a.Paper {
		a.tallyPaper(&s)
	}
	a.tallyVerdicts(&s)
	a.tallyContests(&s)
	if len(s) == 0 {
		s.say("No method's %s is shown to differ from that of %s on any dataset.", a.Across.Measures[0].Title(), a.ControlName())
	}
	return s
}

func (a *Analysis) tallyPaper(s *story) {
	count := func(metric string, verdict Verdict) (n int) {
		for i := range a.Datasets {
			if m := a.Datasets[i].Measure(metric); m != nil && m.ByPaper() {
				n += len(a.Datasets[i].judged(m, verdict, headline))
			}
		}
		return n
	}
	first := &a.Datasets[0].Measures[0]
	total := count(first.Metric, Better) + count(first.Metric, Worse) + count(first.Metric, NotSignificant)
	if total == 0 {
		return
	}
	text := fmt.Sprintf("By the paper's tests, the %s is worse than the control's in %d of %d comparisons and better in %d",
		first.Title(), count(first.Metric, Worse), total, count(first.Metric, Better))
	if a.Across.Measure(Neurons) != nil && a.Across.Measure(Epochs) != nil {
		text += fmt.Sprintf("; the net has fewer neurons in %d, and takes more epochs in %d", count(Neurons, Better), count(Epochs, Worse))
	}
	s.say("%s.", text)
	var picks []string
	for i := range a.Datasets {
		if d := &a.Datasets[i]; d.Pick != None {
			picks = append(picks, fmt.Sprintf("%s on %s (%.0f%%)", a.Methods[d.Pick].Name, d.Name, d.Measure(Weights).Saving(d.Pick, a.Control)))
		}
	}
	s.about(picks, "The picks, with the weights that they save, are %s.")
}

// tallyVerdicts counts the datasets' own verdicts on each method, and picks if the tests across them did not.
func (a *Analysis) tallyVerdicts(s *story) {
	if all := a.Across; all.Claims != nil {
		counts := a.count((*Dataset).Proven)
		if all.Pick == None {
			a.pickByCount(s, counts)
		}
		a.tally(s, "Shown to be smaller and to keep the "+all.Measures[0].Title(), counts)
		return
	}
	for _, verdict := range []Verdict{Better, Worse} {
		a.tally(s, fmt.Sprintf("Significantly %s than %s", verdict, a.ControlName()), a.count(func(d *Dataset, j int) bool {
			return d.Measures[0].Versus != nil && d.Measures[0].Versus[j].Difference.Verdict == verdict
		}))
	}
}

// count returns, by method, on how many datasets something holds. The control has 0.
func (a *Analysis) count(holds func(d *Dataset, method int) bool) []int {
	counts := make([]int, len(a.Methods))
	for _, j := range rank.Others(len(a.Methods), a.Control) {
		counts[j] = len(a.where(func(d *Dataset) bool { return holds(d, j) }))
	}
	return counts
}

func (a *Analysis) tally(s *story, words string, counts []int) {
	order := rank.Others(len(a.Methods), a.Control)
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(counts[j], counts[i]) })
	var tally []string
	for _, j := range order {
		if counts[j] > 0 {
			tally = append(tally, fmt.Sprintf("%s on %d", a.Methods[j].Name, counts[j]))
		}
	}
	s.about(tally, "%[2]s, of the %[3]d datasets taken one by one: %[1]s.", words, len(a.Datasets))
}

func (a *Analysis) pickByCount(s *story, counts []int) {
	all, most := a.Across, slices.Max(counts)
	best := all.smallest(func(j int) bool { return j != a.Control && counts[j] == most })
	switch {
	case best == None:
	case 2*most > len(a.Datasets):
		s.say("For these datasets pick %s, the smallest of those that most often kept the error, with %s%% fewer weights on average.",
			a.Methods[best].Name, Digits(all.Measure(Weights).Saving(best, a.Control)))
	case most > 0 && !a.TestedAcross():
		s.say("No method is shown to be smaller and to keep the %s on most of the datasets.", all.Measures[0].Title())
	case !a.TestedAcross():
		s.say("No method is shown to be smaller and to keep the %s on any dataset. The smallest is %s: %s.", all.Measures[0].Title(), a.Methods[best].Name, all.bargain(best, a.Control))
	}
}

func (a *Analysis) tallyContests(s *story) {
	for b, method := range a.Methods {
		var clauses []string
		for _, o := range []struct {
			outcome Outcome
			words   string
		}{{BaselineBetter, "did better on"}, {BaselineAsGood, "did as well on"}, {Unresolved, "left the contest open on"}, {BaselineBeaten, "was beaten on"}} {
			names := a.where(func(d *Dataset) bool {
				return slices.ContainsFunc(d.Contests, func(c Contest) bool { return c.Baseline == b && c.Outcome == o.outcome })
			})
			if len(names) > 0 {
				clauses = append(clauses, o.words+" "+a.on(names))
			}
		}
		if len(clauses) > 0 {
			s.say("Against each dataset's leading pruning method, %s %s.", method.Describe(), strings.Join(clauses, "; it "))
		}
	}
}

// gaps names the cells that are not ordinary results.
func (a *Analysis) gaps() []string {
	const named = 12
	var s story
	totals, lines := map[string]int{}, 0
	for i := range a.Datasets {
		for _, gap := range a.Datasets[i].Gaps {
			totals[gap.Kind] += gap.Count
			if lines++; lines <= named {
				s = append(s, a.gap(&a.Datasets[i], gap))
			}
		}
	}
	if lines == 0 {
		return nil
	}
	if lines > named {
		s.say("The table of gaps lists the other %d.", lines-named)
	}
	var counts story
	for _, kind := range []string{"missing", "failed"} {
		if totals[kind] > 0 {
			counts.say("%s %s", Count(totals[kind], "cell"), kind)
		}
	}
	var head story
	head.about(counts, "These results are partial, with %s. Methods are compared where both have a score, which is fair only if the gaps have nothing to do with the scores.")
	if n := totals["diverged"]; n > 0 {
		head.say("%s diverged. Tests rank such a cell last; means leave it out.", Count(n, "cell"))
		if a.Across != nil {
			head.say("Only in a dataset's score across datasets does it count, with the worst value.")
		}
	}
	return append([]string{strings.Join(head, " ")}, s...)
}

func (a *Analysis) gap(d *Dataset, gap Gap) string {
	blocks := gap.Blocks
	if more := gap.Count - len(blocks); more > 0 {
		blocks = append(slices.Clip(blocks), fmt.Sprintf("%d more", more))
	}
	noun := strings.TrimLeft(Count(gap.Count, d.Block), "0123456789 ")
	text := fmt.Sprintf("%s, %s: %s in %s %s", d.Name, a.Methods[gap.Method].Name, gap.Kind, noun, List(blocks))
	if gap.Message != "" {
		return fmt.Sprintf("%s: %.300s", text, gap.Message)
	}
	return text + "."
}

// limits says what the data cannot establish.
func (a *Analysis) limits() []string {
	var s story
	if len(a.where(tested)) == 0 && !tested(a.Overall()) || a.Overall().best() == None && a.Across == nil {
		return nil
	}
	a.limitsOfTests(&s)
	for _, limit := range []struct {
		sampling Sampling
		words    string
	}{
		{Resplit, "On %s the replicates split the same rows anew. They overlap, so the p-values are optimistic."},
		{SameTest, "On %s all replicates share their test rows, so the verdicts hold for those rows only."},
	} {
		if names := a.where(func(d *Dataset) bool { return tested(d) && d.Sampling == limit.sampling }); len(names) > 0 {
			s.say(limit.words, a.onOrName(names))
		}
	}
	if names := a.where(func(d *Dataset) bool {
		return d.Unit == Percent && d.TestRows > 0 && 100/float64(d.TestRows) > d.Margin/2
	}); len(names) > 0 {
		s.say("On %s one test row is worth over half the margin, so the errors are coarse.", a.onOrName(names))
	}
	if m := a.Overall().Measures[0]; len(a.Methods) > 2 && (a.Control == None && m.Pairs != nil && (m.Omnibus == nil || !m.Omnibus.AllTied) || len(a.where(func(d *Dataset) bool { return d.Pick != None })) > 0) {
		s.say("A winner is selected after seeing the scores, so its lead is flattered. Confirm it on fresh data.")
	}
	if a.Across != nil && len(a.where(tested)) > 0 {
		s.say("The 5%% level holds for each dataset and measure on its own. Over %d datasets a stray verdict is more likely.", len(a.Datasets))
	} else if a.Across == nil && a.Datasets[0].Block == "replicate" {
		s.say("One dataset says nothing of how the methods do on others.")
	}
	return s
}

func (a *Analysis) onOrName(names []string) string {
	if len(a.Datasets) == 1 {
		return names[0]
	}
	return a.on(names)
}

func (a *Analysis) limitsOfTests(s *story) {
	all, needed := a.Overall(), rank.BlocksNeeded(len(a.Methods)-1, Alpha, rank.Better)
	if all.Margin == 0 {
		s.say(`Finding no difference does not show that methods do the same. That needs a control and a margin fixed beforehand.`)
	} else if a.Paper && len(a.where(func(d *Dataset) bool { return d.Blocks < needed })) > 0 {
		s.say(`"Not significant" does not mean "the same". Showing that the error is kept takes at least %d replicates.`, needed)
	}
	if a.Paper {
		s.say("A rank-sum verdict depends on the other methods: one that always prunes, but less than the rest, can be not significant.")
	}
	if a.Across != nil && !a.TestedAcross() {
		s.say("%s are too few for a verdict on datasets in general.", Count(all.Blocks, "dataset"))
	}
	if all.Unit == "" && all.Block != "replicate" {
		s.say("The signed-rank tests take a difference to mean the same in every %s. Mean ranks and Friedman's test do not need that.", all.Block)
	}
	if all.Blocks > rank.LargeSample || len(a.where(func(d *Dataset) bool { return d.Blocks > rank.LargeSample })) > 0 {
		s.say("Above %d blocks the tests use their large-sample distributions.", rank.LargeSample)
	}
}
