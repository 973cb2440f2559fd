package coordinator

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	"github.com/poda-mlp/poda/coordinator/internal/schedule"
	"github.com/poda-mlp/poda/pkg/wire"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// A commit makes one file and one log entry, so results are gathered: until there are
// this many, or for this long, or until a worker would be idle for want of them.
const (
	batchCells = 4096
	batchBytes = 8 << 20
	gatherTime = 200 * time.Millisecond
)

const (
	maxFailureBytes        = 4 << 10
	attemptsBeforeHandOver = 10
)

// A report is a result that has not been recorded yet.
type report struct {
	study      string
	cell       uint32
	version    uint32
	arithmetic string
	record     *pb.Record
	digest     uint64
}

// A batch is what the next commit will record.
type batch struct {
	reports []report
	losses  []schedule.Loss
	acks    map[*session]uint64
	bytes   int
	taken   chan struct{} // closed when the next batch opens
}

func newBatch() *batch { return &batch{acks: map[*session]uint64{}, taken: make(chan struct{})} }

func (b *batch) add(r report) {
	b.reports = append(b.reports, r)
	b.bytes += wire.RecordBytes(r.record)
}

func (b *batch) full() bool { return len(b.reports) >= batchCells || b.bytes >= batchBytes }

// addLosses has cells blamed for the loss of their workers. The caller holds mu.
func (l *leader) addLosses(losses []schedule.Loss) {
	if len(losses) > 0 {
		l.batch.losses = append(l.batch.losses, losses...)
		l.gathering.raise()
		l.urgent.raise()
	}
}

// commitBatches records one batch at a time, until the term ends.
func (l *leader) commitBatches() {
	for l.await(l.gathering, nil) && l.await(l.urgent, time.After(gatherTime)) {
		l.mu.Lock()
		b := l.batch
		l.batch = newBatch()
		close(b.taken)
		l.mu.Unlock()

		// Nothing is acknowledged until it is stored, so a full disk only makes the workers wait.
		for attempt := 1; ; attempt++ {
			err := l.commit(b)
			if err == nil || l.ctx.Err() != nil {
				break
			}
			l.complain(fmt.Errorf("results cannot be recorded: %w", err))
			if attempt%attemptsBeforeHandOver == 0 && status.Code(err) != codes.Unavailable { // the fault is on this disk
				l.handOver()
			}
			l.await(nil, time.After(gatherTime))
		}
	}
}

// await waits for a signal or a timer, and reports whether the term goes on.
func (l *leader) await(s signal, timer <-chan time.Time) bool {
	select {
	case <-s:
	case <-timer:
	case <-l.ctx.Done():
	}
	return l.ctx.Err() == nil
}

func (l *leader) complain(err error) {
	if l.local {
		l.halt(err) // its user is waiting, and can run it again
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.problem == "" {
		l.log.Error("trying again", "error", err)
	}
	l.problem = err.Error()
}

func (l *leader) commit(b *batch) error {
	start := time.Now()
	l.writing.Lock()
	defer l.writing.Unlock()
	d := l.draft(b)
	command := &pb.CommitCommand{Advances: d.advances}
	for _, c := range d.conflicts {
		if c.FirstWorker == "" {
			c.FirstWorker = l.author(l.ctx, c.first)
		}
		l.log.Error("two workers disagree on a cell", "cell", c.Index, "first", c.FirstWorker, "second", c.SecondWorker)
	}
	for _, pack := range d.packs {
		var err error
		if pack.Sha256, err = l.blobs.Put(pack.data); err == nil {
			err = l.replicate(l.ctx, pack.Sha256)
		}
		if err != nil {
			return err
		}
		command.Packs = append(command.Packs, pack.Pack)
	}
	if len(d.advances) > 0 {
		if err := l.apply(&pb.Command{Kind: &pb.Command_Commit{Commit: command}}); err != nil {
			return err
		}
		l.counts.commits.Add(1)
		l.counts.commitNanos.Add(int64(time.Since(start)))
	}
	l.settle(d.advances, b.acks)
	return nil
}

// author returns the name of the worker that computed a recorded result.
func (l *leader) author(ctx context.Context, at ledger.Location) string {
	records, err := l.readRecords(ctx, []ledger.Location{at})
	if err != nil {
		return "(unreadable)"
	}
	return records[0].Worker
}

// settle tells the schedule and the workers what the ledger now holds.
func (l *leader) settle(advances []*pb.Advance, acks map[*session]uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.problem = ""
	for s, n := range acks {
		s.acknowledged = n
		s.wake.raise()
	}
	l.replica.View(func(s *ledger.State) {
		for _, a := range advances {
			l.counts.recorded.Add(int64(len(a.Done)))
			st, scheduled := s.Study(a.Study), l.schedule.Study(a.Study)
			if scheduled == nil {
				continue
			}
			for _, i := range a.Done {
				l.schedule.Finish(scheduled, i, !st.Done(i))
			}
			for _, failure := range a.Failures {
				for _, i := range failure.Cells {
					l.schedule.Finish(scheduled, i, !st.Done(i))
				}
			}
			if !st.Running() {
				l.retire(st)
			}
		}
	})
	l.schedule.Dispatch()
}

// A draft is a commit being worked out from a batch and the ledger.
type draft struct {
	state     *ledger.State
	plans     map[string]*plan
	advances  []*pb.Advance
	packs     []*packWriter
	conflicts []conflict

	byStudy  map[string]*pb.Advance
	ended    map[schedule.Ref]bool // in this commit
	failures map[[3]string]*pb.Failure
}

type conflict struct {
	*pb.Conflict
	first ledger.Location
}

func (l *leader) draft(b *batch) *draft {
	d := &draft{
		plans: map[string]*plan{}, byStudy: map[string]*pb.Advance{},
		ended: make(map[schedule.Ref]bool, len(b.reports)), failures: map[[3]string]*pb.Failure{},
	}
	need := func(id string) {
		if _, known := d.plans[id]; !known {
			d.plans[id], _ = l.find(id) // nil for a study that is gone
		}
	}
	for _, r := range b.reports {
		need(r.study)
	}
	for _, loss := range b.losses {
		need(loss.Study)
	}
	l.replica.View(func(s *ledger.State) {
		d.state = s
		for _, r := range b.reports {
			if st := d.open(r.study, r.cell); st != nil {
				d.report(st, r)
			}
		}
		for _, loss := range b.losses {
			if st := d.open(loss.Study, loss.Cell); st != nil {
				d.lose(st, loss)
			}
		}
	})
	return d
}

// open returns a study if it has this cell and may still change.
func (d *draft) open(id string, cell uint32) *ledger.Study {
	if p := d.plans[id]; p == nil || p.definition.Id != id {
		return nil
	}
	if st := d.state.Study(id); cell < st.Cells && st.State() != pb.StudyState_STUDY_STATE_CANCELLED {
		return st
	}
	return nil
}

func (d *draft) advance(st *ledger.Study) *pb.Advance {
	a := d.byStudy[st.Id]
	if a == nil {
		a = &pb.Advance{Study: st.Id, Arithmetic: st.Arithmetic}
		d.byStudy[st.Id], d.advances = a, append(d.advances, a)
	}
	return a
}

// end reports whether this commit is the one to end a cell.
func (d *draft) end(st *ledger.Study, cell uint32) bool {
	ref := schedule.Ref{Study: st.Id, Cell: cell}
	if st.Done(cell) || st.Failure(cell) != nil || d.ended[ref] {
		return false
	}
	d.ended[ref] = true
	return true
}

func (d *draft) report(st *ledger.Study, r report) {
	if r.version != st.CellVersion || cmp.Or(st.Arithmetic, d.byStudy[st.Id].GetArithmetic(), r.arithmetic) != r.arithmetic {
		return
	}
	if r.record.Status == pb.CellStatus_CELL_STATUS_FAILED {
		d.fail(st, r.cell, r.record.Message, r.record.Worker)
		return
	}
	key, pack := cellKey(st.Definition, r.cell), d.pack(r.arithmetic)
	first, recorded := d.state.Find(r.arithmetic, key)
	var firstWorker string
	if earlier, ok := pack.find(key); ok {
		first.Digest, firstWorker, recorded = earlier.digest, earlier.record.Worker, true
	}
	if recorded && first.Digest != r.digest {
		c := &pb.Conflict{Index: r.cell, FirstWorker: firstWorker, SecondWorker: r.record.Worker}
		a := d.advance(st)
		a.Conflicts, d.conflicts = append(a.Conflicts, c), append(d.conflicts, conflict{c, first})
	}
	if !d.end(st, r.cell) {
		return
	}
	a := d.advance(st)
	a.Arithmetic, a.Done = r.arithmetic, append(a.Done, r.cell)
	if !recorded {
		if pack == nil {
			pack = newPackWriter(r.arithmetic)
			d.packs = append(d.packs, pack)
		}
		pack.add(key, r)
	}
}

func (d *draft) pack(arithmetic string) *packWriter {
	for _, pack := range d.packs {
		if pack.Arithmetic == arithmetic {
			return pack
		}
	}
	return nil
}

func (d *draft) lose(st *ledger.Study, loss schedule.Loss) {
	if loss.Fatal {
		d.fail(st, loss.Cell, "its workers kept dying or stalling, even when it ran alone", "")
	} else if st.Running() {
		a := d.advance(st)
		a.Lost = append(a.Lost, loss.Cell)
	}
}

// fail fails a cell and those that start from it.
func (d *draft) fail(st *ledger.Study, cell uint32, message, worker string) {
	if !d.end(st, cell) {
		return
	}
	message = strings.ToValidUTF8(message[:min(len(message), maxFailureBytes)], "")
	failure := d.failures[[3]string{st.Id, message, worker}]
	if failure == nil {
		a := d.advance(st)
		failure = &pb.Failure{Message: message, Worker: worker}
		d.failures[[3]string{st.Id, message, worker}], a.Failures = failure, append(a.Failures, failure)
	}
	failure.Cells = append(failure.Cells, cell)
	for child := range schedule.Children(d.plans[st.Id], cell) {
		d.fail(st, child, "its base net failed: "+message, "")
	}
}
