package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/scale"
)

type scaleFlags struct {
	scale.Sweep
	out, join string
	jobs      int
	plugins   pluginFlags
}

func (a *app) scaleCommand() *cobra.Command {
	var f scaleFlags
	cmd := &cobra.Command{
		Use:   "scale STUDY --workers 1,2,4",
		Short: "Measure how a study's speed grows with the workers",
		Long: `Run a study on each number of workers, and report throughput, speed-up and efficiency as a
table, a CSV file and a plot. Every run computes every cell, and must give the same results.

The workers are new processes on this machine or, with --join, some of a cluster's.`,
		Example: "  poda scale silvestre2006-gaussian --workers 1,2,4\n  poda scale study.yaml --workers 8,16,32 --weak --join state/join.json",
		Args:    asInUse,
		RunE:    func(cmd *cobra.Command, args []string) error { return a.scale(cmd.Context(), args[0], f) },
	}
	flags := cmd.Flags()
	flags.IntSliceVar(&f.Workers, "workers", nil, "the `NUMBERS` of workers; the smallest is the baseline")
	flags.BoolVar(&f.Weak, "weak", false, "let the replicates grow in proportion to the workers")
	flags.IntVar(&f.Repeats, "repeats", 3, "runs for each number of workers; the median counts")
	flags.IntVar(&f.jobs, "jobs", 1, "cores for each worker, without --join")
	flags.StringVar(&f.join, "join", "", "use the workers of the cluster that this join.json `FILE` names")
	flags.StringVar(&f.out, "out", "", "write the report into this `DIR` (default results/NAME-scale)")
	f.plugins.add(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("workers"))
	cmd.MarkFlagsMutuallyExclusive("jobs", "join")
	return cmd
}

func (a *app) scale(ctx context.Context, name string, f scaleFlags) (err error) {
	programs, err := f.plugins.parse()
	if err != nil {
		return err
	}
	if f.Study, err = a.loadStudy(ctx, name, cell.Offers(programs)); err != nil {
		return err
	}
	if err := f.Check(); err != nil {
		return badInput(err)
	}
	if f.out == "" {
		f.out = defaultFolder(f.Study) + "-scale"
	}
	owner := "poda scale " + f.Study.Name // so that neither this nor a run overwrites the other's folder
	if _, err := result.CheckFolder(f.out, owner); err != nil {
		return badInput(err)
	}
	measured, err := a.sweep(ctx, f)
	switch {
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted")
	case errors.Is(err, scale.ErrTooFewWorkers):
		return badInput(err)
	case err != nil:
		return refusal(err)
	}
	page := measured.Document()
	if _, err := a.stdout.Write(page.Text()); err != nil {
		return err
	}
	folder, err := result.OpenFolder(f.out, owner)
	if err == nil {
		err = folder.Publish(page.Save)
	}
	if err == nil {
		a.notef("The report is %s", filepath.Join(f.out, "report.html"))
	}
	return err
}

func (a *app) sweep(ctx context.Context, f scaleFlags) (*scale.Result, error) {
	update := func(p scale.Point) {
		a.notef("workers: %d, run %d of %d: %d cells in %.3f s", p.Workers, len(p.Times), f.Repeats, p.Cells, p.Times[len(p.Times)-1].Seconds())
	}
	if f.join != "" {
		c, err := a.dial(f.join)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		c.Patience = patience
		return f.Run(ctx, &scale.Cluster{Client: c}, update)
	}
	if f.jobs < 1 || f.jobs > maxJobs {
		return nil, badInput(fmt.Errorf("--jobs must be from 1 to %d, not %d", maxJobs, f.jobs))
	}
	if wanted, cores := slices.Max(f.Workers)*f.jobs, runtime.GOMAXPROCS(0); wanted > cores {
		a.notef("The largest run wants %d cores and there are %d, so its workers will share them.", wanted, cores)
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	bed := scale.Processes{Program: program, Jobs: f.jobs, Flags: []string{"--plugin-timeout", f.plugins.timeout.String()}}
	for _, value := range f.plugins.values {
		bed.Flags = append(bed.Flags, "--plugin", value)
	}
	return f.Run(ctx, bed, update)
}
