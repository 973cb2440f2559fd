package replica

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// lead opens the store in dir and calls use once it leads.
func lead(t *testing.T, dir string, use func(*Replica)) error {
	s, err := Open(dir, quiet)
	if err != nil {
		return err
	}
	check(t, errors.Join(s.Found(), s.Establish()))
	r, err := s.Start(nil, 1<<10)
	if err != nil {
		return errors.Join(err, s.Close())
	}
	ctx, stop := context.WithCancel(t.Context())
	r.Lead(ctx, func(context.Context) { use(r); stop() })
	return errors.Join(r.Close(), s.Close())
}

func submit(id string) *pb.Command {
	return &pb.Command{Kind: &pb.Command_Submit{Submit: &pb.SubmitCommand{Definition: &pb.Definition{Id: id, Cells: 1}}}}
}

// filled returns a store with one study in a snapshot and one after it.
func filled(t *testing.T) string {
	dir := t.TempDir()
	check(t, lead(t, dir, func(r *Replica) {
		check(t, errors.Join(r.Apply(submit("in the snapshot")), r.raft.Snapshot().Error()))
		r.fsm.snapshotBytes.Store(1 << 30) // so that no other snapshot follows
		check(t, r.Apply(submit("in the log")))
	}))
	return dir
}

func countStudies(t *testing.T, dir string) (n int, err error) {
	err = lead(t, dir, func(r *Replica) { r.View(func(s *ledger.State) { n = len(s.Studies()) }) })
	return n, err
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(dir, path))
			files[path] = string(data)
		}
		return err
	}))
	return files
}

func TestReopen(t *testing.T) {
	dir := filled(t)
	check(t, os.MkdirAll(filepath.Join(dir, "snapshots", "9-9-9.tmp"), 0o700))
	if n, err := countStudies(t, dir); n != 2 || err != nil {
		t.Errorf("found %d studies, %v", n, err)
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "snapshots", "*.tmp")); len(left) > 0 {
		t.Errorf("%v was left", left)
	}
}

func TestBadStoreIsRefusedUntouched(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
	}
	half := func(data []byte) []byte { return data[:len(data)/2] }
	for _, c := range []struct {
		file   string
		damage func([]byte) []byte // nil removes it
		want   string
	}{
		{"store.json", replace(`"format":1`, `"format":2`), "newer poda"},
		{"store.json", half, "store.json is damaged"},
		{"store.json", nil, "store.json is damaged"},
		{"raft.db", nil, "raft.db is damaged"},
		{"raft.db", func([]byte) []byte { return nil }, "raft.db is damaged"},
		{"raft.db", func(data []byte) []byte { return data[:2*os.Getpagesize()] }, "raft.db"},
		{"raft.db", func(data []byte) []byte { return make([]byte, len(data)) }, "raft.db"},
		{"raft.db", replace("in the log", "in the fog"), "wrong checksum"},
		{"snapshots/*/state.bin", replace("snapshot", "slapshot"), "wrong checksum"},
		{"snapshots/*/state.bin", half, "cut short"},
		{"snapshots/*/meta.json", half, "damaged"},
	} {
		dir := filled(t)
		paths, _ := filepath.Glob(filepath.Join(dir, c.file))
		data, err := os.ReadFile(paths[0])
		if check(t, errors.Join(err, os.Remove(paths[0]))); c.damage != nil {
			check(t, os.WriteFile(paths[0], c.damage(data), 0o600))
		}
		before := contents(t, dir)
		if _, err := countStudies(t, dir); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", c.file, err, c.want)
		}
		if !maps.Equal(before, contents(t, dir)) {
			t.Errorf("%s, %s: the store was changed", c.file, c.want)
		}
	}
}

// Damage anywhere in the log is harmless or refused. It never ends the process.
func TestRandomDamage(t *testing.T) {
	sound, rng := filled(t), rand.New(rand.NewPCG(1, 2))
	data, err := os.ReadFile(filepath.Join(sound, "raft.db"))
	check(t, err)
	var used []int
	for i := 2 * os.Getpagesize(); i < len(data); i++ { // bolt itself guards the first two pages, by going back a commit
		if data[i] != 0 {
			used = append(used, i)
		}
	}
	for range 100 {
		dir, damaged, at := t.TempDir(), bytes.Clone(data), used[rng.IntN(len(used))]
		damaged[at] ^= 1 << rng.IntN(8)
		check(t, errors.Join(os.CopyFS(dir, os.DirFS(sound)), os.WriteFile(filepath.Join(dir, "raft.db"), damaged, 0o600)))
		if n, err := countStudies(t, dir); err == nil && n != 2 {
			t.Errorf("damage at byte %d went unnoticed, and left %d studies", at, n)
		}
	}
}

func TestLocked(t *testing.T) {
	dir := t.TempDir()
	check(t, lead(t, dir, func(*Replica) {
		if _, err := Open(dir, quiet); !errors.Is(err, ErrLocked) {
			t.Error(err)
		}
	}))
}

func TestUnknownCommandHalts(t *testing.T) {
	dir := t.TempDir()
	check(t, lead(t, dir, func(r *Replica) {
		for _, c := range []*pb.Command{{}, submit("after")} {
			if err := r.Apply(c); !errors.Is(err, ledger.ErrUnknownCommand) || r.Healthy().Err() == nil {
				t.Error(err)
			}
		}
		r.View(func(s *ledger.State) {
			if len(s.Studies()) > 0 {
				t.Error("it skipped the command and went on")
			}
		})
	}))
	if _, err := Open(dir, quiet); !errors.Is(err, ledger.ErrUnknownCommand) {
		t.Error(err)
	}
}

func TestHostLocalLocks(t *testing.T) {
	const mounts = `/dev/sda1 / ext4 rw,relatime 0 0
filer:/home /home nfs4 rw,vers=4.2,hard,local_lock=none 0 0
filer:/old /home/old\040stuff nfs rw,vers=3,nolock,local_lock=all 0 0
10.0.0.1@o2ib:/scratch /scratch lustre rw,localflock,lazystatfs 0 0
/dev/sdb1 /scratch/disk xfs rw 0 0
`
	for path, want := range map[string]string{
		"/var/poda": "", "/home/me": "", "/home/old stuff/x": "nolock", "/home/old stuffing": "", "/scratch": "localflock", "/scratch/disk/x": "",
	} {
		if got := hostLocalOption(mounts, path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

// testdata/format1 is what filled made when the format was 1. Every later poda must read it.
func TestFormat1(t *testing.T) {
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	if n, err := countStudies(t, dir); n != 2 || err != nil {
		t.Errorf("found %d studies, %v", n, err)
	}
}

// Raft queues about half of these calls, and would never answer them.
func TestCallsEndOnceClosed(t *testing.T) {
	var closed *Replica
	check(t, lead(t, t.TempDir(), func(r *Replica) { closed = r }))
	for range 50 {
		if err := closed.Verify(); !errors.Is(err, ErrNotLeader) {
			t.Fatalf("got %v", err)
		}
	}
}
