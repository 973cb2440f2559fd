package report_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/studytest"
	"github.com/poda-mlp/poda/pkg/report"
	"github.com/poda-mlp/poda/pkg/result"
)

// awkward names would each break one format or another if they were not kept as text.
var awkward = []string{"<script>", "=1+1", "50%_a&b", "../x", "Avaliação", `[a]|\b{c}$#^~`}

func awkwardStudy(t testing.TB) *result.Table {
	yaml := "name: <b>&\nreplicates: 9\nnetwork: {hidden: [6]}\ntraining: {algorithm: rprop, max_epochs: 30}\ndatasets:\n"
	for _, name := range awkward[:5] {
		yaml += fmt.Sprintf("- {name: %q, generate: {name: gaussian-4, rows: 200}}\n", name)
	}
	yaml += "methods:\n"
	for i, name := range awkward {
		yaml += fmt.Sprintf("- {name: %q, use: %s}\n", name, []string{"activity", "saliency", "random"}[i%3])
	}
	table := studytest.Run(t, yaml)
	for i := range table.Datasets {
		d := &table.Datasets[i]
		d.Facts.Classes = awkward[i : i+2]
		d.Methods[0].Model.Encoder.Classes = d.Facts.Classes
	}
	return table
}

func invented(t testing.TB, datasets, methods, replicates int) *result.Table {
	rng := rand.New(rand.NewPCG(1, 2))
	return studytest.Invent(t, studytest.Design(datasets, replicates, studytest.Methods(methods-1)...), func(d, j, _ int) cell.Summary {
		if j == 0 {
			return studytest.Cell(40+d+rng.IntN(9), 32, 100+rng.IntN(50))
		}
		return studytest.Cell(38+d+j*j/30+rng.IntN(9), 1+(j*7)%12+rng.IntN(3), 200+rng.IntN(900))
	})
}

func analyse(t testing.TB, table *result.Table) *analysis.Analysis {
	t.Helper()
	a, err := analysis.Study(table)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// write returns the folder of a table's report.
func write(t testing.TB, table *result.Table) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "report")
	if err := report.Write(dir, table, analyse(t, table)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(t testing.TB, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elem...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func files(t testing.TB, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, dir, err)
	}
	return paths
}

func holds(t *testing.T, what, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if at := strings.Index(text, phrase); at < 0 {
			t.Errorf("%s lacks %q:\n%.2000s", what, phrase, text)
		}
	}
}

const xor = `
protocol: gaona2012
replicates: 3
training: {max_epochs: 2000}
datasets: [{generate: xor}]
methods: [obs, {use: brute-force, select: {neurons: 2}}]`

func TestEveryPartIsThereAndRepeatable(t *testing.T) {
	table := studytest.Run(t, xor)
	dir, again := write(t, table), write(t, table)
	for _, name := range []string{"error-against-size", "shifts", "paths", "loss-paths", "rank-sums", "test-error-critical-difference", "control-regions", "obs-regions", "training-curves"} {
		holds(t, name, read(t, dir, "figures", "xor-"+name+".pdf"), "%PDF")
	}
	holds(t, "the page", read(t, dir, "report.html"), "The answer", "(majority class)", "Recall (%)", "Weights removed", "table II", "table III", "max_epochs: 2000")
	for _, path := range append(files(t, dir, "*/*"), files(t, dir, "*.*")...) {
		if read(t, path) != read(t, again, strings.TrimPrefix(path, dir)) {
			t.Errorf("%s differs the second time", path)
		}
	}
}

func TestOneCellDrawsNothingThatNeedsMore(t *testing.T) {
	dir := write(t, invented(t, 1, 1, 1))
	if _, err := os.Stat(filepath.Join(dir, "figures")); err == nil || strings.Contains(read(t, dir, "report.html"), "Friedman") {
		t.Error("the report of one cell has figures or tests")
	}
}

func TestAnyPartialStudyIsDrawn(t *testing.T) {
	rng, whole := rand.New(rand.NewPCG(3, 4)), studytest.Run(t, xor)
	for trial := range 60 {
		yaml := studytest.Design(1+rng.IntN(2), 1+rng.IntN(7), "saliency", "random") + []string{"", "tests: silvestre2006"}[trial%2]
		share := rng.Float64() * float64(trial%4)
		table := studytest.Invent(t, yaml, func(int, int, int) cell.Summary {
			c := studytest.Cell(rng.IntN(3), rng.IntN(3), 1)
			if rng.Float64() > share {
				c.Status = []cell.Status{result.Missing, cell.Failed, cell.Diverged}[trial%3]
			}
			return c
		})
		table.Datasets[0].Methods[trial%3], table.Datasets[0].Sample = whole.Datasets[0].Methods[trial%3], whole.Datasets[0].Sample
		a := analyse(t, table)
		doc, err := report.Build(table, a)
		if err != nil {
			t.Fatal(err)
		}
		page := string(doc.HTML()) + string(doc.Text())
		if strings.Contains(page, "NaN") || strings.Contains(page, "Inf") || strings.Contains(page, "%!") {
			t.Fatalf("trial %d is garbled:\n%s", trial, page)
		}
		if table.Count(result.Missing) > 0 {
			holds(t, "the page", page, "These results are partial")
		}
	}
}

func TestConfusion(t *testing.T) {
	got := report.Confusion([]string{"a", "b"}, map[[2]int]int{{0, 0}: 3, {0, 1}: 1, {2, 1}: 2}).CSV()
	want := "True class,a,b,Rows,Recall (%)\na,3,1,4,75\nb,0,0,0,\n(not in training),0,2,2,0\n"
	if !bytes.Equal(got, []byte(want)) {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

// BenchmarkWrite analyses and draws studies of the paper's design (with short training, which the report does not feel), and very large ones.
func BenchmarkWrite(b *testing.B) {
	paper := "protocol: silvestre2006\ntraining: {max_epochs: 2}\nnetwork: {hidden: [33]}\ndatasets:\n"
	for d := range 7 {
		paper += fmt.Sprintf("- {name: data-%d, generate: {name: gaussian-%d, rows: 540}}\n", d, 1+d%5)
	}
	for _, c := range []struct {
		name  string
		table func(testing.TB) *result.Table
	}{
		{"one-cell", func(b testing.TB) *result.Table {
			return studytest.Run(b, "{replicates: 1, methods: [control], network: {hidden: [2]}, datasets: [{generate: xor}]}")
		}},
		{"paper", func(b testing.TB) *result.Table { return studytest.Run(b, paper) }},
		{"20x100x20", func(b testing.TB) *result.Table { return invented(b, 100, 20, 20) }},
		{"million-cells", func(b testing.TB) *result.Table { return invented(b, 1, 2, 500_000) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			table := c.table(b)
			b.ReportAllocs()
			for b.Loop() {
				write(b, table)
			}
		})
	}
}

func ExampleText() {
	scores := &dataset.Cells{Names: []string{"run", "control", "pruned"}, Lines: []int{2, 3, 4, 5, 6, 7}, Rows: [][]string{
		{"1", "2.1", "2.2"}, {"2", "2.4", "2.3"}, {"3", "1.9", "2.3"}, {"4", "2.2", "2.2"}, {"5", "2.6", "2.9"}, {"6", "2.0", "2.1"},
	}}
	a, err := analysis.Table("errors.csv", scores, analysis.Options{Margin: analysis.Margin{Value: 0.5}})
	if err != nil {
		panic(err)
	}
	a.Answer.Limits = nil
	if err := report.Text(os.Stdout, nil, a); err != nil {
		panic(err)
	}
	// Output:
	// errors: 6 blocks, lower is better, margin 0.5
	//   Method           Score  Mean rank  Against the control
	//   control  2.200 ± 0.261       1.25
	//   pruned   2.333 ± 0.288       1.75  kept
	//
	// The answer
	//   pruned kept the score of the control, to within 0.5.
}
