package coordinator

import (
	"context"
	"errors"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/poda-mlp/poda/coordinator/internal/ledger"
	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

func (s services) DeleteStudy(ctx context.Context, request *pb.DeleteStudyRequest) (*pb.DeleteStudyResponse, error) {
	l, err := s.lead(ctx)
	if err != nil {
		return nil, err
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	var d *pb.Definition
	var running bool
	if err := l.view(request.Id, func(_ *ledger.State, st *ledger.Study) { d, running = st.Definition, st.Running() }); err != nil {
		return nil, err
	}
	if running {
		return nil, status.Errorf(codes.FailedPrecondition, "study %s is running; cancel it first", d.Id)
	}
	packs := l.packsOnlyOf(d.Id)
	if err := l.apply(&pb.Command{Kind: &pb.Command_Delete{Delete: &pb.DeleteCommand{Study: d.Id, Packs: packs}}}); err != nil {
		return nil, err
	}
	l.plans.Delete(d.Id)
	cited := l.citedBlobs()
	unused := slices.DeleteFunc(slices.Concat(packs, d.Blobs), func(hash string) bool { return cited[hash] })
	for _, m := range l.otherMembers() {
		if err := l.removeFrom(ctx, m.Address, unused, false); err != nil {
			l.stale.Store(true)
		}
	}
	freed, err := l.blobs.Remove(unused, false)
	l.log.Info("study deleted", "study", d.Id, "name", d.Name, "freed_bytes", freed)
	return &pb.DeleteStudyResponse{FreedBytes: freed}, err
}

// packsOnlyOf returns the packs that no other study has a result in.
func (l *leader) packsOnlyOf(id string) (packs []string) {
	used := map[string]bool{}
	l.replica.View(func(s *ledger.State) {
		packs = s.Packs()
		for _, st := range s.Studies() {
			for i := range st.Cells {
				if st.Done(i) && st.Id != id {
					at, _ := s.Find(st.Arithmetic, cellKey(st.Definition, i))
					used[at.Pack] = true
				}
			}
		}
	})
	return slices.DeleteFunc(packs, func(hash string) bool { return used[hash] })
}

// lostPacks reads every blob through, and returns the packs of which no coordinator has a sound copy.
func (l *leader) lostPacks() []string {
	lost := map[string]bool{}
	for hash := range l.citedBlobs() {
		lost[hash] = errors.As(l.restore(l.ctx, hash), new(*lostError))
	}
	return l.packsAmong(lost)
}

// packsAmong leaves out the datasets: a lost one comes back when its study is submitted again.
func (l *leader) packsAmong(blobs map[string]bool) (packs []string) {
	l.replica.View(func(s *ledger.State) { packs = s.Packs() })
	return slices.DeleteFunc(packs, func(hash string) bool { return !blobs[hash] })
}

// forget drops packs of which no coordinator has a sound copy, and reopens the studies
// that had results in them, so that those are computed again.
func (l *leader) forget(packs []string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.log.Error("results are lost from every coordinator, and will be computed again", "packs", packs)
	if err := l.apply(&pb.Command{Kind: &pb.Command_Delete{Delete: &pb.DeleteCommand{Packs: packs}}}); err != nil {
		return err
	}
	return l.recount()
}

// recount reopens each study that counts results which the ledger no longer has. The caller holds writing.
func (l *leader) recount() error {
	for _, d := range l.definitions(func(*ledger.Study) bool { return true }) {
		p, err := l.plan(d)
		if err != nil {
			continue // nothing reads its results
		}
		c := &pb.SubmitCommand{Definition: d}
		var short, cancelled bool
		l.replica.View(func(s *ledger.State) {
			st := s.Study(d.Id)
			done := recorded(s, p, st.Arithmetic)
			for i := range st.Cells {
				short = short || st.Done(i) && !done.Has(i)
			}
			c.Arithmetic, c.MaxWorkers, c.Done, cancelled = st.Arithmetic, st.MaxWorkers, done, st.State() == pb.StudyState_STUDY_STATE_CANCELLED
		})
		if !short {
			continue
		}
		if err := l.apply(&pb.Command{Kind: &pb.Command_Submit{Submit: c}}); err != nil {
			return err
		}
		l.mu.Lock()
		dormant := l.local && l.schedule.Study(d.Id) == nil
		l.mu.Unlock()
		if !cancelled && !dormant {
			l.reschedule(p, 0)
		} else if err := l.cancel(d.Id); err != nil {
			return err
		}
	}
	return nil
}
