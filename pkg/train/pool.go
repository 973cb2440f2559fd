package train

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// A Pool shares some cores among callers who train nets. One small net cannot
// fill a core, so it trains its callers' nets in step, and it trains identical
// problems once. Neither changes a bit of any result.
type Pool struct {
	jobs     int
	start    time.Time
	arrivals atomic.Int64 // counts whatever could join a team that has room
	memo     memo
	overlaps *overlapCache // apart from the Pool, which the sets would otherwise keep alive

	mu       sync.Mutex
	idle     int             // cores
	handouts int             // of cores, so far
	callers  []chan struct{} // waiting for a core, oldest first
	lines    []*line
	teams    []*team // training
	spare    []*kernel.Online
}

// NewPool returns a pool in which at most jobs cores compute at once.
func NewPool(jobs int) *Pool {
	return &Pool{jobs: max(1, jobs), idle: max(1, jobs), start: time.Now(), overlaps: new(overlapCache)}
}

// clock decides only who trains when, and so no result.
func (p *Pool) clock() time.Duration { return time.Since(p.start) }

// Do runs f on the caller's goroutine while holding a core, and fails only if ctx
// ends first. The Runner computes the same bits as Run, and may give the core up
// until it returns. It is for that goroutine alone.
func (p *Pool) Do(ctx context.Context, f func(run Runner)) error {
	c := &caller{pool: p}
	if err := c.acquire(ctx); err != nil {
		return err
	}
	defer c.release(nil)
	f(c.run)
	return nil
}

// leastWork is the weight updates below which sharing a training costs more than it saves.
const leastWork = 1 << 12

// A caller is one call of Do.
type caller struct {
	pool    *Pool
	holding bool
}

func (c *caller) acquire(ctx context.Context) error {
	if err := ctx.Err(); err != nil || c.holding {
		return err
	}
	granted := make(chan struct{})
	c.pool.change(func(p *Pool) {
		p.callers = append(p.callers, granted)
		p.arrivals.Add(1)
	})
	return c.await(ctx, granted)
}

// await waits in the queue of callers until granted is closed.
func (c *caller) await(ctx context.Context, granted chan struct{}) error {
	if c.holding = waitFor(ctx, granted); c.holding {
		return nil
	}
	c.pool.change(func(p *Pool) { c.holding = !remove(&p.callers, granted) })
	return ctx.Err()
}

// waitFor reports whether done was closed before ctx ended. It asks ctx for its
// error now and then, which a worker takes as a cell's sign of life.
func waitFor(ctx context.Context, done <-chan struct{}) bool {
	for ctx.Err() == nil {
		select {
		case <-done:
			return true
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
	return false
}

// release gives the core up, and leaves a task to be trained if it is not nil.
func (c *caller) release(t *task) {
	c.pool.change(func(p *Pool) {
		if c.holding {
			p.idle++
		}
		if t != nil {
			p.enqueue(t)
			p.arrivals.Add(1)
		}
	})
	c.holding = false
}

// run trains a problem, unless another caller has trained it or is doing so.
func (c *caller) run(ctx context.Context, p *Problem, config Config) (Outcome, error) {
	if err := p.check(config); err != nil {
		return Outcome{}, err
	}
	if float64(p.Train.Rows)*float64(len(p.Net.W))*float64(config.MaxEpochs) < leastWork {
		if err := c.acquire(ctx); err != nil {
			return Outcome{}, err
		}
		return Run(ctx, p, config)
	}
	key := newProblemKey(p, config)
	for {
		if err := c.acquire(ctx); err != nil {
			return Outcome{}, err
		}
		a, mine := c.pool.memo.claim(key)
		if mine {
			defer c.pool.memo.publish(a)
			outcome, err := c.train(ctx, p, config)
			if err == nil {
				a.fill(p, outcome)
			}
			return outcome, err
		}
		c.release(nil)
		if !waitFor(ctx, a.ready) {
			return Outcome{}, ctx.Err()
		}
		if a.weights != nil { // or else its caller gave up
			return a.copyTo(p), c.acquire(ctx)
		}
	}
}

func (c *caller) train(ctx context.Context, p *Problem, config Config) (Outcome, error) {
	if !fusable(config, p.Net.Sizes) {
		return Run(ctx, p, config)
	}
	s, err := newSession(p, config)
	if err != nil {
		return Outcome{}, err
	}
	if !s.done() {
		t := &task{ctx: ctx, session: s, fused: newFused(p, config, c.pool.overlaps.of), granted: make(chan struct{}), left: make(chan struct{})}
		c.release(t)
		if !waitFor(ctx, t.granted) {
			// A team may still be writing to the net.
			c.pool.change(func(p *Pool) {
				if p.withdraw(t) {
					p.dismiss(t)
				}
			})
			<-t.left
		}
		if c.await(ctx, t.granted) != nil || !s.done() {
			return Outcome{}, ctx.Err()
		}
	}
	return s.finish(), nil
}

// change runs f under the lock, and then hands out the idle cores.
func (p *Pool) change(f func(p *Pool)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f(p)
	for ; p.idle > 0; p.idle, p.handouts = p.idle-1, p.handouts+1 {
		if t := p.nextTeam(); t != nil {
			go p.train(t)
		} else if len(p.callers) > 0 {
			close(p.callers[0])
			p.callers = p.callers[1:]
		} else {
			return
		}
	}
}

// remove deletes v from the list, and reports whether it was there.
func remove[T comparable](list *[]T, v T) bool {
	i := slices.Index(*list, v)
	if i >= 0 {
		*list = slices.Delete(*list, i, i+1)
	}
	return i >= 0
}
