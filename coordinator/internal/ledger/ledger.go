// Package ledger is the state that Raft replicates: the studies, and where each
// recorded result is kept. It has no clock, goroutine or I/O of its own, so the
// same commands always give the same state.
package ledger

import (
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	pb "github.com/poda-mlp/poda/proto/poda/v1"
)

// ErrUnknownCommand means that an entry comes from a newer poda. Skipping it would split the replicas.
var ErrUnknownCommand = errors.New("the log holds a command of a newer poda")

// A Key identifies a cell by its content.
type Key = [sha256.Size]byte

// A State is not safe for concurrent use. It keeps the messages that it is given,
// which must not change afterwards.
type State struct {
	studies map[string]*Study
	packs   []*pb.Pack
	index   map[string]map[Key]place // by arithmetic
}

type place struct{ pack, item uint32 }

// A Location says where a result is kept: bytes Start to End of a pack's records.
type Location struct {
	Pack       string
	Start, End uint32
	Digest     uint64
}

// New returns an empty state.
func New() *State {
	return &State{studies: map[string]*Study{}, index: map[string]map[Key]place{}}
}

// Apply carries out a command. One that no longer makes sense, such as results
// for a cancelled study, changes nothing.
func (s *State) Apply(c *pb.Command) error {
	switch kind := c.Kind.(type) {
	case *pb.Command_Submit:
		id := kind.Submit.Definition.Id
		if old := s.studies[id]; !old.Repeats(kind.Submit.RequestId) {
			s.studies[id] = submit(old, kind.Submit, c.Time)
		}
	case *pb.Command_Commit:
		for _, pack := range kind.Commit.Packs {
			s.addPack(pack)
		}
		for _, advance := range kind.Commit.Advances {
			if study := s.studies[advance.Study]; study != nil && !study.cancelled {
				study.advance(advance, c.Time)
			}
		}
	case *pb.Command_Cancel:
		if study := s.studies[kind.Cancel]; study != nil && study.Running() {
			study.cancelled, study.endTime = true, c.Time
		}
	case *pb.Command_Delete:
		delete(s.studies, kind.Delete.Study)
		s.dropPacks(kind.Delete.Packs)
	default:
		return ErrUnknownCommand
	}
	return nil
}

func (s *State) addPack(pack *pb.Pack) {
	index := s.index[pack.Arithmetic]
	if index == nil {
		index = map[Key]place{}
		s.index[pack.Arithmetic] = index
	}
	for i := range pack.Ends {
		key := Key(pack.Keys[i*sha256.Size:])
		if _, recorded := index[key]; !recorded { // the first result wins
			index[key] = place{uint32(len(s.packs)), uint32(i)}
		}
	}
	s.packs = append(s.packs, pack)
}

func (s *State) dropPacks(hashes []string) {
	if len(hashes) == 0 {
		return
	}
	dropped := map[string]bool{}
	for _, hash := range hashes {
		dropped[hash] = true
	}
	packs := s.packs
	s.packs, s.index = nil, map[string]map[Key]place{}
	for _, pack := range packs {
		if !dropped[pack.Sha256] {
			s.addPack(pack)
		}
	}
}

// Find returns where the result of a cell is kept.
func (s *State) Find(arithmetic string, key Key) (Location, bool) {
	at, ok := s.index[arithmetic][key]
	if !ok {
		return Location{}, false
	}
	pack := s.packs[at.pack]
	l := Location{Pack: pack.Sha256, End: pack.Ends[at.item], Digest: pack.Digests[at.item]}
	if at.item > 0 {
		l.Start = pack.Ends[at.item-1]
	}
	return l, true
}

// Arithmetics returns the kinds of floating point that have results, sorted.
func (s *State) Arithmetics() []string { return slices.Sorted(maps.Keys(s.index)) }

// Study returns the study with this id, or else the latest of this name, or nil.
func (s *State) Study(idOrName string) *Study {
	if study := s.studies[idOrName]; study != nil {
		return study
	}
	var latest *Study
	for _, study := range s.Studies() {
		if study.Name == idOrName && (latest == nil || study.submitTime.AsTime().After(latest.submitTime.AsTime())) {
			latest = study
		}
	}
	return latest
}

// Studies returns the studies in order of id.
func (s *State) Studies() []*Study {
	studies := make([]*Study, 0, len(s.studies))
	for _, id := range slices.Sorted(maps.Keys(s.studies)) {
		studies = append(studies, s.studies[id])
	}
	return studies
}

// Packs returns the hashes of the packs of results.
func (s *State) Packs() []string {
	hashes := make([]string, len(s.packs))
	for i, pack := range s.packs {
		hashes[i] = pack.Sha256
	}
	return hashes
}

// Blobs returns the hash of every blob that the state cites.
func (s *State) Blobs() map[string]bool {
	cited := make(map[string]bool, len(s.packs))
	for _, pack := range s.packs {
		cited[pack.Sha256] = true
	}
	for _, study := range s.studies {
		for _, hash := range study.Blobs {
			cited[hash] = true
		}
	}
	return cited
}
