package worker

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

var errNoData = errors.New("its data is lost or damaged in the cluster, and is uploaded again with the study")

// datasets keeps one checked copy of each dataset in a temporary file, for all of a worker's cells.
type datasets struct {
	link      *wire.Link
	downloads atomic.Int32 // under way

	mu    sync.Mutex
	files map[string]*download // by SHA-256
}

type download struct {
	users int // guarded by the datasets' mu

	sync.Mutex
	file  *os.File
	size  int64
	sum   hash.Hash
	whole bool
}

// Open returns a dataset, which it fetches first if need be.
func (d *datasets) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	d.mu.Lock()
	if d.files[name] == nil {
		d.files[name] = &download{sum: sha256.New()}
	}
	f := d.files[name]
	f.users++
	d.mu.Unlock()
	r := reader{release: func() { d.mu.Lock(); f.users--; d.mu.Unlock() }}

	f.Lock()
	defer f.Unlock()
	if !f.whole {
		d.downloads.Add(1)
		defer d.downloads.Add(-1)
		if err := f.fetch(ctx, d.link, name); err != nil {
			r.release()
			return nil, err
		}
	}
	r.Reader = io.NewSectionReader(f.file, 0, f.size)
	return r, nil
}

type reader struct {
	io.Reader
	release func()
}

func (r reader) Close() error {
	r.release()
	return nil
}

// fetch resumes where the last attempt ended. If the whole is wrong it starts again,
// and has the coordinator check its own copy.
func (f *download) fetch(ctx context.Context, link *wire.Link, name string) (err error) {
	if f.file == nil {
		if f.file, err = os.CreateTemp("", "poda-data-"); err != nil {
			return fmt.Errorf("no room for a dataset: %w", err)
		}
		_ = os.Remove(f.file.Name()) // so that a kill leaves nothing behind; Windows allows it only later
	}
	for attempt := range 3 {
		err := link.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
			r, err := wire.Download(ctx, conn, &pb.DownloadBlobRequest{Sha256: name, Offset: f.size, Verify: attempt > 0})
			if err == nil {
				_, err = io.CopyBuffer(f, r, make([]byte, wire.BatchBytes/4))
			}
			return err
		})
		switch {
		case status.Code(err) == codes.NotFound:
			return errNoData
		case status.Code(err) == codes.Internal: // the coordinator cannot read its copy
		case err != nil:
			return fmt.Errorf("fetching a dataset: %w", err)
		case hex.EncodeToString(f.sum.Sum(nil)) == name:
			f.whole = true
			return nil
		}
		f.size = 0
		f.sum.Reset()
	}
	return errNoData
}

func (f *download) Write(p []byte) (int, error) {
	n, err := f.file.WriteAt(p, f.size)
	f.sum.Write(p[:n])
	f.size += int64(n)
	return n, err
}

// keep removes the datasets that are neither listed nor in use.
func (d *datasets) keep(names []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, f := range d.files {
		if f.users == 0 && !slices.Contains(names, name) {
			if delete(d.files, name); f.file != nil {
				_, _ = f.file.Close(), os.Remove(f.file.Name()) // nothing more can be done about either
			}
		}
	}
}
