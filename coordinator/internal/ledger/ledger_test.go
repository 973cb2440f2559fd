package ledger

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

const testCells = 70

func submitCommand(id, request string) *pb.Command {
	return &pb.Command{Kind: &pb.Command_Submit{Submit: &pb.SubmitCommand{Definition: &pb.Definition{Id: id, Name: "name", Cells: testCells}, RequestId: request}}}
}

func commitCommand(a *pb.Advance, packs ...*pb.Pack) *pb.Command {
	return &pb.Command{Kind: &pb.Command_Commit{Commit: &pb.CommitCommand{Advances: []*pb.Advance{a}, Packs: packs}}}
}

func pack(hash, arithmetic string, keys ...byte) *pb.Pack {
	p := &pb.Pack{Sha256: hash, Arithmetic: arithmetic}
	for i, first := range keys {
		key := Key{first}
		p.Keys, p.Digests, p.Ends = append(p.Keys, key[:]...), append(p.Digests, uint64(first)), append(p.Ends, uint32(10*i+10))
	}
	return p
}

func apply(t *testing.T, s *State, commands ...*pb.Command) {
	t.Helper()
	for _, c := range commands {
		if err := s.Apply(c); err != nil {
			t.Fatal(err)
		}
	}
}

func TestFirstOutcomeWins(t *testing.T) {
	s := New()
	apply(t, s, submitCommand("a", ""),
		commitCommand(&pb.Advance{Study: "a", Arithmetic: "fma", Done: []uint32{1, 2, 2, testCells}}, pack("p", "fma", 1, 2)),
		commitCommand(&pb.Advance{Study: "a", Failures: []*pb.Failure{{Cells: []uint32{2, 3}}}}, pack("q", "fma", 2)),
		commitCommand(&pb.Advance{Study: "a", Arithmetic: "fma", Done: []uint32{3}}),
		commitCommand(&pb.Advance{Study: "a", Arithmetic: "neon", Done: []uint32{4}}),
		&pb.Command{Kind: &pb.Command_Cancel{Cancel: "a"}},
		commitCommand(&pb.Advance{Study: "a", Arithmetic: "fma", Done: []uint32{5}}))
	if p := s.Study("a").Progress(); p.Done != 2 || p.Failed != 1 || p.Arithmetic != "fma" || p.State != pb.StudyState_STUDY_STATE_CANCELLED {
		t.Error(p)
	}
	if at, _ := s.Find("fma", Key{2}); at != (Location{"p", 10, 20, 2}) {
		t.Error(at)
	}
	if _, ok := s.Find("neon", Key{2}); ok {
		t.Error("a result was found in another arithmetic")
	}
}

func TestNameMeansLatestSubmission(t *testing.T) {
	s := New()
	for i, id := range []string{"b", "c", "a", "b"} {
		c := submitCommand(id, "")
		c.Time = &timestamppb.Timestamp{Seconds: int64(i)}
		if apply(t, s, c); s.Study("name").Id != id {
			t.Errorf("the name means %s, want %s", s.Study("name").Id, id)
		}
	}
}

func TestUnknownCommandIsRefused(t *testing.T) {
	if err := New().Apply(new(pb.Command)); !errors.Is(err, ErrUnknownCommand) {
		t.Error(err)
	}
}

func randomCommand(rng *rand.Rand, n int) *pb.Command {
	id, arithmetic := fmt.Sprint(rng.IntN(3)), []string{"fma", "neon"}[rng.IntN(10)/9]
	some := func(n int) (cells []uint32) {
		for range rng.IntN(n) {
			cells = append(cells, rng.Uint32N(testCells))
		}
		return cells
	}
	switch rng.IntN(20) {
	case 0, 1:
		return submitCommand(id, []string{"", "x", "y"}[rng.IntN(3)])
	case 2:
		return &pb.Command{Kind: &pb.Command_Cancel{Cancel: id}}
	case 3:
		return &pb.Command{Kind: &pb.Command_Delete{Delete: &pb.DeleteCommand{Study: id, Packs: []string{fmt.Sprint(rng.IntN(n + 1))}}}}
	}
	return commitCommand(&pb.Advance{
		Study: id, Arithmetic: arithmetic, Done: some(200), Lost: some(5),
		Failures: []*pb.Failure{{Cells: some(4), Message: fmt.Sprint(n)}}, Conflicts: []*pb.Conflict{{Index: rng.Uint32N(3)}},
	}, pack(fmt.Sprint(n), arithmetic, byte(rng.IntN(40)), byte(rng.IntN(40))))
}

// observe returns all that a reader can learn of a state.
func observe(s *State) (seen []any) {
	for _, st := range s.Studies() {
		seen = append(seen, st.Progress(), st.Repeats("x"))
		for i := range uint32(testCells) {
			if seen = append(seen, st.Done(i), st.Failure(i).GetMessage()); st.open(i) {
				seen = append(seen, st.Losses(i))
			}
		}
	}
	for key := range byte(40) {
		at, _ := s.Find("fma", Key{key})
		seen = append(seen, at)
	}
	return append(seen, s.Packs())
}

// A replica that restores a snapshot, which is written while commands go on, ends like one that saw every command.
func TestSnapshotStandsForItsCommands(t *testing.T) {
	for seed := range uint64(100) {
		rng, whole, restored := rand.New(rand.NewPCG(seed, 0)), New(), New()
		var items []*pb.SnapshotItem
		var later []*pb.Command
		for n, at := 0, rng.IntN(60); n < 60; n++ {
			if n == at {
				items, later = whole.Snapshot(), nil
			}
			c := randomCommand(rng, n)
			c.Time = &timestamppb.Timestamp{Seconds: int64(n)}
			later = append(later, proto.CloneOf(c))
			apply(t, whole, c)
		}
		for _, item := range items {
			if err := restored.Restore(proto.CloneOf(item)); err != nil {
				t.Fatal(err)
			}
		}
		apply(t, restored, later...)
		if diff := cmp.Diff(observe(whole), observe(restored), protocmp.Transform()); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}
