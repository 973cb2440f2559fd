package worker_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
	"github.com/poda-mlp/poda/worker"
)

// Each cell of this study fills a core, and its index is its replicate.
const controls = "{replicates: 9, datasets: [{generate: xor}], training: {algorithm: rprop}, methods: [control]}"

// A leader is a coordinator whose every message the test writes.
type leader struct {
	pb.UnimplementedWorkerServiceServer
	t       *testing.T
	streams chan *stream
	ended   chan error // Run's result
	stop    context.CancelFunc
}

type stream struct {
	pb.WorkerService_WorkServer
	t   *testing.T
	end chan error
}

func (l *leader) Work(s pb.WorkerService_WorkServer) error {
	end := make(chan error)
	l.streams <- &stream{s, l.t, end}
	return <-end
}

type runnerFunc func(ctx context.Context, replicate int) error

func (runnerFunc) Offers() []string { return nil }

func (f runnerFunc) Run(ctx context.Context, s cell.Spec, _ cell.Result) (cell.Result, error) {
	return cell.Result{Summary: cell.Summary{Status: cell.OK}}, f(ctx, s.Replicate)
}

// onlyFirstEnds is a runner whose other cells go on until they are cancelled.
func onlyFirstEnds(ctx context.Context, replicate int) error {
	if replicate > 0 {
		<-ctx.Done()
	}
	return ctx.Err()
}

func start(t *testing.T, o worker.Options, run runnerFunc) *leader {
	l := &leader{t: t, streams: make(chan *stream, 9), ended: make(chan error, 1)}
	listener, server := bufconn.Listen(1<<16), grpc.NewServer()
	pb.RegisterWorkerServiceServer(server, l)
	go server.Serve(listener) //nolint:errcheck // it ends with Stop
	link := wire.LocalLink(func(ctx context.Context) (net.Conn, error) { return listener.DialContext(ctx) })
	t.Cleanup(func() { _ = link.Close(); server.Stop() })
	var ctx context.Context
	ctx, l.stop = context.WithCancel(t.Context())
	o.NewRunner = func(cell.Options) worker.Runner { return run }
	go func() { l.ended <- worker.Run(ctx, link, o) }()
	return l
}

func (s *stream) send(m *pb.WorkResponse) {
	if err := s.Send(m); err != nil {
		s.t.Fatal(err)
	}
}

func (s *stream) lease(yaml string, cells ...uint32) {
	s.send(&pb.WorkResponse{HeartbeatMillis: 60_000, Leases: []*pb.Lease{{Yaml: yaml, Cells: &pb.Cells{Study: "s", Indices: cells}}}})
}

func (s *stream) await(wanted func(*pb.WorkRequest) bool) *pb.WorkRequest {
	s.t.Helper()
	for {
		m, err := s.Recv()
		if err != nil {
			s.t.Fatal(err)
		}
		if wanted(m) {
			return m
		}
	}
}

func hasResults(m *pb.WorkRequest) bool { return len(m.Results) > 0 }

func TestResultIsHeldUntilAcknowledged(t *testing.T) {
	l := start(t, worker.Options{}, onlyFirstEnds)
	first := <-l.streams
	first.lease(controls, 0, 1)
	first.await(hasResults)
	first.end <- status.Error(codes.Unavailable, "deposed")

	second := <-l.streams
	m := second.await(hasResults)
	if held := slices.Sorted(slices.Values(m.Hello.Held[0].Indices)); !slices.Equal(held, []uint32{0, 1}) || m.Results[0].Records[0].Index != 0 {
		t.Errorf("it came back with %v", m)
	}
	l.stop()
	if m := second.await(func(m *pb.WorkRequest) bool { return m.Leaving }); len(m.Results)+len(m.Stalled) > 0 {
		t.Errorf("the cancelled cell was reported: %v", m)
	}
	second.send(&pb.WorkResponse{Acknowledged: 1})
	for _, err := second.Recv(); err == nil; _, err = second.Recv() { //nolint:revive // until the worker closes its side
	}
	if second.end <- nil; <-l.ended != nil {
		t.Error("the worker did not end cleanly")
	}
}

func TestSilentLeaderIsLeft(t *testing.T) {
	l := start(t, worker.Options{}, onlyFirstEnds)
	(<-l.streams).send(&pb.WorkResponse{HeartbeatMillis: 5})
	(<-l.streams).end <- status.Error(codes.Unauthenticated, "no")
	if err := <-l.ended; status.Code(err) != codes.Unauthenticated {
		t.Error(err)
	}
}

func TestCellsAreGivenBack(t *testing.T) {
	t.Parallel()
	s := <-start(t, worker.Options{Stall: 2 * time.Second}, onlyFirstEnds).streams
	s.lease(controls, 1, 2, 3)
	if m := s.await(func(m *pb.WorkRequest) bool { return len(m.Returned)+len(m.Stalled) > 0 }); !slices.Equal(m.Returned[0].Indices, []uint32{2, 3}) {
		t.Errorf("of the cells that had to wait: %v", m)
	}
	if m := s.await(func(m *pb.WorkRequest) bool { return len(m.Results)+len(m.Stalled) > 0 }); !slices.Equal(m.Stalled[0].Indices, []uint32{1}) {
		t.Errorf("of the cell that made no progress: %v", m)
	}
}

func TestLongCellThatProgressesIsLeftAlone(t *testing.T) {
	t.Parallel()
	s := <-start(t, worker.Options{Stall: time.Second}, func(ctx context.Context, _ int) error {
		for epoch := 0; epoch < 250 && ctx.Err() == nil; epoch++ {
			time.Sleep(10 * time.Millisecond)
		}
		return ctx.Err()
	}).streams
	s.lease(controls, 0)
	m := s.await(func(m *pb.WorkRequest) bool { return len(m.Results)+len(m.Stalled) > 0 })
	if !hasResults(m) || m.Results[0].Records[0].Record.Status != pb.CellStatus_CELL_STATUS_OK {
		t.Error(m)
	}
}

func TestRevokedCellFreesItsCore(t *testing.T) {
	s := <-start(t, worker.Options{}, onlyFirstEnds).streams
	s.lease(controls, 1)
	s.send(&pb.WorkResponse{Revoked: wire.AddCell(nil, "s", 1)})
	s.lease("", 0)
	if records := s.await(hasResults).Results[0].Records; len(records) != 1 || records[0].Index != 0 {
		t.Error(records)
	}
}

func TestUnreadableStudyIsRefused(t *testing.T) {
	s := <-start(t, worker.Options{}, onlyFirstEnds).streams
	s.lease("format: 99", 0)
	if m := s.await(func(m *pb.WorkRequest) bool { return len(m.Refused)+len(m.Results) > 0 }); !slices.Equal(m.Refused, []string{"s"}) {
		t.Error(m)
	}
}

func TestWorkersOwnFaultStopsItAndNotTheCell(t *testing.T) {
	full := errors.New("no space left")
	l := start(t, worker.Options{}, func(context.Context, int) error { return full })
	s := <-l.streams
	s.lease(controls, 0)
	if m := s.await(func(m *pb.WorkRequest) bool { return m.Leaving || hasResults(m) }); hasResults(m) {
		t.Error(m)
	}
	if s.end <- nil; !errors.Is(<-l.ended, full) {
		t.Error("Run hid the fault")
	}
}

func TestHungCellTakesNoOtherWithIt(t *testing.T) {
	t.Parallel()
	s := <-start(t, worker.Options{Jobs: 2, Stall: time.Second}, func(ctx context.Context, replicate int) error {
		for replicate > 0 && ctx.Err() == nil { // as a cell that waits for the hung one's core does
			time.Sleep(10 * time.Millisecond)
		}
		if replicate == 0 {
			<-t.Context().Done()
		}
		return ctx.Err()
	}).streams
	s.lease(controls, 0, 1)
	m := s.await(hasResults)
	if r := m.Results[0].Records[0]; r.Index != 0 || r.Record.Status != pb.CellStatus_CELL_STATUS_FAILED || !slices.Equal(m.Returned[0].Indices, []uint32{1}) {
		t.Error(m)
	}
}
