package coordinator

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/schedule"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// Limits of what a worker may say of itself.
const (
	maxJobs     = 1 << 14
	maxAppetite = 1 << 14
	maxName     = 256 // bytes
)

// A session is the leader's side of one worker's stream.
type session struct {
	*leader
	stream  pb.WorkerService_WorkServer
	profile *pb.Worker
	worker  *schedule.Worker
	ctx     context.Context
	end     context.CancelCauseFunc
	wake    signal

	received, acknowledged uint64 // records; guarded by the leader's mu

	described map[string]bool // studies whose files the worker has
	addresses []string        // that the worker knows
}

func (s services) Work(stream pb.WorkerService_WorkServer) error {
	l, err := s.lead(stream.Context())
	if err != nil {
		return err
	}
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if err := checkHello(first.Hello); err != nil {
		return err
	}
	w := &session{leader: l, stream: stream, profile: first.Hello.Worker, wake: newSignal(), described: map[string]bool{}}
	w.ctx, w.end = context.WithCancelCause(l.ctx)
	w.join(first.Hello)
	defer w.part()
	go func() { w.end(w.listen(first)) }()
	if err := w.talk(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func checkHello(h *pb.Hello) error {
	w := h.GetWorker()
	switch {
	case h == nil:
		return status.Error(codes.InvalidArgument, "a worker's first message must be a hello")
	case h.Protocol != wire.Protocol:
		return status.Errorf(codes.FailedPrecondition, "the worker speaks protocol %d and the coordinator protocol %d; run the same poda on both", h.Protocol, wire.Protocol)
	case w.GetId() == "" || w.Arithmetic == "" || w.Jobs == 0 || w.Jobs > maxJobs:
		return status.Errorf(codes.InvalidArgument, "a worker needs an id, an arithmetic and 1 to %d jobs", maxJobs)
	case max(len(w.Id), len(w.Name), len(w.Arithmetic), len(w.CodePath)) > maxName:
		return status.Errorf(codes.InvalidArgument, "a worker's name holds at most %d bytes", maxName)
	}
	return nil
}

func (s *session) join(h *pb.Hello) {
	var held []schedule.Ref
	for _, cells := range h.Held {
		for _, i := range cells.Indices {
			held = append(held, schedule.Ref{Study: cells.Study, Cell: i})
		}
	}
	p := s.profile
	s.mu.Lock()
	defer s.mu.Unlock()
	for w := range s.sessions {
		if w.ID == p.Id {
			s.dismiss(w, status.Error(codes.Unavailable, "the worker has opened another stream"))
		}
	}
	s.worker = s.schedule.Join(schedule.Profile{
		ID: p.Id, Name: p.Name, Jobs: int(p.Jobs), Memory: p.MemoryBytes,
		Version: p.CellVersion, Arithmetic: p.Arithmetic, Offers: p.Offers, Sole: s.local,
	}, held, s.wake.raise)
	s.sessions[s.worker] = s
	s.schedule.Dispatch()
	s.log.Info("worker joined", "worker", p.Name, "jobs", p.Jobs, "code_path", p.CodePath, "cells", s.worker.Cells())
	if p.CellVersion != cell.Version {
		s.log.Warn("a worker has other numerics, and will get no cells of new studies", "worker", p.Name, "its_version", p.CellVersion, "version", cell.Version)
	}
}

func (s *session) part() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end(nil)
	s.schedule.Disconnect(s.worker)
	delete(s.sessions, s.worker)
}

// dismiss ends a worker's stream, if it has one. The caller holds mu.
func (l *leader) dismiss(w *schedule.Worker, cause error) {
	if s := l.sessions[w]; s != nil {
		s.end(cause)
	}
}

// listen takes the worker's messages until the stream ends.
func (s *session) listen(m *pb.WorkRequest) (err error) {
	defer s.answer(&err) // this goroutine is outside the server's interceptors
	for err == nil {
		var reports []report
		if reports, err = s.read(m.Results); err != nil {
			return err
		}
		for full := s.take(m, reports); full != nil; full = s.take(m, reports) {
			select {
			case <-full:
			case <-time.After(s.heartbeat()): // so that it is not taken for silent meanwhile
			case <-s.ctx.Done():
			}
		}
		if m, err = s.stream.Recv(); errors.Is(err, io.EOF) {
			s.end(err)
		}
	}
	return err
}

// read checks and digests results, which needs no lock.
func (s *session) read(results []*pb.Results) (reports []report, err error) {
	for _, group := range results {
		for _, r := range group.Records {
			record := r.Record
			if record == nil || wire.ToRecord(record).Status == "" || !(record.Seconds >= 0) || math.IsInf(record.Seconds, 0) {
				return nil, status.Errorf(codes.InvalidArgument, "the record of cell %d lacks a status or a time", r.Index)
			}
			record.Worker, record.CodePath = s.profile.Name, s.profile.CodePath
			reports = append(reports, report{group.Study, r.Index, s.profile.CellVersion, s.profile.Arithmetic, record, wire.Digest(record)})
		}
	}
	return reports, nil
}

// take acts on a message. If the batch has no room for its results, it does nothing
// but return a channel that is closed when there may be some.
func (s *session) take(m *pb.WorkRequest, reports []report) (full <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil // its worker may have been replaced
	}
	s.schedule.Hear(s.worker, int(min(m.Appetite, maxAppetite)))
	if len(reports) > 0 && s.batch.full() {
		return s.batch.taken
	}
	reported := s.report(reports)
	if s.giveBack(m) {
		s.schedule.Dispatch()
	} else {
		s.schedule.Fill(s.worker)
	}
	if m.Leaving || s.batch.full() || slices.ContainsFunc(reported, s.schedule.Starved) {
		s.urgent.raise()
	}
	return nil
}

// report adds results to the batch, and returns the running studies that they are of.
func (s *session) report(reports []report) (studies []*schedule.Study) {
	for _, r := range reports {
		// The result of a study that has ended is still compared with the recorded one.
		st := s.schedule.Study(r.study)
		if st == nil || s.schedule.Report(s.worker, st, r.cell, r.record.Seconds) {
			s.batch.add(r)
		}
		if st != nil && !slices.Contains(studies, st) {
			studies = append(studies, st)
		}
	}
	if len(reports) > 0 {
		s.received += uint64(len(reports))
		s.batch.acks[s] = s.received
		s.gathering.raise()
	}
	return studies
}

// giveBack takes the cells that a message returns, and reports whether it returns any.
func (s *session) giveBack(m *pb.WorkRequest) bool {
	s.eachCell(m.Returned, func(st *schedule.Study, i uint32) { s.schedule.Return(s.worker, st, i) })
	s.eachCell(m.Stalled, func(st *schedule.Study, i uint32) { s.addLosses(s.schedule.Blame(s.worker, st, i)) })
	for _, id := range m.Refused {
		if st := s.schedule.Study(id); st != nil {
			s.log.Warn("a worker cannot read a study", "worker", s.profile.Name, "study", id)
			s.schedule.Refuse(s.worker, st)
		}
	}
	if m.Leaving {
		s.log.Info("worker left", "worker", s.profile.Name)
		s.schedule.Leave(s.worker)
	}
	return m.Leaving || len(m.Returned)+len(m.Stalled)+len(m.Refused) > 0
}

func (s *session) eachCell(groups []*pb.Cells, do func(*schedule.Study, uint32)) {
	for _, cells := range groups {
		if st := s.schedule.Study(cells.Study); st != nil {
			for _, i := range cells.Indices {
				do(st, i)
			}
		}
	}
}

// talk sends the worker its orders as they come, and a heartbeat when there are none.
func (s *session) talk() error {
	m := &pb.WorkResponse{HeartbeatMillis: uint32(s.heartbeat().Milliseconds())}
	for beat := time.NewTimer(0); ; m = new(pb.WorkResponse) {
		select {
		case <-s.wake:
		case <-beat.C:
			if addresses := s.memberAddresses(); !slices.Equal(addresses, s.addresses) {
				m.Addresses, s.addresses = addresses, addresses
			}
			beat.Reset(s.heartbeat())
		case <-s.ctx.Done():
			return context.Cause(s.ctx)
		}
		s.mu.Lock()
		orders := s.worker.Take()
		m.Acknowledged = s.acknowledged
		s.mu.Unlock()
		if err := s.send(m, orders); err != nil {
			return err
		}
	}
}

func (s *session) send(m *pb.WorkResponse, orders schedule.Orders) error {
	m.Notices, m.Ended = orders.Notices, orders.Ended
	for _, id := range orders.Ended {
		delete(s.described, id)
	}
	for _, ref := range orders.Revoked {
		m.Revoked = wire.AddCell(m.Revoked, ref.Study, ref.Cell)
	}
	var groups []*pb.Cells
	for _, ref := range orders.Leased {
		groups = wire.AddCell(groups, ref.Study, ref.Cell)
	}
	size := 0
	for _, cells := range groups {
		for len(cells.Indices) > 0 {
			lease, err := s.lease(cells)
			if status.Code(err) == codes.NotFound {
				break // the study has just been deleted
			} else if err != nil {
				s.abandon(err)
				return status.Error(codes.Unavailable, status.Convert(err).Message())
			}
			m.Leases, size = append(m.Leases, lease), size+len(lease.Yaml)
			for _, parent := range lease.Parents {
				size += wire.RecordBytes(parent.Record)
			}
			if size >= wire.BatchBytes {
				if err := s.stream.Send(m); err != nil {
					return err
				}
				m, size = &pb.WorkResponse{Acknowledged: m.Acknowledged}, 0
			}
		}
	}
	return s.stream.Send(m)
}

// abandon takes back a worker's cells for a fault that is the leader's own.
func (s *session) abandon(err error) {
	s.log.Warn("a lease could not be sent", "worker", s.profile.Name, "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.schedule.Leave(s.worker)
}

// lease takes from the front of cells as many as have parents that fit one message.
func (s *session) lease(cells *pb.Cells) (*pb.Lease, error) {
	p, err := s.find(cells.Study)
	if err != nil {
		return nil, err
	}
	var parents []uint32
	for _, i := range cells.Indices {
		if parent := p.Parent(int(i)); parent >= 0 && (len(parents) == 0 || parents[len(parents)-1] != uint32(parent)) {
			parents = append(parents, uint32(parent))
		}
	}
	records, err := s.records(s.ctx, p.definition, parents)
	if err != nil {
		return nil, err
	}
	lease, n, sent := new(pb.Lease), 0, map[int]bool{-1: true}
	for j, record := range records {
		if record == nil {
			return nil, status.Errorf(codes.Aborted, "cell %d of study %s is being computed again", parents[j], cells.Study)
		}
		if !sent[int(parents[j])] {
			sent[int(parents[j])] = true
			lease.Parents = append(lease.Parents, &pb.CellRecord{Index: parents[j], Record: record})
		}
	}
	for n < len(cells.Indices) && sent[p.Parent(int(cells.Indices[n]))] {
		n++
	}
	lease.Cells, cells.Indices = &pb.Cells{Study: cells.Study, Indices: cells.Indices[:n]}, cells.Indices[n:]
	if !s.described[cells.Study] {
		lease.Yaml, s.described[cells.Study] = p.definition.Yaml, true
	}
	return lease, nil
}
