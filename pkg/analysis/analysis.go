// Package analysis turns a study's results, or anyone's table of scores, into one
// object that holds every summary, test and verdict, and the answer in sentences.
// As JSON it is analysis.json. The same scores give the same bytes.
package analysis

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/rank"
)

// Format is the version of analysis.json.
const Format = 1

// Alpha is the level of every family of tests.
const Alpha = 0.05

// None stands in place of a method's index.
const None = -1

// The metrics of a study, as cells.csv names them.
const (
	TestError = "test_error"
	Neurons   = "neurons"
	Weights   = "weights"
	Epochs    = "epochs"
)

// Score is the metric of a table that does not name its own.
const Score = "score"

// An Analysis is all that is concluded from a set of scores. Methods are referred to by their index in Methods.
type Analysis struct {
	Format int     `json:"format"`
	Name   string  `json:"name"`
	Alpha  float64 `json:"alpha"`
	// Paper says that verdicts within a dataset follow Silvestre and Ling (2006).
	Paper   bool     `json:"paper"`
	Methods []Method `json:"methods"`
	Control int      `json:"control"` // None if there is none
	Answer  Answer   `json:"answer"`

	Datasets []Dataset `json:"datasets"`
	// Across compares the methods with each dataset as one block, scored by its mean over replicates.
	Across *Dataset `json:"across,omitempty"`
	// Tests holds every test of the first metric, across datasets if there are several. Only Table fills it in.
	Tests rank.Catalogue `json:"tests,omitempty"`
}

// A Method is one of the things compared.
type Method struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
}

// A Role is the part that a method plays in the answer.
type Role string

// The roles.
const (
	Unpruned Role = "unpruned"
	Pruning  Role = "pruning" // or any method of which nothing more is known
	Scratch  Role = "scratch" // a small net trained afresh
	Random   Role = "random"  // removal at random
)

// An Answer is the conclusion in plain sentences.
type Answer struct {
	Gaps     []string `json:"gaps,omitempty"`  // cells that are missing, failed or diverged
	Notes    []string `json:"notes,omitempty"` // how a table of scores was read
	Findings []string `json:"findings"`
	Limits   []string `json:"limits,omitempty"` // what the data cannot establish
}

// A Dataset is the comparison of the methods on one set of blocks.
type Dataset struct {
	Setting
	Blocks int `json:"blocks"` // those with any score
	// Margin is the loss in the first measure that still counts as the same, in its unit; 0 for none.
	Margin   float64   `json:"margin"`
	Gaps     []Gap     `json:"gaps,omitempty"`
	Measures []Measure `json:"measures"` // the error or score first
	// Claims are, by method, the tests of being both smaller than the control and non-inferior to it.
	Claims []*Claim `json:"claims,omitempty"`
	// Pick is the smallest method whose claim holds, passing over any that diverged or whose mean loss
	// is above the margin, unless there is no other. Under the paper's tests, failing that,
	// it is the smallest whose error was not found worse. It is selected after seeing the scores.
	Pick      int         `json:"pick"`
	Contests  []Contest   `json:"contests,omitempty"`
	EqualSize []EqualSize `json:"equal_size,omitempty"`
	Findings  []string    `json:"findings"`

	methods []Method
}

// A Setting says what a dataset's scores were measured on.
type Setting struct {
	Name     string   `json:"name"`
	Block    string   `json:"block"` // replicate, dataset or block
	Unit     Unit     `json:"unit,omitempty"`
	Sampling Sampling `json:"sampling,omitempty"`
	TestRows int      `json:"test_rows,omitempty"`
	// Baseline is the mean test error of always answering the commonest class, or the mean.
	Baseline *rank.Number `json:"baseline,omitempty"`
}

// A Unit is that of an error. It is empty where it is not known.
type Unit string

// The units.
const (
	Percent Unit = "percent" // misclassified
	RMSE    Unit = "rmse"
	Margins Unit = "margins" // the loss against the control over each dataset's own margin
)

// Sampling says how replicates differ, and so what a verdict holds for.
type Sampling string

// The kinds of sampling.
const (
	FreshRows Sampling = "fresh-rows"
	Resplit   Sampling = "resplit"
	SameTest  Sampling = "same-test-rows"
)

// A Gap counts the cells of one method that are not ordinary results.
type Gap struct {
	Method int    `json:"method"`
	Kind   string `json:"kind"` // missing, failed or diverged
	Count  int    `json:"count"`
	// Blocks names the first few.
	Blocks  []string `json:"blocks"`
	Message string   `json:"message,omitempty"` // of the first failure
}

// A Measure is the comparison by one metric. Summaries and Versus are by method.
type Measure struct {
	Metric    string        `json:"metric"`
	Higher    bool          `json:"higher_is_better,omitempty"`
	Relative  bool          `json:"percent_of_control,omitempty"`
	Summaries []Summary     `json:"summaries"`
	Omnibus   *Omnibus      `json:"omnibus,omitempty"`
	Versus    []*Comparison `json:"versus,omitempty"` // nil for the control
	Pairs     *Pairs        `json:"pairs,omitempty"`
}

// A Summary describes a method's scores, leaving out diverged cells. Its ranks count them, as last.
type Summary struct {
	N        int         `json:"n"`
	Mean     rank.Number `json:"mean"`
	SD       rank.Number `json:"sd"`
	Min      rank.Number `json:"min"`
	Q1       rank.Number `json:"q1"`
	Median   rank.Number `json:"median"`
	Q3       rank.Number `json:"q3"`
	Max      rank.Number `json:"max"`
	MeanRank float64     `json:"mean_rank,omitempty"`
	RankSum  float64     `json:"rank_sum,omitempty"` // only without gaps
}

// An Omnibus is the test that the methods differ at all.
type Omnibus struct {
	Test string `json:"test"` // friedman or skillings-mack
	// P is found By "exact" enumeration, "monte-carlo" permutation or the "large-sample" χ².
	P             float64 `json:"p"`
	By            string  `json:"by"`
	Draws         int     `json:"draws,omitempty"`
	Seed          int     `json:"seed,omitempty"`
	StandardError float64 `json:"standard_error,omitempty"`

	ChiSquared  float64 `json:"chi_squared"`
	DF          int     `json:"df"`
	PChiSquared float64 `json:"p_chi_squared"`
	// The rest is Friedman's alone. F is infinite where its approximation breaks down.
	F        rank.Number `json:"f"`
	PF       rank.Number `json:"p_f"`
	KendallW rank.Number `json:"kendall_w"`
	AllTied  bool        `json:"all_tied,omitempty"`
	// Critical is the difference of rank sums from the control that the paper's test needs.
	Critical rank.Number `json:"critical_difference,omitempty"`
}

// A Comparison sets one method against the control.
type Comparison struct {
	// Verdict is that of RankSum if there is one, else that of Margin, else Difference.
	Verdict Verdict `json:"verdict"`

	N      int `json:"n"`
	Wins   int `json:"wins"`
	Ties   int `json:"ties"`
	Losses int `json:"losses"`
	// Shift is the Hodges–Lehmann estimate of method − control, with one-sided 95% bounds.
	Shift rank.Number `json:"shift"`
	Lower rank.Number `json:"lower"`
	Upper rank.Number `json:"upper"`

	Side       rank.Side       `json:"side"`
	Difference Test            `json:"difference"`
	Margin     *MarginTest     `json:"margin,omitempty"`
	Bayes      *rank.Posterior `json:"bayes,omitempty"`
	RankSum    *RankSumTest    `json:"rank_sum,omitempty"`
}

// A Test is a signed-rank test within a family of them.
type Test struct {
	P       float64 `json:"p"`
	Holm    float64 `json:"p_holm"`
	Verdict Verdict `json:"verdict"`
}

// A MarginTest is the test of non-inferiority, and that of losing more than the margin.
type MarginTest struct {
	Test
	WorseHolm float64 `json:"p_worse_holm"`
}

// A RankSumTest is the paper's comparison with the control. Its verdict needs Friedman's test to reject too.
type RankSumTest struct {
	Difference float64 `json:"difference"`
	P          float64 `json:"p"` // family-wise
	Verdict    Verdict `json:"verdict"`
}

// A Claim is the joint test of being smaller and non-inferior.
type Claim struct {
	P     float64 `json:"p"`
	Holm  float64 `json:"p_holm"`
	Holds bool    `json:"holds"`
}

// Pairs holds the two-sided signed-rank tests of all pairs, in the order of rank.Pairs.
type Pairs struct {
	Holm   []float64 `json:"p_holm"`
	TooFew bool      `json:"too_few_blocks,omitempty"` // for any pair to differ
	rank.Grouping
	// Nemenyi's test is given where there are no gaps.
	Nemenyi *Nemenyi `json:"nemenyi,omitempty"`
}

// Nemenyi holds what that test's diagram shows.
type Nemenyi struct {
	Critical float64 `json:"critical_difference"` // in mean ranks
	Bars     [][]int `json:"bars"`
}

// A Verdict is what a test allows one to say.
type Verdict string

// The verdicts. Only NonInferior says that two methods do alike.
const (
	Better         Verdict = "better"
	Worse          Verdict = "worse"
	NotSignificant Verdict = "not-significant"
	NonInferior    Verdict = "non-inferior"
	BeyondMargin   Verdict = "worse-than-margin"
	Inconclusive   Verdict = "inconclusive"
	TooFewBlocks   Verdict = "too-few-blocks"
)

// Measure returns the measure of a metric, or nil.
func (d *Dataset) Measure(metric string) *Measure {
	if i := slices.IndexFunc(d.Measures, func(m Measure) bool { return m.Metric == metric }); i >= 0 {
		return &d.Measures[i]
	}
	return nil
}

// Mean returns a method's mean, or NaN.
func (m *Measure) Mean(method int) float64 { return float64(m.Summaries[method].Mean) }

// Tested reports whether there were enough methods and blocks for tests.
func (m *Measure) Tested() bool { return m.Summaries[0].MeanRank > 0 }

// Overall returns the comparison that the answer rests on: that across datasets, or the only one.
func (a *Analysis) Overall() *Dataset {
	if a.Across != nil {
		return a.Across
	}
	return &a.Datasets[0]
}

// Decode reads analysis.json.
func Decode(text []byte) (*Analysis, error) {
	var version struct{ Format int }
	if err := json.Unmarshal(text, &version); err != nil {
		return nil, err
	}
	if version.Format != Format {
		return nil, fmt.Errorf("the analysis has format %d, and this poda reads format %d", version.Format, Format)
	}
	a := new(Analysis)
	return a, json.Unmarshal(text, a)
}
