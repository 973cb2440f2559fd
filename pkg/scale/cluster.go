package scale

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
)

// ErrTooFewWorkers means that a testbed cannot give a sweep its largest number of workers.
var ErrTooFewWorkers = errors.New("too few workers")

// tidyTime bounds the wait for a cluster that is down when a run's study is to be removed.
const tidyTime = 10 * time.Second

// Cluster is a Testbed on a running cluster, which must have nothing else to do. Each run is
// confined to some of its workers.
//
// A cluster reuses every cell that it has recorded. So the sweep's study gets a name and a
// seed of its own, and is deleted after each run.
type Cluster struct {
	Client *client.Client

	name string
	jobs []int // of the workers
}

func (c *Cluster) describe() string {
	jobs := count(slices.Max(c.jobs), "job")
	if least := slices.Min(c.jobs); least < slices.Max(c.jobs) {
		jobs = fmt.Sprintf("%d to %s", least, jobs)
	}
	return fmt.Sprintf("a cluster's workers of %s each", jobs)
}

func (c *Cluster) prepare(ctx context.Context, s study.Study, mostWorkers int) (study.Study, error) {
	view, err := c.Client.Cluster(ctx)
	if err != nil {
		return s, err
	}
	if len(view.Workers) < mostWorkers {
		return s, fmt.Errorf("%w: the sweep needs %d, and the cluster has %d", ErrTooFewWorkers, mostWorkers, len(view.Workers))
	}
	for _, w := range view.Workers {
		c.jobs = append(c.jobs, w.Jobs)
	}
	s.Seed = rand.Uint64() >> 12
	s.Name = fmt.Sprintf("scale-%x", s.Seed)
	c.name = s.Name
	return s, nil
}

func (c *Cluster) use(ctx context.Context, workers int, run func(context.Context, *client.Client) error) error {
	studies, err := c.Client.Studies(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(studies, func(p client.Progress) bool { return p.State == client.Running }); i >= 0 {
		return fmt.Errorf("study %s is running, and would share the workers; wait for it or cancel it", studies[i].Name)
	}
	confined := *c.Client
	confined.MaxWorkers = workers
	return errors.Join(run(ctx, &confined), c.remove(ctx))
}

// remove deletes the run's study, even after an interruption.
func (c *Cluster) remove(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
	defer cancel()
	_, err := c.Client.Cancel(ctx, c.name)
	if err == nil {
		_, err = c.Client.Delete(ctx, c.name)
	}
	if err != nil && !client.BadInput(err) { // that is, unless it was never submitted
		return fmt.Errorf("study %s is left in the cluster: %w", c.name, err)
	}
	return nil
}
