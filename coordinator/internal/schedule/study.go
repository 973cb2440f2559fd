package schedule

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"
)

// A Plan is what the schedule needs to know of a study's cells.
type Plan interface {
	Len() int
	Width() int // cells come in blocks of this many, which share their rows and parents
	Parent(i int) int
	Demand(i int) Demand
}

// A Demand is what a cell asks of a worker.
type Demand struct {
	Needs  string // must be among the worker's offers, unless empty
	Lanes  int    // this many such cells fill one core
	Memory int64
}

// Recorded is what the ledger knows of a study's cells.
type Recorded func(cell uint32) (done, failed bool, losses int)

type state uint8

const (
	blocked state = iota // on its parent
	ready
	leased
	reported
	ended
)

// A Study is a running study. Set the exported fields and pass it to Add.
type Study struct {
	ID, Name   string
	Version    uint32 // of its numerics
	Arithmetic string // empty until a worker settles it
	MaxWorkers int    // 0 for all
	Plan       Plan

	crew   map[*Worker]bool // within MaxWorkers
	roster int              // that crew was chosen from

	settled   bool // Arithmetic has results, so it stays
	holdUntil time.Duration
	states    []state
	queues    []*queue
	leases    map[uint32]*lease
	losses    map[uint32]int
	blamed    map[blame]bool // the losses that this leader saw

	finished       int     // cells reported
	seconds, cores float64 // their total time from start to end, and in core-seconds
	usage          float64 // core-seconds, fading
}

type blame struct {
	cell   uint32
	worker string
}

// smallMemory is what every worker is taken to have, so that most studies need one queue.
const smallMemory = 64 << 20

// A queue holds the ready cells that the same workers can compute. A cell that has
// stopped being ready stays in its list until it reaches the front.
type queue struct {
	needs                    string
	memory                   int64
	retries, roots, children []uint32
	ready                    int

	jobs, roster int // of the workers that can compute these cells, as of that roster
}

func (st *Study) start(s *Schedule, recorded Recorded, hold time.Duration) {
	st.settled, st.holdUntil = st.Arithmetic != "", s.now+hold
	st.states = make([]state, st.Plan.Len())
	st.leases, st.losses, st.blamed = map[uint32]*lease{}, map[uint32]int{}, map[blame]bool{}
	for i := range uint32(len(st.states)) {
		done, failed, losses := recorded(i)
		if done || failed {
			st.states[i] = ended
			continue
		}
		if losses > 0 {
			st.losses[i] = min(losses, lossesToIsolate+1) // the ledger also counts workers that came back
		}
		if parent := st.Plan.Parent(int(i)); parent < 0 || st.states[parent] == ended {
			s.enqueue(st, i, false)
		}
	}
}

// Children yields the cells that start from a cell's result.
func Children(p Plan, cell uint32) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		if p.Parent(int(cell)) >= 0 {
			return // only base nets have children
		}
		for i := int(cell) + 1; i%p.Width() != 0; i++ {
			if p.Parent(i) == int(cell) && !yield(uint32(i)) {
				return
			}
		}
	}
}

func (s *Schedule) enqueue(st *Study, cell uint32, retry bool) {
	q := st.queue(cell)
	st.states[cell] = ready
	q.ready++
	switch {
	case st.losses[cell] >= lossesToIsolate:
		s.suspects = append(s.suspects, suspect{st, cell})
	case retry:
		q.retries = append(q.retries, cell)
	case st.Plan.Parent(int(cell)) < 0:
		q.roots = append(q.roots, cell)
	default:
		q.children = append(q.children, cell)
	}
}

func (st *Study) setState(cell uint32, to state) {
	if st.states[cell] == ready {
		st.queue(cell).ready--
	}
	st.states[cell] = to
}

func (st *Study) queue(cell uint32) *queue {
	d := st.Plan.Demand(int(cell))
	if d.Memory <= smallMemory {
		d.Memory = 0
	}
	for _, q := range st.queues {
		if q.needs == d.Needs && q.memory == d.Memory {
			return q
		}
	}
	q := &queue{needs: d.Needs, memory: d.Memory}
	st.queues = append(st.queues, q)
	return q
}

// next returns the list whose first cell goes next, or nil. Base nets go first while
// few cells are ready, so that the study does not end waiting on one. Otherwise
// replicates are completed in order, which gives partial results whole blocks.
func (st *Study) next(q *queue) *[]uint32 {
	const lookahead = 8
	lists := [...]*[]uint32{&q.retries, &q.roots, &q.children}
	if len(q.children) > lookahead*(len(st.leases)+1) {
		lists[1], lists[2] = lists[2], lists[1]
	}
	for _, list := range lists {
		if st.trim(list) {
			return list
		}
	}
	return nil
}

// trim drops from the front of a list what may no longer be taken from it, and reports whether a cell is left.
func (st *Study) trim(list *[]uint32) bool {
	for len(*list) > 0 {
		if cell := (*list)[0]; st.states[cell] == ready && st.losses[cell] < lossesToIsolate {
			return true
		}
		*list = (*list)[1:]
	}
	return false
}

func (st *Study) suits(w *Worker) bool {
	return w.Version == st.Version && (st.Arithmetic == "" || st.Arithmetic == w.Arithmetic) && !w.refused[st.ID]
}

// admits reports whether a worker may be leased any of a study's cells.
func (s *Schedule) admits(st *Study, w *Worker) bool {
	if st.MaxWorkers == 0 {
		return w.connected && st.suits(w)
	}
	if st.roster != s.roster {
		able := slices.DeleteFunc(s.Workers(), func(w *Worker) bool { return !st.suits(w) })
		slices.SortStableFunc(able, func(a, b *Worker) int { return cmp.Compare(len(b.Offers), len(a.Offers)) })
		st.crew, st.roster = map[*Worker]bool{}, s.roster
		for _, w := range able[:min(len(able), st.MaxWorkers)] {
			st.crew[w] = true
		}
	}
	return st.crew[w]
}

// fits reports whether a worker may be leased a queue's cells.
func (s *Schedule) fits(st *Study, q *queue, w *Worker) bool {
	equipped := (q.needs == "" || slices.Contains(w.Offers, q.needs)) && (w.Memory == 0 || q.memory <= w.Memory)
	return (equipped || w.Sole) && s.admits(st, w)
}

// jobs returns the cores of the workers that can compute a queue's cells.
func (s *Schedule) jobs(st *Study, q *queue) int {
	if q.roster != s.roster {
		q.jobs, q.roster = 0, s.roster
		for _, w := range s.workers {
			if s.fits(st, q, w) {
				q.jobs += w.Jobs
			}
		}
	}
	return q.jobs
}

func (st *Study) charge(seconds float64, share int) {
	cost := seconds * float64(share) / core
	st.finished++
	st.seconds += seconds
	st.cores += cost
	st.usage += cost
}

// debt is the study's recent use of the workers, and what its leases will add.
// The study with the least goes first.
func (st *Study) debt() float64 {
	const firstGuess = 0.1 // core-seconds for a cell
	return st.usage + float64(len(st.leases))*(st.cores+firstGuess)/float64(st.finished+1)
}

// allLeases returns the study's leases in order of cell.
func (st *Study) allLeases() []*lease {
	var all []*lease
	for _, l := range st.leases {
		for ; l != nil; l = l.twin {
			all = append(all, l)
		}
	}
	slices.SortStableFunc(all, func(a, b *lease) int { return cmp.Compare(a.cell, b.cell) })
	return all
}

func (st *Study) lease(cell uint32, w *Worker) *lease {
	l := st.leases[cell]
	for l != nil && l.worker != w {
		l = l.twin
	}
	return l
}

// Status returns how many of a study's cells are leased, how many workers suit it,
// and what its cells wait for if no worker can compute them.
func (s *Schedule) Status(st *Study) (running, workers int, waiting string) {
	for _, w := range s.workers {
		if s.admits(st, w) {
			workers++
		}
	}
	for _, q := range st.queues {
		if q.ready > 0 && s.jobs(st, q) == 0 && waiting == "" {
			waiting = "cells wait for " + s.wanted(st, q, workers)
		}
	}
	return len(st.leases), workers, waiting
}

func (s *Schedule) wanted(st *Study, q *queue, suitable int) string {
	switch {
	case !slices.ContainsFunc(s.workers, func(w *Worker) bool { return w.connected }):
		return "a worker"
	case suitable == 0:
		return "a worker that can read the study, with " + numerics(st.Version, st.Arithmetic)
	case q.memory == 0:
		return "a worker that offers " + q.needs
	case q.needs == "":
		return fmt.Sprintf("a worker with %d MB of memory", q.memory/1e6+1)
	}
	return fmt.Sprintf("a worker with %d MB of memory that offers %s", q.memory/1e6+1, q.needs)
}

func numerics(version uint32, arithmetic string) string {
	if arithmetic == "" {
		return fmt.Sprintf("numerics version %d", version)
	}
	return fmt.Sprintf("numerics version %d and %s arithmetic", version, arithmetic)
}
