//go:build linux

package faults

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"
)

// An event is what a process tells the test.
type event struct {
	Kind, Process string
	Seed          uint64 // of the cell that started
	Stream        string
	Results       []attempt
	Acknowledged  int // of the stream's results

	cell int // that started; set by the witness
}

// Kinds of event.
const (
	cellStarted     = "cell"
	resultsReceived = "results"
	ackSent         = "ack"
	submitReceived  = "submit"
)

// An attempt is one computation of a cell. Its time, to the nanosecond, tells it from any other.
type attempt struct {
	Cell    int
	Seconds float64
	Failed  bool
}

// An order tells a cell that has started what to do.
type order string

const (
	proceed      order = "proceed"
	doWait       order = ""     // at the gate
	doHold       order = "hold" // until its worker gives it up
	doPanic      order = "panic"
	doHang       order = "hang"
	doEatMemory  order = "eat"
	doMiscompute order = "miscompute"
)

// A visit is a start of a gated cell.
type visit struct {
	process            string
	cell               int
	waiting, abandoned bool
}

// A witness hears of every result and acknowledgement, and keeps the gate at which gated cells wait.
type witness struct {
	t     *testing.T
	url   string
	cells map[uint64]int // the gated ones, by seed

	permits chan struct{}
	opened  chan struct{}
	open    func() // lets every cell through from now on

	mu       sync.Mutex
	hook     func(event) order
	visits   []*visit
	unacked  map[string][]attempt // by stream
	acked    map[string]int       // by stream
	received map[int][]float64    // by cell
	promised map[int][]float64    // by cell, the attempts received before its first acknowledgement
}

func newWitness(t *testing.T, cells map[uint64]int) *witness {
	w := &witness{
		t: t, cells: cells, permits: make(chan struct{}), opened: make(chan struct{}),
		unacked: map[string][]attempt{}, acked: map[string]int{}, received: map[int][]float64{}, promised: map[int][]float64{},
	}
	w.open = sync.OnceFunc(func() { close(w.opened) })
	server := httptest.NewServer(w)
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

// on sets what is called at each event, while its process waits.
func (w *witness) on(hook func(event) order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hook = hook
}

func (w *witness) ServeHTTP(answer http.ResponseWriter, r *http.Request) {
	var e event
	body, _ := io.ReadAll(r.Body) // to the end, or the server would not notice the caller going
	if json.Unmarshal(body, &e) != nil {
		return // the process died in mid-request
	}
	e.cell = w.cells[e.Seed]
	v, hook := w.note(e)
	what := doWait
	if hook != nil {
		what = hook(e)
	}
	if v == nil {
		return
	}
	switch what {
	case doHold:
		<-r.Context().Done()
	case doWait:
		select {
		case <-w.permits:
		case <-w.opened:
		case <-r.Context().Done():
		}
	}
	w.mu.Lock()
	v.waiting, v.abandoned = false, r.Context().Err() != nil
	w.mu.Unlock()
	_, _ = io.WriteString(answer, string(what))
}

func (w *witness) note(e event) (v *visit, hook func(event) order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e.Kind {
	case cellStarted:
		v = &visit{process: e.Process, cell: e.cell, waiting: true}
		w.visits = append(w.visits, v)
	case resultsReceived:
		w.unacked[e.Stream] = append(w.unacked[e.Stream], e.Results...)
		for _, a := range e.Results {
			w.received[a.Cell] = append(w.received[a.Cell], a.Seconds)
		}
	case ackSent:
		n := e.Acknowledged - w.acked[e.Stream]
		for _, a := range w.unacked[e.Stream][:n] {
			if w.promised[a.Cell] == nil && !a.Failed {
				w.promised[a.Cell] = slices.Clone(w.received[a.Cell])
			}
		}
		w.unacked[e.Stream], w.acked[e.Stream] = w.unacked[e.Stream][n:], e.Acknowledged
	}
	return v, w.hook
}

// acknowledged returns, for each cell that was, the attempts of which one must stay its record.
func (w *witness) acknowledged() map[int][]float64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.promised)
}

// gatedDone counts the gated cells that have been acknowledged.
func (w *witness) gatedDone() (n int) {
	acknowledged := w.acknowledged()
	for _, cell := range w.cells {
		if acknowledged[cell] != nil {
			n++
		}
	}
	return n
}

// pending counts the results that a coordinator received and has not acknowledged.
func (w *witness) pending() (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, attempts := range w.unacked {
		n += len(attempts)
	}
	return n
}

func (w *witness) allVisits() (visits []visit) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, v := range w.visits {
		visits = append(visits, *v)
	}
	return visits
}

// held returns the cells that wait at the gate in a process.
func (w *witness) held(p *process) (cells []int) {
	for _, v := range w.allVisits() {
		if v.waiting && v.process == p.name {
			cells = append(cells, v.cell)
		}
	}
	return cells
}

// awaitHeld waits until n cells are at the gate in a process, and returns them.
func (w *witness) awaitHeld(p *process, n int) (cells []int) {
	w.t.Helper()
	await(w.t, p.name+" to start its cells", func() bool { cells = w.held(p); return len(cells) >= n })
	return cells
}

// admit lets one cell through the gate, if one waits there.
func (w *witness) admit() bool {
	select {
	case w.permits <- struct{}{}:
		return true
	default:
		return false
	}
}

// advance lets cells through until n more gated ones are acknowledged, or all are.
func (w *witness) advance(n int) {
	w.t.Helper()
	target := min(w.gatedDone()+n, len(w.cells))
	w.advanceUntil("the study to advance", func() bool { return w.gatedDone() >= target })
}

// advanceUntil lets one cell through after another, until a condition holds.
func (w *witness) advanceUntil(what string, reached func() bool) {
	w.t.Helper()
	var done int
	var admitted time.Time
	await(w.t, what, func() bool {
		if reached() {
			return true
		}
		// The cell let through last may be a duplicate, or on a worker that cannot deliver it.
		if now := w.gatedDone(); (now > done || time.Since(admitted) > time.Second) && w.admit() {
			done, admitted = now, time.Now()
		}
		return false
	})
}

// patience is how long a condition may take before the test is taken to hang.
const patience = 2 * time.Minute

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	limit := patience
	if *slow {
		limit *= 10
	}
	for start, pause := time.Now(), time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Since(start) > limit {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}
