package analysis

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/rank"
)

// A Contest sets a baseline against the leading pruning method.
type Contest struct {
	Baseline int     `json:"baseline"`
	Leader   int     `json:"leader"`
	Outcome  Outcome `json:"outcome"`
	// The p-values are adjusted over every pair of a baseline and a pruning method, since the leader was selected.
	PBetter      float64 `json:"p_better"`
	PBeaten      float64 `json:"p_beaten"`
	PNonInferior float64 `json:"p_non_inferior"`
}

// An Outcome is how a baseline fared. One method beats another by being smaller and
// non-inferior, or by a lower error at a mean size that is no larger.
type Outcome string

// The outcomes.
const (
	BaselineBetter Outcome = "better"
	BaselineAsGood Outcome = "as-good" // non-inferior, and not beaten
	BaselineBeaten Outcome = "beaten"
	Unresolved     Outcome = "unresolved"
)

// claim tests each method for being smaller and non-inferior, and picks the smallest that is.
func (d *Dataset) claim(control int) {
	errors, sizes := &d.Measures[0], d.Measure(Weights)
	others := rank.Others(len(errors.Summaries), control)
	p := make([]float64, len(others))
	for i, j := range others {
		p[i] = max(errors.Versus[j].Margin.P, sizes.Versus[j].Difference.P)
	}
	d.Claims = make([]*Claim, len(errors.Summaries))
	for i, holm := range rank.Holm(p) {
		d.Claims[others[i]] = &Claim{p[i], holm, holm <= Alpha}
	}
	if d.Pick = d.smallest(func(j int) bool { return d.Proven(j) && !d.erratic(j, control) }); d.Pick == None {
		d.Pick = d.smallest(d.Proven)
	}
	if d.Pick == None {
		d.Pick = d.smallest(func(j int) bool {
			return j != control && errors.Versus[j].RankSum != nil && errors.Versus[j].Verdict != Worse && sizes.Versus[j].Verdict == Better
		})
	}
}

// erratic reports whether a method does very badly in some blocks, which a rank test can pass over.
func (d *Dataset) erratic(method, control int) bool {
	return d.Measures[0].loss(method, control) > d.Margin || d.diverged(method) > 0
}

// diverged counts the blocks in which a method diverged.
func (d *Dataset) diverged(method int) int {
	if at := slices.IndexFunc(d.Gaps, func(g Gap) bool { return g.Method == method && g.Kind == "diverged" }); at >= 0 {
		return d.Gaps[at].Count
	}
	return 0
}

// Proven reports whether a method is shown to be smaller than the control and to keep its error.
func (d *Dataset) Proven(method int) bool {
	return method != None && d.Claims != nil && d.Claims[method] != nil && d.Claims[method].Holds
}

// smallest returns the eligible method with the fewest weights, then the best error, then the first name; or None.
func (d *Dataset) smallest(eligible func(method int) bool) int {
	best, sizes := None, d.Measure(Weights)
	for j := range sizes.Summaries {
		if sizes.Summaries[j].N == 0 || !eligible(j) {
			continue
		}
		if best == None || sizes.Mean(j) < sizes.Mean(best) || sizes.Mean(j) == sizes.Mean(best) && d.ahead(j, best) {
			best = j
		}
	}
	return best
}

func (d *Dataset) ahead(a, b int) bool {
	if gap := d.Measures[0].loss(a, b); gap != 0 {
		return gap < 0
	}
	return d.methods[a].Name < d.methods[b].Name
}

// loss returns how much worse a's mean is than b's.
func (m *Measure) loss(a, b int) float64 {
	if m.Higher {
		a, b = b, a
	}
	return m.Mean(a) - m.Mean(b)
}

// leader returns the pruning method to recommend, or failing that the one with the best error; or None.
func (d *Dataset) leader(control int) int {
	errors := &d.Measures[0]
	pruning := func(j int) bool { return j != control && d.methods[j].Role == Pruning && errors.Summaries[j].N > 0 }
	if best := d.smallest(func(j int) bool { return pruning(j) && d.Proven(j) && !d.erratic(j, control) }); best != None {
		return best
	}
	allowed := math.Inf(1)
	for j := range d.methods {
		if pruning(j) {
			allowed = min(allowed, errors.loss(j, control))
		}
	}
	return d.smallest(func(j int) bool { return pruning(j) && errors.loss(j, control) <= max(allowed, d.Margin) })
}

func (d *Dataset) contest(control int, errors, sizes *rank.Table) {
	leader := d.leader(control)
	beats := func(a, b int) float64 {
		pair, lower := errors.Pair(b, a), 1.0
		if d.Measure(Weights).loss(a, b) <= 0 {
			lower = pair.SignedRank().Better
		}
		smaller := max(sizes.Pair(b, a).SignedRank().Better, pair.AgainstMargin(d.Margin).Better)
		return min(1, 2*min(smaller, lower)) // two ways to win share the level
	}
	var better, beaten, kept []float64
	var leaders []int // the places of the leader's contests in those lists
	for b, baseline := range d.methods {
		for j, method := range d.methods {
			if baseline.Role != Scratch && baseline.Role != Random || method.Role != Pruning || b == control || j == control {
				continue
			}
			if j == leader && d.Measures[0].Summaries[b].N > 0 {
				d.Contests, leaders = append(d.Contests, Contest{Baseline: b, Leader: j}), append(leaders, len(better))
			}
			better, beaten = append(better, beats(b, j)), append(beaten, beats(j, b))
			kept = append(kept, errors.Pair(j, b).AgainstMargin(d.Margin).Better)
		}
	}
	better, beaten, kept = rank.Holm(better), rank.Holm(beaten), rank.Holm(kept)
	for i, at := range leaders {
		c := &d.Contests[i]
		c.PBetter, c.PBeaten, c.PNonInferior = better[at], beaten[at], kept[at]
		switch {
		case c.PBetter <= Alpha:
			c.Outcome = BaselineBetter
		case c.PBeaten <= Alpha:
			c.Outcome = BaselineBeaten
		case c.PNonInferior <= Alpha:
			c.Outcome = BaselineAsGood
		default:
			c.Outcome = Unresolved
		}
	}
}
