package coordinator

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/pkg/cell"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

func (s services) GetCluster(ctx context.Context, request *pb.GetClusterRequest) (*pb.GetClusterResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	response := &pb.GetClusterResponse{Coordinators: l.coordinators(ctx), Term: l.replica.Term()}
	response.Workers, response.NextPageToken, err = page(l.workers(), (*pb.Worker).GetId, request.PageSize, request.PageToken)
	return response, err
}

// workers returns the connected workers in order of id.
func (l *leader) workers() (workers []*pb.Worker) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.schedule.Workers() {
		described := proto.CloneOf(l.sessions[w].profile)
		described.Cells = uint32(w.Cells())
		workers = append(workers, described)
	}
	slices.SortFunc(workers, func(a, b *pb.Worker) int { return cmp.Compare(a.Id, b.Id) })
	return workers
}

// coordinators returns the members, having asked each whether it is there.
func (l *leader) coordinators(ctx context.Context) (all []*pb.Coordinator) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	var probes sync.WaitGroup
	for _, m := range l.replica.Members() {
		c := &pb.Coordinator{Id: m.ID, Address: m.Address, Leader: m.ID == l.ID(), Reachable: true}
		if all = append(all, c); !c.Leader {
			probes.Go(func() { c.Reachable = l.probe(ctx, m.Address) == nil })
		}
	}
	probes.Wait()
	return all
}

func (l *leader) probe(ctx context.Context, address string, options ...grpc.CallOption) error {
	conn, err := l.peers.dial(address)
	if err == nil {
		_, err = healthpb.NewHealthClient(conn).Check(ctx, new(healthpb.HealthCheckRequest), options...)
	}
	return err
}

func (s services) AddVoter(ctx context.Context, request *pb.AddVoterRequest) (*pb.AddVoterResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	m := replica.Member{ID: request.Id, Address: request.Address}
	members := l.replica.Members()
	known := slices.ContainsFunc(members, func(other replica.Member) bool { return other.ID == m.ID })
	_, _, malformed := net.SplitHostPort(m.Address)
	switch {
	case m.ID == "" || len(m.ID) > 64 || strings.Contains(m.ID, "@") || malformed != nil:
		return nil, status.Error(codes.InvalidArgument, "a voter needs an id, and an address with a port")
	case slices.Contains(members, m):
		return new(pb.AddVoterResponse), nil
	case known:
		l.log.Info("coordinator moved", "id", m.ID, "address", m.Address)
		return new(pb.AddVoterResponse), l.replica.Add(m)
	case request.Returning:
		return nil, status.Errorf(codes.NotFound, "coordinator %s has been removed from its cluster; to join again, start with an empty state folder and --peer", m.ID)
	case request.Format != replica.Format || request.CellVersion != cell.Version:
		return nil, status.Errorf(codes.FailedPrecondition, "the cluster has store format %d and numerics version %d, and this coordinator %d and %d; run the same poda on all",
			replica.Format, cell.Version, request.Format, request.CellVersion)
	}
	return new(pb.AddVoterResponse), l.admit(ctx, m)
}

// admit copies the blobs to a new coordinator and makes it a voter, in the place of any that had its address.
func (l *leader) admit(ctx context.Context, m replica.Member) error {
	probing, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	if err := l.probe(probing, m.Address, grpc.WaitForReady(true)); err != nil || m.Address == l.Address() {
		return status.Errorf(codes.FailedPrecondition, "the leader cannot reach this coordinator at %s; set --listen or --advertise to an address that it can", m.Address)
	}
	if err := l.repairPeer(ctx, m.Address); err != nil { // most of the copying, while results still come in
		return err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.repairPeer(ctx, m.Address); err != nil {
		return err
	}
	for _, old := range l.otherMembers() {
		if old.Address == m.Address && old.ID != m.ID {
			l.log.Info("coordinator replaced", "id", old.ID, "address", old.Address)
			if err := l.replica.Remove(old.ID); err != nil {
				return err
			}
		}
	}
	l.log.Info("coordinator added", "id", m.ID, "address", m.Address)
	return l.replica.Add(m)
}

func (s services) RemoveVoter(ctx context.Context, request *pb.RemoveVoterRequest) (*pb.RemoveVoterResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	all := l.coordinators(ctx)
	i := slices.IndexFunc(all, func(c *pb.Coordinator) bool { return c.Id == request.Id || c.Address == request.Id })
	if i < 0 {
		return nil, status.Error(codes.NotFound, "no coordinator has that id or address")
	}
	leaving, staying := all[i], slices.Delete(slices.Clone(all), i, i+1)
	// A blob that was on a majority may not be on a majority of those that stay.
	_, _, incomplete := l.restoreAll(ctx)
	holders := 0
	for _, c := range staying {
		if c.Leader && incomplete == nil || !c.Leader && c.Reachable && l.repairPeer(ctx, c.Address) == nil {
			holders++
		}
	}
	if holders <= len(staying)/2 {
		return nil, status.Error(codes.FailedPrecondition, "the coordinators that would be left have no working majority")
	}
	if leaving.Leader {
		return nil, errors.Join(replica.ErrNotLeader, l.replica.HandOver()) // the caller asks the next leader
	}
	l.log.Info("coordinator removed", "id", leaving.Id, "address", leaving.Address)
	return new(pb.RemoveVoterResponse), l.replica.Remove(leaving.Id)
}
