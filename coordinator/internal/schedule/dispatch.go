package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Dispatch leases ready cells to every worker that has room, the emptiest first.
func (s *Schedule) Dispatch() {
	var hungry []*Worker
	for _, w := range s.workers {
		s.explain(w)
		if w.hungry() {
			hungry = append(hungry, w)
		}
	}
	slices.SortStableFunc(hungry, func(a, b *Worker) int { return cmp.Compare(a.load/a.Jobs, b.load/b.Jobs) })
	for _, w := range hungry {
		s.Fill(w)
	}
}

// explain tells a worker, once, about each study whose numerics are not its own.
func (s *Schedule) explain(w *Worker) {
	for _, study := range s.studies {
		if !study.suits(w) && !w.told[study] {
			w.told[study] = true
			w.orders.Notices = append(w.orders.Notices, fmt.Sprintf("study %s (%s) needs %s, and this worker has %s",
				study.Name, study.ID, numerics(study.Version, study.Arithmetic), numerics(w.Version, w.Arithmetic)))
			w.Wake()
		}
	}
}

// Fill leases ready cells to one worker until it has no more room, or has its share.
func (s *Schedule) Fill(w *Worker) {
	if !w.hungry() || s.isolate(w) {
		return
	}
	for w.hungry() {
		study, list := s.choose(w)
		if study == nil {
			return
		}
		// Cells that train in step go with the rest of their replicate, whose rows and
		// first nets they share, even if that overfills the worker by half a core.
		block := int((*list)[0]) / study.Plan.Width()
		for more := true; more; {
			l := s.grant(w, study, (*list)[0])
			more = l.share < core && w.load < w.Jobs*core+core/2 && study.trim(list) &&
				int((*list)[0])/study.Plan.Width() == block && w.hasMemory(study, (*list)[0])
		}
	}
}

// choose returns the list to take a worker's next cell from, in the study that has had least.
func (s *Schedule) choose(w *Worker) (best *Study, from *[]uint32) {
	for _, study := range s.studies {
		if s.now < study.holdUntil || best != nil && best.debt() <= study.debt() {
			continue
		}
		for _, q := range study.queues {
			if q.ready == 0 || !s.fits(study, q, w) || s.hasShare(w, study, q) {
				continue
			}
			if list := study.next(q); list != nil && w.hasMemory(study, (*list)[0]) {
				best, from = study, list
				break
			}
		}
	}
	return best, from
}

// hasShare reports whether a worker already holds its part of the cells at hand.
// Without this the first to ask would fill its lanes and leave the others idle.
func (s *Schedule) hasShare(w *Worker, study *Study, q *queue) bool {
	return len(w.held) >= w.Jobs && len(w.held)*s.jobs(study, q) >= (q.ready+s.leased)*w.Jobs
}

func (w *Worker) hasMemory(study *Study, cell uint32) bool {
	return w.Memory == 0 || len(w.held) == 0 || w.memory+study.Plan.Demand(int(cell)).Memory <= w.Memory
}

// isolate gives an empty worker a suspect, or has one worker empty itself for that.
// It reports whether the worker must get nothing else.
func (s *Schedule) isolate(w *Worker) bool {
	s.suspects = slices.DeleteFunc(s.suspects, func(c suspect) bool { return c.study.states[c.cell] != ready })
	i := slices.IndexFunc(s.suspects, func(c suspect) bool {
		return s.now >= c.study.holdUntil && s.fits(c.study, c.study.queue(c.cell), w)
	})
	if s.clearing == w {
		s.clearing = nil
	}
	switch {
	case i < 0:
		return false
	case len(w.held) == 0:
		s.grant(w, s.suspects[i].study, s.suspects[i].cell)
		return true
	case s.clearing == nil:
		s.clearing = w
	}
	return s.clearing == w
}

// Starved reports whether a worker has room that the study's ready cells do not fill,
// so that recording its results at once would gain time.
func (s *Schedule) Starved(study *Study) bool {
	return slices.ContainsFunc(s.workers, func(w *Worker) bool { return w.hungry() && s.admits(study, w) })
}

// duplicateStragglers gives the oldest cells a second worker, from those that have a core with nothing to do.
func (s *Schedule) duplicateStragglers() {
	var idle []*Worker
	for _, w := range s.workers {
		if w.hungry() && len(w.held) < w.Jobs && s.clearing != w {
			idle = append(idle, w)
		}
	}
	if len(idle) == 0 {
		return
	}
	for _, l := range s.stragglers() {
		q := l.study.queue(l.cell)
		i := slices.IndexFunc(idle, func(w *Worker) bool {
			return w != l.worker && w.load < w.Jobs*core && s.fits(l.study, q, w) && w.hasMemory(l.study, l.cell)
		})
		if i >= 0 {
			s.grant(idle[i], l.study, l.cell)
		}
	}
}

// stragglers returns the sole leases of cells that take twice their study's mean, the oldest first.
func (s *Schedule) stragglers() []*lease {
	var late []*lease
	for _, study := range s.studies {
		mean := time.Duration(study.seconds / float64(max(study.finished, 1)) * float64(time.Second))
		for _, l := range study.leases {
			if l.twin == nil && !l.isolated && l.worker.connected && s.now-l.since > max(s.timing.Straggle, 2*mean) {
				late = append(late, l)
			}
		}
	}
	slices.SortFunc(late, func(a, b *lease) int {
		return cmp.Or(cmp.Compare(a.since, b.since), cmp.Compare(a.study.ID, b.study.ID), cmp.Compare(a.cell, b.cell))
	})
	return late
}
