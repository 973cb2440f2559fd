package model

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func TestPredictFillsScalesAndCodes(t *testing.T) {
	for _, c := range []struct {
		heat, mode, label string
		logit             float64
	}{{"26", "", "hot", 2.5}, {"26", "eco", "fine", -1.5}, {"", "never seen", "hot", 1.5}} {
		p, err := sample(t).Predict(map[string]string{"heat": c.heat, "mode": c.mode})
		if err != nil || p.Label != c.label || math.Abs(float64(p.Values[1])-1/(1+math.Exp(-c.logit))) > 1e-6 {
			t.Errorf("%+v: got %+v, %v", c, p, err)
		}
	}
	if _, err := sample(t).Predict(map[string]string{"heat": "1"}); err == nil {
		t.Error("a row without a needed column was accepted")
	}
}

func TestSaturatedOutputsAreNoTie(t *testing.T) {
	m := sample(t)
	m.Net.Acts[0] = mlp.Tanh
	copy(m.Net.W, []float32{0, 0, 30, 0, 0, 40})
	if p, err := m.Predict(map[string]string{"heat": "1", "mode": ""}); err != nil || p.Label != "hot" {
		t.Errorf("got %+v, %v", p, err)
	}
}

func TestReadRowsTakesTheLabelToo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte("state,mode,heat\nhot,max,26\nfine,eco,18\nmelted,eco,\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, _, err := sample(t).ReadRows(path, dataset.Options{})
	if err != nil || !slices.Equal(s.X, []float32{3, 0, -1, 1, 2, 1}) || !slices.Equal(s.Class, []int32{1, 0, dataset.Unseen}) {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestNetForAnotherEncoderPredictsAlike(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	columns := func(levels ...string) []dataset.Column {
		return []dataset.Column{
			{Name: "n", Kind: dataset.Number, Offset: rng.Float32(), Scale: 0.5 + rng.Float32()},
			{Name: "c", Kind: dataset.Category, Levels: levels},
		}
	}
	for name, c := range map[string]struct {
		from, to dataset.Encoder
		output   mlp.Activation
	}{
		"classes": {dataset.Encoder{Classes: []string{"b", "c", "a"}}, dataset.Encoder{Classes: []string{"a", "b", "c"}}, mlp.Softmax},
		"single":  {dataset.Encoder{Classes: []string{"b", "a"}, Single: true}, dataset.Encoder{Classes: []string{"a", "b"}}, mlp.Logistic},
		"target":  {dataset.Encoder{Targets: []dataset.Target{{Offset: 5, Unit: 2}}}, dataset.Encoder{Targets: []dataset.Target{{Offset: -1, Unit: 7}}}, mlp.Linear},
	} {
		c.from.Columns, c.to.Columns = columns("y", "x"), columns("x", "y", "z")
		m := &Model{Encoder: &c.from, Net: mlp.New([]int{3, 5, c.from.Outputs()}, []mlp.Activation{mlp.Tanh, c.output})}
		m.Net.Init(mlp.Uniform, 1, rng)
		n, err := m.NetFor(&c.to)
		if err != nil {
			t.Fatal(err)
		}
		for r := range 30 {
			row := map[string]string{"n": strconv.Itoa(r%7 - 3), "c": []string{"x", "y", "z"}[r%3]}
			want, _ := m.Predict(row)
			got, err := (&Model{Encoder: &c.to, Net: n}).Predict(row)
			if err != nil || got.Label != want.Label || math.Abs(float64(got.Values[got.Class]-want.Values[want.Class])) > 1e-5 {
				t.Fatalf("%s, row %v: got %+v, %v; want %+v", name, row, got, err, want)
			}
		}
	}
}
