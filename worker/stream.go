package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

const (
	firstHeartbeat = 1500 * time.Millisecond // until the leader names its own
	missedBeats    = 4                       // and the leader is taken for gone
	linger         = 2 * time.Millisecond    // between messages, so that tiny cells share them
)

var errSilent = status.Error(codes.Unavailable, "the leader has gone silent")

// converse keeps a stream open to the leader, until the worker has left or ctx ends.
func (w *worker) converse(ctx context.Context) error {
	ctx, quit := context.WithCancel(ctx)
	defer quit()
	var connected atomic.Bool
	quitIfSpent := func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.ctx.Err() != nil && !connected.Load() && len(w.results)+len(w.held) == 0 {
			quit()
		}
	}
	defer context.AfterFunc(w.ctx, quitIfSpent)()
	return w.link.Call(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		defer quitIfSpent()
		defer connected.Store(false)
		c := &conversation{worker: w}
		return c.run(ctx, conn, func() { connected.Store(true) })
	})
}

// A conversation is one stream.
type conversation struct {
	*worker
	stream    pb.WorkerService_WorkClient
	heartbeat atomic.Int64

	acknowledged uint64 // guarded by mu
	left         bool
}

func (c *conversation) run(ctx context.Context, conn grpc.ClientConnInterface, opened func()) (err error) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	c.heartbeat.Store(int64(firstHeartbeat))
	silence := time.AfterFunc(missedBeats*firstHeartbeat, func() { end(errSilent) })
	defer silence.Stop()
	if c.stream, err = pb.NewWorkerServiceClient(conn).Work(ctx); err != nil {
		return err
	}
	opened()
	hello := c.hello()
	spoken := make(chan struct{})
	go func() {
		defer close(spoken)
		if err := c.speak(ctx, hello); err != nil && !errors.Is(err, io.EOF) { // after EOF, Recv has the reason
			end(err)
		}
	}()
	err = wire.Each(c.stream, func(m *pb.WorkResponse) error {
		silence.Stop()
		c.obey(m)
		silence.Reset(missedBeats * time.Duration(c.heartbeat.Load()))
		return nil
	})
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	end(nil)
	<-spoken
	if status.Code(err) == codes.Internal { // a reset stream or a fault of the leader's, and no reason to stop
		return status.Error(codes.Unavailable, status.Convert(err).Message())
	}
	return err
}

// hello says what the worker holds. Its results will all be sent again.
func (c *conversation) hello() *pb.Hello {
	c.mu.Lock()
	defer c.mu.Unlock()
	h := &pb.Hello{Protocol: wire.Protocol, Worker: c.profile}
	for r := range c.held {
		h.Held = wire.AddCell(h.Held, r.study, r.cell)
	}
	for _, o := range c.results {
		h.Held = wire.AddCell(h.Held, o.study, o.cell)
	}
	c.sent, c.returned, c.stalled, c.refused = 0, nil, nil, nil
	clear(c.plans) // each stream describes its own studies
	return h
}

// speak sends what there is to say, and a heartbeat when there is nothing.
func (c *conversation) speak(ctx context.Context, hello *pb.Hello) error {
	beat, stopping := time.NewTimer(0), c.ctx.Done()
	for {
		select {
		case <-c.news:
		case <-beat.C:
		case <-stopping:
			stopping = nil
		case <-ctx.Done():
			return nil
		}
		m, done := c.compose()
		m.Hello, hello = hello, nil
		if err := c.stream.Send(m); err != nil {
			return err
		}
		if done {
			return c.stream.CloseSend()
		}
		beat.Reset(time.Duration(c.heartbeat.Load()))
		if m.Appetite > 100 { // otherwise a pause would leave the cores idle
			time.Sleep(linger)
		}
	}
}

// compose returns the next message, and whether it is the last.
func (c *conversation) compose() (m *pb.WorkRequest, last bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m = &pb.WorkRequest{Returned: c.returned, Stalled: c.stalled, Refused: c.refused, Appetite: c.pace.appetite()}
	c.returned, c.stalled, c.refused = nil, nil, nil
	for size := 0; c.sent < len(c.results); c.sent++ {
		if size >= wire.BatchBytes {
			c.notify()
			return m, false
		}
		o := c.results[c.sent]
		if len(m.Results) == 0 || m.Results[len(m.Results)-1].Study != o.study {
			m.Results = append(m.Results, &pb.Results{Study: o.study})
		}
		group := m.Results[len(m.Results)-1]
		group.Records, size = append(group.Records, &pb.CellRecord{Index: o.cell, Record: o.record}), size+wire.RecordBytes(o.record)
	}
	if c.ctx.Err() != nil && !c.left {
		m.Leaving, c.left = true, true
		clear(c.held)
	}
	return m, c.left && len(c.results) == 0
}

// obey carries out the leader's message.
func (c *conversation) obey(m *pb.WorkResponse) {
	if m.HeartbeatMillis > 0 {
		c.heartbeat.Store(int64(m.HeartbeatMillis) * int64(time.Millisecond))
		c.Log.Info("joined", "name", c.Name, "jobs", c.Jobs, "code_path", c.profile.CodePath)
		c.notify() // to beat at the new pace
	}
	if len(m.Addresses) > 0 {
		c.link.Learn(m.Addresses)
	}
	for _, notice := range m.Notices {
		c.Log.Warn("no cells of one study will come", "reason", notice)
	}
	plans := c.parse(m.Leases)

	c.mu.Lock()
	defer c.mu.Unlock()
	if n := int(min(m.Acknowledged-c.acknowledged, uint64(c.sent))); n > 0 {
		clear(c.results[:n])
		c.results, c.sent, c.acknowledged = c.results[n:], c.sent-n, m.Acknowledged
		if c.left {
			c.notify()
		}
	}
	for _, cells := range m.Revoked {
		for _, i := range cells.Indices {
			if t := c.held[ref{cells.Study, i}]; t != nil {
				c.drop(t)
			}
		}
	}
	for _, id := range m.Ended {
		delete(c.plans, id)
	}
	maps.Copy(c.plans, plans)
	if len(m.Ended) > 0 {
		c.data.keep(c.tables())
	}
	for _, lease := range m.Leases {
		c.accept(lease)
	}
	c.startCells()
}

// parse returns the plans of the studies that leases describe, leaving out any that it cannot read.
func (c *conversation) parse(leases []*pb.Lease) map[string]*study.Plan {
	plans := map[string]*study.Plan{}
	for _, lease := range leases {
		if lease.Yaml == "" {
			continue
		}
		id := lease.Cells.GetStudy()
		s, err := study.Parse("study "+id, []byte(lease.Yaml))
		var plan *study.Plan
		if err == nil {
			plan, err = s.Plan()
		}
		if err != nil {
			c.Log.Warn("no cells of one study will come", "reason", fmt.Sprintf("this poda cannot read it: %v", err))
			continue
		}
		plans[id] = plan
		c.Log.Info("computing", "study", id, "name", s.Name)
	}
	return plans
}

// tables returns the datasets that cells may yet ask for. The caller holds mu.
func (w *worker) tables() (hashes []string) {
	for _, plan := range w.plans {
		hashes = append(hashes, plan.Tables()...)
	}
	for _, t := range w.held {
		hashes = append(hashes, t.spec.Data.Table)
	}
	return hashes
}

// accept queues a lease's cells. The caller holds mu.
func (c *conversation) accept(lease *pb.Lease) {
	id := lease.Cells.GetStudy()
	plan := c.plans[id]
	if plan == nil || slices.ContainsFunc(lease.Cells.Indices, func(i uint32) bool { return int(i) >= plan.Len() }) {
		c.refused = append(c.refused, id)
		c.notify()
		return
	}
	parents := make(map[int]cell.Result, len(lease.Parents))
	for _, p := range lease.Parents {
		parents[int(p.Index)] = wire.ToRecord(p.Record).Result
	}
	for _, i := range lease.Cells.Indices {
		if r := (ref{id, i}); c.held[r] == nil && !c.left {
			spec := plan.Spec(int(i))
			t := &task{ref: r, spec: spec, parent: parents[plan.Parent(int(i))], share: 1 / float64(spec.Lanes())}
			c.held[r], c.queue = t, append(c.queue, t)
		}
	}
}
