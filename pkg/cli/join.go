package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/client"
)

// patience outlasts an election, and is as long as someone at a terminal will wait.
const patience = 10 * time.Second

func addJoinFlag(cmd *cobra.Command, file *string) {
	cmd.Flags().StringVar(file, "join", "", "the cluster's join.json `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("join"))
}

// onCluster gives a command the flag --join, and has it run with a client of that cluster.
func onCluster(cmd *cobra.Command, run func(c *client.Client, args []string) error) *cobra.Command {
	var join string
	addJoinFlag(cmd, &join)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := client.Dial(join)
		if err != nil {
			return badInput(err)
		}
		defer c.Close()
		c.Patience = patience
		return refusal(run(c, args))
	}
	return cmd
}

// refusal marks a coordinator's refusal of a study, id or token as the user's to mend.
func refusal(err error) error {
	if client.BadInput(err) {
		return badInput(err)
	}
	return err
}
