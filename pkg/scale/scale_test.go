package scale

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/worker"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tiny(t *testing.T) *study.Study {
	s, err := study.Parse("tiny.yaml", []byte("replicates: 10\ndatasets: [{generate: xor}]\nnetwork: {hidden: [2]}\ntraining: {max_epochs: 2}\nmethods: [control]"))
	check(t, err)
	return s
}

// A spy passes each result of a worker to the test, which may change it.
type spy struct {
	*cell.Runner
	see func(*cell.Result)
}

func (s spy) Run(ctx context.Context, spec cell.Spec, parent cell.Result) (cell.Result, error) {
	r, err := s.Runner.Run(ctx, spec, parent)
	s.see(&r)
	return r, err
}

func startCluster(t *testing.T, workers int, see func(worker int, r *cell.Result)) *client.Client {
	dir := t.TempDir()
	leader, err := coordinator.Start(t.Context(), coordinator.Options{Dir: dir, Listen: "127.0.0.1:0"})
	check(t, err)
	t.Cleanup(func() { check(t, leader.Close()) })
	c, err := client.Dial(filepath.Join(dir, coordinator.JoinFile))
	check(t, err)
	var running sync.WaitGroup
	t.Cleanup(func() { running.Wait(); c.Close() })
	for i := range workers {
		running.Go(func() {
			runner := func(o cell.Options) worker.Runner { return spy{cell.NewRunner(o), func(r *cell.Result) { see(i, r) }} }
			if err := worker.Run(t.Context(), c.Link, worker.Options{Name: fmt.Sprint(i), NewRunner: runner}); err != nil {
				t.Error(err)
			}
		})
	}
	check(t, awaitWorkers(t.Context(), c, workers))
	return c
}

func TestClusterComputesEveryRunAnewAndKeepsItsOwnStudies(t *testing.T) {
	var mu sync.Mutex
	computed := map[int]int{} // by worker
	c := startCluster(t, 3, func(worker int, _ *cell.Result) { mu.Lock(); computed[worker]++; mu.Unlock() })
	own, err := c.Submit(t.Context(), tiny(t))
	check(t, err)
	check(t, c.Follow(t.Context(), own, func(client.Progress) {}))
	clear(computed)

	r, err := Sweep{Study: tiny(t), Workers: []int{2, 1, 2}, Repeats: 2}.Run(t.Context(), &Cluster{Client: c}, func(p Point) {
		mu.Lock()
		defer mu.Unlock()
		cells := 0
		for _, n := range computed {
			cells += n
		}
		if cells < 10 || len(computed) > p.Workers {
			t.Errorf("a run on %d workers computed %v", p.Workers, computed)
		}
		clear(computed)
	})
	check(t, err)
	if len(r.Points) != 2 || r.Points[1].Workers != 2 || len(r.Points[1].Times) != 2 || r.Points[1].Seconds() <= 0 {
		t.Errorf("got %+v", r.Points)
	}
	studies, err := c.Studies(t.Context())
	if err != nil || len(studies) != 1 || studies[0].ID != own || studies[0].Done != 10 {
		t.Errorf("the cluster is left with %+v, %v", studies, err)
	}
}

func TestMeaninglessSweepsFail(t *testing.T) {
	var epochs atomic.Int32
	for want, see := range map[string]func(int, *cell.Result){
		"failed: no luck": func(_ int, r *cell.Result) { *r = cell.Failure("no luck") },
		"results differ":  func(_ int, r *cell.Result) { r.Epochs = int(epochs.Add(1)) },
	} {
		c := startCluster(t, 1, see)
		_, err := Sweep{Study: tiny(t), Workers: []int{1}, Repeats: 2}.Run(t.Context(), &Cluster{Client: c}, func(Point) {})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if studies, err := c.Studies(t.Context()); err != nil || len(studies) > 0 {
			t.Errorf("the cluster is left with %+v, %v", studies, err)
		}
	}
}

func TestClusterMustBeLargeEnoughAndIdle(t *testing.T) {
	c := startCluster(t, 1, func(int, *cell.Result) { <-t.Context().Done() })
	sweep := Sweep{Study: tiny(t), Workers: []int{1, 2}, Repeats: 1}
	if _, err := sweep.Run(t.Context(), &Cluster{Client: c}, nil); !errors.Is(err, ErrTooFewWorkers) {
		t.Errorf("got %v", err)
	}
	_, err := c.Submit(t.Context(), tiny(t))
	check(t, err)
	sweep.Workers = []int{1}
	if _, err := sweep.Run(t.Context(), &Cluster{Client: c}, nil); err == nil || !strings.Contains(err.Error(), "study tiny is running") {
		t.Errorf("got %v", err)
	}
}

func TestWorkerThatCannotStartEndsTheSweep(t *testing.T) {
	bed := Processes{Program: filepath.Join(t.TempDir(), "absent"), Jobs: 1}
	_, err := Sweep{Study: tiny(t), Workers: []int{2}, Repeats: 1}.Run(t.Context(), bed, nil)
	if err == nil || !strings.Contains(err.Error(), "a worker ended") {
		t.Errorf("got %v", err)
	}
}
