package coordinator_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/worker"
)

// locally does what one `poda run` does with its store, and calls use in the middle.
func locally(t testing.TB, dir string, w *crew, o worker.Options, use func(*client.Client)) {
	t.Helper()
	local, connect, err := coordinator.StartLocal(dir)
	check(t, err)
	link, c := connect(), &client.Client{Link: connect(), Arithmetic: cell.Arithmetic()}
	w.start(t, link, o)
	defer func() {
		w.stop()
		check(t, errors.Join(c.Close(), link.Close(), local.Close()))
	}()
	use(c)
}

func TestOnlyNewCellsAreComputed(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		name     string
		study    *study.Study
		computed int
	}{
		{"first run", tiny(t, 4, "saliency"), 8},
		{"rerun", tiny(t, 4, "saliency"), 0},
		{"another method", tiny(t, 4, "activity"), 4},
		{"undone", tiny(t, 4, "saliency"), 0},
		{"more replicates and both methods", tiny(t, 5, "activity", "saliency"), 3},
		{"renamed", tiny(t, 5, "{use: activity, name: PD}"), 0},
		{"on a file", onFile(t, 2), 4},
	} {
		w := new(crew)
		locally(t, dir, w, worker.Options{Jobs: 2}, func(c *client.Client) {
			p := finish(t, c, step.study)
			if computed := int(w.computed.Load()); p.State != client.Done || computed != step.computed || p.Reused != p.Total-computed {
				t.Errorf("%s: computed %d cells, want %d; %+v", step.name, computed, step.computed, p)
			}
			wantSerial(t, c, p.ID, step.study)
		})
	}
}

func TestFailedCellsAreTriedAgain(t *testing.T) {
	dir, s := t.TempDir(), tiny(t, 3, "saliency", "activity")
	failing := &crew{before: func(_ context.Context, spec cell.Spec) (r cell.Result, _ error) {
		if spec.Replicate == 1 {
			r = cell.Failure("out of luck")
		}
		return r, nil
	}}
	locally(t, dir, failing, worker.Options{}, func(c *client.Client) {
		p := finish(t, c, s)
		all := results(t, c, p.ID)
		if p.State != client.Failed || p.Done != 6 || p.Failed != 3 || all[3].Message != "out of luck" || all[5].Message != "its base net failed: out of luck" {
			t.Errorf("%+v, with %q and %q", p, all[3].Message, all[5].Message)
		}
	})
	w := new(crew)
	locally(t, dir, w, worker.Options{}, func(c *client.Client) { wantSerial(t, c, finish(t, c, s).ID, s) })
	if n := w.computed.Load(); n != 3 {
		t.Errorf("computed %d cells again, want the 3 that failed", n)
	}
}

func TestInterruptedRun(t *testing.T) {
	dir, s := t.TempDir(), tiny(t, 6)
	var blocked atomic.Bool
	first := &crew{before: func(ctx context.Context, spec cell.Spec) (cell.Result, error) {
		if spec.Replicate >= 4 {
			blocked.Store(true)
			<-ctx.Done()
		}
		return cell.Result{}, ctx.Err()
	}}
	locally(t, dir, first, worker.Options{}, func(c *client.Client) {
		got(c.Submit(t.Context(), s))(t)
		eventually(t, "the fifth cell start", blocked.Load)
		if _, _, err := coordinator.StartLocal(dir); !errors.Is(err, coordinator.ErrLocked) {
			t.Errorf("a second run on the store got %v", err)
		}
	})
	other := new(crew)
	locally(t, dir, other, worker.Options{}, func(c *client.Client) { finish(t, c, onFile(t, 1)) })
	resumed := new(crew)
	locally(t, dir, resumed, worker.Options{}, func(c *client.Client) { wantSerial(t, c, finish(t, c, s).ID, s) })
	if a, b := other.computed.Load(), resumed.computed.Load(); a != 2 || b != 2 {
		t.Errorf("another study computed %d cells and the resumed one %d, want 2 and 2", a, b)
	}
}

func TestLostResultsAreComputedAgain(t *testing.T) {
	dir, s := t.TempDir(), onFile(t, 3)
	whole := func(c *client.Client) { wantSerial(t, c, finish(t, c, s).ID, s) }
	locally(t, dir, new(crew), worker.Options{}, whole)
	blobs := func() []string { return got(filepath.Glob(filepath.Join(dir, "blobs", "*")))(t) }

	for _, path := range blobs()[:2] { // so one of them is not the data
		check(t, os.Remove(path))
	}
	locally(t, dir, new(crew), worker.Options{}, whole)

	for _, path := range blobs() { // the data, and at least two packs, as methods wait for their control
		data := got(os.ReadFile(path))(t)
		data[len(data)-9] ^= 1
		check(t, os.WriteFile(path, data, 0o600))
	}
	locally(t, dir, new(crew), worker.Options{}, func(c *client.Client) {
		err := c.Records(t.Context(), finish(t, c, s).ID, func(int, result.Record) error { return nil })
		wantCode(t, err, codes.DataLoss, "running the study again")
	})
	locally(t, dir, new(crew), worker.Options{}, whole)
}

func TestHungCellFailsAlone(t *testing.T) {
	release := make(chan struct{})
	hanging := &crew{before: func(_ context.Context, spec cell.Spec) (cell.Result, error) {
		if spec.Replicate == 1 {
			<-release
		}
		return cell.Result{}, nil
	}}
	locally(t, t.TempDir(), hanging, worker.Options{Stall: 500 * time.Millisecond}, func(c *client.Client) {
		defer close(release)
		p := finish(t, c, tiny(t, 3, "saliency"))
		if message := results(t, c, p.ID)[2].Message; p.Done != 4 || p.Failed != 2 || !strings.Contains(message, "hung") {
			t.Errorf("%+v, with %q", p, message)
		}
	})
}

func TestCellTooLargeForTheMachineFails(t *testing.T) {
	w := new(crew)
	locally(t, t.TempDir(), w, worker.Options{Memory: 1}, func(c *client.Client) {
		p := finish(t, c, tiny(t, 1))
		if message := results(t, c, p.ID)[0].Message; !strings.Contains(message, "of memory") || w.computed.Load() > 0 {
			t.Errorf("%+v, with %q", p, message)
		}
	})
}

// BenchmarkTinyCells takes cells from submission to their records, durably and in one process.
func BenchmarkTinyCells(b *testing.B) {
	s := tiny(b, max(b.N/2, 1), "{use: fixed, hidden: [2]}")
	locally(b, b.TempDir(), new(crew), worker.Options{Jobs: 2}, func(c *client.Client) {
		check(b, c.Records(b.Context(), finish(b, c, s).ID, func(int, result.Record) error { return nil }))
	})
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "cells/s")
}

// makeUnreadable moves a file aside for one that opens and cannot be read, as on a bad sector.
func makeUnreadable(t *testing.T, path string) error {
	if err := os.Symlink(t.TempDir(), path+".link"); err != nil {
		t.Skip("needs symbolic links")
	}
	return errors.Join(os.Rename(path, filepath.Join(filepath.Dir(path), "..", filepath.Base(path))), os.Rename(path+".link", path))
}

func TestPassingReadErrorLosesNothing(t *testing.T) {
	dir, s, w := t.TempDir(), tiny(t, 1), new(crew)
	locally(t, dir, w, worker.Options{}, func(c *client.Client) {
		id := finish(t, c, s).ID
		pack := got(filepath.Glob(filepath.Join(dir, "blobs", "*")))(t)[0]
		check(t, makeUnreadable(t, pack))
		wantCode(t, c.Records(t.Context(), id, func(int, result.Record) error { return nil }), codes.Internal, "read")
		check(t, os.Rename(filepath.Join(dir, filepath.Base(pack)), pack))
		if wantSerial(t, c, finish(t, c, s).ID, s); w.computed.Load() != 1 {
			t.Error("the result was computed again")
		}
	})
}
