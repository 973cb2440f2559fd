package cell

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/plugin"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// Blobs opens data by its SHA-256.
type Blobs interface {
	Open(ctx context.Context, sha256 string) (io.ReadCloser, error)
}

// Options configure a Runner.
type Options struct {
	Jobs    int // cores to use
	Blobs   Blobs
	Plugins []*plugin.Program // the caller closes them
}

// A Runner computes cells. Any number may be asked for at once: they share their
// data, and Jobs cores.
type Runner struct {
	pool    *train.Pool
	blobs   Blobs
	plugins map[string]prune.Criterion
	offers  []string
	tables  cache[string, *dataset.Table]
	parts   cache[partsKey, *dataset.Parts]
}

type partsKey struct {
	data      Key
	replicate int
	bipolar   bool
}

// NewRunner returns a Runner.
func NewRunner(o Options) *Runner {
	r := &Runner{pool: train.NewPool(max(o.Jobs, 1)), blobs: o.Blobs, plugins: map[string]prune.Criterion{}, offers: Offers(o.Plugins)}
	for _, p := range o.Plugins {
		r.plugins[p.Name] = p
	}
	return r
}

// Offers names the user's own code that this Runner has.
func (r *Runner) Offers() []string { return r.offers }

// Run computes a cell. Parent is the result of its base net, if it has one.
//
// Whatever goes wrong in the cell itself, a panic included, gives a failed Result.
// An error is no fault of the cell's: ctx ended, or the data could not be fetched.
func (r *Runner) Run(ctx context.Context, s Spec, parent Result) (Result, error) {
	switch {
	case parent.Status == Failed:
		return Failure("its base net failed: " + parent.Message), nil
	case parent.Status == Diverged:
		return parent, nil
	case s.Needs() != "" && !slices.Contains(r.offers, s.Needs()):
		return Result{}, fmt.Errorf("this worker does not have %s", s.Needs())
	}
	var table *dataset.Table
	if s.Data.Generator == nil {
		var release func()
		var err error
		table, release, err = r.tables.get(s.Data.Table, s.dataBytes(), func() (*dataset.Table, error) { return r.fetch(ctx, s.Data.Table) })
		if damaged, ok := err.(undecodable); ok { //nolint:errorlint // fetch does not wrap it
			return Failure(damaged.Error()), nil
		} else if err != nil {
			return Result{}, err
		}
		defer release()
	}
	from, err := r.fetchAll(ctx, s.Network.From)
	if err != nil {
		return Result{}, err
	}
	var result Result
	if err := r.pool.Do(ctx, func(run train.Runner) { result = r.compute(ctx, s, table, from, parent, run) }); err != nil {
		return Result{}, err
	}
	if result.Status == Failed && ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return result, nil
}

// undecodable is a blob that arrived whole and is no table. Fetching it again would not help.
type undecodable struct{ error }

func (r *Runner) fetch(ctx context.Context, hash string) (*dataset.Table, error) {
	blob, err := r.blobs.Open(ctx, hash)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	watched := &watchedReader{Reader: blob}
	table, err := dataset.Decode(watched)
	if err != nil && watched.err == nil {
		err = undecodable{err}
	}
	return table, err
}

// fetchAll returns a whole blob, or nothing for no hash.
func (r *Runner) fetchAll(ctx context.Context, hash string) ([]byte, error) {
	if hash == "" {
		return nil, nil
	}
	blob, err := r.blobs.Open(ctx, hash)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return io.ReadAll(blob)
}

// A watchedReader remembers whether reading itself failed.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.err = err
	}
	return n, err
}

// workspaces are reused, as making one is a good part of a tiny cell's work.
var workspaces = sync.Pool{New: func() any { return new(mlp.Workspace) }}

func (r *Runner) compute(ctx context.Context, s Spec, table *dataset.Table, from []byte, parent Result, run train.Runner) (result Result) {
	defer func() {
		if p := recover(); p != nil {
			result = Failure(fmt.Sprintf("panic: %v\n%.4000s", p, debug.Stack()))
		}
	}()
	parts, release, err := r.parts.get(partsKey{s.dataDigest, s.Replicate, s.bipolar()}, s.dataBytes(), func() (*dataset.Parts, error) { return s.prepare(table) })
	if err != nil {
		return Failure(err.Error())
	}
	defer release()
	w := work{Spec: s, Parts: parts, run: run, plugins: r.plugins, space: workspaces.Get().(*mlp.Workspace)}
	defer workspaces.Put(w.space)
	if s.Network.From != "" {
		if w.start, err = startingNet(from, parts.Encoder); err != nil {
			return Failure(err.Error())
		}
	}
	if result, err = w.do(ctx, parent); err != nil {
		return Failure(err.Error())
	}
	return result
}
