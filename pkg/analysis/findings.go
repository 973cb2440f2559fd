package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/rank"
)

// findings says what one comparison shows.
func (d *Dataset) findings(control int) []string {
	var s story
	errors := &d.Measures[0]
	switch {
	case d.best() == None:
		s.say("There is no %s to report.", errors.Title())
	case !errors.Tested():
		d.describe(&s)
	case control == None:
		d.ranking(&s)
	case errors.Summaries[control].N == 0:
		s.say("There are no verdicts to go by, since %s has no %s. The best is that of %s: %s.",
			controlName(d.methods[control]), errors.Title(), d.methods[d.best()].Name, d.profile(d.best()))
	default:
		d.choice(&s, control)
		d.verdicts(&s, control)
		d.savings(&s, control)
		d.baselines(&s)
		if n := d.diverged(control); n > 0 {
			s.say("Beware that %s diverged in %s, where even the worst method does as well.", controlName(d.methods[control]), Count(n, d.Block))
		}
	}
	if control != None && d.Baseline != nil && errors.Mean(control) >= float64(*d.Baseline) {
		s.say("The control is no better than a constant answer (%s against %s), so keeping its error proves little.",
			d.level(errors.Mean(control)), d.level(float64(*d.Baseline)))
	}
	return s
}

// profile returns a method's mean error and size, such as "2.10% with 33 weights".
func (d *Dataset) profile(method int) string {
	text := d.level(d.Measures[0].Mean(method))
	if sizes := d.Measure(Weights); sizes != nil && sizes.Relative {
		text += " with " + Digits(sizes.Mean(method)) + "% of the weights"
	} else if sizes != nil && sizes != &d.Measures[0] {
		text += " with " + Digits(sizes.Mean(method)) + " weights"
	}
	return text
}

// best returns the method with the best mean in the first measure.
func (d *Dataset) best() int {
	errors, best := &d.Measures[0], None
	for j, summary := range errors.Summaries {
		if summary.N > 0 && (best == None || d.ahead(j, best)) {
			best = j
		}
	}
	return best
}

// describe stands in for verdicts where there is nothing to test.
func (d *Dataset) describe(s *story) {
	errors, best := &d.Measures[0], d.best()
	if len(d.methods) == 1 {
		s.say("The %s of %s is %s. There is nothing to compare it with, so there are no tests.", errors.Title(), d.methods[0].Name, d.profile(0))
	} else {
		s.say("The best %s is that of %s: %s. One %s allows no tests, so any difference may be chance.", errors.Title(), d.methods[best].Name, d.profile(best), d.Block)
	}
}

// ranking answers where there is no control.
func (d *Dataset) ranking(s *story) {
	m := &d.Measures[0]
	switch o := m.Omnibus; {
	case o != nil && o.AllTied:
		s.say("All methods tie in every %s.", d.Block)
		return
	case m.Pairs != nil:
		d.leading(s)
	}
	switch o := m.Omnibus; {
	case o == nil:
		s.say("Some method shares no %s with the rest, so they cannot all be compared.", d.Block)
	case o.P <= Alpha:
		s.say("Taken together the methods differ (p = %s).", Digits(o.P))
	default:
		s.say("The test of all methods together finds no difference (p = %s).", Digits(o.P))
	}
}

// leading names the method with the best mean rank, and those that it is shown to differ from.
func (d *Dataset) leading(s *story) {
	m := &d.Measures[0]
	best := m.Pairs.Order[0]
	for _, j := range m.Pairs.Order {
		if m.Summaries[j].MeanRank == m.Summaries[best].MeanRank && d.ahead(j, best) {
			best = j
		}
	}
	differs := make([]bool, len(d.methods))
	for i, pair := range rank.Pairs(len(d.methods)) {
		if pair[0] == best || pair[1] == best {
			differs[pair[0]+pair[1]-best] = m.Pairs.Holm[i] <= Alpha
		}
	}
	s.say("%s has the best mean rank, %.2f of %d.", d.methods[best].Name, m.Summaries[best].MeanRank, len(d.methods))
	if m.Pairs.TooFew {
		s.say("With %s no pair can be told apart: that takes at least %d.", Count(d.Blocks, d.Block), rank.BlocksNeeded(len(m.Pairs.Holm), Alpha, rank.TwoSided))
		return
	}
	s.about(d.names(func(j int) bool { return differs[j] }), "It differs significantly from %s.")
	s.about(d.names(func(j int) bool { return j != best && !differs[j] }), "It cannot be told apart from %s.")
}

// judged returns the names of the methods to which a test gave a verdict.
func (d *Dataset) judged(m *Measure, verdict Verdict, test func(*Comparison) Verdict) []string {
	return d.names(func(j int) bool { return m.Versus != nil && m.Versus[j] != nil && test(m.Versus[j]) == verdict })
}

func headline(c *Comparison) Verdict     { return c.Verdict }
func byDifference(c *Comparison) Verdict { return c.Difference.Verdict }
func byMargin(c *Comparison) Verdict     { return c.Margin.Verdict }

// ByPaper reports whether the measure's verdicts are those of the paper's rank-sum test.
func (m *Measure) ByPaper() bool {
	return slices.ContainsFunc(m.Versus, func(c *Comparison) bool { return c != nil && c.RankSum != nil })
}

func (d *Dataset) verdicts(s *story, control int) {
	errors, others := &d.Measures[0], len(d.methods)-1
	name, title := controlName(d.methods[control]), errors.Title()
	if errors.ByPaper() {
		d.paperVerdicts(s)
	}
	if d.Margin > 0 {
		if !errors.ByPaper() || len(d.judged(errors, TooFewBlocks, byMargin)) == 0 {
			kept := d.judged(errors, NonInferior, byMargin)
			if len(kept) == others && others > 2 {
				kept = []string{"All " + Count(others, "method")}
			}
			s.about(kept, "%s kept the %s of %s, to within %s.", title, name, d.Amount(d.Margin))
			s.about(d.names(func(j int) bool {
				return j != control && errors.Versus[j].Margin.Verdict == NonInferior && d.erratic(j, control)
			}),
				"Beware of %s: the verdict is about the typical %s, and a few diverged or lost enough to put the mean beyond the margin.", d.Block)
			s.about(d.judged(errors, BeyondMargin, byMargin), "%s lost more than %s against %s.", d.Amount(d.Margin), name)
			s.about(d.judged(errors, Inconclusive, byMargin), "For %s the data shows neither that the %s is kept nor that more than %s is lost.", title, d.Amount(d.Margin))
		}
		if !errors.ByPaper() {
			d.tooFew(s, byMargin, rank.Better)
			s.about(d.judged(errors, Better, byDifference), "%s did significantly better than %s.", name)
		}
	} else if !errors.ByPaper() {
		s.about(d.judged(errors, Better, headline), "%s did significantly better than %s.", name)
		s.about(d.judged(errors, Worse, headline), "%s did significantly worse than %s.", name)
		s.about(d.judged(errors, NotSignificant, headline), "%s cannot be told apart from %s.", name)
		d.tooFew(s, headline, rank.TwoSided)
	}
}

func (d *Dataset) tooFew(s *story, test func(*Comparison) Verdict, side rank.Side) {
	blocks, needed := d.Block+"s", rank.BlocksNeeded(len(d.methods)-1, Alpha, side)
	if d.Blocks >= needed {
		blocks += " without gaps"
	}
	s.about(d.judged(&d.Measures[0], TooFewBlocks, test), "There are too few %[2]s for a verdict on %[1]s: it takes at least %[3]d.", blocks, needed)
}

func (d *Dataset) paperVerdicts(s *story) {
	errors := &d.Measures[0]
	if len(d.judged(errors, TooFewBlocks, headline)) > 0 {
		s.say("There are too few %ss for the paper's tests: they take at least %d.", d.Block, paperBlocksNeeded(len(d.methods)))
		return
	}
	var clauses story
	clauses.about(d.judged(errors, Worse, headline), "the %[2]s is worse for %[1]s", errors.Title())
	clauses.about(d.judged(errors, Better, headline), "the %[2]s is better for %[1]s", errors.Title())
	if len(clauses) == 0 {
		clauses.say("no method's %s differs from the control's", errors.Title())
	}
	for _, claim := range []struct {
		metric  string
		verdict Verdict
		words   string
	}{{Neurons, Better, "fewer neurons"}, {Epochs, Worse, "more epochs"}} {
		if m := d.Measure(claim.metric); m != nil {
			clauses.say("%d of %d need %s", len(d.judged(m, claim.verdict, headline)), len(d.methods)-1, claim.words)
		}
	}
	s.say("By the paper's tests, %s.", strings.Join(clauses, "; "))
}

// Saving returns the percentage of the control's size that a method does without.
func (m *Measure) Saving(method, control int) float64 {
	return 100 * (1 - m.Mean(method)/m.Mean(control))
}

// savings says how much smaller the methods that kept the error are.
func (d *Dataset) savings(s *story, control int) {
	sizes := d.Measure(Weights)
	var proven []int
	for j := range d.methods {
		if d.Proven(j) {
			proven = append(proven, j)
		}
	}
	slices.SortStableFunc(proven, func(a, b int) int { return cmp.Compare(sizes.Mean(a), sizes.Mean(b)) })
	var savings []string
	for _, j := range proven {
		savings = append(savings, fmt.Sprintf("%s%% by %s", Digits(sizes.Saving(j, control)), d.methods[j].Name))
	}
	if len(savings) > 1 {
		s.about(savings, "Weights saved with the error kept: %s.")
	}
}

// choice says which method to pick.
func (d *Dataset) choice(s *story, control int) {
	errors, sizes := &d.Measures[0], d.Measure(Weights)
	if d.Claims == nil {
		return
	}
	switch {
	case d.Proven(d.Pick):
		s.say("Pick %s: %s.", d.methods[d.Pick].Name, d.bargain(d.Pick, control))
	case d.Pick != None:
		s.say("The paper's rule picks %s: %s. That it keeps the error is not shown.", d.methods[d.Pick].Name, d.bargain(d.Pick, control))
	default:
		s.say("No method is shown to be smaller and to keep the %s.", errors.Title())
		near := d.smallest(func(j int) bool { return sizes.loss(j, control) < 0 && errors.loss(j, control) <= d.Margin })
		if near != None {
			s.say("The most promising is %s: %s.", d.methods[near].Name, d.bargain(near, control))
		} else if best := d.best(); errors.loss(best, control) < 0 {
			s.say("The best mean %s is that of %s: %s, against %s.", errors.Title(), d.methods[best].Name, d.profile(best), d.profile(control))
		}
	}
}

// bargain says what a method saves and what it may cost.
func (d *Dataset) bargain(method, control int) string {
	errors, sizes := &d.Measures[0], d.Measure(Weights)
	text := Digits(sizes.Saving(method, control)) + "% fewer weights"
	if neurons := d.Measure(Neurons); !sizes.Relative && neurons != nil {
		text = fmt.Sprintf("%s neurons and %s weights in place of %s and %s (%s)",
			Digits(neurons.Mean(method)), Digits(sizes.Mean(method)), Digits(neurons.Mean(control)), Digits(sizes.Mean(control)), text)
	}
	if d.Unit != Margins {
		text += fmt.Sprintf(", with a %s of %s against %s", errors.Title(), d.level(errors.Mean(method)), d.level(errors.Mean(control)))
	}
	switch bound := float64(errors.Versus[method].Upper); {
	case errors.Higher || math.IsInf(bound, 0):
	case bound <= 0:
		text += "; its 95% bound allows no loss"
	default:
		text += "; its 95% bound allows a loss of " + d.Amount(bound)
	}
	return text
}

// Describe names a baseline by what it does.
func (m Method) Describe() string {
	words := map[Role]string{Scratch: "training small from scratch", Random: "random removal"}[m.Role]
	switch {
	case words == "":
		return m.Name
	case m.Name == string(m.Role):
		return words
	}
	return words + " as " + m.Name
}

func (d *Dataset) baselines(s *story) {
	var beaten, open []string
	for _, c := range d.Contests {
		baseline, leader := d.methods[c.Baseline].Describe(), d.methods[c.Leader].Name
		opening := strings.ToUpper(baseline[:1]) + baseline[1:]
		figures := d.profile(c.Baseline) + ", against " + d.profile(c.Leader)
		noWorse := d.Measures[0].loss(c.Baseline, c.Leader) <= 0 && d.Measure(Weights).loss(c.Baseline, c.Leader) <= 0
		switch {
		case c.Outcome == BaselineBeaten:
			beaten = append(beaten, baseline)
		case c.Outcome == BaselineBetter:
			s.say("%s did better than the leading pruning method, %s: %s.", opening, leader, figures)
		case c.Outcome == BaselineAsGood:
			s.say("%s did as well as the leading pruning method, %s, which is not shown to be smaller: %s.", opening, leader, figures)
		case noWorse:
			s.say("%s did at least as well on average as the leading pruning method, %s: %s.", opening, leader, figures)
		default:
			open = append(open, baseline+" ("+d.profile(c.Baseline)+")")
		}
	}
	if len(open) > 0 {
		leader := d.Contests[0].Leader
		s.say("The leading pruning method, %s (%s), is not shown to beat %s.", d.methods[leader].Name, d.profile(leader), strings.Join(open, " or "))
	}
	if len(beaten) > 0 {
		s.say("%s beat %s.", d.methods[d.Contests[0].Leader].Name, List(beaten))
	}
}
