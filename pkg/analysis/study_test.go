package analysis_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/studytest"
	"github.com/poda-mlp/poda/pkg/result"
)

func analyse(t testing.TB, table *result.Table) *analysis.Analysis {
	t.Helper()
	a, err := analysis.Study(table)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func says(t *testing.T, a *analysis.Analysis, phrases ...string) {
	t.Helper()
	answer := strings.Join(slices.Concat(a.Answer.Gaps, a.Answer.Findings, a.Answer.Limits), "\n")
	for _, phrase := range phrases {
		if !strings.Contains(answer, phrase) {
			t.Errorf("the answer lacks %q:\n%s", phrase, answer)
		}
	}
	if strings.Contains(answer, "NaN") || strings.Contains(answer, "%!") {
		t.Errorf("the answer is garbled:\n%s", answer)
	}
}

func verdicts(m *analysis.Measure) (all []analysis.Verdict) {
	for _, c := range m.Versus[1:] {
		all = append(all, c.Verdict)
	}
	return all
}

// steady makes up cells in which method j gets extra[j] more rows wrong than the replicate's base, with neurons[j].
func steady(extra, neurons []int) func(data, method, replicate int) cell.Summary {
	return func(d, j, i int) cell.Summary {
		return studytest.Cell(40+d+i%7+extra[j]+(i+j)%2, neurons[j], 100+50*j+i)
	}
}

func TestVerdictsAndPick(t *testing.T) {
	a := analyse(t, studytest.Invent(t, studytest.Design(1, 20, studytest.Methods(4)...), steady([]int{0, 0, 2, 7, 30}, []int{32, 10, 5, 2, 1})))
	d := &a.Datasets[0]
	want := []analysis.Verdict{analysis.NonInferior, analysis.NonInferior, analysis.Inconclusive, analysis.BeyondMargin}
	if got := verdicts(&d.Measures[0]); !slices.Equal(got, want) || d.Pick != 2 {
		t.Errorf("verdicts %v, pick %d", got, d.Pick)
	}
	if got := verdicts(d.Measure(analysis.Epochs)); got[0] != analysis.Worse {
		t.Errorf("epochs: %v", got)
	}
	says(t, a, "method-1 and method-2 kept the test error of the control, to within 1 point", "method-4 lost more than 1 point",
		"For method-3 the data shows neither", "Pick method-2: 5 neurons and 27 weights in place of 32 and 162 (83.3% fewer weights)", "selected after seeing")
}

func TestRareDisastersAreNotPicked(t *testing.T) {
	outcome := steady([]int{0, 0, 0}, []int{32, 2, 9})
	a := analyse(t, studytest.Invent(t, studytest.Design(1, 20, "saliency", "activity"), func(d, j, i int) cell.Summary {
		if j == 1 && i < 2 {
			return studytest.Cell(375, 2, 100)
		}
		return outcome(d, j, i)
	}))
	says(t, a, "Pick activity", "saliency and activity kept", "Beware of saliency:")
}

func TestBaselinesAreReported(t *testing.T) {
	for phrase, c := range map[string]struct{ extra, neurons []int }{
		"Training small from scratch did better than the leading pruning method, saliency": {[]int{0, 0, 0, 0}, []int{32, 8, 3, 20}},
		"Random removal did as well as the leading pruning method, saliency":               {[]int{0, 0, 0, 0}, []int{32, 8, 20, 8}},
		"saliency beat training small from scratch and random removal":                     {[]int{0, 0, 0, 30}, []int{32, 3, 8, 3}},
		"is not shown to beat random removal (9.78% with 12 weights)":                      {[]int{0, 0, 0, 30}, []int{32, 3, 8, 2}},
	} {
		says(t, analyse(t, studytest.Invent(t, studytest.Design(1, 20, "saliency", "scratch", "random"), steady(c.extra, c.neurons))), phrase)
	}
}

func TestTooFewReplicates(t *testing.T) {
	outcome := steady(make([]int, 8), []int{32, 1, 2, 3, 4, 5, 6, 7})
	for replicates, want := range map[int]analysis.Verdict{7: analysis.TooFewBlocks, 8: analysis.NonInferior} {
		a := analyse(t, studytest.Invent(t, studytest.Design(1, replicates, studytest.Methods(7)...), outcome))
		if got, advice := verdicts(&a.Datasets[0].Measures[0])[0], analysis.Advice(8, replicates, false); got != want || (advice != "") != (replicates == 7) {
			t.Errorf("%d replicates: %s; advice %q", replicates, got, advice)
		}
	}
	if analysis.Advice(1, 1, false) != "" || analysis.Advice(8, 5, true) != "" || !strings.Contains(analysis.Advice(2, 5, true), "at least 6") {
		t.Error("wrong advice for the control alone, or under the paper's tests")
	}
}

// With the same order in every replicate the rank sums are 7, 14, … and the control's is 56. The critical difference is 22.
func TestPaperMode(t *testing.T) {
	yaml := "protocol: silvestre2006\n" + studytest.Design(1, 7, studytest.Methods(7)...)
	a := analyse(t, studytest.Invent(t, yaml, steady(make([]int, 8), []int{32, 1, 2, 3, 4, 5, 6, 7})))
	neurons := a.Datasets[0].Measure(analysis.Neurons)
	want := append(slices.Repeat([]analysis.Verdict{analysis.Better}, 4), slices.Repeat([]analysis.Verdict{analysis.NotSignificant}, 3)...)
	if got := verdicts(neurons); !slices.Equal(got, want) || neurons.Omnibus.Critical != 22 {
		t.Errorf("%v, critical difference %g", got, neurons.Omnibus.Critical)
	}
	says(t, a, "no method's test error differs", "4 of 7 need fewer neurons", "The paper's rule picks method-1", "takes at least 8 replicates")
}

func TestNothingToCompare(t *testing.T) {
	outcome := steady([]int{0, 0}, []int{32, 4})
	for _, yaml := range []string{studytest.Design(1, 5, "control"), studytest.Design(1, 1, "saliency"), studytest.Design(3, 2, "control")} {
		a := analyse(t, studytest.Invent(t, yaml, outcome))
		if m := a.Overall().Measures[0]; m.Omnibus != nil || m.Versus != nil || m.Pairs != nil {
			t.Errorf("%s has tests", yaml)
		}
		says(t, a, "no tests")
	}
	a := analyse(t, studytest.Invent(t, studytest.Design(2, 1, "saliency"), outcome))
	if says(t, a, "no tests"); strings.Contains(strings.Join(a.Answer.Limits, ""), "5% level") {
		t.Errorf("the limits speak of tests that were not made: %q", a.Answer.Limits)
	}
}

func TestGapsAreNamedAndDivergedRanksLast(t *testing.T) {
	outcome := steady([]int{0, 0, 0}, []int{32, 4, 5})
	a := analyse(t, studytest.Invent(t, studytest.Design(1, 10, "saliency", "activity"), func(d, j, i int) cell.Summary {
		switch {
		case j == 1 && i < 8:
			return cell.Summary{Status: cell.Diverged, TestError: math.Inf(1), Neurons: 32, Weights: 162, Epochs: cell.WorstEpochs}
		case j == 2 && i == 2:
			return cell.Failure("out of luck").Summary
		case j == 2 && i == 9:
			return cell.Summary{}
		}
		return outcome(d, j, i)
	}))
	says(t, a, "partial, with 1 cell missing and 1 cell failed", "8 cells diverged", "saliency: diverged in replicates 1, 2, 3, 4, 5 and 3 more",
		"activity: failed in replicate 3: out of luck", "activity: missing in replicate 10")
	errors, epochs := a.Datasets[0].Measures[0], a.Datasets[0].Measure(analysis.Epochs)
	if errors.Omnibus.Test != "skillings-mack" || errors.Pairs.Order[2] != 1 || !math.IsInf(float64(errors.Versus[1].Shift), 1) || epochs.Mean(1) != 158.5 {
		t.Errorf("%+v, order %v, %+v, epochs %g", errors.Omnibus, errors.Pairs.Order, errors.Versus[1], epochs.Mean(1))
	}
}

// Any mixture of outcomes must give an analysis that survives JSON.
func TestAnyPartialStudyHasAnAnswer(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for trial := range 150 {
		yaml := studytest.Design(1+rng.IntN(3), 1+rng.IntN(7), []string{"saliency", "scratch"}[:1+rng.IntN(2)]...)
		if trial%3 == 0 {
			yaml += "tests: silvestre2006\n"
		}
		share, noTest := rng.Float64()*1.3, trial%10 == 1
		a := analyse(t, studytest.Invent(t, yaml, func(int, int, int) cell.Summary {
			c := studytest.Cell(rng.IntN(3), rng.IntN(3), rng.IntN(2))
			if noTest {
				c.TestError = math.NaN()
			}
			if rng.Float64() > share && trial%5 != 0 {
				c.Status = []cell.Status{result.Missing, cell.Failed, cell.Diverged}[trial%3]
			}
			return c
		}))
		says(t, a)
		text, err := json.Marshal(a)
		if err != nil || len(a.Answer.Findings) == 0 {
			t.Fatalf("trial %d: %v, %+v", trial, err, a.Answer)
		}
		if a, err = analysis.Decode(text); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(a); string(again) != string(text) {
			t.Fatalf("trial %d changed on the way through JSON", trial)
		}
	}
	if _, err := analysis.Decode([]byte(`{"format": 2, "methods": 3}`)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Error(err)
	}
}

// A regression's RMSE in thousands must count for no more than a classification's points.
func TestAcrossDatasetsCountsInMarginsAndNeverPools(t *testing.T) {
	table := studytest.Invent(t, studytest.Design(6, 10, "saliency"), func(d, j, _ int) cell.Summary {
		c := studytest.Cell(30, 32-28*j, 10)
		if c.TestError += 0.5 * float64(j); d < 3 {
			c.TestError = 4000 + 100*float64(j)
		}
		return c
	})
	for d := range 3 {
		table.Datasets[d].Facts.Task, table.Datasets[d].Margin = dataset.Regression, 5
	}
	a := analyse(t, table)
	c := a.Across.Measures[0].Versus[1]
	if a.Datasets[0].Margin != 200 || a.Across.Unit != analysis.Margins || c.N != 6 || c.Shift != 0.5 || c.Margin.P != 1.0/64 {
		t.Errorf("margin %g, unit %s, %+v", a.Datasets[0].Margin, a.Across.Unit, c)
	}
	says(t, a, "Across the 6 datasets, pick saliency", "saliency on 6")
}

func TestEqualSizeIgnoresSelection(t *testing.T) {
	table := studytest.Invent(t, studytest.Design(1, 8, "saliency", "random"), steady([]int{0, 0, 0}, []int{8, 8, 1}))
	for j := range 3 {
		for range 8 {
			var path []cell.Step
			for n := 8; n >= 1 && (j > 0 || n == 8); n-- {
				path = append(path, cell.Step{Neurons: n, Weights: 5*n + 2, After: cell.Errors{Test: float64(j * (8 - n))}})
			}
			table.Datasets[0].Methods[j].Paths = append(table.Datasets[0].Methods[j].Paths, path)
		}
	}
	var got []string
	for _, e := range analyse(t, table).Datasets[0].EqualSize {
		got = append(got, fmt.Sprint(e.Size, e.Reference, e.Measure.Versus[0].Shift, " ", e.Measure.Versus[0].Verdict))
	}
	if want := []string{"4 2 -4 better", "2 2 -6 better", "1 2 -7 better"}; !slices.Equal(got, want) {
		t.Errorf("%q, want %q", got, want)
	}
}

func BenchmarkStudy(b *testing.B) {
	for _, size := range [][3]int{{1, 5, 20}, {100, 20, 20}, {1, 2, 500_000}} {
		rng := rand.New(rand.NewPCG(1, 2))
		table := studytest.Invent(b, studytest.Design(size[0], size[2], studytest.Methods(size[1]-1)...), func(int, int, int) cell.Summary {
			return studytest.Cell(rng.IntN(30), 1+rng.IntN(32), rng.IntN(5000))
		})
		b.Run(fmt.Sprintf("%dx%dx%d", size[0], size[1], size[2]), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				analyse(b, table)
			}
		})
	}
}
