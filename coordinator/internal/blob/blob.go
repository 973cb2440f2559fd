// Package blob keeps files under their SHA-256. A blob that has its name is whole,
// was checked against that name, and is on the disk.
package blob

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/poda-mlp/poda/coordinator/internal/durable"
)

// MaxBytes is the size of the largest blob.
const MaxBytes = 64 << 30

// recent is how long a blob is safe from Remove after it was stored or asked about.
const recent = time.Hour

const partSuffix = ".part"

// What can be wrong with a request.
var (
	ErrName     = errors.New("a blob's name is 64 lower-case hexadecimal digits")
	ErrOffset   = errors.New("the offset is not where the stored part of the blob ends")
	ErrMismatch = errors.New("the bytes do not match their SHA-256")
	ErrTooLarge = fmt.Errorf("a blob holds at most %d GiB", MaxBytes>>30)
)

// A Store is a folder of blobs. It is safe for concurrent use.
type Store struct {
	dir     string
	writing sync.Map // by hash, a channel that is closed when the writer is done
}

// Open returns the store in dir, which it makes if need be.
func Open(dir string) (*Store, error) {
	return &Store{dir: dir}, os.MkdirAll(dir, 0o700)
}

// Hash returns the name of a blob with these bytes.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s *Store) path(hash string) (string, error) {
	if len(hash) != 2*sha256.Size || strings.Trim(hash, "0123456789abcdef") != "" {
		return "", ErrName
	}
	return filepath.Join(s.dir, hash), nil
}

// Stat returns how much of a blob is stored, and marks a whole one as recent.
func (s *Store) Stat(hash string) (size int64, whole bool, err error) {
	path, err := s.path(hash)
	if err != nil {
		return 0, false, err
	}
	if info, err := os.Stat(path); err == nil {
		return info.Size(), true, os.Chtimes(path, time.Time{}, time.Now())
	}
	if info, err := os.Stat(path + partSuffix); err == nil {
		size = info.Size()
	}
	return size, false, nil
}

// Open opens a whole blob for reading.
func (s *Store) Open(hash string) (*os.File, error) {
	path, err := s.path(hash)
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Put stores a blob that is in memory.
func (s *Store) Put(data []byte) (hash string, err error) {
	hash = Hash(data)
	return hash, durable.WriteFile(filepath.Join(s.dir, hash), data)
}

// Write stores the bytes of a blob from offset on, which is 0 or where its stored part
// ends. If r fails, what it gave is kept for the next attempt.
func (s *Store) Write(ctx context.Context, hash string, offset int64, r io.Reader) error {
	path, err := s.path(hash)
	if err != nil {
		return err
	}
	unlock, err := s.lock(ctx, hash)
	if err != nil {
		return err
	}
	defer unlock()
	f, err := os.OpenFile(path+partSuffix, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := fill(f, hash, offset, r); err != nil {
		err = errors.Join(err, f.Close())
		if errors.Is(err, ErrMismatch) || errors.Is(err, ErrTooLarge) {
			err = errors.Join(err, os.Remove(f.Name()))
		}
		return err
	}
	return durable.Commit(f, path)
}

func fill(f *os.File, hash string, offset int64, r io.Reader) error {
	if offset == 0 {
		if err := f.Truncate(0); err != nil {
			return err
		}
	}
	h := sha256.New()
	stored, err := io.Copy(h, f)
	if err != nil {
		return err
	}
	if stored != offset {
		return ErrOffset
	}
	n, err := io.CopyBuffer(io.MultiWriter(f, h), io.LimitReader(r, MaxBytes-stored+1), make([]byte, 256<<10))
	switch {
	case err != nil:
		return err
	case stored+n > MaxBytes:
		return ErrTooLarge
	case hex.EncodeToString(h.Sum(nil)) != hash:
		return ErrMismatch
	}
	return nil
}

func (s *Store) lock(ctx context.Context, hash string) (unlock func(), err error) {
	mine := make(chan struct{})
	for {
		other, busy := s.writing.LoadOrStore(hash, mine)
		if !busy {
			return func() { s.writing.Delete(hash); close(mine) }, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// Verify reads a blob through and returns ErrMismatch if it is damaged.
func (s *Store) Verify(hash string) error {
	f, err := s.Open(hash)
	if err != nil {
		return err
	}
	defer f.Close()
	h := sha256.New()
	if _, err := io.Copy(h, f); err != nil {
		return err
	}
	if hex.EncodeToString(h.Sum(nil)) != hash {
		return ErrMismatch
	}
	return nil
}

// List returns the hashes of the whole blobs, and removes parts that were abandoned long ago.
func (s *Store) List() ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	var hashes []string
	for _, e := range entries {
		hash, _, part := strings.Cut(e.Name(), ".")
		if _, err := s.path(hash); err != nil {
			continue
		}
		if !part {
			hashes = append(hashes, hash)
		} else if info, err := e.Info(); err == nil && time.Since(info.ModTime()) > recent {
			_ = os.Remove(filepath.Join(s.dir, e.Name())) // tried again at the next listing
		}
	}
	return hashes, err
}

// Remove deletes blobs, sparing recent ones if asked to, and returns the bytes freed.
func (s *Store) Remove(hashes []string, keepRecent bool) (freed int64, err error) {
	for _, hash := range hashes {
		path, err := s.path(hash)
		if err != nil {
			return freed, err
		}
		info, err := os.Stat(path)
		if err == nil && (!keepRecent || time.Since(info.ModTime()) > recent) {
			if err = os.Remove(path); err == nil {
				freed += info.Size()
			}
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return freed, err
		}
	}
	return freed, nil
}
