//go:build linux

package faults

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator"
)

// snapshotOften has a snapshot follow any commit, and leaves no log behind it.
var snapshotOften = []string{"--log-bytes", "1"}

func TestKilledSoleCoordinator(t *testing.T) {
	t.Parallel()
	for _, crash := range []struct {
		when, dir string
		change    int
		flags     []string
	}{
		{"while it stores results", "blobs", onCreate, nil},
		{"between storing and committing", "blobs", onRename, nil},
		{"in mid-snapshot", "snapshots", onCreate, snapshotOften},
		{"between snapshot and compaction", "snapshots", onRename, snapshotOften},
	} {
		t.Run(crash.when, func(t *testing.T) {
			c := newCluster(t, 1, crash.flags...)
			n := c.nodes[0]
			c.begin(2)
			n.killAt(n.file(crash.dir), crash.change)
			c.advanceUntil("the crash", func() bool { return !n.running() })
			n.exits(killed)
			c.boot(n)
			c.finish()
		})
	}
	t.Run("between commit and acknowledgement", func(t *testing.T) {
		c := newCluster(t, 1)
		n, w := c.nodes[0], c.begin(1)[0]
		n.proxy.set(func(k *chunk) { k.delay = k.reply && k.from(w) })
		done := c.gatedDone()
		c.advanceUntil("an acknowledgement that will not arrive", func() bool { return c.gatedDone() > done })
		n.kill()
		n.proxy.cutAll()
		n.proxy.set(nil)
		c.boot(n)
		c.finish()
	})
}

// Each of three coordinators is killed at every file that its first start puts in place.
func TestKilledAtFirstStart(t *testing.T) {
	c := newCluster(t, 0)
	var flags []string
	for range 3 {
		n := &node{state: t.TempDir(), proxy: newProxy(t)}
		for served := false; !served; n.kill() {
			c.launch(n, flags...)
			n.killAt(n.state, onRename)
			await(t, "a crash or a start", func() bool { served = strings.Contains(n.output(), serving); return served || !n.running() })
			if !served {
				n.exits(killed)
			}
		}
		c.boot(n)
		c.nodes, flags = append(c.nodes, n), []string{"--peer", n.file(coordinator.PeerFile)}
	}
	c.client = c.dial(c.joinFile())
	c.awaitMembers()
	c.begin(1)
	if voters := c.view().Coordinators; len(voters) != 3 {
		t.Errorf("the voters are %+v", voters)
	}
	c.finish()
}

func TestLeaderKilledInUpload(t *testing.T) {
	c := newCluster(t, 3)
	leader := c.leader()
	leader.killAt(leader.file("blobs"), onRename) // it has the data, and no other has
	c.follow()
	leader.exits(killed)
	c.awaitStudy()
	c.worker()
	c.finish()
}

func TestKilledLeader(t *testing.T) {
	c := newCluster(t, 3)
	workers := c.begin(2)
	var running []int
	for _, w := range workers {
		running = append(running, c.held(w)...)
	}
	c.leader().kill()
	await(t, "the workers to find the new leader", func() bool { return len(c.view().Workers) == len(workers) })
	for _, v := range c.allVisits() {
		if slices.Contains(running, v.cell) && !v.waiting {
			t.Errorf("%s gave up cell %d", v.process, v.cell)
		}
	}
	c.finish()
}

// A leader that is asked to stop hands over first, as in a rolling upgrade.
func TestRollingRestart(t *testing.T) {
	c := newCluster(t, 3)
	c.begin(2)
	for range 3 {
		n := c.leader()
		n.stop()
		c.advance(2)
		c.boot(n)
	}
	c.finish()
}

// Workers still reach the leader that is cut off. It then loses its disk, and with it anything that only it had.
func TestIsolatedLeader(t *testing.T) {
	c := newCluster(t, 3)
	c.begin(2)
	old := c.leader()
	heal := c.isolate(old)
	c.advance(4)
	if c.leader() == old {
		t.Error("the isolated coordinator still leads")
	}
	c.destroy(old)
	heal()
	c.finish()
}

func TestPausedLeader(t *testing.T) {
	c := newCluster(t, 3)
	c.begin(2)
	old := c.leader()
	old.signal(syscall.SIGSTOP)
	c.advance(4)
	old.signal(syscall.SIGCONT) // with results in its buffers, and in the belief that it leads
	old.says("no longer leading")
	c.advance(2)
	c.finish()
}

func TestLostQuorum(t *testing.T) {
	t.Parallel()
	lose := func(c *cluster) (survivor *node, lost []*node) {
		c.begin(2)
		survivor = c.leader()
		lost = c.others(survivor)
		for _, n := range lost {
			n.kill()
		}
		survivor.says("no longer leading")
		done := c.gatedDone()
		await(c.t, "a cell to end", c.admit)
		hasty := c.dial(survivor.file(coordinator.JoinFile))
		hasty.Patience = time.Second
		if _, err := hasty.Cancel(c.t.Context(), c.id); status.Code(err) != codes.Unavailable {
			c.t.Errorf("without a majority, a call gave %v", err)
		}
		if c.gatedDone() > done {
			c.t.Error("a result was acknowledged without a majority")
		}
		return survivor, lost
	}
	t.Run("healed", func(t *testing.T) {
		c := newCluster(t, 3)
		_, lost := lose(c)
		c.boot(lost[0])
		c.finish()
	})
	t.Run("recovered offline", func(t *testing.T) {
		c := newCluster(t, 3)
		survivor, _ := lose(c)
		c.start(nil, "voter", "recover", "--state", survivor.state).exits(2, "in use")
		survivor.stop()
		c.start(nil, "voter", "recover", "--state", survivor.state).exits(0)
		c.boot(survivor)
		c.advance(2)
		c.add(t.TempDir())
		c.finish()
	})
}

// The worker that finishes has neither the data nor the control nets.
func TestDestroyedLeader(t *testing.T) {
	c := newCluster(t, 3)
	c.begin(1)[0].stop()
	c.destroy(c.leader())
	c.worker()
	c.finish()
}

// The new voter ends up alone, so all that is left is what it was sent.
func TestReplacedVoter(t *testing.T) {
	c := newCluster(t, 3, snapshotOften...)
	w := c.begin(1)[0]
	leader := c.leader()
	old := c.others(leader)[0]
	c.destroy(old)
	c.advance(3)
	w.stop()
	await(t, "a snapshot", func() bool { return len(snapshots(leader)) > 0 })

	// No snapshots of its own, so one in its folder came from the leader.
	c.boot(old, "--peer", leader.file(coordinator.PeerFile), "--log-bytes", "1000000000")
	await(t, "the new voter to get a snapshot", func() bool { return len(snapshots(old)) > 0 })
	for _, n := range c.others(old) {
		c.start(nil, "voter", "remove", n.proxy.front, "--peer", old.file(coordinator.PeerFile)).exits(0)
		c.destroy(n)
	}
	c.worker()
	c.finish()
}

func snapshots(n *node) []string {
	whole, _ := filepath.Glob(n.file("snapshots/*[0-9]"))
	return whole
}

func TestRestartOnNewPort(t *testing.T) {
	t.Parallel()
	move := func(c *cluster, n *node) {
		n.kill()
		n.proxy = newProxy(c.t)
		c.boot(n)
	}
	t.Run("alone", func(t *testing.T) {
		c := newCluster(t, 1)
		c.begin(2)
		move(c, c.nodes[0])
		c.finish()
	})
	t.Run("each of three", func(t *testing.T) {
		c := newCluster(t, 3)
		c.begin(2)
		for _, n := range c.nodes {
			move(c, n)
			c.awaitMembers()
			c.advance(2)
		}
		c.finish()
	})
}

// The watcher's process is stopped, so it reads nothing and answers no ping. So is a worker's.
func TestStalledWatcher(t *testing.T) {
	c := newCluster(t, 1)
	stalled := append(c.begin(1), c.follower)
	for _, p := range stalled {
		p.signal(syscall.SIGSTOP)
	}
	n := c.nodes[0]
	n.signal(syscall.SIGTERM)
	if *slow { // as Slurm or Kubernetes would; a loaded machine may need longer
		defer time.AfterFunc(10*time.Second, n.kill).Stop()
	}
	n.exits(0)
	c.boot(n)
	for _, p := range stalled {
		p.signal(syscall.SIGCONT)
	}
	c.finish()
}
