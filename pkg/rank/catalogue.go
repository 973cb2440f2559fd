package rank

// A Catalogue holds every test that applies to a table, by name, ready for JSON.
// Lists against the control follow Others, and lists by pair follow Pairs.
// Names that begin with "draws." give the size of a simulation, 0 if the value is exact.
type Catalogue map[string]any

// exactRankSumBudget bounds the operations of ExactRankSums within a Catalogue.
const exactRankSumBudget = 2e9

var sides = [...]Side{Better, Worse, TwoSided}

// Catalogue runs every test. A control of −1 leaves out the comparisons with it, and a margin of 0
// those that need one. Permutation tests use so many draws;
// with 0 they are left out, as they and the table of ranks are above LargeSample blocks.
func (t *Table) Catalogue(control int, margin, alpha float64, draws int) Catalogue {
	c, bayesDraws := Catalogue{}, BayesDraws(draws)
	if t.n > LargeSample {
		draws = 0
	} else {
		c["ranks"] = each(Others(t.n, -1), t.Ranks)
	}
	if s, err := t.SkillingsMack(); err == nil {
		c.test("skillings_mack", s.Test)
		c["skillings_mack.df"] = s.DF
		if t.missing > 0 && draws > 0 {
			c["skillings_mack.p_permutation"], c["draws.permutation"] = s.Permute(draws), draws
		}
	}
	pairs := t.AllPairs()
	c["wilcoxon_pairs.p"], c["wilcoxon_pairs.p_holm"] = pairs, Holm(pairs)
	g := Group(t.MeanRanks(), Holm(pairs), alpha)
	c["bars.wilcoxon_holm"], c["bars.wilcoxon_holm_uncovered"] = g.Bars, g.Uncovered
	if f, err := t.Friedman(); err == nil {
		c.omnibus(f)
		c.allPairs(f, alpha)
		if control >= 0 {
			c.manyToOne(f, control)
		}
		if draws > 0 {
			c.permutations(f, control, draws)
		}
	}
	if control >= 0 {
		paired := each(Others(t.k, control), func(j int) *Paired { return t.Pair(control, j) })
		c.signedRanks(paired, alpha)
		if margin > 0 {
			c.margins(paired, margin, bayesDraws)
		}
	}
	return c
}

func (c Catalogue) test(name string, t Test) {
	c[name+".statistic"], c[name+".p"] = Number(t.Statistic), t.P
}

func (c Catalogue) omnibus(f *Friedman) {
	c["rank_sums"] = f.Sums
	c.test("friedman", f.ChiSquared())
	c["friedman.statistic_uncorrected"], c["kendall_w"] = f.Uncorrected(), f.KendallW()
	c.test("iman_davenport", f.ImanDavenport())
	quade, pairs := f.Quade()
	c.test("quade", quade)
	c["quade.pairs_p"] = pairs
	c.test("aligned", f.AlignedRanks())
}

func (c Catalogue) allPairs(f *Friedman, alpha float64) {
	nemenyi, z, conover := f.Nemenyi(), f.PairsZ(), f.Conover()
	c["nemenyi.p"], c["nemenyi.cd"] = nemenyi, f.NemenyiCritical(alpha)
	c["bars.nemenyi"] = Group(f.Sums, nemenyi, alpha).Bars
	c["pairs_z.p"], c["pairs_z.p_bonferroni"], c["pairs_z.p_holm"] = z, Bonferroni(z), Holm(z)
	c["pairs_z.p_hochberg"], c["pairs_z.p_shaffer"] = Hochberg(z), Shaffer(z, f.k)
	c["conover.p"], c["conover.p_holm"] = conover, Holm(conover)
}

func (c Catalogue) manyToOne(f *Friedman, control int) {
	c["control.difference"] = f.Differences(control)
	c["control.z"], c["control.z_ties"] = f.Z(control, Classical), f.Z(control, TieCorrected)
	for _, side := range sides {
		c["control.p_normal."+string(side)] = f.ManyToOne(control, side, Classical)
		c["control.p_normal_ties."+string(side)] = f.ManyToOne(control, side, TieCorrected)
		c["control.p_unadjusted."+string(side)] = f.Unadjusted(control, side)
	}
}

func (c Catalogue) permutations(f *Friedman, control, draws int) {
	p := f.Permute(draws)
	c["friedman.p_permutation"], c["nemenyi.p_permutation"], c["draws.permutation"] = p.Friedman(), p.Nemenyi(), p.Draws
	if control < 0 {
		return
	}
	for _, side := range sides {
		c["control.p_permutation."+string(side)] = p.ManyToOne(control, side)
	}
	if width := float64(2 * f.n * f.k); width*width*float64(f.k) <= exactRankSumBudget {
		c["control.p_rank_sum_exact"] = f.ExactRankSums(control)
	}
}

func (c Catalogue) signedRanks(paired []*Paired, alpha float64) {
	tests := each(paired, (*Paired).SignedRank)
	c["wilcoxon_control.n"] = each(paired, func(p *Paired) int { return p.N })
	c["wilcoxon_control.w_plus"] = each(tests, func(s SignedRank) float64 { return s.WPlus })
	c["wilcoxon_control.p_normal"] = each(tests, func(s SignedRank) float64 { return normalP(s.Z, TwoSided) })
	c["wilcoxon_control.p_drop_zeros"] = each(paired, func(p *Paired) float64 { return p.SignedRankDropZeros().P(TwoSided) })
	for _, side := range sides {
		p := each(tests, func(s SignedRank) float64 { return s.P(side) })
		c["wilcoxon_control.p."+string(side)], c["wilcoxon_control.p_holm."+string(side)] = p, Holm(p)
	}
	shifts := each(paired, func(p *Paired) Shift { return p.Shift(alpha) })
	c["shift.estimate"] = each(shifts, func(s Shift) Number { return Number(s.Estimate) })
	c["shift.lower"] = each(shifts, func(s Shift) Number { return Number(s.Lower) })
	c["shift.upper"] = each(shifts, func(s Shift) Number { return Number(s.Upper) })
}

func (c Catalogue) margins(paired []*Paired, margin float64, draws int) {
	kept := each(paired, func(p *Paired) float64 { return p.AgainstMargin(margin).Better })
	c["noninferiority.p"], c["noninferiority.p_holm"] = kept, Holm(kept)
	c["equivalence.p"] = each(paired, func(p *Paired) float64 { return p.Equivalence(margin) })
	c["equivalence.p_t"] = each(paired, func(p *Paired) float64 { return p.EquivalenceT(margin) })
	c["draws.bayes"] = draws
	c["bayes.better_rope_worse"] = each(paired, func(p *Paired) [3]float64 {
		b := p.Bayes(margin, draws)
		return [3]float64{b.Better, b.ROPE, b.Worse}
	})
}
