package cell_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/study"
)

// tables serves the data that a study has read.
type tables map[string]io.WriterTo

func (t tables) Open(_ context.Context, hash string) (io.ReadCloser, error) {
	if t[hash] == nil {
		return nil, errors.New("out of reach")
	}
	var b bytes.Buffer
	_, err := t[hash].WriteTo(&b)
	return io.NopCloser(&b), err
}

func load(t *testing.T, dir, text string) (*study.Study, *study.Plan) {
	t.Helper()
	s, err := study.Parse("s.yaml", []byte(text))
	if err == nil {
		err = s.Read(t.Context(), dir, study.Env{Offers: cell.Offers(nil)})
	}
	if err != nil {
		t.Fatal(err)
	}
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return s, plan
}

// run computes a study's cells, all at once, and returns them in order.
func run(t *testing.T, dir, text string, jobs int) []cell.Result {
	t.Helper()
	s, plan := load(t, dir, text)
	runner := cell.NewRunner(cell.Options{Jobs: jobs, Blobs: tables(s.Tables())})
	results := make([]cell.Result, plan.Len())
	for _, bases := range []bool{true, false} {
		var wg sync.WaitGroup
		for i := range results {
			if at := plan.Parent(i); (at < 0) == bases {
				wg.Go(func() {
					var parent cell.Result
					if !bases {
						parent = results[at]
					}
					var err error
					if results[i], err = runner.Run(t.Context(), plan.Spec(i), parent); err != nil {
						t.Error(err)
					}
				})
			}
		}
		wg.Wait()
	}
	return results
}

func detail(t *testing.T, r cell.Result) *cell.Detail {
	t.Helper()
	d, err := cell.DecodeDetail(r.Detail)
	if err != nil {
		t.Fatalf("%v: %s %s", err, r.Status, r.Message)
	}
	return d
}

func digest(results []cell.Result) string {
	h := sha256.New()
	for _, r := range results {
		fmt.Fprintf(h, "%v %x\n", r.Summary, r.Detail)
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

const small = `
replicates: 2
datasets: [{generate: {name: gaussian-2, rows: 200}}]
network: {hidden: [5]}
`

func TestSummaryAgreesWithDetail(t *testing.T) {
	const text = `
replicates: 2
datasets: [{generate: {name: gaussian-2, rows: 200}, hidden: 5}]
training: {max_epochs: 60}
methods: [saliency, karnin, {use: fixed, hidden: [3, 2]}]
`
	for _, variant := range []string{"", "protocol: silvestre2006", "network: {output: tanh}"} {
		for i, r := range run(t, "", text+variant, 2) {
			d := detail(t, r)
			rows := 0
			for _, c := range d.Confusion {
				rows += c.Rows
			}
			if r.TestError != 100*float64(r.TestWrong)/float64(r.TestRows) || rows != r.TestRows || r.Neurons != d.Net.Neurons() || r.Weights != d.Net.Weights() {
				t.Errorf("%s cell %d: %+v, with %d rows in the confusion counts and a net of %v", variant, i, r.Summary, rows, d.Net.Sizes)
			}
			if math.IsNaN(r.ValidationError) != (variant == "protocol: silvestre2006") {
				t.Errorf("%s cell %d: validation error %v", variant, i, r.ValidationError)
			}
			if i%4 == 0 && (r.TestError > 30 || d.Baseline < 35) {
				t.Errorf("%s control: error %v against a baseline of %v; the Bayes error is 7.4", variant, r.TestError, d.Baseline)
			}
		}
	}
}

func TestTestRowsSteerNothing(t *testing.T) {
	nets := func(shift float64) (weights string, testError float64) {
		dir := t.TempDir()
		for name, shift := range map[string]float64{"train.csv": 0, "test.csv": shift} {
			text := "a,b,y\n"
			for i := range 80 {
				a, b := math.Sin(float64(i)), math.Cos(3*float64(i))
				text += fmt.Sprintf("%.3f,%.3f,%.3f\n", a+shift, b*(1+shift), a*b-shift)
			}
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		for _, r := range run(t, dir, "replicates: 1\ndatasets: [{train: train.csv, test: test.csv, label: y}]\nnetwork: {hidden: 6}", 1) {
			weights, testError = weights+fmt.Sprintln(detail(t, r).Net.W), r.TestError
		}
		return weights, testError
	}
	weights, testError := nets(0)
	if others, otherError := nets(5); weights != others || testError == otherError {
		t.Errorf("other test rows: weights the same %v, test errors %v and %v", weights == others, testError, otherError)
	}
}

func TestDivergenceIsAnOutcome(t *testing.T) {
	want := cell.Summary{
		Status: cell.Diverged, TrainError: 100, ValidationError: 100, TestError: 100,
		TestWrong: 50, TestRows: 50, Neurons: 5, Weights: 27, Epochs: cell.WorstEpochs,
	}
	for i, r := range run(t, "", `
replicates: 1
datasets: [{generate: {name: gaussian-2, rows: 200}}]
network: {hidden: [5], activation: linear, output: linear}
training: {algorithm: backprop, learning_rate: 1000}`, 1) {
		if r.Summary != want {
			t.Errorf("cell %d: %+v", i, r.Summary)
		}
	}
}

type panicking struct{}

func (panicking) Score([]float64, *prune.View) error { panic("no scores today") }

func init() { prune.Register("panicking", "panics", prune.Neurons, panicking{}) }

func TestPanicFailsOnlyItsCell(t *testing.T) {
	results := run(t, "", small+"methods: [panicking, random]", 1)
	if r := results[1]; r.Status != cell.Failed || !strings.Contains(r.Message, "no scores today") || results[2].Status != cell.OK {
		t.Errorf("%+v, and then %s", r.Summary, results[2].Status)
	}
}

func TestWhatIsNotTheCellsFaultIsAnError(t *testing.T) {
	_, plan := load(t, "", small)
	runner := cell.NewRunner(cell.Options{Blobs: tables{}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := runner.Run(ctx, plan.Spec(0), cell.Result{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %+v, %v", r.Summary, err)
	}
	recipe := *plan.Spec(0).Recipe
	recipe.Data.Generator, recipe.Data.Table = nil, "absent"
	if r, err := runner.Run(t.Context(), cell.Spec{Recipe: &recipe}, cell.Result{}); err == nil {
		t.Errorf("without its data: %+v", r.Summary)
	}
}

func TestFailureIsValidText(t *testing.T) {
	if got := cell.Failure("no caf\xe9/score.py").Message; got != "no caf?/score.py" {
		t.Errorf("got %q", got)
	}
}

// A fuse is a context that ends once it has been asked so many times.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func TestCancellingNeverChangesAResult(t *testing.T) {
	text := "replicates: 1\ndatasets: [{generate: {name: gaussian-2, rows: 60}}]\nnetwork: {hidden: [3]}\ntraining: {algorithm: rprop, max_epochs: 2}\nmethods:\n"
	for _, entry := range prune.Entries() {
		if entry.Builtin && entry.Name != "fixed" && entry.Name != "plugin" {
			text += "- " + entry.Name + "\n"
		}
	}
	_, plan := load(t, "", text)
	want := run(t, "", text, 1)
	for i := range plan.Len() {
		var parent cell.Result
		if at := plan.Parent(i); at >= 0 {
			parent = want[at]
		}
		for asks, lit := int64(0), true; lit; asks++ {
			ctx := new(fuse)
			ctx.Context, ctx.cancel = context.WithCancel(t.Context())
			ctx.left.Store(asks)
			got, err := cell.NewRunner(cell.Options{}).Run(ctx, plan.Spec(i), parent)
			if err == nil && digest([]cell.Result{got}) != digest(want[i:i+1]) {
				t.Fatalf("%s, cancelled at check %d: got %+v, want %+v", plan.Row(i).Method, asks, got.Summary, want[i].Summary)
			}
			lit = ctx.left.Load() < 0
			ctx.cancel()
		}
	}
}

func TestDamagedDetailIsRefused(t *testing.T) {
	whole := run(t, "", small+"methods: []", 1)[1].Detail
	for size := range whole {
		if _, err := cell.DecodeDetail(whole[:size]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(whole))
		}
	}
	if _, err := cell.DecodeDetail(append([]byte{2}, whole[1:]...)); err == nil || !strings.Contains(err.Error(), "newer") {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestJobsDoNotChangeResults(t *testing.T) {
	text := small + "protocol: silvestre2006\ntraining: {max_epochs: 30}"
	if one, three := digest(run(t, "", text, 1)), digest(run(t, "", text, 3)); one != three {
		t.Errorf("digests %s and %s", one, three)
	}
}
