package prune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// required holds the options of the methods that cannot run on their defaults.
var required = map[string]any{"fixed": Fixed{Hidden: []int{2}}, "plugin": Plugin{Plugin: "p", Remove: Neurons}}

// TestEveryMethod covers whatever is registered, so a new method needs no line here.
func TestEveryMethod(t *testing.T) {
	tasks := [][2]mlp.Activation{{mlp.Logistic, mlp.Logistic}, {mlp.ReLU, mlp.Softmax}, {mlp.Tanh, mlp.Linear}}
	for _, sizes := range [][]int{{4, 3}, {4, 7, 3}, {4, 5, 4, 3}} {
		for _, acts := range tasks {
			job := func() Job {
				j := trainedJob(t, sizes, acts[0], acts[1], 90)
				j.Schedule.Share = 0.3
				return j
			}
			j, untouched := job(), job()
			j.Plugins = map[string]Criterion{"p": Taylor{}}
			for _, entry := range Entries() {
				t.Run(fmt.Sprint(entry.Name, sizes, acts), func(t *testing.T) {
					if err := Check(entry.Name, required[entry.Name], sizes, j.Net.Acts, 90, 45); err != nil {
						if entry.Builtin && (len(sizes) > 2 || entry.Grain == Weights) {
							t.Fatal(err)
						}
						return
					}
					steps, choice := path(t, entry.Name, required[entry.Name], j)
					checkPath(t, entry, steps, choice)
					checkRepeats(t, entry.Name, j, steps)
					if !reflect.DeepEqual([]any{j.Net, j.Train, j.Validation, j.Start, j.Karnin},
						[]any{untouched.Net, untouched.Train, untouched.Validation, untouched.Start, untouched.Karnin}) {
						t.Fatal("the method changed its inputs")
					}
				})
			}
		}
	}
}

func checkPath(t *testing.T, entry Entry, steps []Step, choice Choice) {
	if len(steps) < 2 && !entry.Fresh {
		t.Error("the method made no step")
	}
	if chosen := steps[choice.Step]; choice.Net != chosen.Net || choice.Epochs != chosen.Epochs || choice.Diverged {
		t.Errorf("the choice %+v is not its step", choice)
	}
	for i, s := range steps {
		n := s.Net
		if sum := s.Before.Loss + s.Before.Validation + s.After.Loss + s.After.Validation; math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Errorf("step %d is not finite: %+v", i, s)
		}
		if s.Index != i || slices.Min(n.Sizes) < 1 || len(n.W) != mlp.Parameters(n.Sizes) || n.Live != nil && len(n.Live) != len(n.W) {
			t.Fatalf("step %d has the index %d, the sizes %v and %d weights", i, s.Index, n.Sizes, len(n.W))
		}
		for place, w := range n.W {
			if w != 0 && !live(n, place) {
				t.Fatalf("step %d: pruned weight %d is %v", i, place, w)
			}
		}
		if i > 0 && entry.Grain == Weights && Fold(s.Cut).Neurons() != s.Cut.Neurons() {
			t.Errorf("step %d keeps a dead neuron", i)
		}
	}
}

// checkRepeats runs the method again on every code path that must give the same bits.
func checkRepeats(t *testing.T, name string, j Job, want []Step) {
	first, arithmetic := kernel.Path(), kernel.Arithmetic()
	defer func() { _ = kernel.Use(first) }()
	for _, codePath := range kernel.Paths() {
		if err := kernel.Use(codePath); err != nil {
			t.Fatal(err)
		}
		if kernel.Arithmetic() != arithmetic {
			continue
		}
		if again, _ := path(t, name, required[name], j); !reflect.DeepEqual(again, want) {
			t.Errorf("the path on %s differs from the first on %s", codePath, first)
		}
	}
}

func TestEveryMethodStopsWhenCancelled(t *testing.T) {
	j := trainedJob(t, []int{4, 6, 3}, mlp.Tanh, mlp.Softmax, 70)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, entry := range Entries() {
		if _, err := Run(ctx, entry.Name, required[entry.Name], j); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", entry.Name, err)
		}
	}
}

// Constant inputs give identical and dead neurons, and singular Hessians.
func TestEveryMethodSurvivesRowsThatSayNothing(t *testing.T) {
	for _, hidden := range []mlp.Activation{mlp.ReLU, mlp.Tanh} {
		j := trainedJob(t, []int{3, 6, 2}, hidden, mlp.Softmax, 20)
		j.Plugins = map[string]Criterion{"p": Taylor{}}
		clear(j.Train.X)
		clear(j.Net.Layer(0).W[:12])
		for _, entry := range Entries() {
			steps, _ := path(t, entry.Name, required[entry.Name], j)
			if last := steps[len(steps)-1]; last.Diverged {
				t.Errorf("%s diverged with %s at step %d", entry.Name, hidden, last.Index)
			}
		}
	}
}

func TestUnfitJobsAreRefusedWithTheReason(t *testing.T) {
	for _, c := range []struct {
		name       string
		options    any
		sizes      []int
		validation int
		want       string
	}{
		{"obs", nil, []int{784, 256, 10}, 9, "obs on 203530 weights needs 994.2 GB, and its limit is 6000; use obd or magnitude"},
		{"unit-obs", nil, []int{784, 256, 10}, 9, "use weighted-least-squares"},
		{"exhaustive", nil, []int{2, 20, 13, 2}, 9, "on 33 neurons tries 2^33 subsets and needs 68.7 GB, and its limit is 20 neurons; use brute-force"},
		{"least-squares", nil, []int{2, 50000, 2}, 9, "60.0 GB"},
		{"validation-error", nil, []int{2, 3, 2}, 0, "needs validation rows"},
		{"saliency", nil, []int{2, 2}, 9, "this net has none"},
		{"plugin", Plugin{Plugin: "p", Remove: Neurons}, []int{2, 2}, 9, "this net has none"},
		{"saliency", OBS{}, []int{2, 3, 2}, 9, "not a prune.OBS"},
		{"salience", nil, []int{2, 3, 2}, 9, "unknown method"},
	} {
		err := Check(c.name, c.options, c.sizes, slices.Repeat([]mlp.Activation{mlp.Tanh}, len(c.sizes)-1), 100, c.validation)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %v: got %v, want %q", c.name, c.sizes, err, c.want)
		}
	}
}

func TestRegisterRefusesClashesAndUnfitTypes(t *testing.T) {
	for what, register := range map[string]func(){
		"a taken name": func() { Register("obs", "", Weights, Magnitude{}) },
		"control":      func() { Register("control", "", Weights, Magnitude{}) },
		"a capital":    func() { Register("Mine", "", Weights, Magnitude{}) },
		"no Score":     func() { Register("mine", "", Weights, struct{}{}) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s was accepted", what)
				}
			}()
			register()
		}()
	}
}

// BenchmarkOBSPath takes a net of 1,033 weights to a tenth of them.
func BenchmarkOBSPath(b *testing.B) {
	j := trainedJob(b, []int{20, 33, 10}, mlp.Tanh, mlp.Softmax, 5000)
	j.Select = Selection{Weights: len(j.Net.W) / 10}
	for _, j.Schedule.Share = range []float64{0.1, 0} {
		b.Run(fmt.Sprint("share=", j.Schedule.Share), func(b *testing.B) {
			for b.Loop() {
				path(b, "obs", nil, j)
			}
		})
	}
}

// BenchmarkCut times one step of each method, without its retraining.
func BenchmarkCut(b *testing.B) {
	for _, c := range []struct {
		sizes []int
		rows  int
	}{{[]int{16, 16, 10}, 2000}, {[]int{784, 256, 10}, 5000}, {[]int{64, 128, 64, 10}, 5000}} {
		j := trainedJob(b, c.sizes, mlp.Tanh, mlp.Softmax, c.rows)
		for _, entry := range Entries() {
			if required[entry.Name] != nil || Check(entry.Name, nil, c.sizes, j.Net.Acts, c.rows, c.rows) != nil {
				continue
			}
			b.Run(strings.ReplaceAll(strings.Trim(fmt.Sprint(c.sizes), "[]"), " ", "-")+"/"+entry.Name, func(b *testing.B) {
				for b.Loop() {
					v := NewView(b.Context(), &j)
					v.Count = j.count(j.Net, entry.Grain)
					if _, err := asMethod(entry.New(), entry.Grain).Cut(v); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
