package ledger

import (
	"math/bits"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// maxConflicts is enough to show which worker is at fault.
const maxConflicts = 100

// A Study is the progress of one study since its latest submission.
type Study struct {
	*pb.Definition
	Arithmetic string // empty until a submission or a result settles it
	MaxWorkers uint32 // 0 for all

	requestID           string
	done                Bitmap
	doneCount, reused   uint32
	failures            []*pb.Failure
	failed              map[uint32]*pb.Failure
	losses              map[uint32]int
	conflicts           []*pb.Conflict
	cancelled           bool
	submitTime, endTime *timestamppb.Timestamp
}

// submit starts a study afresh from its recorded cells. Only its conflicts carry over.
func submit(old *Study, c *pb.SubmitCommand, now *timestamppb.Timestamp) *Study {
	s := &Study{
		Definition: c.Definition, Arithmetic: c.Arithmetic, MaxWorkers: c.MaxWorkers, requestID: c.RequestId, submitTime: now,
		done: NewBitmap(int(c.Definition.Cells)), failed: map[uint32]*pb.Failure{}, losses: map[uint32]int{},
	}
	copy(s.done, c.Done)
	s.doneCount = s.done.Count()
	s.reused = s.doneCount
	if old != nil && old.Arithmetic == s.Arithmetic {
		s.conflicts = old.conflicts
	}
	if !s.Running() {
		s.endTime = now
	}
	return s
}

func (s *Study) advance(a *pb.Advance, now *timestamppb.Timestamp) {
	if s.Arithmetic == "" {
		s.Arithmetic = a.Arithmetic
	}
	for _, i := range a.Done {
		if a.Arithmetic == s.Arithmetic && s.open(i) {
			s.done.Set(i)
			s.doneCount++
		}
	}
	for _, failure := range a.Failures {
		s.fail(failure)
	}
	for _, i := range a.Lost {
		if s.open(i) {
			s.losses[i]++
		}
	}
	for _, conflict := range a.Conflicts {
		known := slices.ContainsFunc(s.conflicts, func(c *pb.Conflict) bool {
			return c.Index == conflict.Index && c.SecondWorker == conflict.SecondWorker
		})
		if !known && len(s.conflicts) < maxConflicts {
			s.conflicts = append(slices.Clip(s.conflicts), conflict)
		}
	}
	if !s.Running() && s.endTime == nil {
		s.endTime = now
	}
}

func (s *Study) fail(f *pb.Failure) {
	kept := &pb.Failure{Message: f.Message, Worker: f.Worker}
	for _, i := range f.Cells {
		if s.open(i) {
			s.failed[i] = kept
			kept.Cells = append(kept.Cells, i)
		}
	}
	if len(kept.Cells) > 0 {
		s.failures = append(s.failures, kept)
	}
}

func (s *Study) open(i uint32) bool { return i < s.Cells && !s.Done(i) && s.failed[i] == nil }

// Repeats reports whether a submission with this id was the latest. A nil study has had none.
func (s *Study) Repeats(requestID string) bool {
	return s != nil && requestID != "" && s.requestID == requestID
}

// Done reports whether cell i has a result.
func (s *Study) Done(i uint32) bool { return s.done.Has(i) }

// Failure returns why cell i failed, or nil.
func (s *Study) Failure(i uint32) *pb.Failure { return s.failed[i] }

// Losses returns how many workers were lost while they held cell i.
func (s *Study) Losses(i uint32) int { return s.losses[i] }

// Running reports whether cells remain to be computed.
func (s *Study) Running() bool { return s.State() == pb.StudyState_STUDY_STATE_RUNNING }

// State says where the study stands.
func (s *Study) State() pb.StudyState {
	switch {
	case s.cancelled:
		return pb.StudyState_STUDY_STATE_CANCELLED
	case s.doneCount == s.Cells:
		return pb.StudyState_STUDY_STATE_DONE
	case s.doneCount+uint32(len(s.failed)) == s.Cells:
		return pb.StudyState_STUDY_STATE_FAILED
	}
	return pb.StudyState_STUDY_STATE_RUNNING
}

// Progress returns all of the study's status that is replicated.
func (s *Study) Progress() *pb.Study {
	return &pb.Study{
		Id: s.Id, Name: s.Name, State: s.State(), Arithmetic: s.Arithmetic, Conflicts: s.conflicts,
		Total: s.Cells, Done: s.doneCount, Reused: s.reused, Failed: uint32(len(s.failed)),
		SubmitTime: s.submitTime, EndTime: s.endTime,
	}
}

// A Bitmap is a set of cells.
type Bitmap []uint64

// NewBitmap returns an empty set with room for n cells.
func NewBitmap(n int) Bitmap { return make(Bitmap, (n+63)/64) }

// Set adds cell i.
func (b Bitmap) Set(i uint32) { b[i/64] |= 1 << (i % 64) }

// Has reports whether the set holds cell i.
func (b Bitmap) Has(i uint32) bool { return b[i/64]&(1<<(i%64)) != 0 }

// Count returns the size of the set.
func (b Bitmap) Count() uint32 {
	n := 0
	for _, word := range b {
		n += bits.OnesCount64(word)
	}
	return uint32(n)
}
