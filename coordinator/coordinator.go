// Package coordinator records studies and their results on one or more Raft voters,
// and leases cells to workers. A cell may run twice but is recorded once, and a
// result that has been acknowledged outlives any minority of the coordinators.
package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/test/bufconn"

	"github.com/poda-mlp/poda/coordinator/internal/blob"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/pkg/wire"
)

// Defaults of Options.
const (
	DefaultListen   = "127.0.0.1:7632"
	DefaultLease    = 15 * time.Second
	DefaultLogBytes = 8 << 20
)

// What can be wrong with the choice of a state folder.
var (
	ErrLocked  = replica.ErrLocked
	ErrNoStore = replica.ErrNoStore
)

// Options configure a coordinator. Only Dir is required.
type Options struct {
	Dir       string        // the state folder
	Listen    string        // host and port for everything
	Advertise string        // how others reach Listen; by default its host, or this machine's name
	PeerFile  string        // of the cluster to join; read only at the first start
	Metrics   string        // host and port for Prometheus; none by default
	Lease     time.Duration // how long a silent worker keeps its cells
	LogBytes  int64         // of log between snapshots, at least
	Log       *slog.Logger
}

// A Coordinator is one running voter.
type Coordinator struct {
	options Options
	log     *slog.Logger
	local   bool // it serves only this process, and its one worker

	store   *replica.Store
	replica *replica.Replica
	blobs   *blob.Store
	network *network // nil if local
	peers   peers
	server  *grpc.Server
	health  *health.Server
	counts  counters

	transfers          chan struct{} // a slot for each download under way
	analysing, parsing sync.Mutex

	ctx     context.Context // ends when it is closed or cannot go on
	halt    context.CancelCauseFunc
	tasks   sync.WaitGroup
	closers []func() error // run in reverse

	mu      sync.Mutex
	leader  *leader       // nil unless it leads
	elected chan struct{} // closed when leader is next set
}

const blobsFolder = "blobs"

var errClosed = errors.New("the coordinator has stopped")

// maxTransfers bounds the memory that downloads take, however many workers start at once.
const maxTransfers = 8

// Start opens the state folder and serves on the network until Close. A coordinator
// that is new to its cluster returns once it votes, or ctx ends.
func Start(ctx context.Context, o Options) (*Coordinator, error) {
	o.Listen = cmp.Or(o.Listen, DefaultListen)
	c := newCoordinator(o)
	if err := c.startOnNetwork(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// StartLocal opens the store in dir for this process alone, with no port. It computes
// only the studies submitted from now on. Each call of connect gives a new link to it.
func StartLocal(dir string) (c *Coordinator, connect func() *wire.Link, err error) {
	c = newCoordinator(Options{Dir: dir})
	c.local = true
	if err = c.open(); err == nil {
		err = c.found()
	}
	if err == nil {
		err = c.startReplica(nil)
	}
	if err != nil {
		return nil, nil, errors.Join(err, c.Close())
	}
	listener := bufconn.Listen(256 << 10)
	c.serve(listener)
	return c, func() *wire.Link { return wire.LocalLink(listener.DialContext) }, nil
}

func newCoordinator(o Options) *Coordinator {
	o.Lease, o.LogBytes = cmp.Or(o.Lease, DefaultLease), cmp.Or(o.LogBytes, DefaultLogBytes)
	c := &Coordinator{
		options: o, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), health: health.NewServer(),
		transfers: make(chan struct{}, maxTransfers), elected: make(chan struct{}),
	}
	c.ctx, c.halt = context.WithCancelCause(context.Background())
	return c
}

func (c *Coordinator) open() (err error) {
	if c.store, err = replica.Open(c.options.Dir, c.log, blobsFolder, JoinFile, TokenFile, CAFile); err != nil {
		return err
	}
	c.closers = append(c.closers, c.store.Close)
	c.blobs, err = blob.Open(filepath.Join(c.options.Dir, blobsFolder))
	return err
}

// found makes a new cluster of this coordinator, unless its store already belongs to one.
func (c *Coordinator) found() error {
	if err := c.store.Found(); err != nil {
		return err
	}
	return c.store.Establish()
}

func (c *Coordinator) startReplica(n replica.Network) (err error) {
	if c.replica, err = c.store.Start(n, c.options.LogBytes); err != nil {
		return err
	}
	// Raft closes first, as that is what ends a wait for a majority that will not come.
	c.closers = append(c.closers, func() error { defer c.tasks.Wait(); return c.replica.Close() })
	context.AfterFunc(c.replica.Healthy(), func() { c.halt(context.Cause(c.replica.Healthy())) })
	c.tasks.Go(func() { c.replica.Lead(c.ctx, c.serveTerm) })
	return nil
}

func (c *Coordinator) serve(listener net.Listener, options ...grpc.ServerOption) {
	c.server = c.newServer(options)
	c.tasks.Go(func() { c.halt(cmp.Or(c.server.Serve(listener), errClosed)) })
	c.closers = append(c.closers, func() error {
		c.health.Shutdown()
		stopped := make(chan struct{})
		go func() { c.server.GracefulStop(); close(stopped) }()
		select {
		case <-stopped:
		case <-time.After(time.Second): // a reader that has stalled would hold it for ever
			go c.server.Stop() // it waits for handlers, and one may be waiting for Raft to close
		}
		return nil
	})
}

// heartbeat returns the time between a worker's signs of life.
func (c *Coordinator) heartbeat() time.Duration { return c.options.Lease / 10 }

// ID returns the coordinator's name in its cluster.
func (c *Coordinator) ID() string { return c.store.ID() }

// Done is closed when the coordinator cannot go on. Close then returns the reason.
func (c *Coordinator) Done() <-chan struct{} { return c.ctx.Done() }

// Fail stops the coordinator's work for a reason, which its clients get. It must still be closed.
func (c *Coordinator) Fail(reason error) { c.halt(reason) }

// Close hands the leadership over, if it can, and stops the coordinator.
func (c *Coordinator) Close() error {
	if c.replica != nil && c.ctx.Err() == nil {
		c.handOver()
	}
	c.halt(errClosed)
	var errs []error
	if cause := context.Cause(c.ctx); !errors.Is(cause, errClosed) {
		errs = append(errs, cause)
	}
	for ; len(c.closers) > 0; c.closers = c.closers[:len(c.closers)-1] {
		errs = append(errs, c.closers[len(c.closers)-1]())
	}
	return errors.Join(errs...)
}

func (c *Coordinator) handOver() {
	if err := c.replica.HandOver(); err != nil {
		c.log.Warn("no other coordinator took over", "error", err)
	}
}

// Recover makes the stopped coordinator in dir the only voter of its cluster, for
// when a majority is lost for good. The others must never start again.
func Recover(dir string) error {
	if _, err := os.Stat(filepath.Join(dir, PeerFile)); err != nil {
		return fmt.Errorf("%s %w", dir, ErrNoStore)
	}
	store, err := replica.Open(dir, slog.New(slog.DiscardHandler), PeerFile) // a copy of that file is no store
	if err != nil {
		return err
	}
	return errors.Join(store.Recover(), store.Close())
}
