package cli

import (
	"fmt"
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/worker"
)

func (a *app) workerCommand() *cobra.Command {
	var o worker.Options
	var join string
	var megabytes int64
	var logs logFlags
	var plugins pluginFlags
	cmd := &cobra.Command{
		Use:   "worker --join FILE",
		Short: "Compute a cluster's cells until stopped",
		Long: `A worker dials the coordinators named in join.json, and needs no shared folder and no open
port. It waits out any outage. On SIGTERM or Ctrl-C it hands in its results and gives
back the cells that it has not finished.`,
		Example: "  poda worker --join cluster/join.json --jobs 8 --idle 5m",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := a.completeWorkerOptions(&o, megabytes); err != nil {
				return badInput(err)
			}
			if o.Log, err = logs.logger(a.stderr); err != nil {
				return err
			}
			if o.Plugins, err = plugins.parse(); err != nil {
				return err
			}
			defer closePlugins(o.Plugins)
			c, err := client.Dial(join)
			if err != nil {
				return badInput(err)
			}
			defer c.Close()
			// Left to itself, Go would spin and collect garbage on cores that are another worker's.
			runtime.GOMAXPROCS(min(o.Jobs, runtime.GOMAXPROCS(0)))
			c.Waiting = func(err error) { o.Log.Warn("waiting for a coordinator", "error", err) }
			return refusal(worker.Run(cmd.Context(), c.Link, o))
		},
	}
	addJoinFlag(cmd, &join)
	flags := cmd.Flags()
	flags.IntVar(&o.Jobs, "jobs", runtime.GOMAXPROCS(0), "cores to use")
	flags.StringVar(&o.Name, "name", "", "its name in the status and in timings.csv (default HOST:PID)")
	flags.Int64Var(&megabytes, "memory", 0, "the `MB` that its cells may use at once (default all that the machine or the job allows)")
	flags.DurationVar(&o.Idle, "idle", 0, "exit after this long without a cell (default never)")
	flags.DurationVar(&o.Stall, "stall", worker.DefaultStall, "give up on a cell that does not finish an epoch in this long")
	plugins.add(cmd)
	logs.add(cmd)
	return cmd
}

func (a *app) completeWorkerOptions(o *worker.Options, megabytes int64) error {
	switch {
	case o.Jobs < 1 || o.Jobs > maxJobs:
		return fmt.Errorf("--jobs must be from 1 to %d, not %d", maxJobs, o.Jobs)
	case megabytes < 0 || megabytes > 1e9:
		return fmt.Errorf("--memory is in MB, and cannot be %d", megabytes)
	case o.Idle < 0 || o.Stall <= 0:
		return fmt.Errorf("--idle and --stall must be above 0, not %v and %v", o.Idle, o.Stall)
	}
	if o.Memory = megabytes * 1e6; megabytes == 0 {
		o.Memory = a.availableMemory()
	}
	if o.Name == "" {
		host, _ := os.Hostname() // the name is only for people
		o.Name = fmt.Sprintf("%s:%d", host, os.Getpid())
	}
	return nil
}
