package shrink

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/onnx"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

type blobs map[string]io.WriterTo

func (b blobs) Open(_ context.Context, hash string) (io.ReadCloser, error) {
	var blob bytes.Buffer
	_, err := b[hash].WriteTo(&blob)
	return io.NopCloser(&blob), err
}

// RunHere is a Runner that computes the cells in turn.
func RunHere(_ string, s *study.Study, each func(int, result.Record) error) error {
	plan, err := s.Plan()
	if err != nil {
		return err
	}
	runner := cell.NewRunner(cell.Options{Jobs: 1, Blobs: blobs(s.Tables())})
	results := map[int]cell.Result{}
	for i := range plan.Len() {
		if results[i], err = runner.Run(context.Background(), plan.Spec(i), results[plan.Parent(i)]); err != nil {
			return err
		}
		if err := each(i, result.Record{Result: results[i]}); err != nil {
			return err
		}
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// writeRows writes normal columns a to e and a label y that follows from them.
func writeRows(t *testing.T, rows int, seed uint64, label func(x []float64, rng *rand.Rand) any) string {
	t.Helper()
	rng, text := rand.New(rand.NewPCG(seed, 0)), []byte("a,b,c,d,e,y\n")
	for range rows {
		x := make([]float64, 5)
		for i := range x {
			x[i] = math.Round(1000*rng.NormFloat64()) / 1000
			text = fmt.Append(text, x[i], ",")
		}
		text = fmt.Appendln(text, label(x, rng))
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func search(train, test string, o Options) *Result {
	o.Name, o.Seed = "test", 1
	return must(must(Plan(must(dataset.Read(dataset.Options{}, train, test)), o)).Run(RunHere))
}

func checkers(x []float64, _ *rand.Rand) any { return x[1]*x[3] > 0 }

func TestItFindsTheColumnsThatMatter(t *testing.T) {
	test := writeRows(t, 2000, 2, checkers)
	r := search(writeRows(t, 600, 1, checkers), test, Options{})
	if !slices.Equal(r.UnneededColumns, []string{"a", "c", "e"}) || r.Weights > 30 || r.TestError > r.ControlTestError+1 {
		t.Errorf("%+v", r.Summary)
	}
	dir := t.TempDir()
	if err := r.Write(dir); err != nil {
		t.Fatal(err)
	}
	saved := must(model.Load(filepath.Join(dir, "model.json")))
	rows, _, err := saved.ReadRows(test, dataset.Options{})
	if err != nil || answer(saved.Net, rows).error() != r.TestError || saved.Net.Weights() != r.Weights {
		t.Errorf("the saved model is not the one that was measured: %v", err)
	}
}

func TestTestRowsDoNotSteer(t *testing.T) {
	train := writeRows(t, 150, 1, checkers)
	first := search(train, writeRows(t, 50, 2, checkers), Options{})
	second := search(train, writeRows(t, 80, 3, func(x []float64, _ *rand.Rand) any { return x[0] > 0 }), Options{})
	if first.TestError == second.TestError {
		t.Fatal("the test rows are too alike to prove anything")
	}
	first.Model.Test, second.Model.Test = nil, nil
	if !bytes.Equal(must(first.Model.Encode()), must(second.Model.Encode())) {
		t.Error("other test rows gave another model")
	}
}

func TestARareClassIsKept(t *testing.T) {
	rare := func(x []float64, _ *rand.Rand) any {
		if x[2] > 2.5 { // 0.6% of the rows: losing them all is within the tolerance
			return "rare"
		}
		return map[bool]string{true: "high", false: "low"}[x[0] > 0]
	}
	r := search(writeRows(t, 4000, 1, rare), writeRows(t, 8000, 2, rare), Options{Tolerance: new(2.0)})
	class := slices.Index(r.Model.Encoder.Classes, "rare")
	if right, rows := r.test.countRight(nil)[class], countClasses(nil, r.test.Set)[class]; 2*right < rows || r.Weights > 20 {
		t.Errorf("%d weights get %d of %d rare rows right", r.Weights, right, rows)
	}
	if !slices.ContainsFunc(r.Candidates, func(c Candidate) bool { return c.Refusal == LosesClass && c.Net.Weights() < r.Weights }) {
		t.Error("no smaller net was refused for the class alone")
	}
}

func TestRegression(t *testing.T) {
	bent := func(x []float64, rng *rand.Rand) any { return 500 + 30*math.Abs(x[0]) - 10*x[4] + 2*rng.NormFloat64() }
	r := search(writeRows(t, 500, 1, bent), writeRows(t, 2000, 2, bent), Options{})
	if r.Tolerance != 5 || r.TestError < 1.9 || r.TestError > 1.05*r.ControlTestError || r.Weights > 20 || len(r.UnneededColumns) != 3 {
		t.Errorf("%+v", r.Summary)
	}
	if want := 100 * (r.TestError/r.ControlTestError - 1); math.Abs(r.Difference.Value-want) > 1e-9 {
		t.Errorf("the difference is %v, want %v", r.Difference.Value, want)
	}
}

// The labels of this file are the imported net's own, so it is right on every row.
func TestAnImportedModelIsTheReferenceAndWithoutToleranceTheAnswer(t *testing.T) {
	from := must(onnx.Read("../onnx/testdata/torch/logits.onnx"))
	m := must(from.Model(""))
	label := func(x []float64, _ *rand.Rand) any {
		return must(m.Predict(map[string]string{"1": fmt.Sprint(x[0]), "2": fmt.Sprint(x[1]), "3": fmt.Sprint(x[2]), "4": fmt.Sprint(x[3])})).Label
	}
	table := must(dataset.Read(dataset.Options{Drop: []string{"e"}}, writeRows(t, 800, 1, label), ""))
	r := must(must(Plan(table, Options{Name: "test", From: from, Tolerance: new(0.0)})).Run(RunHere))
	if r.ControlTestError != 0 || r.Verdict != IsReference || !slices.Equal(r.Model.Net.W, m.Net.W) || !strings.Contains(string(r.Text()), "answer is the reference") {
		t.Errorf("%+v", r.Summary)
	}
	r = must(must(Plan(table, Options{Name: "test", From: from, Tolerance: new(8.0)})).Run(RunHere))
	if r.ControlTestError != 0 || r.Weights > r.ControlWeights/2 || r.TestError > 16 {
		t.Errorf("%+v", r.Summary)
	}
}

func TestPendigits(t *testing.T) {
	table := must(dataset.ReadUCI(t.Context(), "pendigits", dataset.Options{}, dataset.Sources{DataDir: testenv.Data(t)}))
	r := must(must(Plan(table, Options{Name: "pendigits", Seed: 1})).Run(RunHere))
	// scikit-learn's default net errs on 3.1% of these rows.
	if r.ControlTestError > 3.1 || r.TestError > 4.6 || r.Weights > 300 {
		t.Errorf("%+v", r.Summary)
	}
}

func BenchmarkShrink(b *testing.B) {
	for _, name := range []string{"wine", "semeion", "pendigits"} {
		table := must(dataset.ReadUCI(b.Context(), name, dataset.Options{}, dataset.Sources{DataDir: testenv.Data(b)}))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(must(Plan(table, Options{Name: name})).Run(RunHere))
			}
		})
	}
}
