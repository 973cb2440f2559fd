package replica

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

// inspect reads all that Raft would, without writing. Raft itself panics on a damaged
// log, and passes over a damaged snapshot.
func (s *Store) inspect(callersFiles []string) error {
	if err := s.readIdentity(); err != nil {
		return err
	}
	for _, name := range append([]string{"store.json", "snapshots"}, callersFiles...) {
		if _, err := os.Lstat(s.path(name)); err == nil && s.identity.ID == "" {
			return s.foreign(name)
		}
	}
	if info, err := os.Stat(s.path("raft.db")); err != nil || info.Size() == 0 {
		if s.identity.Established {
			return s.damaged("raft.db", errors.New("it is missing or empty"))
		}
		return nil
	}
	log, err := s.openLog(true)
	if err != nil {
		return err
	}
	defer log.Close()
	if s.identity.ID == "" {
		if last, err := log.LastIndex(); err != nil || last > 0 {
			return s.foreign("raft.db")
		}
		return nil // the first start got no further than making the file
	}
	covered, err := s.inspectSnapshot()
	if err != nil {
		return s.damaged("snapshots", err)
	}
	if err = inspectLog(log, covered, s.identity.Established); err == nil {
		err = inspectPages(s.path("raft.db"))
	}
	if err != nil {
		return s.damaged("raft.db", err)
	}
	return nil
}

// foreign refuses a folder that has no id, and has a file which a store would write.
func (s *Store) foreign(name string) error {
	if _, err := os.Stat(s.path("raft.db")); err == nil {
		return s.damaged("store.json", errors.New("it is missing or has no id"))
	}
	return fmt.Errorf("%s %w, and it holds %s, which would be overwritten; choose an empty folder", s.dir, ErrNoStore, name)
}

// inspectPages checks a bolt file's structure: with a wrong list of free pages, the next write would ruin it.
func inspectPages(path string) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true, Timeout: lockWait})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		// Check runs on a goroutine of its own, where a fault is fatal, so every key is first read on this one.
		err := tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(key, _ []byte) error { _, err := crc32.NewIEEE().Write(key); return err })
		})
		for fault := range tx.Check() {
			err = cmp.Or(err, fault)
		}
		return err
	})
}

// inspectSnapshot checks the latest snapshot, and returns the last entry that it covers.
func (s *Store) inspectSnapshot() (covered uint64, err error) {
	folders, _ := os.ReadDir(s.path("snapshots")) // none if there is no such folder
	var latest string
	for _, folder := range folders {
		if !folder.IsDir() || strings.HasSuffix(folder.Name(), ".tmp") {
			continue
		}
		var meta raft.SnapshotMeta
		text, err := os.ReadFile(filepath.Join(s.path("snapshots"), folder.Name(), "meta.json"))
		if err == nil && json.Unmarshal(text, &meta) == nil && meta.Index > covered {
			covered, latest = meta.Index, folder.Name()
		}
	}
	if latest == "" {
		return 0, nil
	}
	f, err := os.Open(filepath.Join(s.path("snapshots"), latest, "state.bin"))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return covered, readSnapshot(f, func([]byte) error { return nil })
}

func inspectLog(log *checkedLog, covered uint64, established bool) error {
	if _, err := log.GetUint64([]byte("CurrentTerm")); err != nil && !errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return err
	}
	last, err := log.LastIndex()
	if err != nil {
		return err
	}
	if established && max(last, covered) == 0 {
		return errors.New("it has no entries")
	}
	for index := covered + 1; index <= last; index++ {
		var entry raft.Log
		if err = log.GetLog(index, &entry); err == nil && entry.Type == raft.LogCommand {
			_, err = decodeCommand(entry.Data)
		}
		if err != nil {
			return fmt.Errorf("entry %d: %w", index, err)
		}
	}
	return nil
}
