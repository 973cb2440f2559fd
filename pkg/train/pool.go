package train

import "context"

// A Pool shares some cores among callers who train nets.
type Pool struct{ cores chan struct{} }

// NewPool returns a pool in which at most jobs cores compute at once.
func NewPool(jobs int) *Pool { return &Pool{make(chan struct{}, max(1, jobs))} }

// Do runs f on the caller's goroutine while holding a core. The Runner that f
// is given computes the same bits as Run.
func (p *Pool) Do(ctx context.Context, f func(run Runner)) error {
	select {
	case p.cores <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-p.cores }()
	f(Run)
	return nil
}

// Lanes returns how many problems of this kind one core wants at once.
func Lanes(c Config, sizes []int) int {
	if c.Algorithm != Backprop || len(sizes) != 3 {
		return 1
	}
	return 32
}
