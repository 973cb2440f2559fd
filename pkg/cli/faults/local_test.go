//go:build linux

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// run starts `poda run` without a cluster.
func (r *trial) run() *process {
	return r.start(nil, "run", r.file, "--out", r.out, "--jobs", "2")
}

// resume runs the study to its end, and fails if that repeats a cell which had been acknowledged.
func (r *trial) resume() {
	r.t.Helper()
	recorded := r.acknowledged()
	r.open()
	run := r.run()
	run.exits(0)
	for _, v := range r.allVisits() {
		if v.process == run.name && recorded[v.cell] != nil {
			r.t.Errorf("cell %d was recorded, and ran again", v.cell)
		}
	}
	r.verify()
}

func TestInterruptedRun(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 1, syscall.SIGTERM: 1, syscall.SIGKILL: killed} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, usual)
			for range 6 { // more often than a cell may be lost
				run := r.run()
				r.advance(2)
				r.awaitHeld(run, 1)
				run.signal(signal)
				run.exits(status)
			}
			r.resume()
		})
	}
}

func TestRunKilledWhileWriting(t *testing.T) {
	t.Parallel()
	for i, crash := range []struct {
		dir    string
		change int
	}{{"store/blobs", onCreate}, {"store/blobs", onRename}, {".", onCreate}, {".", onRename}} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			r := newTrial(t, usual)
			run := r.run()
			r.advance(4)
			run.killAt(filepath.Join(r.out, crash.dir), crash.change)
			r.open()
			run.exits(killed)
			r.resume()
		})
	}
	t.Run("its first file", func(t *testing.T) {
		t.Parallel()
		r := newTrial(t, usual)
		check(t, os.Mkdir(r.out, 0o777))
		run := r.run()
		run.killAt(r.out, onCreate)
		await(t, "the run to write or to start a cell", func() bool { return !run.running() || len(r.held(run)) > 0 })
		run.kill()
		r.resume()
	})
}

// With no second copy the results are lost, and must be computed again and never read wrongly.
func TestDamagedResults(t *testing.T) {
	t.Parallel()
	r := newTrial(t, usual)
	first := r.run()
	r.advance(4) // so that the results are in several files
	r.open()
	first.exits(0)
	blobs, err := filepath.Glob(filepath.Join(r.out, "store/blobs/*"))
	check(t, err)
	for _, path := range blobs {
		flipByte(t, path)
	}
	r.run().exits(1, "damaged", "running the study again")
	r.run().exits(0)
	sameFiles(t, readResults(t, r.out), r.serial())
}

func TestTwoRunsOnOneFolder(t *testing.T) {
	t.Parallel()
	t.Run("one after the other", func(t *testing.T) {
		t.Parallel()
		r := newTrial(t, usual)
		first := r.run()
		r.advance(2)
		r.run().exits(2, "in use by another poda process")
		r.open()
		first.exits(0)
		r.verify()
	})
	t.Run("at the same moment", func(t *testing.T) {
		t.Parallel()
		r := newTrial(t, usual)
		runs := []*process{r.run(), r.run(), r.run(), r.run()}
		var winner *process
		await(t, "a run to start its cells", func() bool {
			for _, run := range runs {
				if len(r.held(run)) > 0 {
					winner = run
				}
			}
			return winner != nil
		})
		for _, run := range runs {
			if run != winner {
				run.exits(2, "in use by another poda process")
			}
		}
		r.open()
		winner.exits(0)
		r.verify()
	})
	// These have no store to lock, and write their files at the same moment.
	t.Run("following a cluster", func(t *testing.T) {
		c := newCluster(t, 1)
		c.begin(1)
		followers := []*process{c.follower}
		for range 2 {
			c.follow()
			c.follower.says("already recorded")
			followers = append(followers, c.follower)
		}
		c.open()
		for _, follower := range followers {
			follower.exits(0)
		}
		c.verify()
	})
}
