//go:build linux

package faults

import (
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
)

func TestLostReplyToSubmit(t *testing.T) {
	c := newCluster(t, 1)
	n := c.nodes[0]
	var submits atomic.Int32
	ready := make(chan struct{})
	c.on(func(e event) order {
		if e.Kind == submitReceived && submits.Add(1) == 1 {
			<-ready
			n.proxy.set(func(k *chunk) { k.delay = k.reply && k.from(c.follower) })
		}
		return doWait
	})
	c.worker()
	c.follow()
	close(ready)
	c.awaitStudy()
	c.advance(2)
	n.proxy.cutAll()
	n.proxy.set(nil)
	await(t, "the submit to be sent again", func() bool { return submits.Load() > 1 })
	c.finish()
	studies, err := c.client.Studies(t.Context())
	check(t, err)
	if len(studies) != 1 || studies[0].Reused > 0 {
		t.Errorf("want one study, submitted once, and got %+v", studies)
	}
}

// No connection carries more than a third of the data, so only a transfer that resumes can end.
func TestBrokenTransfers(t *testing.T) {
	t.Parallel()
	w := workload{replicates: 1, rows: 30_000, columns: 100}
	if *slow {
		w.rows = 2_500_000
	}
	c := newTrial(t, w).cluster(1)
	n, size := c.nodes[0], 4*w.rows*w.columns
	var cut, garbled atomic.Int32
	n.proxy.set(func(k *chunk) {
		switch {
		case k.offset > size/3 || k.offset+len(k.data) <= size/3:
		case cut.Load() > garbled.Load():
			k.data[len(k.data)/2] ^= 1
			garbled.Add(1)
		default:
			k.cut = true
			cut.Add(1)
		}
	})
	c.submit()
	c.worker("--jobs", "1")
	c.finish()
	if cut.Load() < 2 || garbled.Load() < 2 {
		t.Errorf("only %d connections were cut and %d garbled", cut.Load(), garbled.Load())
	}
	peak := n.peakMegabytes()
	if t.Logf("%d MB of data; the coordinator's peak is %d MB", size/1e6, peak); peak > 300 {
		t.Error("that is over 300 MB")
	}
}

// Every blob on the leader's disk is damaged: the data, and the control nets that methods start from.
func TestDamagedBlobs(t *testing.T) {
	c := newCluster(t, 3)
	c.begin(1)[0].stop()
	leader := c.leader()
	paths, err := filepath.Glob(leader.file("blobs/*"))
	check(t, err)
	for _, path := range paths {
		flipByte(t, path)
	}
	c.worker()
	c.finish()
	leader.says("damaged")
}

func flipByte(t *testing.T, path string) {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	content[len(content)/2] ^= 1
	check(t, os.WriteFile(path, content, 0o600))
}
