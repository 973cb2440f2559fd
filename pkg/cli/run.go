package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
)

type runFlags struct {
	placement
	dryRun, detach bool
	seed           uint64
	replicates     int
	plugins        pluginFlags
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run STUDY",
		Short: "Run a study to its verdicts and report",
		Long: `Run a study to its verdicts and report. STUDY is a YAML file, or one of the
names that "poda studies" lists.

Running again into the same folder resumes, and after an edit computes only the
cells that changed.`,
		Example: "  poda run silvestre2006-gaussian\n  poda run study.yaml --join state/join.json",
		Args:    asInUse,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return study.Builtins(), cobra.ShellCompDirectiveDefault
		},
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args[0], f) },
	}
	f.addFlags(cmd, "results/NAME")
	f.plugins.add(cmd)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "check the study and print its plan")
	cmd.Flags().BoolVar(&f.detach, "detach", false, "with --join, print the study's id and return")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "use this seed in place of the study's")
	cmd.Flags().IntVar(&f.replicates, "replicates", 0, "run this many replicates in place of the study's")
	return cmd
}

func (a *app) run(cmd *cobra.Command, name string, f runFlags) (err error) {
	ctx := cmd.Context()
	if f.detach && f.join == "" {
		return badInput(errors.New("--detach needs --join: only a cluster goes on without this process"))
	}
	if cmd.Flags().Changed("replicates") && f.replicates < 1 {
		return badInput(fmt.Errorf("--replicates must be at least 1, not %d", f.replicates))
	}
	if f.programs, err = f.plugins.parse(); err != nil {
		return err
	}
	defer closePlugins(f.programs)

	s, err := a.loadStudy(ctx, name, cell.Offers(f.programs))
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("seed") {
		s.Seed = f.seed
	}
	if f.replicates > 0 {
		s.Replicates = f.replicates
	}
	plan, err := s.Plan()
	if err != nil {
		return badInput(err)
	}
	a.advise(s)
	if f.out == "" {
		f.out = defaultFolder(s)
	}
	switch {
	case f.dryRun:
		if _, err := result.CheckFolder(f.out, s.Name); err != nil {
			return badInput(err)
		}
		return printPlan(a.stdout, s, plan, f.out)
	case f.detach:
		return a.submit(ctx, s, f.join)
	}
	return a.execute(ctx, s, f.placement, func(c *client.Client, id string, folder *result.Folder) error {
		return a.publish(ctx, c, id, s, folder)
	})
}

// loadStudy reads a study and its data, from a file or a built-in name.
func (a *app) loadStudy(ctx context.Context, name string, offers []string) (*study.Study, error) {
	s, err := study.Load(ctx, name, study.Env{Sources: a.dataSources(), Offers: offers})
	if err != nil {
		return nil, badInput(err)
	}
	s.Poda = Version
	return s, nil
}

// advise says what the user should know before the work starts.
func (a *app) advise(s *study.Study) {
	for i := range s.Datasets {
		for _, note := range s.Datasets[i].Facts().Notes {
			a.notef("%s: %s", s.Datasets[i].Name, note)
		}
	}
	if advice := analysis.Advice(len(s.Methods), s.Replicates, s.Tests == study.PaperTests); advice != "" {
		a.notef("%s", advice)
	}
}

// submit hands a study to a cluster and prints its id.
func (a *app) submit(ctx context.Context, s *study.Study, joinFile string) error {
	c, err := a.dial(joinFile)
	if err != nil {
		return err
	}
	defer c.Close()
	id, err := c.Submit(ctx, s)
	if err != nil {
		return refusal(err)
	}
	_, err = fmt.Fprintln(a.stdout, id)
	return err
}
