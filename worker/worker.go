// Package worker computes the cells that a coordinator leases to it. It needs no
// shared file system and no open port, and may join or leave at any time.
package worker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/plugin"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// DefaultStall is far longer than any epoch that a study should have.
const DefaultStall = 30 * time.Minute

// drainTime bounds a stop, so that it ends well within the 10 s or more that Slurm and Kubernetes allow.
const drainTime = 5 * time.Second

// Options configure a worker.
type Options struct {
	Name    string
	Jobs    int               // cores to use
	Memory  int64             // bytes that its cells may use at once; 0 for no limit
	Plugins []*plugin.Program // the caller closes them
	Idle    time.Duration     // stop after this long without a cell; 0 for never
	Stall   time.Duration     // give up on a cell that makes no progress for this long
	Log     *slog.Logger

	// NewRunner makes what computes the cells. By default it is cell.NewRunner.
	NewRunner func(cell.Options) Runner
}

// A Runner computes cells, as cell.Runner does. Asking its context for Err shows progress.
type Runner interface {
	Run(ctx context.Context, s cell.Spec, parent cell.Result) (cell.Result, error)
	Offers() []string
}

type worker struct {
	Options
	link    *wire.Link
	profile *pb.Worker
	data    *datasets

	ctx   context.Context // ends when the worker should stop
	stop  context.CancelCauseFunc
	news  chan struct{} // there is something to send
	cells sync.WaitGroup

	mu      sync.Mutex
	runner  Runner
	plans   map[string]*study.Plan // by study id
	held    map[ref]*task          // queued or running, and still wanted
	queue   []*task
	running map[*task]struct{}
	load    float64 // cores that the running cells fill
	pace    pace

	results           []outcome // not acknowledged, the oldest first
	sent              int       // of results, on the present stream
	returned, stalled []*pb.Cells
	refused           []string
}

type ref struct {
	study string
	cell  uint32
}

type outcome struct {
	ref
	record *pb.Record
}

var errIdle = errors.New("idle")

// Run computes cells until ctx ends or the worker has been idle for long enough, and
// waits out any outage meanwhile. It then hands in its results and gives back its cells.
func Run(ctx context.Context, link *wire.Link, o Options) error {
	w := newWorker(link, o)
	w.ctx, w.stop = context.WithCancelCause(ctx)
	defer w.data.keep(nil)

	draining, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	context.AfterFunc(w.ctx, func() { time.AfterFunc(drainTime, giveUp) })
	go w.watch()
	w.stop(w.converse(draining))

	ended := make(chan struct{})
	go func() { w.cells.Wait(); close(ended) }()
	select {
	case <-ended:
	case <-draining.Done(): // a cell is in a very long epoch
	}
	if cause := context.Cause(w.ctx); !errors.Is(cause, errIdle) && !errors.Is(cause, context.Cause(ctx)) {
		return cause
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.results) > 0 {
		w.Log.Warn("stopped with results that no coordinator took; they will be computed again", "cells", len(w.results))
	}
	return nil
}

func newWorker(link *wire.Link, o Options) *worker {
	o.Jobs, o.Stall, o.Log = max(o.Jobs, 1), cmp.Or(o.Stall, DefaultStall), cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.NewRunner == nil {
		o.NewRunner = func(o cell.Options) Runner { return cell.NewRunner(o) }
	}
	w := &worker{
		Options: o, link: link, data: &datasets{link: link, files: map[string]*download{}}, news: make(chan struct{}, 1),
		plans: map[string]*study.Plan{}, held: map[ref]*task{}, running: map[*task]struct{}{},
	}
	w.renewRunner()
	w.profile = &pb.Worker{
		Id: rand.Text(), Name: strings.ToValidUTF8(o.Name, "?"), Jobs: uint32(o.Jobs), MemoryBytes: o.Memory,
		CellVersion: cell.Version, Arithmetic: cell.Arithmetic(), CodePath: cell.CodePath(), Offers: w.runner.Offers(),
	}
	return w
}

func (w *worker) renewRunner() {
	w.runner = w.NewRunner(cell.Options{Jobs: w.Jobs, Blobs: w.data, Plugins: w.Plugins})
}

func (w *worker) notify() {
	select {
	case w.news <- struct{}{}:
	default:
	}
}
