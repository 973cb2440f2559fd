package analysis_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/studytest"
	"github.com/poda-mlp/poda/pkg/result"
)

// cells splits a table whose lines end in semicolons.
func cells(table string) *dataset.Cells {
	lines := strings.Split(table, ";")
	c := &dataset.Cells{Names: strings.Split(lines[0], ",")}
	for i, line := range lines[1:] {
		c.Rows, c.Lines = append(c.Rows, strings.Split(line, ",")), append(c.Lines, i+2)
	}
	return c
}

func TestTableRefuses(t *testing.T) {
	const good = "run,a,b;1,1,2;2,3,4"
	margin := analysis.Margin{Value: 1}
	for _, c := range []struct {
		table, want string
		options     analysis.Options
	}{
		{table: "run,a,b", want: "t.csv: there are no scores"},
		{table: "run,a;1,2;2,3", want: "at least 2 methods, and this has 1"},
		{table: "run;1;2", want: "at least 2 methods"},
		{table: "run,a,b;1,2,3", want: "has 2 methods and 1 block"},
		{table: "run,a,b;1,,;2,,", want: `left out the column "a", which is empty`},
		{table: "run,method,auc;1,a,;1,b,", want: "0 replicates"},
		{table: "run,a,b;1,1,2;2,NaN,4", want: `t.csv:3: column "a": NaN cannot be ranked`},
		{table: "run,a,b;1,1,inf;2,3,4", want: `t.csv:2: column "b": inf cannot be ranked`},
		{table: "run,a,b;1,1,1e999;2,3,4", want: `1e999 cannot be ranked`},
		{table: "run,a,b;1,1,2 ± 1;2,3,4 ± 1", want: `t.csv:2: column "b": "2 ± 1" is not a number`},
		{table: "run,a,a;1,1,2;2,3,4", want: "column 3 needs a method's name of its own"},
		{table: "data,a,b;x,1,2;x,3,4", want: `t.csv:3: the block "x" is on line 2 too`},
		{table: "dataset,variable,value;x,a,1;x,b,2", want: "A long table needs the columns method"},
		{table: "run,a,b;1,0.9,0.5;2,0.8,0.4", options: analysis.Options{Control: "a", Margin: margin, HigherIsBetter: true}, want: "larger than every score"},
		{table: good + ";Average,2,3", want: `t.csv:4: "Average" looks like a summary`},
		{table: good + ";,2,3", want: `t.csv:4: column "run" is empty`},
		{table: "Model,iris,wine;svm,1,2;knn,3,4", want: "turn the table"},
		{table: "dataset,method,auc,f1;x,a,1,2", want: "--score: the columns are auc and f1"},
		{table: "dataset,method;x,a", want: "no column of scores"},
		{table: "dataset,method,auc;x,a,1;x,,1", want: `t.csv:3: column "method" is empty`},
		{table: "dataset,method,auc;x,a,1;x,b,1;x,a,2", want: `t.csv:4: "a" has a score for dataset "x" on line 2 too`},
		{table: good, options: analysis.Options{Control: "c"}, want: `"c" is not among the methods, which are a and b`},
		{table: good, options: analysis.Options{Margin: margin}, want: "need a control"},
		{table: good, options: analysis.Options{Score: "a"}, want: "long table"},
		{table: good, options: analysis.Options{Control: "A", Margins: map[string]analysis.Margin{"u": margin}}, want: `a margin is given for "u"`},
	} {
		if _, err := analysis.Table("t.csv", cells(c.table), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.table, err, c.want)
		}
	}
}

func TestReplicatesAreNotPooled(t *testing.T) {
	table := "Dataset,Classifier,seed,fold,accuracy"
	for i := range 3 * 2 * 4 {
		table += fmt.Sprintf(";d%d,m%d,%d,%d,%d", i/8, i%2, i/2%2, i/4%2, 90+i%2)
	}
	a, err := analysis.Table("t.csv", cells(table), analysis.Options{Control: "m0", HigherIsBetter: true, Catalogue: true})
	if err != nil {
		t.Fatal(err)
	}
	c := a.Across.Measures[0].Versus[1]
	if a.Datasets[0].Blocks != 4 || c.N != 3 || c.Wins != 3 || c.Shift != 1 || c.Verdict != analysis.TooFewBlocks || !slices.Equal(a.Tests["wilcoxon_control.n"].([]int), []int{3}) {
		t.Errorf("%d replicates; across datasets %+v", a.Datasets[0].Blocks, c)
	}
	says(t, a, "3 datasets are too few", "does not show that methods do the same")
}

func TestWideLayouts(t *testing.T) {
	for table, want := range map[string]string{
		"run,a,none,b,Average;1,1,,2,1.5;2,2,,3,2.5":               "1 2 block [{a pruning} {b pruning}]",
		"b,dataset,a,remarks;2.5,x,1,fine;3.5,y,2,":                "1 2 dataset [{b pruning} {a pruning}]",
		",dataset,model,b;0,x,1,2;1,y,2,3":                         "1 2 dataset [{model pruning} {b pruning}]",
		"dataset,seed,a,split;x,1,1,2.5;x,2,2,3;y,1,1,2;y,2,2,3.5": "2 2 replicate [{a pruning} {split pruning}]",
	} {
		a, err := analysis.Table("t.csv", cells(table), analysis.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if d := a.Datasets[0]; fmt.Sprint(len(a.Datasets), d.Blocks, " ", d.Block, " ", a.Methods) != want {
			t.Errorf("%s: %d datasets, %d %ss, %v", table, len(a.Datasets), d.Blocks, d.Block, a.Methods)
		}
	}
}

func TestLikelyMistakesAreNamed(t *testing.T) {
	const fractions = "run,control,b;1,0.1,0.5;2,0.2,0.4"
	margin := analysis.Options{Margin: analysis.Margin{Value: 1}}
	for _, c := range []struct {
		file, table, note string
		options           analysis.Options
	}{
		{"test_acc.csv", fractions, "--higher-is-better", analysis.Options{}},
		{"t.csv", "run,method,F1;1,a,1;1,b,2;2,a,1;2,b,2", "--higher-is-better", analysis.Options{}},
		{"test_acc.csv", fractions, "", analysis.Options{HigherIsBetter: true}},
		{"accents.csv", fractions, "", analysis.Options{}},
		{"t.csv", fractions, "larger than every score", margin},
	} {
		a, err := analysis.Table(c.file, cells(c.table), c.options)
		if err != nil {
			t.Fatal(err)
		}
		if notes := strings.Join(a.Answer.Notes, ""); !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%s, %s: the notes are %q, want %q", c.file, c.table, notes, c.note)
		}
	}
	percents := cells(fractions)
	percents.Percents = true
	if _, err := analysis.Table("t.csv", percents, margin); err == nil {
		t.Error("a margin of 1 passed for errors of 10% to 50%")
	}
}

// long makes a table of 8 replicates, in which a method's cell is a status and a score.
func long(datasets int, cells map[string]string) string {
	table := "dataset,replicate,method,status,score"
	for i := range datasets * 8 {
		for _, method := range slices.Sorted(maps.Keys(cells)) {
			table += fmt.Sprintf(";d%d,%d,%s,%s", i/8, i%8, method, cells[method])
		}
	}
	return table
}

func TestTableAnswers(t *testing.T) {
	margin := analysis.Options{Margin: analysis.Margin{Value: 1}}
	for _, c := range []struct {
		table, want string
		options     analysis.Options
	}{
		{long(2, map[string]string{"svm": "ok,1", "b": "ok,2"}), "Significantly worse than svm, of the 2 datasets taken one by one: b on 2.", analysis.Options{Control: "svm"}},
		{long(1, map[string]string{"a": "ok,1", "b": "ok,2", "c": "diverged,"}), "It differs significantly from b and c.", analysis.Options{}},
		{long(1, map[string]string{"control": "ok,1", "b": "failed,"}), "too few replicates without gaps", analysis.Options{}},
		{long(1, map[string]string{"control": "diverged,", "b": "ok,90"}), "no verdicts to go by, since the control has no score", margin},
		{long(7, map[string]string{"control": "diverged,100", "a": "diverged,100", "b": "ok,5"}), "datasets, there are no verdicts to go by", margin},
		{long(1, map[string]string{"control": "ok,5", "b": "ok,5"}) + ";d0,9,control,diverged,;d0,9,b,ok,90", "the control diverged in 1 replicate", margin},
	} {
		a, err := analysis.Table("t.csv", cells(c.table), c.options)
		if err != nil {
			t.Fatal(err)
		}
		says(t, a, c.want)
	}
}

// Shuffling a long table reorders its datasets, replicates and methods all at once.
func TestOrderChangesNoVerdict(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	names := []string{"control", "a", "b", "scratch"}
	for trial := range 6 {
		var rows []string
		for i := range 2 * 9 * len(names) {
			if j := i % len(names); trial%2 == 0 || rng.IntN(12) > 0 {
				rows = append(rows, fmt.Sprintf("d%d,%s,%d,%v,%d", i/36, names[j], i/4%9, float64(rng.IntN(4+j))/3, 9-rng.IntN(1+4*min(j, 1))))
			}
		}
		verdicts := func() (all []string) {
			rng.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			a, err := analysis.Table("t.csv", cells("dataset,method,replicate,test_error,weights;"+strings.Join(rows, ";")), analysis.Options{Margin: analysis.Margin{Value: 1}, Paper: trial%3 == 0})
			if err != nil {
				t.Fatal(err)
			}
			return facts(t, a)
		}
		if first, second := verdicts(), verdicts(); !slices.Equal(first, second) {
			t.Errorf("%s\n\n%s", strings.Join(first, "\n"), strings.Join(second, "\n"))
		}
	}
}

// facts lists every number and verdict by the names that it is about.
func facts(t *testing.T, a *analysis.Analysis) (all []string) {
	add := func(values ...any) {
		text, err := json.Marshal(values)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(text))
	}
	for _, d := range append(a.Datasets, *a.Across) {
		for j, method := range a.Methods {
			add(d.Name, method.Name, d.Pick == j, d.Claims[j])
			for _, m := range d.Measures {
				add(d.Name, method.Name, m.Metric, m.Omnibus, m.Summaries[j], m.Versus[j])
			}
		}
		for _, c := range d.Contests {
			add(d.Name, a.Methods[c.Baseline], a.Methods[c.Leader], c.Outcome, c.PBetter, c.PBeaten, c.PNonInferior)
		}
	}
	slices.Sort(all)
	return all
}

// The run's own analysis, and that of its cells.csv, on errors that no decimal holds.
func TestCellsCSVAgreesWithTheStudy(t *testing.T) {
	rng, dir := rand.New(rand.NewPCG(7, 8)), t.TempDir()
	s := studytest.Empty(t, studytest.Design(2, 12, "{use: saliency, name: '=1+1'}", "random")).Study
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	table, err := result.Write(dir, s, func(each func(int, result.Record) error) (err error) {
		for i := 0; i < plan.Len() && err == nil; i++ {
			c := studytest.Cell(100+rng.IntN(9), 32>>(i%3), rng.IntN(99))
			switch i {
			case 4:
				c.Status, c.TestError, c.Epochs = cell.Diverged, math.Inf(1), cell.WorstEpochs
			case 50:
				c.Status = cell.Failed
			}
			err = each(i, result.Record{Result: cell.Result{Summary: c}})
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	read, err := dataset.ReadCells(filepath.Join(dir, "cells.csv"), dataset.Options{})
	if err != nil {
		t.Fatal(err)
	}
	a, err := analysis.Table("cells.csv", read, analysis.Options{Margin: analysis.Margin{Value: 1}})
	if err != nil {
		t.Fatal(err)
	}
	own := analyse(t, table)
	if diff := cmp.Diff(append(facts(t, own), own.Answer.Gaps...), append(facts(t, a), a.Answer.Gaps...)); diff != "" {
		t.Error(diff)
	}
}

func ExampleTable() {
	accuracy := cells("dataset,forest,linear;iris,96,95;wine,98,96;glass,79,64;ecoli,87,84;bupa,73,68;monks,99,80")
	a, err := analysis.Table("accuracy.csv", accuracy, analysis.Options{Control: "linear", HigherIsBetter: true})
	if err != nil {
		panic(err)
	}
	fmt.Println(a.Answer.Findings[0], a.Overall().Measures[0].Versus[0].Difference.Holm)
	// Output: forest did significantly better than linear. 0.03125
}

func BenchmarkTable(b *testing.B) {
	rng, table := rand.New(rand.NewPCG(1, 2)), []byte("block,control,a,b\n")
	for i := range 300_000 {
		table = fmt.Appendf(table, "%d,%.2f,%.2f,%.2f\n", i, 10+rng.NormFloat64(), 10+rng.NormFloat64(), 10+rng.NormFloat64())
	}
	path := filepath.Join(b.TempDir(), "scores.csv")
	if err := os.WriteFile(path, table, 0o666); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		read, err := dataset.ReadCells(path, dataset.Options{})
		if err == nil {
			_, err = analysis.Table(path, read, analysis.Options{Margin: analysis.Margin{Value: 1}})
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
