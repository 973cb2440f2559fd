//go:build linux

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

// A smallDisk is a tmpfs of the test's own.
type smallDisk struct {
	t   *testing.T
	dir string
}

func newSmallDisk(t *testing.T) smallDisk {
	d := smallDisk{t, t.TempDir()}
	if err := unix.Mount("poda-faults", d.dir, "tmpfs", 0, "size=8m"); err != nil {
		testenv.Missing(t, "the right to mount a tmpfs: "+err.Error())
	}
	t.Cleanup(func() { check(t, unix.Unmount(d.dir, unix.MNT_DETACH)) })
	return d
}

// fill leaves so many pages free, and returns what frees the rest.
func (d smallDisk) fill(pages int) (free func()) {
	path := filepath.Join(d.dir, ".ballast")
	if err := os.WriteFile(path, make([]byte, 9<<20), 0o600); !errors.Is(err, unix.ENOSPC) {
		d.t.Fatalf("filling the disk gave %v", err)
	}
	info, err := os.Stat(path)
	check(d.t, err)
	check(d.t, os.Truncate(path, info.Size()-int64(pages*os.Getpagesize())))
	return func() { check(d.t, os.Remove(path)) }
}

const diskFull = "no space left on device"

func TestFullDisk(t *testing.T) {
	t.Parallel()
	// With a few pages left, the results are stored and it is the log or a snapshot that fails.
	for _, pages := range []int{0, 1, 3} {
		t.Run(fmt.Sprint("coordinator with ", pages, " pages left"), func(t *testing.T) {
			t.Parallel()
			disk := newSmallDisk(t)
			c := newTrial(t, usual).cluster(0, snapshotOften...)
			n := c.add(disk.dir)
			c.begin(2)
			free := disk.fill(pages)
			c.advanceUntil("the disk to fill", func() bool { return strings.Contains(n.output(), diskFull) })
			free()
			c.advance(2)

			// This time a crash takes whatever was only in memory.
			free = disk.fill(0)
			c.advanceUntil("a result that cannot be stored", func() bool { return c.pending() > 0 })
			n.kill()
			free()
			c.boot(n)
			c.finish()
		})
	}
	t.Run("leader of three", func(t *testing.T) {
		t.Parallel()
		disk := newSmallDisk(t)
		c := newTrial(t, usual).cluster(0)
		for _, state := range []string{disk.dir, t.TempDir(), t.TempDir()} {
			c.add(state)
		}
		c.begin(2)
		disk.fill(0)
		c.finish()
	})
	t.Run("worker", func(t *testing.T) {
		c := newCluster(t, 1)
		disk := newSmallDisk(t)
		disk.fill(0)
		c.submit()
		c.startWorker([]string{"TMPDIR=" + disk.dir}).exits(1, diskFull)
		c.worker()
		c.finish()
	})
	t.Run("local run", func(t *testing.T) {
		t.Parallel()
		disk, r := newSmallDisk(t), newTrial(t, usual)
		r.out = filepath.Join(disk.dir, "out")
		run := r.run()
		r.advance(4)
		free := disk.fill(0)
		r.open()
		run.exits(1, diskFull)
		free()
		r.resume()
	})
}

func TestRefusedStore(t *testing.T) {
	c := newCluster(t, 1, "--log-bytes", "6000")
	n := c.nodes[0]
	w := c.begin(1)[0]
	c.advanceUntil("a snapshot", func() bool { return len(snapshots(n)) > 0 })
	w.stop()
	refused := func(state string, status int, words string) {
		t.Helper()
		before := readFiles(t, state)
		c.start(nil, "coordinator", "--state", state, "--listen", "127.0.0.1:0").exits(status, words)
		sameFiles(t, readFiles(t, state), before)
	}
	n.signal(unix.SIGSTOP)
	refused(n.state, 2, "in use by another poda process")
	n.kill()

	rewrite := func(change func([]byte) []byte) func(string) {
		return func(path string) {
			content, err := os.ReadFile(path)
			check(t, err)
			check(t, os.WriteFile(path, change(content), 0o600))
		}
	}
	keep := func(size int) func(string) { return rewrite(func(b []byte) []byte { return b[:size] }) }
	remove := func(path string) { check(t, os.Remove(path)) }
	newer := rewrite(func(b []byte) []byte { return bytes.Replace(b, []byte(`"format":`), []byte(`"format":9`), 1) })
	zeroPages := rewrite(func(b []byte) []byte { clear(b[2*os.Getpagesize():]); return b })
	for _, fault := range []struct {
		file   string
		damage func(path string)
		words  string
	}{
		{"store.json", newer, "newer poda"},
		{"store.json", keep(5), "store.json is damaged"},
		{"store.json", remove, "store.json is damaged"},
		{"raft.db", remove, "raft.db is damaged"},
		{"raft.db", keep(0), "raft.db is damaged"},
		{"raft.db", keep(100), "raft.db"},
		{"raft.db", keep(3 * os.Getpagesize()), "raft.db"},
		{"raft.db", zeroPages, "raft.db is damaged"},
		{"snapshots/*[0-9]/state.bin", func(path string) { flipByte(t, path) }, "snapshots is damaged"},
		{"snapshots/*[0-9]/state.bin", keep(10), "snapshots is damaged"},
		{"snapshots/*[0-9]/state.bin", remove, "snapshots is damaged"},
		{"snapshots/*[0-9]/meta.json", keep(10), "is damaged"},
	} {
		state := t.TempDir()
		check(t, os.CopyFS(state, os.DirFS(n.state)))
		paths, err := filepath.Glob(filepath.Join(state, fault.file))
		check(t, err)
		for _, path := range paths {
			fault.damage(path)
		}
		refused(state, 1, fault.words)
	}
	c.boot(n)
	c.worker()
	c.finish()
}

// NFS without its lock service fails every flock, and some mounts grant them all.
func TestStorageWithoutLocks(t *testing.T) {
	t.Parallel()
	r := newTrial(t, usual)
	for _, errno := range []unix.Errno{0, unix.ENOLCK, unix.ENOSYS} {
		env := []string{fmt.Sprint(flockVariable, "=", int(errno))}
		r.start(env, "coordinator", "--state", t.TempDir(), "--listen", "127.0.0.1:0").exits(1, "lock", "local disk")
		r.start(env, "run", r.file, "--out", r.out).exits(1, "lock", "local disk")
	}
	if visits := r.allVisits(); len(visits) > 0 {
		t.Errorf("cells were started: %+v", visits)
	}
	r.resume()
}
