//go:build linux

package faults

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/client"
)

// poisonedReplicate counts from 1.
const poisonedReplicate = 5

// poison has one gated cell misbehave at every start, and lets the others through.
func (r *trial) poison(how order) {
	r.on(func(e event) order {
		if e.Kind == cellStarted && r.plan.Row(e.cell).Replicate == poisonedReplicate {
			return how
		}
		return proceed
	})
}

// verifyPoisoned checks that only the poisoned cell failed, and that the user is told which and why.
func (r *trial) verifyPoisoned(run *process, cause string) {
	r.t.Helper()
	run.exits(1, fmt.Sprintf("gated, replicate %d: ", poisonedReplicate), cause)
	want := []string{fmt.Sprintf("rows,gated,%d,failed,,,,,,\n", poisonedReplicate)}
	if got := r.changedRows(); !slices.Equal(got, want) {
		r.t.Errorf("the rows that differ from the serial run's are %q, want %q", got, want)
	}
	for _, name := range []string{"analysis.json", "report.html"} {
		if !strings.Contains(readFiles(r.t, r.out)[name], cause) {
			r.t.Errorf("%s does not say %q", name, cause)
		}
	}
	r.verifyKept()
}

func TestPoisonedCell(t *testing.T) {
	t.Parallel()
	for how, cause := range map[order]string{doPanic: "panic: as the test ordered", doHang: "it hung", doEatMemory: "kept dying"} {
		t.Run(string(how), func(t *testing.T) {
			c := newCluster(t, 1)
			c.poison(how)
			flags := []string{"--jobs", "4"}
			if how == doHang {
				flags = append(flags, "--stall", "3s")
			}
			w := c.worker(flags...)
			c.submit()
			await(t, "the study to end", func() bool {
				if !w.running() && how == doEatMemory { // as Slurm or Kubernetes would
					w = c.startWorker(nil, flags...)
				}
				return !c.follower.running()
			})
			c.verifyPoisoned(c.follower, cause)

			c.on(func(event) order { return proceed })
			c.worker()
			c.follow()
			c.finish()
		})
	}
}

func TestCancelRacingResults(t *testing.T) {
	c := newCluster(t, 1)
	c.begin(2)
	// Every result from now on is held between its arrival and its commit, and let go as the cancel is sent.
	release := make(chan struct{})
	c.on(func(e event) order {
		if e.Kind == resultsReceived {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return doWait
	})
	c.advanceUntil("results to be on their way", func() bool { return c.pending() > 1 })
	before := c.acknowledged()
	close(release)
	cancelled, err := c.client.Cancel(t.Context(), c.id)
	check(t, err)
	c.follower.exits(1, "cancelled")
	await(t, "every result to be answered", func() bool { return c.pending() == 0 })
	c.nodes[0].stop()
	c.boot(c.nodes[0])
	if now := c.progress(); now.State != client.Cancelled || now.Done != cancelled.Done || now.Done == now.Total {
		t.Errorf("the study was cancelled as %+v, and is now %+v", cancelled, now)
	}

	partial := filepath.Join(c.dir, "partial")
	c.start(nil, "results", c.id, "--join", c.joinFile(), "--out", partial).exits(0)
	if rows := strings.Count(readFiles(t, partial)["cells.csv"], ",ok,"); rows != cancelled.Done {
		t.Errorf("the partial results have %d rows, and %d cells were recorded", rows, cancelled.Done)
	}
	c.mu.Lock()
	c.promised = before // since then, an acknowledgement may have meant that a result is not wanted
	c.mu.Unlock()
	c.follow()
	c.finish()
}
