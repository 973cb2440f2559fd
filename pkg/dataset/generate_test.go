package dataset

import (
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat/distmv"
)

// The best possible classifier, built from gonum's densities, must err as often as integration says it does.
func TestGaussiansHaveTheirBayesErrors(t *testing.T) {
	const rows = 100_000
	for name, want := range map[string]float64{"gaussian-1": 0.1414, "gaussian-2": 0.0740, "gaussian-3": 0.02275, "gaussian-4": 0.00362, "gaussian-5": 0.00879} {
		g := Generator{Name: name, Rows: rows}
		table := g.Table(1)
		if diff := cmp.Diff(g.Facts(), table.Facts()); diff != "" || !slices.Equal(g.Facts().ClassCounts, []int{rows / 2, rows / 2}) {
			t.Errorf("%s: %v %s", name, g.Facts().ClassCounts, diff)
		}
		density, x := make([][2]float64, rows), make([]float64, g.Facts().Inputs)
		for k, c := range gaussians[name] {
			covariance, _ := c.covariance(len(x))
			normal, _ := distmv.NewNormal(c.Mean, covariance, nil)
			for i := range rows {
				for j, v := range table.row(i) {
					x[j] = float64(v)
				}
				density[i][2*k/len(gaussians[name])] += normal.Prob(x)
			}
		}
		wrong := 0.0
		for i, d := range density {
			if d[table.class[i]] < d[1-table.class[i]] {
				wrong++
			}
		}
		if math.Abs(wrong/rows-want) > 4*math.Sqrt(want*(1-want)/rows) {
			t.Errorf("%s: the Bayes error is %v, want %v", name, wrong/rows, want)
		}
	}
}

func TestSeeds(t *testing.T) {
	g := Generator{Name: "gaussian-3"}
	if first := dump(g.Table(1)); first != dump(g.Table(1)) || first == dump(g.Table(2)) {
		t.Error("the rows do not follow the seed")
	}
	if p := mustPrepare(t, g.Table(1), Split{Test: 0.25}, ZScore, 0); p.Train.Rows != 2250 || p.Test.Rows != 750 {
		t.Errorf("%d training and %d test rows", p.Train.Rows, p.Test.Rows)
	}
}

func TestXOR(t *testing.T) {
	for outputs, y := range [][]float32{{0, 1, 1, 0}, {0, 1, 1, 0}, {1, 0, 0, 1, 0, 1, 1, 0}} {
		want := &Set{X: []float32{0, 0, 0, 1, 1, 0, 1, 1}, Y: y, Rows: 4, In: 2, Out: len(y) / 4, Class: []int32{0, 1, 1, 0}}
		p := mustPrepare(t, Generator{Name: "xor", Outputs: outputs}.Table(1), DefaultSplit(), ZScore, 3)
		if !cmp.Equal(p.Train, want) || !cmp.Equal(p.Test, want) || p.Validation.Rows != 0 {
			t.Errorf("with %d outputs: %+v, %+v", outputs, p.Train, p.Test)
		}
	}
}

func TestMixtures(t *testing.T) {
	origin := Component{Mean: []float64{0, 0}}
	g := Generator{Rows: 10, Mixture: []Component{{Mean: []float64{1, 1}, Class: "b", Weight: 3}, origin, {Mean: []float64{5, 5}, Class: "b"}}}
	if err := g.Validate(); err != nil {
		t.Fatal(err)
	}
	if f := g.Table(1).Facts(); !slices.Equal(f.Classes, []string{"b", "2"}) || !slices.Equal(f.ClassCounts, []int{8, 2}) {
		t.Errorf("the facts are %+v", f)
	}
	with := func(c Component) Generator { return Generator{Mixture: []Component{origin, c}} }
	for want, g := range map[string]Generator{
		`not "gaussian-6"`:      {Name: "gaussian-6"},
		"negative":              {Name: "gaussian-1", Rows: -1},
		"past the limit":        {Name: "gaussian-1", Rows: math.MaxInt},
		"5 Gaussians of 1000":   {Mixture: slices.Repeat([]Component{{Mean: make([]float64, 1000)}}, 5)},
		"leave none":            {Name: "gaussian-4", Rows: 2},
		"this one has 1":        {Mixture: []Component{origin}},
		"has 3 values":          with(Component{Mean: []float64{1, 2, 3}}),
		"not a number":          with(Component{Mean: []float64{1, math.NaN()}}),
		"2 rows of 2":           with(Component{Mean: origin.Mean, Covariance: [][]float64{{1, 0}}}),
		"not symmetric":         with(Component{Mean: origin.Mean, Covariance: [][]float64{{2, 1}, {0, 2}}}),
		"not positive definite": with(Component{Mean: origin.Mean, Covariance: [][]float64{{1, 2}, {2, 1}}}),
	} {
		wantError(t, g.Validate(), want)
	}
}
