package train

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// inPool runs count callers at once.
func inPool(t testing.TB, pool *Pool, count int, f func(i int, run Runner)) {
	var callers sync.WaitGroup
	for i := range count {
		callers.Go(func() {
			if err := pool.Do(t.Context(), func(run Runner) { f(i, run) }); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func checkAtRest(t *testing.T, pool *Pool) {
	t.Helper()
	pool.change(func(p *Pool) {
		if p.idle != p.jobs || len(p.callers)+len(p.lines)+len(p.teams) > 0 {
			t.Errorf("%d of %d cores idle, %d callers, %d lines, %d teams", p.idle, p.jobs, len(p.callers), len(p.lines), len(p.teams))
		}
	})
}

// poolProblem is one of a mixed lot: most can share a team, and stop at different epochs.
func poolProblem(i int) (*Problem, Config) {
	if i%5 == 0 {
		return randomOnline(uint64(i))
	}
	p, c := taughtProblem([]int{2 + i%2, 1 + i%41, 2}, mlp.Logistic, mlp.Logistic, 30, uint64(i)), Silvestre2006()
	c.MaxEpochs, c.GradientNorm, p.Curve = i%37, 0.4, i%4 == 0
	switch i % 13 {
	case 1:
		p.Validation, c.ValidationFailures = taughtProblem(p.Net.Sizes, mlp.Tanh, mlp.Logistic, 9, 0).Train, 2
	case 2:
		c = Defaults(Adam)
		c.MaxEpochs = 3
	case 3:
		p.Train.X[7] = 3e38
		p.Net.Acts, c.MaxEpochs = []mlp.Activation{mlp.Linear, mlp.Linear}, 5
	case 4: // wide enough to defer its updates
		p = taughtProblem([]int{64, 25 + i%41, 2}, mlp.Logistic, mlp.Logistic, 30, uint64(i))
	}
	return p, c
}

func TestPoolGivesTheBitsOfRun(t *testing.T) {
	const count = 120
	twice := func(i int, run Runner) (results []any) {
		p, c := poolProblem(i)
		for range 2 {
			outcome, err := run(t.Context(), p, c)
			if results = append(results, outcome, err); !outcome.Diverged {
				results = append(results, p.Net.Clone(), p.Karnin)
			}
		}
		return results
	}
	onEveryPath(t, func(t *testing.T) {
		for _, jobs := range []int{1, 3} {
			pool := NewPool(jobs)
			inPool(t, pool, count, func(i int, run Runner) {
				if !reflect.DeepEqual(twice(i, run), twice(i, Run)) {
					t.Errorf("%d jobs: problem %d differs", jobs, i)
				}
			})
			checkAtRest(t, pool)
		}
	})
}

func TestPoolKeepsToItsJobs(t *testing.T) {
	pool := NewPool(2)
	var inside atomic.Int32
	inPool(t, pool, 30, func(i int, run Runner) {
		for range 3 {
			count := inside.Add(1)
			pool.change(func(p *Pool) {
				if int(count)+len(p.teams) > 2 && int(inside.Load())+len(p.teams) > 2 {
					t.Errorf("%d callers and %d teams compute at once", count, len(p.teams))
				}
			})
			time.Sleep(100 * time.Microsecond)
			inside.Add(-1)
			p, c := poolProblem(i)
			if _, err := run(t.Context(), p, c); err != nil {
				t.Error(err)
			}
		}
	})
}

func TestPoolTrainsIdenticalProblemsOnce(t *testing.T) {
	base := taughtProblem([]int{2, 5, 2}, mlp.Tanh, mlp.Logistic, 40, 1)
	other := taughtProblem([]int{2, 5, 2}, mlp.Tanh, mlp.Logistic, 40, 2)
	variants := []func(p *Problem, c *Config){
		func(*Problem, *Config) {},
		func(p *Problem, _ *Config) { p.Net.W[3]++ },
		func(p *Problem, _ *Config) { p.Net.Acts[0] = mlp.ReLU },
		func(p *Problem, _ *Config) { p.Net.Live = make([]bool, len(p.Net.W)) },
		func(p *Problem, _ *Config) { p.Train = other.Train },
		func(p *Problem, _ *Config) { p.Validation = other.Train },
		func(p *Problem, _ *Config) { p.Karnin = make([]float64, len(p.Net.W)) },
		func(p *Problem, _ *Config) { p.Curve = true },
		func(_ *Problem, c *Config) { c.LearningRate += 1e-9 },
		func(_ *Problem, c *Config) { c.Algorithm, c.BatchSize = Adam, 8 },
		func(p *Problem, c *Config) { c.Algorithm, c.BatchSize, p.Seed = Adam, 8, 9 },
	}
	pool := NewPool(2)
	inPool(t, pool, 4*len(variants), func(i int, run Runner) {
		result := func(run Runner) []any {
			p, c := &Problem{Net: base.Net.Clone(), Train: base.Train}, Defaults(Backprop)
			c.MaxEpochs = 30
			variants[i%len(variants)](p, &c)
			outcome, err := run(t.Context(), p, c)
			return []any{outcome, err, p.Net, p.Karnin}
		}
		if !reflect.DeepEqual(result(run), result(Run)) {
			t.Errorf("variant %d differs", i%len(variants))
		}
	})
	if got := len(pool.memo.finished); got != len(variants) {
		t.Errorf("%d trainings for %d distinct problems", got, len(variants))
	}
	checkAtRest(t, pool)
}

func TestMemoForgetsItsOldest(t *testing.T) {
	var m memo
	for i := range 20 {
		a, _ := m.claim(problemKey{digest: [32]byte{byte(i)}})
		a.weights = make([]float32, memoBytes/16)
		m.publish(a)
	}
	_, claimedOld := m.claim(problemKey{})
	_, claimedNew := m.claim(problemKey{digest: [32]byte{19}})
	if m.bytes > memoBytes || !claimedOld || claimedNew {
		t.Errorf("holds %d bytes; forgot the oldest: %v, the newest: %v", m.bytes, claimedOld, claimedNew)
	}
}

// Callers that would train for ever are cancelled at any stage: before they have
// a core, in a line, in a team or waiting for a twin.
func TestPoolCancels(t *testing.T) {
	pool, endless := NewPool(2), Config{Algorithm: Backprop, LearningRate: 0.01, MaxEpochs: 1 << 40}
	base := taughtProblem([]int{2, 40, 2}, mlp.Tanh, mlp.Logistic, 40, 1)
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i%25)*time.Millisecond)
			defer cancel()
			p := &Problem{Net: base.Net.Clone(), Train: base.Train}
			p.Net.W[0] = float32(i % 60)
			var err error
			err = errors.Join(pool.Do(ctx, func(run Runner) {
				_, err = run(ctx, p, endless)
				clear(p.Net.W) // the race detector sees it if a team still has the net
			}), err)
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("caller %d: %v", i, err)
			}
		})
	}
	callers.Wait()
	checkAtRest(t, pool)
	if len(pool.memo.answers) > 0 {
		t.Error("an unfinished training is remembered")
	}
}

func TestPoolStarvesNoSmallNet(t *testing.T) {
	pool := NewPool(1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Bool
	inPool(t, pool, 2, func(i int, run Runner) {
		if started.Swap(true) {
			defer cancel()
			p, c := poolProblem(4)
			if _, err := run(ctx, p, c); err != nil {
				t.Error(err)
			}
			return
		}
		large := taughtProblem([]int{50, 200, 2}, mlp.Tanh, mlp.Logistic, 20, uint64(i))
		if _, err := run(ctx, large, Config{Algorithm: Backprop, LearningRate: 0.001, MaxEpochs: 1 << 40}); !errors.Is(err, context.Canceled) {
			t.Errorf("the endless training ended with %v", err)
		}
	})
}
