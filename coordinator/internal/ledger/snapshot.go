package ledger

import (
	"maps"
	"slices"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// Snapshot returns the whole state as items that later commands leave unchanged.
// It is quick, as packs are shared and not copied.
func (s *State) Snapshot() []*pb.SnapshotItem {
	items := make([]*pb.SnapshotItem, 0, len(s.packs)+len(s.studies))
	for _, pack := range s.packs {
		items = append(items, &pb.SnapshotItem{Kind: &pb.SnapshotItem_Pack{Pack: pack}})
	}
	for _, study := range s.Studies() {
		items = append(items, &pb.SnapshotItem{Kind: &pb.SnapshotItem_Study{Study: study.snapshot()}})
	}
	return items
}

func (s *Study) snapshot() *pb.StudySnapshot {
	var lost []uint32
	for _, i := range slices.Sorted(maps.Keys(s.losses)) {
		if s.open(i) {
			lost = append(lost, slices.Repeat([]uint32{i}, s.losses[i])...)
		}
	}
	return &pb.StudySnapshot{
		Submit:  &pb.SubmitCommand{Definition: s.Definition, RequestId: s.requestID, Arithmetic: s.Arithmetic, MaxWorkers: s.MaxWorkers, Done: slices.Clone(s.done)},
		Advance: &pb.Advance{Failures: s.failures, Lost: lost, Conflicts: s.conflicts},
		Reused:  s.reused, Cancelled: s.cancelled, SubmitTime: s.submitTime, EndTime: s.endTime,
	}
}

// Restore adds one item of a snapshot to the state.
func (s *State) Restore(item *pb.SnapshotItem) error {
	switch kind := item.Kind.(type) {
	case *pb.SnapshotItem_Pack:
		s.addPack(kind.Pack)
	case *pb.SnapshotItem_Study:
		saved := kind.Study
		study := submit(nil, saved.Submit, saved.SubmitTime)
		study.advance(saved.Advance, nil)
		study.reused, study.cancelled, study.endTime = saved.Reused, saved.Cancelled, saved.EndTime
		s.studies[study.Id] = study
	default:
		return ErrUnknownCommand
	}
	return nil
}
