package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/client"
)

func (a *app) resultsCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "results ID --join FILE",
		Short: "Fetch a study's results from a cluster, whole or as far as they go",
		Args:  asInUse,
	}
	cmd.Flags().StringVar(&out, "out", "", "write the results into this `DIR` (default results/NAME)")
	return onCluster(cmd, func(c *client.Client, args []string) error {
		p, err := c.Progress(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		if p.Done+p.Failed < p.Total {
			a.notef("%s is %s, so these results are partial: %d of %d cells", p.Name, p.State, p.Done, p.Total)
		}
		if len(p.Conflicts) > 0 {
			a.notef("Workers disagreed on some cells of %s; `poda status %s` names them", p.Name, p.ID)
		}
		return a.fetch(cmd.Context(), c, p.ID, out)
	})
}

func (a *app) cancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel ID --join FILE",
		Short: "Stop a study on a cluster; submitting it again resumes it",
		Args:  asInUse,
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		p, err := c.Cancel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		outcome := "is cancelled"
		if p.State != client.Cancelled {
			outcome = "had already ended"
		}
		_, err = fmt.Fprintf(a.stdout, "%s (%s) %s, with %d of %d cells recorded\n", p.Name, p.ID, outcome, p.Done, p.Total)
		return err
	})
}

func (a *app) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete ID --join FILE",
		Short: "Forget a study on a cluster, and free what no other study uses",
		Args:  asInUse,
	}
	return onCluster(cmd, func(c *client.Client, args []string) error {
		p, err := c.Progress(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		freed, err := c.Delete(cmd.Context(), p.ID)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(a.stdout, "%s (%s) is deleted, which freed %.1f MB\n", p.Name, p.ID, float64(freed)/1e6)
		return err
	})
}
