package coordinator

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/coordinator/internal/replica"
	"github.com/poda-mlp/poda/coordinator/internal/schedule"
	"github.com/poda-mlp/poda/pkg/study"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// A leader is what a coordinator knows only while it leads. Whenever that may have
// fallen out of step with the ledger, it is thrown away and built again.
//
// Locks are taken in this order: writing, mu, the replica's View.
type leader struct {
	*Coordinator
	ctx    context.Context // ends with the term
	resign context.CancelFunc

	// writing is held from deciding on a command until the schedule reflects it,
	// so the ledger does not change under its holder.
	writing sync.Mutex
	plans   sync.Map    // *plan by study id
	stale   atomic.Bool // some coordinator may lack a blob

	mu       sync.Mutex
	schedule *schedule.Schedule
	sessions map[*schedule.Worker]*session
	batch    *batch
	problem  string        // why results cannot be recorded
	ended    chan struct{} // closed when a study next ends

	gathering, urgent signal // the batch has something in it, and should go now
}

// A signal wakes one goroutine. Raising it never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// A plan is a submitted study, parsed.
type plan struct {
	*study.Plan
	study      *study.Study
	definition *pb.Definition
}

func (p *plan) Demand(i int) schedule.Demand {
	spec := p.Spec(i)
	return schedule.Demand{Needs: spec.Needs(), Lanes: spec.Lanes(), Memory: spec.Memory()}
}

// serveTerm leads until ctx ends, or the leader resigns.
func (c *Coordinator) serveTerm(ctx context.Context) {
	beat := c.heartbeat()
	l := &leader{
		Coordinator: c, sessions: map[*schedule.Worker]*session{}, batch: newBatch(),
		schedule: schedule.New(schedule.Timing{Silence: c.options.Lease, Reconnect: 3 * beat, Straggle: beat}),
		ended:    make(chan struct{}), gathering: newSignal(), urgent: newSignal(),
	}
	l.ctx, l.resign = context.WithCancel(ctx)
	defer l.resign()
	if c.local {
		l.repair() // before a submission counts on results that are gone
	} else {
		if moved := !slices.Contains(c.replica.Members(), c.self()); moved && c.replica.Add(c.self()) != nil {
			return
		}
		l.resume()
	}
	c.setLeader(l)
	c.log.Info("leading", "term", c.replica.Term())
	var tasks sync.WaitGroup
	tasks.Go(l.commitBatches)
	tasks.Go(l.keepTime)
	if !c.local {
		tasks.Go(l.keepBlobs)
	}
	<-l.ctx.Done()
	c.setLeader(nil)
	c.log.Info("no longer leading")
	tasks.Wait()
}

func (c *Coordinator) setLeader(l *leader) {
	c.mu.Lock()
	defer c.mu.Unlock()
	serving := healthpb.HealthCheckResponse_NOT_SERVING
	if c.leader = l; l != nil {
		close(c.elected)
		c.elected, serving = make(chan struct{}), healthpb.HealthCheckResponse_SERVING
	}
	c.health.SetServingStatus(pb.StudyService_ServiceDesc.ServiceName, serving)
}

// resume queues the running studies. It leases nothing for a heartbeat, in which
// workers can come back and claim the cells that they are computing.
func (l *leader) resume() {
	for _, definition := range l.definitions((*ledger.Study).Running) {
		if p, err := l.plan(definition); err != nil {
			l.log.Warn("a study cannot be resumed", "study", definition.Id, "error", err)
		} else {
			l.reschedule(p, l.heartbeat())
		}
	}
}

func (l *leader) definitions(keep func(*ledger.Study) bool) (found []*pb.Definition) {
	l.replica.View(func(s *ledger.State) {
		for _, st := range s.Studies() {
			if keep(st) {
				found = append(found, st.Definition)
			}
		}
	})
	return found
}

// reschedule makes the schedule agree with the ledger on one study.
func (l *leader) reschedule(p *plan, hold time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.replica.View(func(s *ledger.State) {
		st := s.Study(p.definition.Id)
		if !st.Running() {
			l.retire(st)
			return
		}
		l.schedule.Add(&schedule.Study{ID: st.Id, Name: st.Name, Version: st.CellVersion, Arithmetic: st.Arithmetic, MaxWorkers: int(st.MaxWorkers), Plan: p},
			func(i uint32) (bool, bool, int) { return st.Done(i), st.Failure(i) != nil, st.Losses(i) }, hold)
	})
}

// retire takes a study that has ended off the schedule. The caller holds mu.
func (l *leader) retire(st *ledger.Study) {
	if l.schedule.Study(st.Id) != nil {
		progress := st.Progress()
		l.log.Info("study ended", "study", st.Id, "name", st.Name, "state", progress.State.String(), "done", progress.Done, "failed", progress.Failed)
	}
	l.schedule.Remove(st.Id)
	close(l.ended)
	l.ended = make(chan struct{})
}

// apply replicates a command. The caller holds writing. After a failure the command
// may yet take effect, so the term ends.
func (l *leader) apply(c *pb.Command) error {
	if l.ctx.Err() != nil {
		return replica.ErrNotLeader
	}
	err := l.replica.Apply(c)
	if err != nil {
		l.log.Warn("an entry was not committed", "error", err)
		if l.local {
			l.halt(err)
		}
		l.resign()
	}
	return err
}

func (l *leader) plan(d *pb.Definition) (*plan, error) {
	if p, ok := l.plans.Load(d.Id); ok {
		return p.(*plan), nil
	}
	p, err := parse("study "+d.Id, d.Yaml)
	if err == nil && (p.Len() != int(d.Cells) || p.Width() != int(d.Width)) {
		err = fmt.Errorf("study %s was submitted to a poda that numbers its cells in another way", d.Id)
	}
	if err != nil {
		return nil, status.Error(codes.FailedPrecondition, err.Error())
	}
	p.definition = d
	l.plans.Store(d.Id, p)
	return p, nil
}

func parse(name, text string) (*plan, error) {
	s, err := study.Parse(name, []byte(text))
	if err != nil {
		return nil, err
	}
	p, err := s.Plan()
	return &plan{Plan: p, study: s}, err
}

// view calls read with the study that a caller named.
func (l *leader) view(id string, read func(*ledger.State, *ledger.Study)) (err error) {
	if id == "" {
		return status.Error(codes.InvalidArgument, "id is empty")
	}
	l.replica.View(func(s *ledger.State) {
		if st := s.Study(id); st != nil {
			read(s, st)
		} else {
			err = status.Errorf(codes.NotFound, "no study has the id or name %.200q", id)
		}
	})
	return err
}

func (l *leader) definition(id string) (d *pb.Definition, err error) {
	err = l.view(id, func(_ *ledger.State, st *ledger.Study) { d = st.Definition })
	return d, err
}

func (l *leader) find(id string) (*plan, error) {
	d, err := l.definition(id)
	if err != nil {
		return nil, err
	}
	return l.plan(d)
}

// progress returns a study's status, from the ledger and the schedule.
func (l *leader) progress(id string) (p *pb.Study, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.view(id, func(_ *ledger.State, st *ledger.Study) { p = st.Progress() }); err != nil {
		return nil, err
	}
	if p.State != pb.StudyState_STUDY_STATE_RUNNING {
		return p, nil
	}
	if st := l.schedule.Study(p.Id); st != nil {
		running, workers, waiting := l.schedule.Status(st)
		p.Running, p.Workers, p.Waiting, p.Arithmetic = uint32(running), uint32(workers), waiting, st.Arithmetic
	} else if _, err := l.find(p.Id); err != nil {
		p.Waiting = status.Convert(err).Message()
	}
	if l.problem != "" {
		p.Waiting = l.problem
	}
	return p, nil
}

// keepTime expires workers and looks for stragglers.
func (l *leader) keepTime() {
	tick := l.heartbeat() / 10
	every(l.ctx, tick, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		expired, losses := l.schedule.Tick(tick)
		for _, w := range expired {
			l.log.Warn("worker lost", "worker", w.Name)
			l.counts.lostWorkers.Add(1)
			l.dismiss(w, status.Error(codes.Unavailable, "the worker was silent for too long"))
		}
		l.addLosses(losses)
	})
}

func every(ctx context.Context, period time.Duration, do func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			do()
		case <-ctx.Done():
			return
		}
	}
}

// currentLeader returns nil unless this coordinator leads, as far as it knows.
func (c *Coordinator) currentLeader() *leader {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leader
}
