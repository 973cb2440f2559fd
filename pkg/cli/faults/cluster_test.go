//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/wire"
)

// lease is short, so that a lost worker is soon given up, yet far above any delay on a loaded machine.
const lease = 4 * time.Second

// A cluster is coordinators and workers as processes, and one study.
type cluster struct {
	*trial
	flags    []string // of every coordinator
	nodes    []*node
	follower *process // poda run --join
	client   *client.Client
	id       string
}

// A node is a coordinator's place: its folder and address, and the process that is there or was last.
type node struct {
	*process
	state string
	proxy *proxy
}

func (n *node) file(name string) string { return filepath.Join(n.state, name) }

// newCluster starts so many coordinators for the usual study, and nothing else.
func newCluster(t *testing.T, coordinators int, flags ...string) *cluster {
	t.Parallel()
	return newTrial(t, usual).cluster(coordinators, flags...)
}

func (r *trial) cluster(coordinators int, flags ...string) *cluster {
	c := &cluster{trial: r, flags: append([]string{"--lease", lease.String()}, flags...)}
	for range coordinators {
		c.add(r.t.TempDir())
	}
	return c
}

// add starts a coordinator on an empty folder, as a peer of those that run.
func (c *cluster) add(state string) *node {
	n := &node{state: state, proxy: newProxy(c.t)}
	if len(c.nodes) == 0 {
		c.boot(n)
		c.client = c.dial(n.file(coordinator.JoinFile))
	} else {
		c.boot(n, "--peer", c.alive().file(coordinator.PeerFile))
	}
	c.nodes = append(c.nodes, n)
	c.awaitMembers()
	return n
}

// awaitMembers waits until the running coordinators all list each other.
func (c *cluster) awaitMembers() {
	for _, n := range c.running() {
		for _, other := range c.running() {
			await(c.t, n.name+" to list "+other.name, func() bool {
				j, err := wire.ReadJoinFile(n.file(coordinator.JoinFile))
				return err == nil && slices.Contains(j.Addresses, other.proxy.front)
			})
		}
	}
	var addresses []string
	for _, n := range c.nodes {
		addresses = append(addresses, n.proxy.front)
	}
	c.client.Learn(addresses)
}

// boot starts a node's process, and waits until it serves.
func (c *cluster) boot(n *node, flags ...string) {
	c.t.Helper()
	c.launch(n, flags...)
	n.says(serving)
}

const serving = "msg=serving "

func (c *cluster) launch(n *node, flags ...string) {
	n.process = c.start(nil, slices.Concat([]string{"coordinator", "--state", n.state, "--listen", n.proxy.back, "--advertise", n.proxy.front}, c.flags, flags)...)
}

// destroy kills a coordinator and empties its disk.
func (c *cluster) destroy(n *node) {
	n.kill()
	check(c.t, os.RemoveAll(n.state))
}

func (c *cluster) dial(joinFile string) *client.Client {
	client, err := client.Dial(joinFile)
	check(c.t, err)
	client.Patience = patience
	c.t.Cleanup(func() { client.Close() })
	return client
}

func (c *cluster) running() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.running() })
}

func (c *cluster) alive() *node { return c.running()[0] }

func (c *cluster) joinFile() string { return c.alive().file(coordinator.JoinFile) }

func (c *cluster) view() client.Cluster {
	c.t.Helper()
	view, err := c.client.Cluster(c.t.Context())
	check(c.t, err)
	return view
}

func (c *cluster) leader() (leader *node) {
	c.t.Helper()
	await(c.t, "a leader", func() bool {
		for _, member := range c.view().Coordinators {
			for _, n := range c.running() {
				if member.Leader && member.Address == n.proxy.front {
					leader = n
				}
			}
		}
		return leader != nil
	})
	return leader
}

// others returns the running coordinators but one.
func (c *cluster) others(n *node) []*node {
	return slices.DeleteFunc(c.running(), func(other *node) bool { return other == n })
}

// worker starts a worker of two jobs, and waits until it has joined.
func (c *cluster) worker(flags ...string) *process {
	c.t.Helper()
	w := c.startWorker(nil, flags...)
	w.says("msg=joined")
	return w
}

func (c *cluster) startWorker(env []string, flags ...string) *process {
	return c.start(env, append([]string{"worker", "--join", c.joinFile(), "--jobs", "2", "--name", fmt.Sprint("worker-", c.started+1)}, flags...)...)
}

// follow starts the user's `poda run --join`, which stays through every fault.
func (c *cluster) follow() {
	c.follower = c.start(nil, "run", c.file, "--join", c.joinFile(), "--out", c.out)
}

// submit is follow, and waits until the cluster has the study.
func (c *cluster) submit() {
	c.t.Helper()
	c.follow()
	c.awaitStudy()
}

func (c *cluster) awaitStudy() {
	c.t.Helper()
	await(c.t, "the study to be submitted", func() bool {
		studies, err := c.client.Studies(c.t.Context())
		check(c.t, err)
		if len(studies) > 0 {
			c.id = studies[0].ID
		} else if !c.follower.running() {
			c.t.Fatal("poda run ended without submitting the study")
		}
		return c.id != ""
	})
}

// begin submits the study to so many new workers, and returns with some cells recorded and every job at the gate.
func (c *cluster) begin(workers int) (started []*process) {
	c.t.Helper()
	for range workers {
		started = append(started, c.worker())
	}
	c.submit()
	c.advance(2)
	for _, w := range started {
		c.awaitHeld(w, 2)
	}
	return started
}

func (c *cluster) progress() client.Progress {
	c.t.Helper()
	p, err := c.client.Progress(c.t.Context(), c.id)
	check(c.t, err)
	return p
}

// finish lets the study run to its end, and verifies what the user gets.
func (c *cluster) finish() {
	c.t.Helper()
	c.open()
	c.follower.exits(0)
	c.verify()
	if p := c.progress(); p.State != client.Done || p.Done != p.Total || len(p.Conflicts) > 0 {
		c.t.Errorf("the study ended as %+v", p)
	}
	await(c.t, "the workers to hold no cell", func() bool {
		return !slices.ContainsFunc(c.view().Workers, func(w client.Worker) bool { return w.Cells > 0 })
	})
}

// isolate cuts a coordinator off from the other coordinators, and returns what heals that.
// Workers and clients still reach it.
func (c *cluster) isolate(n *node) (heal func()) {
	self, others := n.process, c.others(n)
	var processes []*process
	for _, other := range others {
		processes = append(processes, other.process)
		other.proxy.set(func(k *chunk) { k.delay = k.from(self) })
	}
	n.proxy.set(func(k *chunk) { k.delay = slices.ContainsFunc(processes, k.from) })
	return func() {
		for _, each := range append(others, n) {
			each.proxy.set(nil)
		}
	}
}
