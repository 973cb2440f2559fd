//go:build linux

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/poda-mlp/poda/coordinator"
)

var (
	firstSeed = flag.Uint64("first-seed", 1, "of TestChaos")
	seeds     = flag.Uint64("seeds", 1, "how many seeds TestChaos runs")
)

// chaos is a cluster under a random mix of faults. A seed fixes the faults and their order, but not the timing.
type chaos struct {
	*cluster
	rng     *rand.Rand
	workers []*process
}

// A fault returns what ends it, and whether the study must advance meanwhile. None loses more than a minority's disks.
type fault func(*chaos) (mend func(), survivable bool)

var faults = []struct {
	name   string
	strike fault
}{
	{"kill a worker", func(c *chaos) (func(), bool) { return c.replaceWorker((*process).kill), true }},
	{"preempt a worker", func(c *chaos) (func(), bool) { return c.replaceWorker((*process).stop), true }},
	{"pause a worker", func(c *chaos) (func(), bool) { return pause(pick(c, c.workers)), true }},
	{"kill a coordinator", func(c *chaos) (func(), bool) { return c.restart(c.victim(), (*process).kill), c.redundant() }},
	{"stop a coordinator", func(c *chaos) (func(), bool) { return c.restart(c.victim(), (*process).stop), c.redundant() }},
	{"pause a coordinator", func(c *chaos) (func(), bool) { return pause(c.victim().process), c.redundant() }},
	{"isolate a coordinator", func(c *chaos) (func(), bool) { return c.isolate(c.victim()), true }},
	{"crash a coordinator as it writes", (*chaos).crashInWrite},
	{"move a coordinator", (*chaos).move},
	{"replace a coordinator's disk", (*chaos).replaceDisk},
	{"kill every coordinator", (*chaos).powerCut},
	{"cut every connection", (*chaos).cutConnections},
	{"kill the follower", func(c *chaos) (func(), bool) { c.follower.kill(); return c.follow, true }},
}

func TestChaos(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			c := &chaos{rng: rand.New(rand.NewPCG(seed, 0))}
			voters, logBytes := pick(c, []int{1, 3, 3, 3, 5}), pick(c, []string{"1", "8000", "1000000"})
			t.Logf("%d coordinators, --log-bytes %s", voters, logBytes)
			c.cluster = newTrial(t, workload{replicates: 60, rows: usual.rows, columns: usual.columns}).cluster(voters, "--log-bytes", logBytes)
			c.workers = c.begin(2 + c.rng.IntN(2))
			for range 6 {
				c.round()
			}
			c.finish()
			for _, w := range c.workers {
				w.stop()
			}
			for _, n := range c.nodes {
				n.stop()
			}
		})
	}
}

func pick[T any](c *chaos, from []T) T { return from[c.rng.IntN(len(from))] }

// round strikes with results in flight, mends, and has the study advance.
func (c *chaos) round() {
	f, inFlight, delay, lasting := pick(c, faults), c.rng.IntN(3), c.rng.IntN(20), c.rng.IntN(3) > 0
	c.t.Logf("%s %s", time.Now().Format(time.TimeOnly), f.name)
	for range inFlight {
		c.admit()
	}
	time.Sleep(time.Duration(delay) * time.Millisecond)
	mend, survivable := f.strike(c)
	if lasting && survivable {
		c.advance(2)
	} else if c.admit(); lasting {
		time.Sleep(lease * time.Duration(delay) / 10)
	}
	mend()
	c.advance(2)
}

func (c *chaos) redundant() bool { return len(c.nodes) > 1 }

// victim is the leader more often than not.
func (c *chaos) victim() *node {
	if anyone := pick(c, c.nodes); c.rng.IntN(2) == 0 {
		return anyone
	}
	return c.leader()
}

func pause(p *process) (resume func()) {
	p.signal(syscall.SIGSTOP)
	return func() { p.signal(syscall.SIGCONT) }
}

func (c *chaos) replaceWorker(end func(*process)) func() {
	i := c.rng.IntN(len(c.workers))
	end(c.workers[i])
	return func() { c.workers[i] = c.worker() }
}

func (c *chaos) restart(n *node, end func(*process)) func() {
	end(n.process)
	return func() { c.boot(n) }
}

func (c *chaos) crashInWrite() (func(), bool) {
	n := c.victim()
	n.killAt(n.file("blobs"), pick(c, []int{onCreate, onRename}))
	c.advanceUntil("the crash", func() bool { return !n.running() })
	return func() { c.boot(n) }, c.redundant()
}

func (c *chaos) move() (func(), bool) {
	n := c.victim()
	n.kill()
	n.proxy = newProxy(c.t)
	return func() { c.boot(n); c.awaitMembers() }, c.redundant()
}

func (c *chaos) replaceDisk() (func(), bool) {
	n := c.victim()
	if !c.redundant() {
		return c.restart(n, (*process).kill), false
	}
	c.destroy(n)
	return func() {
		c.boot(n, "--peer", c.alive().file(coordinator.PeerFile))
		c.awaitMembers()
	}, true
}

func (c *chaos) powerCut() (func(), bool) {
	for _, n := range c.nodes {
		n.signal(syscall.SIGKILL)
	}
	return func() {
		for _, n := range slices.Backward(c.nodes) {
			n.exits(killed)
			c.boot(n)
		}
	}, false
}

func (c *chaos) cutConnections() (func(), bool) {
	for _, n := range c.nodes {
		n.proxy.cutAll()
	}
	return func() {}, true
}
