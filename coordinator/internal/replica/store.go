// Package replica keeps the ledger on disk and in step with other coordinators.
// It is the only package that knows Raft.
package replica

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/poda-mlp/poda/coordinator/internal/durable"
)

// Format is the version of the state folder, its log entries and its snapshots.
const Format = 1

// lockWait is short: a lock that is held belongs to a live process.
const lockWait = 200 * time.Millisecond

// What can be wrong with the choice of a folder.
var (
	ErrLocked  = errors.New("is in use by another poda process")
	ErrNoStore = errors.New("is not the state folder of a coordinator")
)

// A Store is a coordinator's state folder, locked for this process.
type Store struct {
	dir       string
	identity  identity
	log       *checkedLog
	snapshots raft.SnapshotStore
	logger    hclog.Logger
}

// identity is the file store.json.
type identity struct {
	Format      int    `json:"format"`
	ID          string `json:"id"`
	Established bool   `json:"established"` // it has been a voter, so its log cannot be empty
}

// Open locks the store in dir, or makes an empty one.
// A store that is damaged, newer or in use is refused, and left as it is. So is a folder
// that has no store, but has files of the names that a store or its caller would write.
func Open(dir string, log *slog.Logger, callersFiles ...string) (_ *Store, err error) {
	s := &Store{dir: dir, logger: raftLogger(log)}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if err := checkMount(dir); err != nil {
		return nil, err
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // bolt maps the file, and trusts it
	defer s.catchDamage(&err)
	if err := s.inspect(callersFiles); err != nil {
		return nil, err
	}
	if s.log, err = s.openLog(false); err != nil {
		return nil, err
	}
	if err := s.prepare(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// ID returns the name that this coordinator has in its cluster.
func (s *Store) ID() string { return s.identity.ID }

// Established reports whether this coordinator has ever been a voter.
func (s *Store) Established() bool { return s.identity.Established }

// Establish records that this coordinator is a voter.
func (s *Store) Establish() error {
	if s.identity.Established {
		return nil
	}
	s.identity.Established = true
	return s.writeIdentity()
}

// Close releases the store.
func (s *Store) Close() error { return s.log.Close() }

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

func (s *Store) damaged(name string, err error) error {
	return fmt.Errorf("%s is damaged: %w", s.path(name), err)
}

// catchDamage, deferred, turns into an error the panic with which bolt or Raft meets a damaged log.
func (s *Store) catchDamage(err *error) {
	if p := recover(); p != nil {
		*err = s.damaged("raft.db", fmt.Errorf("%v", p))
	}
}

func (s *Store) openLog(readOnly bool) (*checkedLog, error) {
	log, err := raftboltdb.New(raftboltdb.Options{
		Path:        s.path("raft.db"),
		BoltOptions: &bbolt.Options{Timeout: lockWait, ReadOnly: readOnly, PreLoadFreelist: true},
	})
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, fmt.Errorf("%s %w", s.dir, ErrLocked)
	case errors.Is(err, syscall.ENOLCK), errors.Is(err, errors.ErrUnsupported):
		return nil, unlockable(s.dir, fmt.Sprintf("has no file locks (%v)", err))
	case err != nil:
		return nil, fmt.Errorf("cannot open %s: %w", s.path("raft.db"), err)
	}
	return &checkedLog{log}, nil
}

func (s *Store) readIdentity() error {
	text, err := os.ReadFile(s.path("store.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &s.identity); err != nil {
		return s.damaged("store.json", err)
	}
	if s.identity.Format > Format {
		return fmt.Errorf("%s has format %d, of a newer poda; this one reads format %d", s.dir, s.identity.Format, Format)
	}
	return nil
}

func (s *Store) writeIdentity() error {
	text, err := json.Marshal(s.identity)
	if err != nil {
		return err
	}
	return durable.WriteFile(s.path("store.json"), append(text, '\n'))
}

// prepare finishes opening a store that this process has locked.
func (s *Store) prepare() (err error) {
	if err := checkLock(s.path("raft.db")); err != nil {
		return err
	}
	if err := s.readIdentity(); err != nil { // again, now that no one else can write it
		return err
	}
	if s.identity.ID == "" {
		s.identity = identity{Format: Format, ID: strings.ToLower(rand.Text()[:8])}
		if err := errors.Join(s.writeIdentity(), durable.SyncDir(filepath.Dir(filepath.Clean(s.dir)))); err != nil {
			return err
		}
	}
	folders, _ := os.ReadDir(s.path("snapshots")) // none in a new store
	for _, folder := range folders {
		if strings.HasSuffix(folder.Name(), ".tmp") { // left by a crash in mid-snapshot
			if err := os.RemoveAll(filepath.Join(s.path("snapshots"), folder.Name())); err != nil {
				return err
			}
		}
	}
	s.snapshots, err = raft.NewFileSnapshotStoreWithLogger(s.dir, 1, s.logger)
	return err
}

// checkLock makes sure that the lock on a bolt file keeps a second opener out.
func checkLock(path string) error {
	second, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Nanosecond})
	if err == nil {
		return errors.Join(unlockable(filepath.Dir(path), "ignores file locks"), second.Close())
	}
	return nil
}

func unlockable(dir, fault string) error {
	return fmt.Errorf("%s is on a file system that %s, so two processes could ruin the store; choose a folder on a local disk", dir, fault)
}

// Found makes an empty store the only voter of a new cluster, and leaves any other as it is.
func (s *Store) Found() error {
	// With a throwaway term, founding is one atomic write, and a crash cannot leave half of it.
	_, transport := raft.NewInmemTransport("")
	err := raft.BootstrapCluster(s.config(), s.log, raft.NewInmemStore(), s.snapshots, transport, s.alone())
	if errors.Is(err, raft.ErrCantBootstrap) {
		return nil
	}
	return err
}

// Recover makes this coordinator the only voter of its cluster, with every entry that
// it has. The store must not be running.
func (s *Store) Recover() error {
	_, transport := raft.NewInmemTransport("")
	f := newFSM()
	return errors.Join(raft.RecoverCluster(s.config(), f, s.log, s.log, s.snapshots, transport, s.alone()), f.err())
}

// alone returns a cluster of this coordinator, which sets its real address once it leads.
func (s *Store) alone() raft.Configuration {
	self := Member{ID: s.identity.ID}
	return raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(self.ID), Address: raft.ServerAddress(self.raftAddress())}}}
}
