package export

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

// awkward holds texts that would break C source if they were pasted into it.
var awkward = []string{`*/ #error "out" /*`, `back\slash\`, "??/ 100%s", "naïve 7€", "/*", "two\nlines"}

var (
	numberColumns = []dataset.Column{
		{Name: "serial", Kind: dataset.Unused},
		{Name: "heat", Kind: dataset.Number, Fill: 21, Offset: 20, Scale: 0.25},
		{Name: "y", Kind: dataset.Label},
		{Name: "gear", Kind: dataset.Category, Levels: []string{"1", "3", "4.5"}},
		{Name: "flat", Kind: dataset.Number, Fill: 7, Offset: 7},
		{Name: "load", Kind: dataset.Number, Fill: 9e4, Offset: 1e5, Scale: 1e-4},
	}
	textColumns = append(slices.Clone(numberColumns),
		dataset.Column{Name: awkward[0], Kind: dataset.Category, Levels: awkward[:5]},
		dataset.Column{Name: "label", Kind: dataset.Category, Levels: []string{"on", "one", "/*"}},
		dataset.Column{Name: awkward[1], Kind: dataset.Number, Scale: 2},
	)
)

// An exportCase is a model, raw rows for it, and what poda predicts for them.
type exportCase struct {
	name  string
	model *model.Model
	cells [][]string // the header first; no label column
	file  string
	x     []float32
	want  []answer
}

// An answer is a row's label and its last output.
type answer struct {
	label string
	value float64
}

func exportCases(t *testing.T) []*exportCase {
	t.Helper()
	targets := []dataset.Target{{Name: awkward[0], Offset: -3, Unit: 2}, {Name: "b", Offset: 50, Unit: 10}}
	var cases []*exportCase
	for i, c := range []struct {
		name    string
		encoder dataset.Encoder
		hidden  []int
		acts    []mlp.Activation
		kept    float64
	}{
		{"numbers", dataset.Encoder{Columns: numberColumns, Classes: []string{"0", "2", "7"}}, []int{9}, []mlp.Activation{mlp.Tanh, mlp.Softmax}, 1},
		{"texts", dataset.Encoder{Columns: textColumns, Classes: awkward}, []int{300, 8}, []mlp.Activation{mlp.ReLU, mlp.Logistic, mlp.Softmax}, 0.3},
		{"single", dataset.Encoder{Columns: textColumns, Classes: []string{"-1", "+1"}, Single: true}, nil, []mlp.Activation{mlp.Logistic}, 1},
		{"squared", dataset.Encoder{Columns: numberColumns, Classes: []string{"a", "b"}}, []int{4}, []mlp.Activation{mlp.Linear, mlp.Tanh}, 1},
		{"centred", dataset.Encoder{Columns: []dataset.Column{numberColumns[0], numberColumns[4], {Name: "x", Kind: dataset.Number, Fill: 3, Offset: 3, Scale: 2}}, Targets: targets[1:]}, []int{2}, []mlp.Activation{mlp.Tanh, mlp.Logistic}, 1},
		{"quantities", dataset.Encoder{Columns: textColumns, Targets: targets}, []int{20}, []mlp.Activation{mlp.ReLU, mlp.Linear}, 0.5},
	} {
		rng := rand.New(rand.NewPCG(7, uint64(i)))
		e := &c.encoder
		e.Header = true
		n := mlp.New(slices.Concat([]int{e.Inputs()}, c.hidden, []int{e.Outputs()}), c.acts)
		for at := range n.W {
			if rng.Float64() < c.kept {
				n.W[at] = float32(rng.NormFloat64())
			}
		}
		cases = append(cases, newCase(t, c.name, &model.Model{Encoder: e, Net: n}, rng))
	}
	return cases
}

func newCase(t *testing.T, name string, m *model.Model, rng *rand.Rand) *exportCase {
	t.Helper()
	c := &exportCase{name: name, model: m, cells: make([][]string, 501), file: filepath.Join(t.TempDir(), name+".csv")}
	for _, f := range features(m.Encoder) {
		c.cells[0] = append(c.cells[0], f.Name)
		for r := 1; r < len(c.cells); r++ {
			c.cells[r] = append(c.cells[r], randomCell(f.Column, rng))
		}
	}
	var text bytes.Buffer
	must(t, csv.NewWriter(&text).WriteAll(c.cells))
	must(t, os.WriteFile(c.file, text.Bytes(), 0o600))
	_, err := m.PredictFile(c.file, dataset.Options{}, func(p model.Prediction) error {
		c.want = append(c.want, answer{p.Label, float64(p.Values[len(p.Values)-1])})
		return nil
	})
	must(t, err)
	_, err = m.Encoder.Stream(c.file, dataset.Options{}, func(x []float32, rows int) error {
		c.x = append(c.x, x[:rows*m.Net.Inputs()]...)
		return nil
	})
	must(t, err)
	if len(c.want) != 500 || !m.Regression() && !slices.ContainsFunc(c.want, func(a answer) bool { return a.label != c.want[0].label }) {
		t.Fatalf("%s: the %d rows do not tell classes apart", name, len(c.want))
	}
	return c
}

func randomCell(c dataset.Column, rng *rand.Rand) string {
	switch chance := rng.IntN(10); {
	case chance == 0 && c.Used(): // a row with no value at all is no row
		return ""
	case c.Kind == dataset.Category && chance == 1:
		return "99" // never seen in training
	case c.Kind == dataset.Category:
		return c.Levels[rng.IntN(len(c.Levels))]
	}
	return fmt.Sprintf("%.5f", float64(c.Offset)+rng.NormFloat64()/max(float64(c.Scale), 1e-5))
}

// checkAnswers compares the output of driver.c or run_onnx.py with what is wanted.
func checkAnswers(t *testing.T, output []byte, want []answer, tolerance float64) {
	t.Helper()
	rows := strings.Split(strings.TrimSuffix(string(output), "\x1e"), "\x1e")
	if len(rows) != len(want) {
		t.Fatalf("%d answers for %d rows", len(rows), len(want))
	}
	for r, row := range rows {
		label, number, _ := strings.Cut(row, "\x1f")
		value, err := strconv.ParseFloat(number, 32)
		if w := want[r]; err != nil || label != w.label || !(math.Abs(value-w.value) <= tolerance*max(1, math.Abs(w.value))) {
			t.Fatalf("row %d: got %q and %s, want %q and %v", r+1, label, number, w.label, w.value)
		}
	}
}

func run(t *testing.T, dir, stdin, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return output
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
