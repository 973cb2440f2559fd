package prune

import (
	"context"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func neuronsOf(steps []Step) (neurons []int) {
	for _, s := range steps {
		neurons = append(neurons, s.Net.Neurons())
	}
	return neurons
}

func TestScheduleLandsOnTheSizeAskedFor(t *testing.T) {
	j := trainedJob(t, []int{4, 20, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Schedule.Share = 0.4
	for _, c := range []struct {
		Selection
		want []int
	}{
		{Selection{}, []int{20, 12, 8, 5, 3, 2, 1}},
		{Selection{Neurons: 7}, []int{20, 12, 8, 7}},
		{Selection{Neurons: 50}, []int{20}},
		{Selection{Weights: 3 + 8*6 + 5}, []int{20, 12, 8, 7, 6}},
	} {
		j.Select = c.Selection
		for _, name := range []string{"taylor", "scratch", "weighted-least-squares"} {
			steps, choice := path(t, name, nil, j)
			if !slices.Equal(neuronsOf(steps), c.want) || c.rule() == AtSize && choice.Step != len(steps)-1 {
				t.Errorf("%s with %+v: chose step %d of %v, want %v", name, c.Selection, choice.Step, neuronsOf(steps), c.want)
			}
		}
	}
	j = trainedJob(t, []int{20, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Schedule.Share, j.Select = 0.4, Selection{Weights: 30}
	if _, choice := path(t, "magnitude", nil, j); choice.Net.Weights() != 30 {
		t.Errorf("got %d weights", choice.Net.Weights())
	}
}

func TestMethodsThatCutAlikeGetTheSameNets(t *testing.T) {
	j := trainedJob(t, []int{4, 6, 3}, mlp.Tanh, mlp.Softmax, 200)
	j.Plugins = map[string]Criterion{"p": Random{}}
	first, _ := path(t, "random", nil, j)
	if second, _ := path(t, "plugin", required["plugin"], j); !reflect.DeepEqual(first, second) {
		t.Error("the paths differ")
	}
	j.Seed++
	if other, _ := path(t, "random", nil, j); reflect.DeepEqual(first, other) {
		t.Error("another replicate took the same path")
	}
}

func TestEpochsAndBudgets(t *testing.T) {
	j := trainedJob(t, []int{4, 4, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Run = func(_ context.Context, _ *train.Problem, c train.Config) (train.Outcome, error) {
		return train.Outcome{Epochs: c.MaxEpochs}, nil
	}
	for name, want := range map[string][]int{
		"saliency": {20, 23, 26, 29}, "scratch": {20, 23, 26, 29}, "exhaustive": {20, 23, 23, 23}, "pca": {20, 40}, "fixed": {20},
	} {
		var got []int
		steps, _ := path(t, name, required[name], j)
		for _, s := range steps {
			got = append(got, s.Epochs)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestFreshNetsOweNothingToTheBase(t *testing.T) {
	j := trainedJob(t, []int{4, 8, 4, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Select = Selection{Neurons: 6}
	steps, _ := path(t, "scratch", nil, j)
	j.Net = nil
	fixed, _ := path(t, "fixed", Fixed{Hidden: []int{4, 2}}, j)
	if !reflect.DeepEqual(steps[len(steps)-1].Cut, fixed[0].Cut) {
		t.Errorf("scratch started from %+v, and fixed from %+v", steps[len(steps)-1].Cut, fixed[0].Cut)
	}
	if _, choice := path(t, "fixed", Fixed{Hidden: []int{}}, j); choice.Net.Layers() != 1 {
		t.Errorf("got %v, want no hidden layer", choice.Net.Sizes)
	}
}

func TestDivergenceEndsThePath(t *testing.T) {
	j := trainedJob(t, []int{4, 6, 3}, mlp.Tanh, mlp.Softmax, 60)
	for _, c := range []struct {
		Selection
		at       int
		diverged bool
	}{{Tolerance(100), 5, true}, {Tolerance(100), 3, false}, {Selection{Neurons: 2}, 3, true}} {
		j.Select = c.Selection
		j.Run = func(_ context.Context, p *train.Problem, _ train.Config) (train.Outcome, error) {
			return train.Outcome{Diverged: p.Net.Neurons() == c.at}, nil
		}
		steps, choice := path(t, "taylor", nil, j)
		last := steps[len(steps)-1]
		if last.Net.Neurons() != c.at || !last.Diverged || choice.Diverged != c.diverged || !c.diverged && choice.Net.Neurons() != c.at+1 {
			t.Errorf("%+v: chose %+v from %v", c, choice, neuronsOf(steps))
		}
	}
}

func TestALongPathKeepsFewNets(t *testing.T) {
	j := trainedJob(t, []int{4, 10, 3}, mlp.Tanh, mlp.Softmax, 60)
	j.Schedule.Share = 0
	var nets []weak.Pointer[mlp.Net]
	j.Record = func(s Step) {
		if nets = append(nets, weak.Make(s.Net)); s.Index != 30 {
			return
		}
		runtime.GC()
		if nets = slices.DeleteFunc(nets, func(p weak.Pointer[mlp.Net]) bool { return p.Value() == nil }); len(nets) > 4 {
			t.Errorf("%d nets are held; the base, the choice and the last two would do", len(nets))
		}
		j.Seed = 0
	}
	if _, err := Run(t.Context(), "magnitude", nil, j); err != nil || j.Seed != 0 {
		t.Fatalf("the path was short: %v", err)
	}
}

func TestKarninFollowsItsWeightsThroughFolding(t *testing.T) {
	v := NewView(t.Context(), &Job{Net: workedNet(), Start: make([]float32, 13), Karnin: []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 11, 12, 13}})
	cut, err := new(Karnin).Cut(v) // neuron 0 loses its only outgoing weight, and neuron 2 is constant
	if want := []float64{4, 5, 6, 11, 13}; err != nil || !slices.Equal(cut.Karnin, want) {
		t.Errorf("got %v, %v; want %v", cut.Karnin, err, want)
	}
}

type idle struct{}

func (idle) Cut(v *View) (Cut, error) { return Cut{Net: v.Net}, nil }

func (idle) Score(dst []float64, _ *View) error {
	dst[1] = math.NaN()
	return nil
}

func TestFaultyMethodsAreErrors(t *testing.T) {
	j := trainedJob(t, []int{4, 3, 3}, mlp.Tanh, mlp.Softmax, 20)
	for want, m := range map[string]Method{
		"removed no neurons": idle{}, "score 2 of 3 is not a number": Greedy{Neurons, idle{}}, "--plugin p=COMMAND": Greedy{Neurons, Plugin{Plugin: "p"}},
	} {
		if _, err := Follow(t.Context(), m, Neurons, j); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
