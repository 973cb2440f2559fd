package replica

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/raft"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// ErrNotLeader means that this coordinator does not lead, or stopped leading. A
// command that fails with it may still take effect.
var ErrNotLeader = errors.New("this coordinator is not the leader")

// A Network carries Raft's traffic. Its Addr is what other coordinators dial.
type Network interface {
	net.Listener
	// Dial must fail if the coordinator at the address has another id. One that lost
	// its disk could otherwise vote in its old name, having forgotten what it promised.
	Dial(m Member, timeout time.Duration) (net.Conn, error)
}

// A Member is one voter of the cluster.
type Member struct{ ID, Address string }

// raftAddress names a member to Raft, which hands only this to Dial.
type raftAddress string

func (m Member) raftAddress() raftAddress { return raftAddress(m.ID + "@" + m.Address) }
func (a raftAddress) Network() string     { return "tcp" }
func (a raftAddress) String() string      { return string(a) }

func parseAddress(a raft.ServerAddress) Member {
	id, address, _ := strings.Cut(string(a), "@")
	return Member{id, address}
}

type streamLayer struct {
	Network
	id string
}

func (s streamLayer) Addr() net.Addr { return Member{s.id, s.Network.Addr().String()}.raftAddress() }

func (s streamLayer) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	return s.Network.Dial(parseAddress(address), timeout)
}

// A Replica is a running member of a Raft group.
type Replica struct {
	id      raft.ServerID
	raft    *raft.Raft
	fsm     *fsm
	closing chan struct{}
	tasks   sync.WaitGroup
}

func (s *Store) config() *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID, c.Logger = raft.ServerID(s.identity.ID), s.logger
	c.SnapshotThreshold = math.MaxUint64 // it counts entries; compact counts bytes
	// Raft's defaults depose a leader that a busy host stalls for half a second.
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = 1500*time.Millisecond, 1500*time.Millisecond, 1400*time.Millisecond
	c.ShutdownOnRemove = false
	return c
}

// Start runs the replica. With a nil network it can have no peers. The log is
// compacted when it outgrows both logBytes and half the latest snapshot.
func (s *Store) Start(network Network, logBytes int64) (_ *Replica, err error) {
	defer s.catchDamage(&err)
	var transport raft.Transport
	if network == nil {
		_, transport = raft.NewInmemTransport("local")
	} else {
		transport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream: streamLayer{network, s.identity.ID}, MaxPool: 3, Timeout: 5 * time.Second, Logger: s.logger,
			// Raft's pipeline deadlocks if a peer refuses an entry while two more follow it.
			// With one commit at a time it would gain nothing anyway.
			MaxRPCsInFlight: 1,
		})
	}
	config := s.config()
	config.TrailingLogs = uint64(logBytes) >> 15
	r := &Replica{id: config.LocalID, fsm: newFSM(), closing: make(chan struct{})}
	if r.raft, err = raft.NewRaft(config, r.fsm, s.log, patientStore{s.log, r.closing}, s.snapshots, transport); err != nil {
		return nil, fmt.Errorf("%s: %w", s.dir, err)
	}
	r.tasks.Go(func() { r.compact(logBytes) })
	if len(r.Members()) == 1 {
		// A lone voter has no one to wait for. Shortening the timeout makes Raft look at once.
		reloaded := r.raft.ReloadableConfig()
		reloaded.HeartbeatTimeout -= time.Millisecond
		if err := r.raft.ReloadConfig(reloaded); err != nil {
			return nil, errors.Join(err, r.Close())
		}
	}
	return r, nil
}

// A patientStore waits for room on the disk, where Raft would panic.
type patientStore struct {
	raft.StableStore
	closing <-chan struct{}
}

func (s patientStore) Set(key, value []byte) error {
	return s.persist(func() error { return s.StableStore.Set(key, value) })
}

func (s patientStore) SetUint64(key []byte, value uint64) error {
	return s.persist(func() error { return s.StableStore.SetUint64(key, value) })
}

func (s patientStore) persist(write func() error) error {
	for write() != nil {
		select {
		case <-s.closing:
			runtime.Goexit() // Raft must not act on a term or vote that is not stored
		case <-time.After(time.Second):
		}
	}
	return nil
}

func (r *Replica) compact(logBytes int64) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-r.closing:
			return
		case <-ticker.C:
		}
		if r.fsm.logBytes.Load() > max(logBytes, r.fsm.snapshotBytes.Load()/2) {
			_ = r.wait(r.raft.Snapshot()) // Raft logs a failure, and the log merely stays longer
		}
	}
}

// Close stops the replica, but leaves its store open.
func (r *Replica) Close() error {
	close(r.closing)
	err := r.raft.Shutdown().Error()
	r.tasks.Wait()
	return err
}

// Healthy ends, with the cause, if the replica meets an entry that it cannot apply.
func (r *Replica) Healthy() context.Context { return r.fsm.healthy }

// View calls read with the ledger, which does not change during the call.
func (r *Replica) View(read func(*ledger.State)) {
	r.fsm.mu.RLock()
	defer r.fsm.mu.RUnlock()
	read(r.fsm.state)
}

// Apply returns once a majority has stored a command and the ledger has applied it.
func (r *Replica) Apply(c *pb.Command) error {
	c.Time = timestamppb.Now()
	data, err := frame(c)
	if err != nil {
		return err
	}
	future := r.raft.Apply(data, 0)
	if err := r.wait(future); err != nil {
		return err
	}
	err, _ = future.Response().(error)
	return err
}

// wait returns a future's error. Raft never answers those that are still queued when it shuts down.
func (r *Replica) wait(f raft.Future) (err error) {
	answer := make(chan error, 1)
	go func() { answer <- f.Error() }()
	select {
	case err = <-answer:
	case <-r.closing:
		return ErrNotLeader
	}
	for _, lost := range []error{raft.ErrNotLeader, raft.ErrLeadershipLost, raft.ErrRaftShutdown, raft.ErrLeadershipTransferInProgress} {
		if errors.Is(err, lost) {
			return ErrNotLeader
		}
	}
	return err
}

// Verify returns nil if a majority still takes this coordinator for its leader.
func (r *Replica) Verify() error { return r.wait(r.raft.VerifyLeader()) }

// Lead calls serve each time this coordinator leads and its ledger is up to date,
// until ctx ends. The context of serve ends when the leadership does.
func (r *Replica) Lead(ctx context.Context, serve func(context.Context)) {
	for ctx.Err() == nil {
		term := r.Term()
		if r.raft.State() != raft.Leader || r.wait(r.raft.Barrier(0)) != nil {
			select {
			case <-r.raft.LeaderCh():
			case <-time.After(100 * time.Millisecond): // a hand-over that fails leaves it the leader, with no news
			case <-ctx.Done():
			}
			continue
		}
		select {
		case <-r.raft.LeaderCh(): // the news of the election just won
		default:
		}
		if r.raft.State() == raft.Leader && r.Term() == term {
			r.serveTerm(ctx, serve)
		}
	}
}

func (r *Replica) serveTerm(ctx context.Context, serve func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer cancel()
		select {
		case <-r.raft.LeaderCh():
		case <-ctx.Done():
		}
	})
	serve(ctx)
	cancel()
	watcher.Wait()
}

// Term returns Raft's current term.
func (r *Replica) Term() uint64 { return r.raft.CurrentTerm() }

// Leader returns the address of the leader, if another coordinator is known to be it.
func (r *Replica) Leader() string {
	if address, id := r.raft.LeaderWithID(); id != r.id {
		return parseAddress(address).Address
	}
	return ""
}

// Members returns the cluster as this coordinator last heard of it.
func (r *Replica) Members() []Member {
	var members []Member
	for _, s := range r.raft.GetConfiguration().Configuration().Servers {
		members = append(members, Member{string(s.ID), parseAddress(s.Address).Address})
	}
	return members
}

// Add adds a member, or changes its address.
func (r *Replica) Add(m Member) error {
	return r.wait(r.raft.AddVoter(raft.ServerID(m.ID), raft.ServerAddress(m.raftAddress()), 0, 0))
}

// Remove takes a member out of the cluster.
func (r *Replica) Remove(id string) error {
	return r.wait(r.raft.RemoveServer(raft.ServerID(id), 0, 0))
}

// HandOver passes the leadership to another voter, if this coordinator has it and there is one.
func (r *Replica) HandOver() error {
	if r.raft.State() != raft.Leader || len(r.Members()) == 1 {
		return nil
	}
	return r.wait(r.raft.LeadershipTransfer())
}
