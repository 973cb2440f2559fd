package worker

import (
	"fmt"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/wire"
)

// Time is counted in ticks, so a process that was suspended blames no cell for it.
const tick = 100 * time.Millisecond

// queueTime is how long cells may wait here before they are better off with another worker.
const queueTime = time.Second

// A pace counts the cells finished in this tick and the one before.
type pace struct{ now, before int }

// appetite returns how many cells to hold so that tiny ones never run out between messages.
func (p pace) appetite() uint32 { return uint32(min(p.now+p.before, 4096)) }

// watch keeps the worker's time until it stops.
func (w *worker) watch() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for idle := time.Duration(0); w.Idle == 0 || idle < w.Idle; idle += tick {
		select {
		case <-ticker.C:
		case <-w.ctx.Done():
			return
		}
		w.mu.Lock()
		if len(w.held)+len(w.results)+w.pace.now > 0 {
			idle = -tick
		}
		w.pace = pace{before: w.pace.now}
		w.trimQueue()
		if w.data.downloads.Load() == 0 { // cells wait for their data for as long as it takes
			w.watchCells()
		}
		w.mu.Unlock()
	}
	w.Log.Info("stopping, as there is nothing to do", "idle", w.Idle)
	w.stop(errIdle)
}

// trimQueue gives back cells that were leased for tiny and have had to wait. The rest
// of a replicate that overfilled the lanes stays.
func (w *worker) trimQueue() {
	kept, spare := w.queue[:0], 0.5
	for _, t := range w.queue {
		if w.held[t.ref] != t {
			continue
		}
		t.quiet, spare = t.quiet+tick, spare-t.share
		if t.quiet > queueTime && spare < 0 {
			w.giveBack(t)
		} else {
			kept = append(kept, t)
		}
	}
	clear(w.queue[len(kept):])
	w.queue = kept
}

// watchCells cancels cells that have stalled. One that then ends runs again, and one that does not has hung.
func (w *worker) watchCells() {
	for t := range w.running {
		if t.quiet += tick; t.asked.Swap(false) {
			t.quiet = 0
		}
		switch {
		case t.quiet > w.Stall+min(w.Stall, drainTime):
			w.abandon(t)
		case t.quiet > w.Stall && !t.stalled:
			t.stalled = true
			t.cancel()
		}
	}
}

// abandon fails a cell that has hung. It keeps its core for good, so later cells get
// new cores, and those that may be waiting for the old ones are given back.
func (w *worker) abandon(hung *task) {
	w.Log.Error("a cell has hung", "study", hung.study, "cell", hung.cell)
	if w.held[hung.ref] == hung {
		failure := cell.Failure(fmt.Sprintf("it hung: no progress for %v", w.Stall))
		w.results = append(w.results, outcome{hung.ref, wire.FromRecord(result.Record{Result: failure})})
		w.drop(hung)
	}
	w.vacate(hung)
	for t := range w.running {
		if w.held[t.ref] == t && !t.stalled {
			w.giveBack(t)
		}
	}
	w.renewRunner()
	w.startCells()
	w.notify()
}

func (w *worker) giveBack(t *task) {
	w.drop(t)
	w.returned = wire.AddCell(w.returned, t.study, t.cell)
	w.notify()
}
