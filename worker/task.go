package worker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/wire"
)

// A task is a leased cell. It is also the cell's context, and so sees each epoch go by.
type task struct {
	context.Context
	cancel context.CancelFunc
	asked  atomic.Bool // whether to go on, since the watch last looked

	ref
	spec   cell.Spec
	parent cell.Result
	share  float64 // of a core
	runner Runner

	quiet   time.Duration // in the queue, or running without a sign of progress
	stalled bool
}

func (t *task) Err() error {
	if !t.asked.Load() {
		t.asked.Store(true)
	}
	return t.Context.Err()
}

// startCells starts queued cells while there is room. The caller holds mu.
func (w *worker) startCells() {
	for t := w.next(); t != nil; t = w.next() {
		w.cells.Go(func() {
			for t != nil { // going on to the next cell spares tiny ones a goroutine each
				start := time.Now()
				r, err := w.compute(t)
				t = w.finish(t, result.Record{Result: r, Seconds: time.Since(start).Seconds()}, err)
			}
		})
	}
}

// next takes the cell that should start now, if any. The caller holds mu.
func (w *worker) next() *task {
	const rounding = 1e-6
	for len(w.queue) > 0 && w.load < float64(w.Jobs)-rounding && w.ctx.Err() == nil {
		t := w.queue[0]
		w.queue[0], w.queue = nil, w.queue[1:]
		if w.held[t.ref] == t {
			t.Context, t.cancel = context.WithCancel(w.ctx)
			t.runner, t.quiet = w.runner, 0
			w.running[t], w.load = struct{}{}, w.load+t.share
			return t
		}
	}
	return nil
}

// compute returns an error only for what is no fault of the cell's.
func (w *worker) compute(t *task) (cell.Result, error) {
	if needs := t.spec.Needs(); needs != "" && !slices.Contains(w.profile.Offers, needs) {
		return cell.Failure("it needs " + needs + ", which this poda does not have"), nil
	}
	if w.Memory > 0 && t.spec.Memory() > w.Memory {
		return cell.Failure(fmt.Sprintf("it needs about %d MB of memory, and there are %d MB", t.spec.Memory()/1e6, w.Memory/1e6)), nil
	}
	r, err := t.runner.Run(t, t.spec, t.parent)
	switch {
	case errors.Is(err, errNoData):
		return cell.Failure(err.Error()), nil
	case len(r.Detail) > wire.MaxDetail:
		return cell.Failure(fmt.Sprintf("its result takes %d MiB, and the limit is %d", len(r.Detail)>>20, wire.MaxDetail>>20)), nil
	}
	return r, err
}

// finish files a cell's result, and returns the next cell for its goroutine.
func (w *worker) finish(t *task, r result.Record, err error) *task {
	interrupted := t.Context.Err() != nil
	record := wire.FromRecord(r)
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.vacate(t) {
		return nil
	}
	if w.held[t.ref] == t {
		switch {
		case err == nil:
			w.results = append(w.results, outcome{t.ref, record})
			w.pace.now++
		case t.stalled:
			w.stalled = wire.AddCell(w.stalled, t.study, t.cell)
		case !interrupted:
			w.stop(err) // such as a full disk here, which another worker may not have
		}
		delete(w.held, t.ref)
		w.notify()
	}
	next := w.next()
	w.startCells()
	return next
}

// vacate takes a cell off its core, and reports whether it was still on one. The caller holds mu.
func (w *worker) vacate(t *task) bool {
	if _, ok := w.running[t]; !ok {
		return false
	}
	t.cancel()
	delete(w.running, t)
	if w.load -= t.share; len(w.running) == 0 {
		w.load = 0
	}
	return true
}

// drop abandons a cell. The caller holds mu.
func (w *worker) drop(t *task) {
	if delete(w.held, t.ref); t.cancel != nil {
		t.cancel()
	}
}
