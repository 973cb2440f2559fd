//go:build linux

package faults

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

func TestKilledWorker(t *testing.T) {
	c := newCluster(t, 1)
	doomed := c.begin(1)[0]
	lost := c.held(doomed)
	doomed.kill()
	await(t, "its cells to stop running", func() bool { return c.progress().Running == 0 })
	heir := c.worker()
	c.finish()
	for _, i := range lost {
		if by := c.timings()[i].worker; by != heir.name {
			t.Errorf("cell %d is recorded as the work of %s", i, by)
		}
	}
}

func TestPausedWorker(t *testing.T) {
	t.Parallel()
	// pause returns once the worker's lease has expired, with its cells free to end as soon as it wakes.
	pause := func(c *cluster) (sleeper *process, cells []int) {
		sleeper = c.begin(1)[0]
		cells = c.held(sleeper)
		sleeper.signal(syscall.SIGSTOP)
		c.open()
		c.alive().says("worker lost")
		return sleeper, cells
	}
	t.Run("its late results are accepted", func(t *testing.T) {
		c := newCluster(t, 1)
		sleeper, cells := pause(c)
		sleeper.signal(syscall.SIGCONT)
		c.finish()
		for _, i := range cells {
			if n := len(slices.DeleteFunc(c.allVisits(), func(v visit) bool { return v.cell != i })); n != 1 {
				t.Errorf("cell %d was started %d times", i, n)
			}
		}
	})
	t.Run("or change nothing", func(t *testing.T) {
		c := newCluster(t, 1)
		sleeper, _ := pause(c)
		c.worker()
		c.finish()
		sleeper.signal(syscall.SIGCONT)
		await(t, "the worker to come back", func() bool { return strings.Count(sleeper.output(), "msg=joined") > 1 })
		sleeper.stop()
		c.follow()
		c.finish()
	})
}

// Each worker gets the cells that the one before gave back, more often than a cell may be lost.
func TestPreemptedWorkers(t *testing.T) {
	c := newCluster(t, 1)
	w := c.begin(1)[0]
	for range 8 {
		w.stop()
		w = c.worker()
		c.awaitHeld(w, 2) // a cell under suspicion would run alone
	}
	c.finish()
}

// A worker that never finishes is the limit of one that is slow. It stays alive and keeps its leases.
func TestSlowWorker(t *testing.T) {
	c := newCluster(t, 1)
	laggard := c.worker()
	c.on(func(e event) order {
		if e.Process == laggard.name {
			return doHold
		}
		return proceed
	})
	c.submit()
	cells := c.awaitHeld(laggard, 2)
	quick := c.worker()
	c.finish()
	for _, i := range cells {
		if by := c.timings()[i].worker; by != quick.name {
			t.Errorf("cell %d is recorded as the work of %s", i, by)
		}
	}
	await(t, "the slow worker to drop its cells", func() bool { return len(c.held(laggard)) == 0 })
}

func TestWorkerWithOtherArithmetic(t *testing.T) {
	if cell.CodePath() == "go" {
		testenv.Missing(t, "a processor with vector kernels")
	}
	c := newCluster(t, 1)
	c.begin(1)[0].stop()
	other := c.startWorker([]string{"PODA_KERNEL=go"})
	other.says("needs numerics version")
	other.says(cell.Arithmetic() + " arithmetic")
	if p := c.progress(); p.Running > 0 || !strings.Contains(p.Waiting, cell.Arithmetic()) {
		t.Errorf("with only that worker, the study is %+v", p)
	}
	c.worker()
	c.finish()
	for i, timing := range c.timings() {
		if timing.worker == other.name {
			t.Errorf("cell %d has other arithmetic", i)
		}
	}
}

// A worker computes a cell wrongly and is cut off, so that another computes it too.
func TestConflictingDuplicate(t *testing.T) {
	c := newCluster(t, 1)
	faulty, release := c.worker("--jobs", "1"), make(chan struct{})
	c.on(func(e event) order {
		if e.Process != faulty.name {
			return proceed
		}
		select {
		case <-release:
		case <-t.Context().Done():
		}
		return doMiscompute
	})
	c.submit()
	disputed := c.awaitHeld(faulty, 1)[0]
	c.alive().proxy.set(func(k *chunk) { k.delay = k.from(faulty) })
	c.alive().says("worker lost")
	close(release)
	sound := c.worker()
	c.finish()
	c.alive().proxy.set(nil)
	want := client.Conflict{Cell: disputed, First: sound.name, Second: faulty.name}
	await(t, "the conflict to be flagged", func() bool { return slices.Contains(c.progress().Conflicts, want) })
	c.follow()
	c.follower.exits(1, "disagreed")
	c.verify()
}

// With the default lease and keepalives, a worker that has nothing to say keeps its stream and its cells.
func TestTenMinuteCell(t *testing.T) {
	needSlow(t)
	c := newCluster(t, 1, "--lease", "15s")
	w := c.begin(1)[0]
	before := len(c.allVisits())
	time.Sleep(10 * time.Minute)
	if visits := c.allVisits(); len(visits) != before || len(c.held(w)) != 2 {
		t.Errorf("cells were given up: %+v", visits)
	}
	if n := strings.Count(w.output(), "msg=joined"); n != 1 {
		t.Errorf("the worker joined %d times", n)
	}
	c.finish()
	if strings.Contains(c.follower.output(), "waiting for the cluster") {
		t.Error("poda run lost its connection")
	}
}

func needSlow(t *testing.T) {
	t.Helper()
	if !*slow {
		t.Skip("runs with -slow")
	}
}
