package train

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/poda-mlp/poda/pkg/dataset"
)

// memoBytes bounds the results that a Pool remembers.
const memoBytes = 8 << 20

// A problemKey is equal for problems that must end alike. Sets are read-only, so
// their identity stands for their rows; the key does not keep them in memory.
type problemKey struct {
	digest            [sha256.Size]byte
	train, validation weak.Pointer[dataset.Set]
}

func newProblemKey(p *Problem, c Config) problemKey {
	h, n := sha256.New(), p.Net
	fmt.Fprintln(h, c, n.Sizes, n.Acts, p.Seed, p.Warm, p.Curve, n.Live == nil, p.Karnin == nil)
	for _, numbers := range []any{n.W, n.Live, p.Karnin} {
		_ = binary.Write(h, binary.LittleEndian, numbers) // a hash takes any slice of numbers
	}
	return problemKey{[sha256.Size]byte(h.Sum(nil)), weak.Make(p.Train), weak.Make(p.Validation)}
}

// An answer is what training made of a problem.
type answer struct {
	key     problemKey
	ready   chan struct{}
	weights []float32 // nil if training did not end
	karnin  []float64
	outcome Outcome
}

func (a *answer) fill(p *Problem, o Outcome) {
	o.Curve = slices.Clone(o.Curve)
	a.weights, a.karnin, a.outcome = slices.Clone(p.Net.W), slices.Clone(p.Karnin), o
}

func (a *answer) copyTo(p *Problem) Outcome {
	copy(p.Net.W, a.weights)
	copy(p.Karnin, a.karnin)
	o := a.outcome
	o.Curve = slices.Clone(o.Curve)
	return o
}

func (a *answer) bytes() int {
	return 400 + 4*len(a.weights) + 8*len(a.karnin) + 24*len(a.outcome.Curve)
}

// A memo holds the answers being worked on, and the latest finished ones.
type memo struct {
	mu       sync.Mutex
	answers  map[problemKey]*answer
	finished []*answer // oldest first
	bytes    int
}

// claim returns a problem's answer. If mine, the caller must work it out and publish it.
func (m *memo) claim(key problemKey) (a *answer, mine bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if a := m.answers[key]; a != nil {
		return a, false
	}
	if m.answers == nil {
		m.answers = map[problemKey]*answer{}
	}
	a = &answer{key: key, ready: make(chan struct{})}
	m.answers[key] = a
	return a, true
}

func (m *memo) publish(a *answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(a.ready)
	if a.weights == nil {
		delete(m.answers, a.key)
		return
	}
	m.finished, m.bytes = append(m.finished, a), m.bytes+a.bytes()
	for m.bytes > memoBytes {
		oldest := m.finished[0]
		delete(m.answers, oldest.key)
		m.finished[0], m.finished, m.bytes = nil, m.finished[1:], m.bytes-oldest.bytes()
	}
}

// An overlapCache lets all the nets of a set share its overlaps, for as long as the set lives.
type overlapCache struct{ bySet sync.Map }

func (c *overlapCache) of(s *dataset.Set) []float32 {
	key := weak.Make(s)
	overlaps, known := c.bySet.Load(key)
	if !known {
		if overlaps, known = c.bySet.LoadOrStore(key, overlapsOf(s)); !known {
			runtime.AddCleanup(s, c.bySet.Delete, any(key))
		}
	}
	return overlaps.([]float32)
}
