package replica

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// entryOverhead is roughly what an entry costs in the log beyond its data.
const entryOverhead = 1 << 10

// An fsm applies the log to the ledger. It halts for good at an entry that it cannot apply.
type fsm struct {
	mu    sync.RWMutex
	state *ledger.State

	healthy context.Context
	halt    context.CancelCauseFunc

	logBytes, snapshotBytes atomic.Int64 // since the latest snapshot, and of it
}

func newFSM() *fsm {
	f := &fsm{state: ledger.New()}
	f.healthy, f.halt = context.WithCancelCause(context.Background())
	return f
}

func (f *fsm) err() error { return context.Cause(f.healthy) }

func (f *fsm) Apply(entry *raft.Log) any {
	if err := f.err(); err != nil {
		return err
	}
	f.logBytes.Add(int64(len(entry.Data)) + entryOverhead)
	c, err := decodeCommand(entry.Data)
	if err == nil {
		f.mu.Lock()
		err = f.state.Apply(c)
		f.mu.Unlock()
	}
	if err != nil {
		f.halt(fmt.Errorf("log entry %d: %w", entry.Index, err))
	}
	return f.err()
}

func (f *fsm) Snapshot() (raft.FSMSnapshot, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	f.logBytes.Store(0)
	return snapshot{f, f.state.Snapshot()}, f.err()
}

func (f *fsm) Restore(r io.ReadCloser) error {
	state, size := ledger.New(), 0
	err := readSnapshot(r, func(message []byte) error {
		size += len(message)
		item := new(pb.SnapshotItem)
		if err := proto.Unmarshal(message, item); err != nil {
			return err
		}
		return state.Restore(item)
	})
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.state = state
	f.logBytes.Store(0)
	f.snapshotBytes.Store(int64(size))
	return nil
}

type snapshot struct {
	fsm   *fsm
	items []*pb.SnapshotItem
}

func (s snapshot) Persist(sink raft.SnapshotSink) error {
	size, err := writeSnapshot(sink, s.items)
	if err != nil {
		return errors.Join(err, sink.Cancel())
	}
	s.fsm.snapshotBytes.Store(size)
	return sink.Close()
}

func (snapshot) Release() {}
