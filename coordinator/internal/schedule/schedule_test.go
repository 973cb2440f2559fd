package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// grid is a plan of replicates, each a base net and the methods that start from it.
type grid struct {
	replicates, width int
	demand            func(i int) Demand
}

func (g grid) Len() int   { return g.replicates * g.width }
func (g grid) Width() int { return g.width }

func (g grid) Parent(i int) int {
	if i%g.width == 0 {
		return -1
	}
	return i - i%g.width
}

func (g grid) Demand(i int) Demand {
	if g.demand == nil {
		return Demand{Lanes: 1}
	}
	return g.demand(i)
}

func lanes(n int) func(int) Demand { return func(int) Demand { return Demand{Lanes: n} } }

var timing = Timing{Silence: 10 * time.Second, Reconnect: 3 * time.Second, Straggle: time.Second}

func nothingRecorded(uint32) (bool, bool, int) { return false, false, 0 }

func (s *Schedule) add(id string, g grid) *Study {
	st := &Study{ID: id, Plan: g}
	s.Add(st, nothingRecorded, 0)
	return st
}

func (s *Schedule) join(p Profile, held ...Ref) *Worker {
	p.Jobs, p.Arithmetic = max(p.Jobs, 1), "fma"
	w := s.Join(p, held, func() {})
	s.Dispatch()
	return w
}

func cells(refs []Ref) (indices []uint32) {
	for _, r := range refs {
		indices = append(indices, r.Cell)
	}
	return indices
}

func (s *Schedule) complete(w *Worker, r Ref, seconds float64) {
	st := s.Study(r.Study)
	s.Report(w, st, r.Cell, seconds)
	s.Finish(st, r.Cell, false)
	s.Dispatch()
}

func wantLeased(t *testing.T, w *Worker, want ...uint32) {
	t.Helper()
	if got := cells(w.Take().Leased); !slices.Equal(got, want) {
		t.Errorf("%s was leased %v, want %v", w.ID, got, want)
	}
}

func TestLanesAreSharedEvenlyAndReplicatesStayTogether(t *testing.T) {
	s := New(timing)
	a, b := s.join(Profile{ID: "a"}), s.join(Profile{ID: "b"})
	s.add("g", grid{35, 8, lanes(32)})
	first, second := a.Take().Leased, b.Take().Leased
	if len(first) != 18 || len(second) != 17 {
		t.Fatalf("35 base nets were shared as %d and %d", len(first), len(second))
	}
	s.complete(b, second[0], 1)
	base := second[0].Cell
	wantLeased(t, b, base+1, base+2, base+3, base+4, base+5, base+6, base+7)
	wantLeased(t, a)
}

func TestLostWorkersCells(t *testing.T) {
	s := New(timing)
	st := s.add("g", grid{replicates: 2, width: 1})
	for death := 1; death <= lossesToFail; death++ {
		w := s.join(Profile{ID: fmt.Sprint(death), Jobs: 4})
		switch {
		case death <= lossesToIsolate:
			wantLeased(t, w, 0, 1)
		case death == lossesToIsolate+1:
			wantLeased(t, w, 0) // alone, and innocent
			s.complete(w, Ref{"g", 0}, 1)
			fallthrough
		default:
			wantLeased(t, w, 1)
		}
		s.Disconnect(w)
		if _, losses := s.Tick(timing.Reconnect); len(losses) > 0 {
			t.Fatal("no time was left to reconnect")
		}
		_, losses := s.Tick(time.Millisecond)
		if last := losses[len(losses)-1]; last != (Loss{"g", 1, death == lossesToFail}) {
			t.Fatalf("death %d: %v", death, losses)
		}
	}
	wantLeased(t, s.join(Profile{ID: "last"}))
	if st.states[0] != ended || st.states[1] != reported {
		t.Errorf("the states are %v", st.states)
	}
}

func TestLeavingAndReconnectingBlameNoCell(t *testing.T) {
	s := New(timing)
	st := s.add("g", grid{replicates: 1, width: 1})
	for range 2 * lossesToFail {
		w := s.join(Profile{ID: "w"})
		wantLeased(t, w, 0)
		s.Disconnect(w)
		w = s.join(Profile{ID: "w"}, Ref{"g", 0})
		if wantLeased(t, w); w.Cells() != 1 {
			t.Fatal("it lost its cell by reconnecting")
		}
		s.Leave(w)
	}
	if _, losses := s.Tick(time.Hour); len(losses)+len(st.losses) > 0 {
		t.Errorf("blamed %v, %v", losses, st.losses)
	}
}

func TestWorkerThatComesBackClearsItsCell(t *testing.T) {
	s := New(timing)
	s.add("g", grid{replicates: 1, width: 1})
	w := s.join(Profile{ID: "w"})
	wantLeased(t, w, 0)
	for range 2 * lossesToFail {
		if _, losses := s.Tick(time.Hour); len(losses) != 1 || losses[0].Fatal {
			t.Fatal(losses)
		}
		w = s.join(Profile{ID: "w"}, Ref{"g", 0})
	}
	if orders := w.Take(); len(orders.Revoked) > 0 || w.isolated > 0 {
		t.Errorf("%+v, with %d cells alone", orders, w.isolated)
	}
}

func TestNewLeaderWaitsForClaims(t *testing.T) {
	s := New(timing)
	s.Add(&Study{ID: "g", Plan: grid{replicates: 3, width: 1}}, func(i uint32) (bool, bool, int) { return i == 2, false, 0 }, time.Second)
	fresh := s.join(Profile{ID: "fresh", Jobs: 3})
	old := s.join(Profile{ID: "old"}, Ref{"g", 0}, Ref{"g", 2}, Ref{"gone", 0})
	if revoked := old.Take().Revoked; !slices.Equal(revoked, []Ref{{"g", 2}, {"gone", 0}}) {
		t.Errorf("revoked %v", revoked)
	}
	wantLeased(t, fresh)
	s.Tick(time.Second)
	wantLeased(t, fresh, 1)
}

func TestStragglerIsDuplicatedOnce(t *testing.T) {
	s := New(timing)
	slow := s.join(Profile{ID: "slow"})
	s.add("g", grid{replicates: 1, width: 1})
	fast, spare := s.join(Profile{ID: "fast"}), s.join(Profile{ID: "spare"})
	wantLeased(t, slow, 0)
	s.Tick(timing.Straggle)
	wantLeased(t, fast)
	s.Tick(time.Second)
	s.Tick(time.Second)
	wantLeased(t, fast, 0)
	wantLeased(t, spare)
	s.complete(fast, Ref{"g", 0}, 1)
	if revoked := cells(slow.Take().Revoked); !slices.Equal(revoked, []uint32{0}) {
		t.Errorf("revoked %v", revoked)
	}
}

func TestMemory(t *testing.T) {
	const gigabyte = 1e9
	s := New(timing)
	small := s.join(Profile{ID: "small", Jobs: 8, Memory: gigabyte})
	st := s.add("g", grid{5, 1, func(int) Demand { return Demand{Lanes: 1, Memory: 2 * gigabyte} }})
	wantLeased(t, small)
	if _, _, waiting := s.Status(st); waiting != "cells wait for a worker with 2001 MB of memory" {
		t.Error(waiting)
	}
	wantLeased(t, s.join(Profile{ID: "large", Jobs: 8, Memory: 5 * gigabyte}), 0, 1)
}

func TestMaxWorkers(t *testing.T) {
	s := New(timing)
	a, b := s.join(Profile{ID: "a"}), s.join(Profile{ID: "b"})
	s.Add(&Study{ID: "g", MaxWorkers: 1, Plan: grid{replicates: 9, width: 1}}, nothingRecorded, 0)
	s.Tick(5 * time.Second)
	wantLeased(t, a, 0)
	wantLeased(t, b)
	s.Leave(a)
	s.Dispatch()
	wantLeased(t, b, 0)
}

// Studies get equal time, not equal numbers of cells.
func TestStudiesShareFairly(t *testing.T) {
	s, cost, spent := New(timing), map[string]float64{"light": 0.1, "heavy": 2}, map[string]float64{}
	w := s.join(Profile{ID: "w"})
	s.add("heavy", grid{replicates: 10_000, width: 1})
	s.add("light", grid{replicates: 10_000, width: 1})
	for spent["light"]+spent["heavy"] < 600 {
		r := w.Take().Leased[0]
		spent[r.Study] += cost[r.Study]
		s.Hear(w, 0)
		s.Tick(time.Duration(cost[r.Study] * float64(time.Second)))
		s.complete(w, r, cost[r.Study])
	}
	if share := spent["light"] / 600; share < 0.47 || share > 0.53 {
		t.Errorf("the studies had %v seconds", spent)
	}
}

// Whatever the workers do, a cell is leased only after its parent has ended and only to a
// worker that can run it, the books balance, and once they behave every cell ends.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		h := history{t: t, rng: rng, Schedule: New(timing), holds: map[*Worker][]Ref{}, done: map[uint32]bool{}}
		h.plan = grid{1 + rng.IntN(12), 1 + rng.IntN(5), func(i int) Demand {
			return Demand{Needs: []string{"", "", "plugin"}[i%3], Lanes: []int{1, 4}[seed%2]}
		}}
		h.submit()
		for range 150 {
			h.misbehave()
			h.collect()
		}
		h.join(Profile{ID: "steady", Offers: []string{"plugin"}})
		for step := 0; len(h.done) < h.plan.Len(); step++ {
			if step > 5000 {
				t.Fatalf("seed %d: stuck with states %v", seed, h.Study("g").states)
			}
			h.behave()
			h.collect()
		}
		if h.leased != 0 || len(h.Study("g").leases) != 0 {
			t.Fatalf("seed %d: %d leases outlived their cells", seed, h.leased)
		}
	}
}

type history struct {
	*Schedule
	t       *testing.T
	rng     *rand.Rand
	plan    grid
	holds   map[*Worker][]Ref // as each worker sees it
	pending []uint32          // reported, and not yet committed
	done    map[uint32]bool
}

func (h *history) submit() {
	h.Add(&Study{ID: "g", Plan: h.plan}, func(i uint32) (bool, bool, int) { return h.done[i], false, 0 }, 0)
}

func (h *history) misbehave() {
	workers := h.Workers()
	if len(workers) == 0 || h.rng.IntN(8) == 0 {
		h.join(Profile{ID: fmt.Sprint(h.rng.IntN(4)), Jobs: 1 + h.rng.IntN(3), Offers: []string{"plugin"}[:h.rng.IntN(2)]})
		return
	}
	w := workers[h.rng.IntN(len(workers))]
	switch action := h.rng.IntN(12); {
	case action == 0:
		h.Leave(w)
	case action == 1:
		h.Disconnect(w)
	case action == 2:
		held := h.holds[w]
		h.holds[h.join(w.Profile, held...)] = held
	case action == 3:
		h.submit()
	case action == 4:
		h.Hear(w, h.rng.IntN(20))
	case action == 5 && len(h.holds[w]) > 0:
		h.Return(w, h.Study("g"), h.pop(w).Cell)
	case action < 8:
		h.tick(time.Duration(h.rng.IntN(4)) * time.Second)
	case action == 8:
		h.commit()
	default:
		h.report(w)
	}
	h.Dispatch()
}

func (h *history) behave() {
	for _, w := range h.Workers() {
		h.Hear(w, 0)
		h.report(w)
	}
	h.commit()
	h.tick(time.Second)
}

func (h *history) tick(dt time.Duration) {
	_, losses := h.Tick(dt)
	for _, loss := range losses {
		if loss.Fatal {
			h.pending = append(h.pending, loss.Cell)
		}
	}
}

func (h *history) pop(w *Worker) Ref {
	r := h.holds[w][0]
	h.holds[w] = h.holds[w][1:]
	return r
}

func (h *history) report(w *Worker) {
	if len(h.holds[w]) > 0 {
		if r := h.pop(w); h.Report(w, h.Study("g"), r.Cell, 1) {
			h.pending = append(h.pending, r.Cell)
		}
	}
}

func (h *history) commit() {
	for _, cell := range h.pending {
		h.done[cell] = true
		h.Finish(h.Study("g"), cell, false)
	}
	h.pending = nil
}

// collect delivers the orders and checks them, and the books.
func (h *history) collect() {
	for _, w := range h.Workers() {
		orders := w.Take()
		h.holds[w] = slices.DeleteFunc(slices.Clone(h.holds[w]), func(r Ref) bool { return slices.Contains(orders.Revoked, r) })
		for _, r := range orders.Leased {
			parent, needs := h.plan.Parent(int(r.Cell)), h.plan.Demand(int(r.Cell)).Needs
			if h.done[r.Cell] || parent >= 0 && !h.done[uint32(parent)] || needs != "" && len(w.Offers) == 0 || slices.Contains(h.holds[w], r) {
				h.t.Fatalf("cell %d was wrongly leased to %+v", r.Cell, w.Profile)
			}
			h.holds[w] = append(h.holds[w], r)
		}
		if len(h.holds[w]) != w.Cells() {
			h.t.Fatalf("worker %s holds %v, and the schedule thinks %d cells", w.ID, h.holds[w], w.Cells())
		}
	}
	st, waiting := h.Study("g"), 0
	for _, q := range st.queues {
		waiting += q.ready
	}
	for i, state := range st.states {
		if state == ready {
			waiting--
		}
		if (state == leased) != (st.leases[uint32(i)] != nil) {
			h.t.Fatalf("cell %d has state %d and lease %v", i, state, st.leases[uint32(i)])
		}
	}
	if waiting != 0 || h.leased != len(st.allLeases()) {
		h.t.Fatalf("the counts are off: ready by %d, leased %d for %d", waiting, h.leased, len(st.allLeases()))
	}
}
