// Package scale measures how a study's throughput grows with the number of workers.
package scale

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/wire"
)

// Limits of a sweep.
const (
	MaxWorkers = 10_000
	MaxRepeats = 1000
)

// A Sweep runs a study on each of several numbers of workers.
type Sweep struct {
	Study   *study.Study
	Workers []int // the smallest is the baseline
	Repeats int   // of each number, whose median time counts
	// Weak scaling makes the replicates grow in proportion to the workers, from the study's
	// own at the baseline. Strong scaling keeps the study as it is.
	Weak bool
}

// A Testbed is where a sweep runs.
type Testbed interface {
	// use calls run with the client of a cluster on which a study gets so many
	// workers, and has none of its cells recorded.
	use(ctx context.Context, workers int, run func(context.Context, *client.Client) error) error
	// prepare returns the study as it is to be submitted.
	prepare(ctx context.Context, s study.Study, mostWorkers int) (study.Study, error)
	describe() string
}

// A Point is what was measured with one number of workers.
type Point struct {
	Workers, Cells int
	Times          []time.Duration // from submission to the last cell's record, in the order of the runs
}

// Check reports why the sweep cannot run.
func (s Sweep) Check() error {
	switch {
	case len(s.Workers) == 0:
		return errors.New("a sweep needs numbers of workers, such as 1,2,4")
	case slices.Min(s.Workers) < 1 || slices.Max(s.Workers) > MaxWorkers:
		return fmt.Errorf("each number of workers must be from 1 to %d", MaxWorkers)
	case s.Repeats < 1 || s.Repeats > MaxRepeats:
		return fmt.Errorf("repeats must be from 1 to %d, not %d", MaxRepeats, s.Repeats)
	}
	_, err := s.sized(*s.Study, slices.Max(s.Workers)).Plan()
	return err
}

// sized returns the study that so many workers get.
func (s Sweep) sized(base study.Study, workers int) *study.Study {
	if least := slices.Min(s.Workers); s.Weak {
		base.Replicates = (base.Replicates*workers + least - 1) / least
	}
	return &base
}

// Run measures the sweep, and calls update with a point after each of its runs. The repeats
// are rounds over all the numbers, so that a drift in the machines' speed falls on all alike.
func (s Sweep) Run(ctx context.Context, bed Testbed, update func(Point)) (*Result, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	base, err := bed.prepare(ctx, *s.Study, slices.Max(s.Workers))
	if err != nil {
		return nil, err
	}
	r := &Result{Name: s.Study.Name, Weak: s.Weak, Testbed: bed.describe()}
	for _, workers := range slices.Compact(slices.Sorted(slices.Values(s.Workers))) {
		r.Points = append(r.Points, Point{Workers: workers})
	}
	digests := map[int]string{} // by the number of cells
	for range s.Repeats {
		for i := range r.Points {
			p := &r.Points[i]
			err := bed.use(ctx, p.Workers, func(ctx context.Context, c *client.Client) error {
				return p.measure(ctx, c, s.sized(base, p.Workers), digests)
			})
			if err != nil {
				return nil, fmt.Errorf("with %s: %w", count(p.Workers, "worker"), err)
			}
			update(*p)
		}
	}
	return r, nil
}

// measure adds one run's time, if that run computed every cell and got the results of the runs before it.
func (p *Point) measure(ctx context.Context, c *client.Client, s *study.Study, digests map[int]string) error {
	id, err := c.Submit(ctx, s)
	if err != nil {
		return err
	}
	var last client.Progress
	if err := follow(ctx, c, id, p.Workers, &last); err != nil {
		return err
	}
	if last.Reused > 0 {
		return fmt.Errorf("%d of the cells were already recorded, so the time would mean nothing", last.Reused)
	}
	digest, err := digestResults(ctx, c, id)
	if err != nil {
		return err
	}
	if earlier, ok := digests[last.Total]; ok && digest != earlier {
		return errors.New("the results differ from those of an earlier run: a method is not repeatable, or the workers' arithmetic differs")
	}
	digests[last.Total] = digest
	p.Cells, p.Times = last.Total, append(p.Times, last.Ended.Sub(last.Submitted))
	return nil
}

// follow waits for a study's end, unless it has fewer workers than it is timed for.
func follow(ctx context.Context, c *client.Client, id string, workers int, last *client.Progress) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := c.Follow(ctx, id, func(now client.Progress) {
		switch *last = now; {
		case now.State != client.Running:
		case now.Waiting != "":
			stop(errors.New(now.Waiting))
		case now.Workers != workers:
			stop(fmt.Errorf("the study has %s: one has left, or cannot compute it", count(now.Workers, "worker")))
		}
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func digestResults(ctx context.Context, c *client.Client, id string) (string, error) {
	h := sha256.New()
	err := c.Records(ctx, id, func(index int, r result.Record) error {
		if r.Status == cell.Failed {
			return fmt.Errorf("cell %d failed: %s", index, r.Message)
		}
		return binary.Write(h, binary.LittleEndian, wire.Digest(wire.FromRecord(r)))
	})
	return string(h.Sum(nil)), err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
