// Package schedule decides which worker computes which cell. It is the leader's
// memory of leases and queues: none of it is replicated, and a new leader builds
// it again from the ledger and from what workers say they hold.
//
// It has no goroutine, I/O or clock, and is not safe for concurrent use.
package schedule

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// A cell that was on this many lost workers runs alone, or fails.
const (
	lossesToIsolate = 2
	lossesToFail    = 5
)

// usageHalfLife is how fast a study's past use of the workers is forgotten.
const usageHalfLife = time.Minute

// Timing sets how long the schedule waits for workers.
type Timing struct {
	Silence   time.Duration // for one that is connected and says nothing
	Reconnect time.Duration // for one whose stream broke
	Straggle  time.Duration // at least, before a cell is also given to an idle worker
}

// A Schedule holds the running studies and the workers.
type Schedule struct {
	timing  Timing
	now     time.Duration // the sum of the ticks, so a paused process expires no one
	studies []*Study
	workers []*Worker
	leased  int
	roster  int // rises whenever who can compute what may have changed

	suspects []suspect
	clearing *Worker // gets nothing until it is empty and can take a suspect
}

// A suspect is a ready cell that must run alone.
type suspect struct {
	study *Study
	cell  uint32
}

// A Loss is a cell that a worker held when it died, fell silent or stalled.
type Loss struct {
	Study string
	Cell  uint32
	Fatal bool // the cell is not queued again, and must be failed
}

// New returns an empty schedule.
func New(t Timing) *Schedule { return &Schedule{timing: t, roster: 1} }

// Study returns the running study with this id, or nil.
func (s *Schedule) Study(id string) *Study {
	for _, study := range s.studies {
		if study.ID == id {
			return study
		}
	}
	return nil
}

// Add queues a study's cells, to be leased once the hold has passed. If the study
// is already here, workers keep those of its cells that are still wanted.
func (s *Schedule) Add(study *Study, recorded Recorded, hold time.Duration) {
	study.start(s, recorded, hold)
	if old := s.Study(study.ID); old != nil {
		study.Arithmetic = cmp.Or(study.Arithmetic, old.Arithmetic)
		for _, l := range old.allLeases() {
			s.release(l)
			s.claim(l.worker, study, l.cell, !l.sent)
		}
		s.drop(old)
	}
	s.studies = append(s.studies, study)
	s.roster++
	s.Dispatch()
}

// Remove takes a study that has ended away from the workers.
func (s *Schedule) Remove(id string) {
	study := s.Study(id)
	if study == nil {
		return
	}
	for _, l := range study.allLeases() {
		s.revoke(l)
	}
	s.drop(study)
	for _, w := range s.workers {
		w.orders.Ended = append(w.orders.Ended, id)
		w.Wake()
	}
	s.Dispatch()
}

func (s *Schedule) drop(study *Study) {
	s.studies = slices.DeleteFunc(s.studies, func(other *Study) bool { return other == study })
	s.suspects = slices.DeleteFunc(s.suspects, func(c suspect) bool { return c.study == study })
	for _, w := range s.workers {
		delete(w.told, study)
	}
}

// Report takes a cell off the workers while its result is being recorded. It returns
// false if the result is not wanted, as the worker's numerics are not the study's.
// A result is welcome even after its lease has expired.
func (s *Schedule) Report(w *Worker, study *Study, cell uint32, seconds float64) bool {
	if !study.suits(w) || int(cell) >= len(study.states) {
		return false
	}
	s.pin(study, w)
	study.settled = true
	if l := study.lease(cell, w); l != nil {
		study.charge(seconds, l.share)
		s.release(l)
	}
	s.withdraw(study, cell, reported)
	return true
}

// Finish notes that a cell has ended for good, and queues the cells that start from it.
// If it failed, they must be finished too. Call Dispatch afterwards.
func (s *Schedule) Finish(study *Study, cell uint32, failed bool) {
	if study.states[cell] == ended {
		return
	}
	s.withdraw(study, cell, ended)
	if failed {
		return
	}
	for child := range Children(study.Plan, cell) {
		if study.states[child] == blocked {
			s.enqueue(study, child, false)
		}
	}
}

// withdraw moves a cell on to a state in which nobody computes it.
func (s *Schedule) withdraw(study *Study, cell uint32, to state) {
	for study.leases[cell] != nil {
		s.revoke(study.leases[cell])
	}
	if study.states[cell] < to {
		study.setState(cell, to)
	}
}

// Return queues again a cell that a worker gives back through no fault of the cell's.
func (s *Schedule) Return(w *Worker, study *Study, cell uint32) {
	if l := study.lease(cell, w); l != nil {
		s.giveBack(l)
	}
}

// Blame is Return for a cell that made no progress.
func (s *Schedule) Blame(w *Worker, study *Study, cell uint32) []Loss {
	if l := study.lease(cell, w); l != nil {
		return []Loss{s.lose(l)}
	}
	return nil
}

func (s *Schedule) giveBack(l *lease) {
	s.release(l)
	if l.study.leases[l.cell] == nil {
		s.enqueue(l.study, l.cell, true)
	}
}

func (s *Schedule) lose(l *lease) Loss {
	l.study.losses[l.cell]++
	l.study.blamed[blame{l.cell, l.worker.ID}] = true
	fatal := l.study.losses[l.cell] >= lossesToFail
	if fatal {
		s.withdraw(l.study, l.cell, reported)
	} else {
		s.giveBack(l)
	}
	return Loss{l.study.ID, l.cell, fatal}
}

// Tick advances time. It returns the workers given up for lost, and the cells that they held.
func (s *Schedule) Tick(dt time.Duration) (expired []*Worker, losses []Loss) {
	s.now += dt
	for _, w := range slices.Clone(s.workers) {
		if s.now > w.deadline {
			for _, l := range w.leases() {
				if l.sent {
					losses = append(losses, s.lose(l))
				}
			}
			s.Leave(w)
			expired = append(expired, w)
		}
	}
	decay := math.Exp2(-dt.Seconds() / usageHalfLife.Seconds())
	for _, study := range s.studies {
		study.usage *= decay
		if !study.settled && study.Arithmetic != "" && len(study.leases) == 0 {
			study.Arithmetic = "" // the worker that chose it went without a result
			s.roster++
		}
	}
	s.Dispatch()
	s.duplicateStragglers()
	return expired, losses
}

// pin settles a study's arithmetic by the first worker to touch it.
func (s *Schedule) pin(study *Study, w *Worker) {
	if study.Arithmetic == "" {
		study.Arithmetic = w.Arithmetic
		s.roster++
	}
}
