package prune

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func TestSilencingScoresMatchRealRemoval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawView(t)
		losses, errs := mustScore(t, v, BruteForce{}, Neurons), mustScore(t, v, TrainError{}, Neurons)
		var space mlp.Workspace
		for j, u := range Units(v.Net) {
			whole, without := exactLoss(v.Net, v.Train, u, 1), exactLoss(v.Net, v.Train, u, 0)
			near(t, u, losses[j], without-whole, whole+without)
			if v.Train.Regression() { // a class can flip on rounding
				before, after := train.Error(&space, v.Net, v.Train), train.Error(&space, RemoveUnits(v.Net, u), v.Train)
				near(t, u, errs[j], after-before, before+after)
			}
		}
	})
}

// The Taylor terms are the derivatives of the loss by a gain on the neuron's output.
func TestTaylorTermsMatchFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const h = 1e-4
		v := drawView(t)
		second, both := mustScore(t, v, UnitOBD{}, Neurons), mustScore(t, v, Saliency{}, Neurons)
		for j, u := range Units(v.Net) {
			down, at, up := exactLoss(v.Net, v.Train, u, 1-h), exactLoss(v.Net, v.Train, u, 1), exactLoss(v.Net, v.Train, u, 1+h)
			scale := at + math.Abs(second[j])
			near(t, u, second[j]-both[j], (up-down)/(2*h), scale)
			if u.Layer == v.Net.Layers()-1 {
				near(t, u, second[j], (up-2*at+down)/(2*h*h), scale)
			}
		}
	})
}

// With one neuron in the layers above, there are no terms between units to ignore.
func TestCurvatureIsExactThroughAChain(t *testing.T) {
	const h = 1e-4
	n := randomNet([]int{3, 2, 1, 1, 3}, mlp.Tanh, mlp.Softmax, 1)
	v := NewView(t.Context(), &Job{Net: n, Train: taughtRows(70, 3, 3, mlp.Softmax, 1)})
	var want []float64
	for _, u := range Units(n) {
		want = append(want, (exactLoss(n, v.Train, u, 1+h)-2*exactLoss(n, v.Train, u, 1)+exactLoss(n, v.Train, u, 1-h))/(2*h*h))
	}
	cases.Near(t, "unit-obd", mustScore(t, v, UnitOBD{}, Neurons), want)
}

func TestTaylorAddsUpEachRowsAbsoluteTerm(t *testing.T) {
	const h = 1e-5
	v := NewView(t.Context(), &Job{Net: randomNet([]int{3, 4, 2}, mlp.Tanh, mlp.Linear, 1), Train: taughtRows(70, 3, 2, mlp.Linear, 1)})
	want := make([]float64, 4)
	for r := range v.Train.Rows {
		row := *v.Train
		row.Rows, row.X, row.Y = 1, row.X[3*r:], row.Y[2*r:]
		for j, u := range Units(v.Net) {
			want[j] += math.Abs(exactLoss(v.Net, &row, u, 1+h)-exactLoss(v.Net, &row, u, 1-h)) / (2 * h)
		}
	}
	cases.Near(t, "taylor", mustScore(t, v, Taylor{}, Neurons), want)
}

func TestOBDIsTheDiagonalOfGaussNewtonInTheTopTwoLayers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawView(t)
		scores, hessian := mustScore(t, v, OBD{}, Weights), new(train.GaussNewton).Matrix(v.Net, v.Train)
		for i := v.Net.Layer(v.Net.Layers() - 2).Offset; i < len(scores); i++ {
			w := float64(v.Net.W[i])
			near(t, i, scores[i], hessian[i*len(scores)+i]*w*w/2, slices.Max(scores)+0.01)
		}
	})
}

func TestExhaustiveFindsTheBestSubsetOfEachSize(t *testing.T) {
	for _, sizes := range [][]int{{4, 6, 3}, {4, 3, 4, 3}} {
		j := trainedJob(t, sizes, mlp.Tanh, mlp.Softmax, 100)
		units, best := Units(j.Net), map[int]float64{}
		for gone := range uint(1) << len(units) {
			removed := slices.DeleteFunc(slices.Clone(units), func(u Unit) bool { return gone>>slices.Index(units, u)&1 == 0 })
			if n := RemoveUnits(j.Net, removed...); slices.Min(n.Sizes) > 0 {
				if loss, step := exactLoss(n, j.Train, Unit{}, 1), bits.OnesCount(gone); best[step] == 0 || loss < best[step] {
					best[step] = loss
				}
			}
		}
		steps, _ := path(t, "exhaustive", nil, j)
		if len(steps) != len(best) {
			t.Fatalf("%d steps for %d sizes", len(steps), len(best))
		}
		for i, s := range steps {
			near(t, i, s.Before.Loss, best[i], best[i])
		}
	}
}

func TestExhaustiveCanStartFromASmallerNet(t *testing.T) {
	j := trainedJob(t, []int{4, 24, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Schedule.Share = 0.5
	steps, _ := path(t, "exhaustive", Exhaustive{From: 8}, j)
	if got, want := neuronsOf(steps), []int{24, 12, 8, 4, 2, 1}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	j.Net = steps[2].Net
	rest, _ := path(t, "exhaustive", nil, j)
	if !slices.Equal(rest[3].Cut.W, steps[5].Cut.W) {
		t.Error("the last net is not a subset of that with 8 neurons")
	}
}

func TestAClassWeightOfTwoEqualsItsRowsTwice(t *testing.T) {
	for _, output := range []mlp.Activation{mlp.Softmax, mlp.Logistic} {
		n, rows := randomNet([]int{3, 4, 3, 3}, mlp.Tanh, output, 1), taughtRows(100, 3, 3, output, 1)
		doubled, class := *taughtRows(100, 3, 3, output, 1), rows.Class[0]
		for r := range rows.Rows {
			if rows.Class[r] == class {
				doubled.X, doubled.Y = append(doubled.X, rows.X[3*r:][:3]...), append(doubled.Y, rows.Y[3*r:][:3]...)
				doubled.Class, doubled.Rows = append(doubled.Class, class), doubled.Rows+1
			}
		}
		weighted := NewView(t.Context(), &Job{Net: n, Train: rows, Training: train.Config{ClassWeights: []float64{1, 1, 1}}})
		weighted.Training.ClassWeights[class] = 2
		repeated := NewView(t.Context(), &Job{Net: n, Train: &doubled})
		for _, g := range []Greedy{
			{Neurons, BruteForce{}}, {Neurons, Saliency{}}, {Neurons, Taylor{}}, {Neurons, WeightedLeastSquares{}},
			{Neurons, UnitOBS{Alpha: 0.1}}, {Weights, OBD{}}, {Weights, OBS{Alpha: 0.1}},
		} {
			want := mustScore(t, repeated, g.Criterion, g.Grain)
			for i, got := range mustScore(t, weighted, g.Criterion, g.Grain) {
				near(t, fmt.Sprintf("%T %d", g.Criterion, i), got, want[i], 10*slices.Max(want))
			}
		}
	}
}

// workedNet has the hidden rows (3,0|0), (0,4|0) and (0,0|0), and the outgoing weights 4, −3 and 0.5.
func workedNet() *mlp.Net {
	return &mlp.Net{Sizes: []int{2, 3, 1}, Acts: []mlp.Activation{mlp.Linear, mlp.Linear}, W: []float32{3, 0, 0, 0, 4, 0, 0, 0, 0, 4, -3, 0.5, 9}}
}

func TestScoresWorkedByHand(t *testing.T) {
	rows := taughtRows(2, 2, 1, mlp.Linear, 1)
	rows.X = []float32{1, 1, -1, 2}
	v := NewView(t.Context(), &Job{Net: workedNet(), Train: rows})
	cases.Near(t, "unit-magnitude", mustScore(t, v, UnitMagnitude{}, Neurons), []float64{5, 5, 0.5})
	cases.Near(t, "geometric-median", mustScore(t, v, GeometricMedian{}, Neurons), []float64{5 + 3, 5 + 4, 3 + 4})
	cases.Near(t, "signed", mustScore(t, v, SignedActivity{}, Neurons), []float64{0, -18, 0})
	cases.Near(t, "absolute", mustScore(t, v, SignedActivity{Absolute: true}, Neurons), []float64{12, 18, 0})
	cases.Near(t, "magnitude", mustScore(t, v, Magnitude{}, Weights)[9:], []float64{4, 3, 0.5, 9})

	v.Start, v.Karnin = slices.Clone(v.Net.W), slices.Repeat([]float64{6}, 13)
	v.Start[9], v.Start[10] = 1, 1
	cases.Near(t, "karnin", mustScore(t, v, &Karnin{}, Weights)[9:], []float64{6 * 4 / 3., 6 * -3 / -4., 6, 6})
}

func TestBalanceGivesEveryLayerTheSameMean(t *testing.T) {
	scores := []float64{1, 3, -100, 200, 300}
	Balance(scores, mlp.New([]int{1, 2, 3, 1}, make([]mlp.Activation, 3)))
	cases.Near(t, "scores", scores, []float64{0.5, 1.5, -0.5, 1, 1.5})
}
