package schedule

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// core is the load of one full core.
const core = 1 << 20

// A Profile is what a worker says of itself.
type Profile struct {
	ID, Name   string
	Jobs       int
	Memory     int64 // 0 for no limit
	Version    uint32
	Arithmetic string
	Offers     []string
	Sole       bool // no other will ever come, so it gets even the cells that it can only fail
}

// A Worker is a worker that is connected, or was a moment ago.
type Worker struct {
	Profile
	Wake func() // called when there are orders to Take; must not block

	connected bool
	deadline  time.Duration
	appetite  int
	refused   map[string]bool // by study

	held     map[*lease]struct{}
	load     int
	memory   int64
	isolated int // suspects among held

	granted []*lease
	orders  Orders
	told    map[*Study]bool // why it gets none of their cells
}

// A lease is one cell on one worker.
type lease struct {
	study    *Study
	cell     uint32
	worker   *Worker
	since    time.Duration
	share    int // of a core
	memory   int64
	isolated bool
	sent     bool
	twin     *lease // of the same cell, on another worker
}

// A Ref names a cell.
type Ref struct {
	Study string
	Cell  uint32
}

// Orders are what a worker has yet to be told. It must act on Revoked and Ended before Leased.
type Orders struct {
	Leased, Revoked []Ref
	Ended, Notices  []string
}

// Cells returns how many cells the worker holds.
func (w *Worker) Cells() int { return len(w.held) }

// Take returns the worker's orders and clears them.
func (w *Worker) Take() Orders {
	orders := w.orders
	for _, l := range w.granted {
		if _, live := w.held[l]; live {
			l.sent = true
			orders.Leased = append(orders.Leased, Ref{l.study.ID, l.cell})
		}
	}
	w.granted, w.orders = nil, Orders{}
	return orders
}

func (w *Worker) hungry() bool {
	return w.connected && w.isolated == 0 && (w.load < w.Jobs*core || len(w.held) < w.appetite)
}

// leases returns what the worker holds, in a fixed order.
func (w *Worker) leases() []*lease {
	return slices.SortedFunc(maps.Keys(w.held), func(a, b *lease) int {
		return cmp.Or(cmp.Compare(a.study.ID, b.study.ID), cmp.Compare(a.cell, b.cell))
	})
}

// Join adds a worker, or replaces the one with its id. It keeps those of the cells it
// holds that are still wanted, whoever leased them. Call Dispatch afterwards.
func (s *Schedule) Join(p Profile, held []Ref, wake func()) *Worker {
	if i := slices.IndexFunc(s.workers, func(w *Worker) bool { return w.ID == p.ID }); i >= 0 {
		s.Leave(s.workers[i])
	}
	w := &Worker{Profile: p, Wake: wake, connected: true, held: map[*lease]struct{}{}, told: map[*Study]bool{}, refused: map[string]bool{}}
	s.workers = append(s.workers, w)
	s.roster++
	s.Hear(w, 0)
	for _, ref := range held {
		if study := s.Study(ref.Study); study != nil {
			study.acquit(w, ref.Cell)
			s.claim(w, study, ref.Cell, false)
		} else {
			w.orders.Revoked = append(w.orders.Revoked, ref)
		}
	}
	return w
}

// acquit takes back a loss, as its worker has come back with the cell unharmed.
func (st *Study) acquit(w *Worker, cell uint32) {
	if b := (blame{cell, w.ID}); st.blamed[b] {
		delete(st.blamed, b)
		st.losses[cell]--
	}
}

// claim leases to a worker a cell that it already has, or was about to be sent, or else revokes it.
func (s *Schedule) claim(w *Worker, study *Study, cell uint32, unsent bool) {
	wanted := int(cell) < len(study.states) && (study.states[cell] == ready || study.states[cell] == leased)
	switch {
	case !wanted || !study.suits(w):
		w.orders.Revoked = append(w.orders.Revoked, Ref{study.ID, cell})
		w.Wake()
	case unsent:
		s.grant(w, study, cell)
	case study.lease(cell, w) == nil:
		s.hold(w, study, cell).sent = true
	}
}

// Hear notes that a worker is alive, and how many cells it can finish in a moment.
func (s *Schedule) Hear(w *Worker, appetite int) {
	if w.connected {
		w.deadline, w.appetite = s.now+s.timing.Silence, appetite
	}
}

// Refuse notes that a worker cannot compute for a study, and takes back its cells. Call Dispatch afterwards.
func (s *Schedule) Refuse(w *Worker, study *Study) {
	w.refused[study.ID], w.told[study] = true, true
	s.roster++
	for _, l := range w.leases() {
		if l.study == study {
			s.giveBack(l)
		}
	}
}

// Disconnect notes that a worker's stream broke. It keeps its cells for a short while.
func (s *Schedule) Disconnect(w *Worker) {
	w.connected, w.deadline = false, min(w.deadline, s.now+s.timing.Reconnect)
	s.roster++
	if s.clearing == w {
		s.clearing = nil
	}
}

// Leave removes a worker and queues its cells again, blaming none. Call Dispatch afterwards.
func (s *Schedule) Leave(w *Worker) {
	s.Disconnect(w)
	for _, l := range w.leases() {
		s.giveBack(l)
	}
	s.workers = slices.DeleteFunc(s.workers, func(other *Worker) bool { return other == w })
}

// Workers returns the connected workers.
func (s *Schedule) Workers() []*Worker {
	return slices.DeleteFunc(slices.Clone(s.workers), func(w *Worker) bool { return !w.connected })
}

// hold makes a lease.
func (s *Schedule) hold(w *Worker, study *Study, cell uint32) *lease {
	s.pin(study, w)
	d := study.Plan.Demand(int(cell))
	l := &lease{
		study: study, cell: cell, worker: w, since: s.now, twin: study.leases[cell],
		share: (core + d.Lanes - 1) / d.Lanes, memory: d.Memory, isolated: study.losses[cell] >= lossesToIsolate,
	}
	study.setState(cell, leased)
	study.leases[cell], w.held[l] = l, struct{}{}
	s.count(l, +1)
	return l
}

// grant makes a lease that the worker has yet to hear of.
func (s *Schedule) grant(w *Worker, study *Study, cell uint32) *lease {
	l := s.hold(w, study, cell)
	if w.granted = append(w.granted, l); len(w.granted) == 1 {
		w.Wake()
	}
	return l
}

// release ends a lease, and leaves the cell's state to the caller.
func (s *Schedule) release(l *lease) {
	switch first := l.study.leases[l.cell]; {
	case first != l:
		for first.twin != l {
			first = first.twin
		}
		first.twin = l.twin
	case l.twin != nil:
		l.study.leases[l.cell] = l.twin
	default:
		delete(l.study.leases, l.cell)
	}
	delete(l.worker.held, l)
	s.count(l, -1)
}

// revoke ends a lease and tells the worker.
func (s *Schedule) revoke(l *lease) {
	s.release(l)
	if l.sent {
		l.worker.orders.Revoked = append(l.worker.orders.Revoked, Ref{l.study.ID, l.cell})
		l.worker.Wake()
	}
}

func (s *Schedule) count(l *lease, sign int) {
	s.leased += sign
	l.worker.load += sign * l.share
	l.worker.memory += int64(sign) * l.memory
	if l.isolated {
		l.worker.isolated += sign
	}
}
