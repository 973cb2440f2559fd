package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/plugin"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

// maxJobs is above any machine's cores.
const maxJobs = 4096

// A placement says where a study runs and where its results go.
type placement struct {
	out, join string
	jobs      int
	programs  []*plugin.Program
}

func (p *placement) addFlags(cmd *cobra.Command, defaultOut string) {
	cmd.Flags().StringVar(&p.out, "out", "", "write the results into this `DIR` (default "+defaultOut+")")
	cmd.Flags().IntVar(&p.jobs, "jobs", runtime.GOMAXPROCS(0), "cores to use, without --join")
	cmd.Flags().StringVar(&p.join, "join", "", "run on the cluster that this join.json `FILE` names")
}

// dial returns a client that waits out any outage of the cluster, and says so.
func (a *app) dial(joinFile string) (*client.Client, error) {
	c, err := client.Dial(joinFile)
	if err != nil {
		return nil, badInput(err)
	}
	c.Waiting = func(err error) { a.notef("waiting for the cluster: %v", err) }
	return c, nil
}

// execute runs a study to its end, and calls collect while its coordinator is still at hand.
func (a *app) execute(ctx context.Context, s *study.Study, p placement, collect func(c *client.Client, id string, folder *result.Folder) error) (err error) {
	if p.jobs < 1 || p.jobs > maxJobs {
		return badInput(fmt.Errorf("--jobs must be from 1 to %d, not %d", maxJobs, p.jobs))
	}
	var c *client.Client
	if p.join != "" {
		if c, err = a.dial(p.join); err != nil {
			return err
		}
		defer c.Close()
	}
	folder, err := result.OpenFolder(p.out, s.Name)
	if err != nil {
		return badInput(err)
	}
	if c == nil {
		var stop func() error
		if c, stop, err = a.startLocal(ctx, folder.Store(), cell.Options{Jobs: p.jobs, Plugins: p.programs}); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, stop()) }()
	}

	var conflicts []client.Conflict
	id, err := c.Submit(ctx, s)
	if err == nil {
		bar := newProgress(a.stderr, s.Name)
		err = c.Follow(ctx, id, bar.update)
		bar.finish()
		conflicts = bar.last.Conflicts
	}
	if err == nil {
		err = collect(c, id, folder)
	}
	switch {
	case err == nil && len(conflicts) > 0:
		return fmt.Errorf("workers disagreed on %d of the cells, so one of them computes wrongly; poda status %s names them", len(conflicts), id)
	case err == nil || ctx.Err() == nil:
		return refusal(err)
	case p.join != "" && id != "":
		return fmt.Errorf("interrupted; study %s goes on in the cluster, and the same command follows it again", id)
	}
	return errors.New("interrupted; the finished cells are kept, and the same command resumes")
}
