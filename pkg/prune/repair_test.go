package prune

import (
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// withTwins returns a net that computes what n does, with every hidden neuron twice.
func withTwins(n *mlp.Net) *mlp.Net {
	sizes := slices.Clone(n.Sizes)
	for layer := 1; layer < n.Layers(); layer++ {
		sizes[layer] *= 2
	}
	twins := mlp.New(sizes, n.Acts)
	for i := range n.Layers() {
		from, to := n.Layer(i), twins.Layer(i)
		for j := range to.Out {
			row := from.Row(j % from.Out)
			for k := range to.In {
				to.Row(j)[k] = row[k%from.In] * float32(from.In) / float32(to.In)
			}
			to.Row(j)[to.In] = row[from.In]
		}
	}
	return twins
}

func TestRepairsRemoveTwinsWithoutLoss(t *testing.T) {
	for _, sizes := range [][]int{{5, 3, 3}, {5, 3, 3, 3}, {5, 40, 3}} {
		for _, output := range []mlp.Activation{mlp.Softmax, mlp.Linear} {
			lean := randomNet(sizes, mlp.Tanh, output, 1)
			v := NewView(t.Context(), &Job{Net: withTwins(lean), Train: taughtRows(300, 5, 3, output, 1)})
			methods := []Method{&WeightedLeastSquares{}}
			if v.Count = lean.Neurons(); sizes[1] > 3 {
				v.Count, methods = 1, append(methods, LeastSquares{})
			}
			for _, m := range methods {
				n, want := mustCut(t, v, m), v.measure(lean).Loss
				if n.Neurons() != 2*lean.Neurons()-v.Count {
					t.Errorf("%T left %v", m, n.Sizes)
				}
				near(t, []any{m, sizes, output}, v.measure(n).Loss, want, 10*want)
			}
		}
	}
}

// Where the Hessian does not depend on the weights, rank-one updates within a step must equal fresh inverses.
func TestSeveralRemovalsInOneStepEqualOneAtATime(t *testing.T) {
	for name, sizes := range map[string][]int{"obs": {12, 3}, "least-squares": {6, 8, 3}, "weighted-least-squares": {6, 8, 3}} {
		j := trainedJob(t, sizes, mlp.Tanh, mlp.Linear, 200)
		j.Retraining.MaxEpochs, j.Schedule.Share = 0, 0.5
		together, _ := path(t, name, nil, j)
		j.Schedule.Share = 0
		singly, _ := path(t, name, nil, j)
		got := together[1].Net
		var want []float64
		for _, w := range singly[slices.IndexFunc(singly, func(s Step) bool { return s.Net.Weights() == got.Weights() })].Net.W {
			want = append(want, float64(w))
		}
		cases.Near(t, name, got.W, want)
	}
}

func TestOBSKeepsItsInverseBetweenSteps(t *testing.T) {
	j := trainedJob(t, []int{12, 6, 3}, mlp.Tanh, mlp.Softmax, 200)
	j.Select, j.Schedule.Share = Selection{Weights: len(j.Net.W) - 5}, 0.5
	_, together := path(t, "obs", OBS{Alpha: 0.1}, j)
	j.Schedule.Share = 0
	_, kept := path(t, "obs", OBS{Alpha: 0.1, Refresh: 0.5}, j)
	_, refreshed := path(t, "obs", OBS{Alpha: 0.1}, j)
	if !slices.Equal(kept.Net.W, together.Net.W) || slices.Equal(refreshed.Net.W, together.Net.W) {
		t.Error("five steps on one inverse must equal one step of five, and five fresh inverses must not")
	}
}

func TestWeightedLeastSquaresRetrainsOnlyAfterTheLossHasRisen(t *testing.T) {
	j := trainedJob(t, []int{4, 4, 3}, mlp.Tanh, mlp.Linear, 200)
	j.Net = withTwins(j.Net)
	steps, _ := path(t, "weighted-least-squares", nil, j)
	anchor, trained := steps[0].After.Loss, 0
	for _, s := range steps[1:] {
		if risen := s.Before.Loss > 1.02*anchor; risen != (s.Net != s.Cut) {
			t.Errorf("step %d: the loss went from %v to %v; retrained: %v", s.Index, anchor, s.Before.Loss, !risen)
		} else if risen {
			anchor = s.After.Loss
			trained++
		}
	}
	if trained == 0 || trained > 3 {
		t.Errorf("%d of %d steps retrained, and four only removed twins", trained, len(steps)-1)
	}
}

func TestPCACountsTheDistinctNeurons(t *testing.T) {
	j := trainedJob(t, []int{6, 3, 3}, mlp.Tanh, mlp.Softmax, 200)
	j.Net = withTwins(j.Net)
	if _, choice := path(t, "pca", PCA{Variance: 0.9999}, j); choice.Net.Neurons() != 3 || choice.Epochs <= j.Epochs {
		t.Errorf("got %v after %d epochs", choice.Net.Sizes, choice.Epochs)
	}
}

func TestOneStepMethodsDropWhatDoesNotMatter(t *testing.T) {
	// Three neurons pass on one input each and fit the rows exactly; the other three hardly count.
	n := mlp.New([]int{6, 6, 1}, []mlp.Activation{mlp.Linear, mlp.Linear})
	for k, w := range []float32{0.001, 1, 0.002, 1, 1, 0.003} {
		n.Layer(0).Row(k)[k], n.Layer(1).W[k] = w, w
	}
	j := Job{Net: n, Train: taughtRows(200, 6, 1, mlp.Linear, 1)}
	for r := range j.Train.Rows {
		j.Train.Y[r] = j.Train.X[6*r+1] + j.Train.X[6*r+3] + j.Train.X[6*r+4] + 0.1
	}
	for _, c := range []struct {
		name    string
		options any
	}{{"one-step", nil}, {"saliency-gap", nil}, {"threshold", nil}, {"threshold", Threshold{Below: 0.1, Remove: Neurons}}} {
		steps, choice := path(t, c.name, c.options, j)
		if len(steps) != 2 || !slices.Equal(choice.Net.Layer(1).W, []float32{1, 1, 1, 0}) {
			t.Errorf("%s %v: %d steps to %v", c.name, c.options, len(steps), choice.Net.Layer(1).W)
		}
	}
}
