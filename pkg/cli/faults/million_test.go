//go:build linux

package faults

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/worker"
)

// The workers are goroutines of the test, each with its own connection, and compute real cells.
// scripts/bench/cluster.sh measures the rate.
func TestMillionCells(t *testing.T) {
	needSlow(t)
	t.Parallel()
	const workers = 200
	r := newTrial(t, workload{replicates: 1_000_000})
	r.url = "" // reporting each message would cost many times the cells, so a crash at the end checks what is kept
	c := &cluster{trial: r}
	n := c.add(t.TempDir())
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for i := range workers {
		link := c.dial(c.joinFile()).Link
		link.Patience = 0
		running.Go(func() {
			if err := worker.Run(ctx, link, worker.Options{Name: fmt.Sprint("w", i), Jobs: 1}); err != nil {
				t.Error(err)
			}
		})
	}
	await(t, "the workers", func() bool { return len(c.view().Workers) == workers })
	term := c.view().Term
	c.submit()
	check(t, c.client.Follow(t.Context(), c.id, func(client.Progress) {}))
	if view := c.view(); view.Term != term || len(view.Workers) != workers {
		t.Errorf("the term went from %d to %d, and %d workers are left", term, view.Term, len(view.Workers))
	}
	c.follower.exits(0)
	sameFiles(t, readResults(t, c.out), c.serial())

	log, err := os.Stat(n.file("raft.db"))
	check(t, err)
	peak := n.peakMegabytes()
	t.Logf("raft.db has %d MB, and the coordinator's peak is %d MB", log.Size()/1e6, peak)
	// The log keeps 256 entries of up to 190 kB behind its snapshot, and half a snapshot of 46 MB ahead of it.
	if log.Size() > 90e6 || len(snapshots(n)) != 1 || peak > 1000 {
		t.Error("the log or the memory is not bounded")
	}
	stop()
	running.Wait()
	n.kill()
	c.boot(n)
	if p := c.progress(); p.Done != p.Total {
		t.Errorf("after a crash the study is %+v", p)
	}
}
