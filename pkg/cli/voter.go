package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/wire"
)

func (a *app) voterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "voter",
		Short: "Remove a coordinator from its cluster, or recover a cluster that has lost its majority",
		Long:  `Remove a coordinator, or recover a cluster. "poda coordinator --peer" adds one, and "poda status" lists them.`,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.removeVoterCommand(), a.recoverVoterCommand())
	return cmd
}

func (a *app) removeVoterCommand() *cobra.Command {
	var peerFile string
	cmd := &cobra.Command{
		Use:   "remove ID|ADDRESS --peer FILE",
		Short: "Take a coordinator, live or dead, out of its cluster",
		Args:  asInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			link, err := wire.NewLink(peerFile, true)
			if err != nil {
				return badInput(err)
			}
			defer link.Close()
			link.Patience = patience
			if err := (&client.Client{Link: link}).RemoveVoter(cmd.Context(), args[0]); err != nil {
				return refusal(err)
			}
			_, err = fmt.Fprintf(a.stdout, "%s is no longer a voter\n", args[0])
			return err
		},
	}
	cmd.Flags().StringVar(&peerFile, "peer", "", "the cluster's peer.json `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("peer"))
	return cmd
}

func (a *app) recoverVoterCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "recover --state DIR",
		Short: "Make a stopped coordinator the only voter of its cluster",
		Long: `Make a stopped coordinator the only voter of its cluster, when a majority is lost for good.
Cells whose results only the lost ones had are computed again.

The other coordinators must never start again from their state folders. Replace them
with new ones, each with an empty folder and --peer.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if err := coordinator.Recover(dir); err != nil {
				return storeRefusal(err)
			}
			_, err := fmt.Fprintf(a.stdout, "%s is now its cluster's only voter; start it with poda coordinator --state\n", dir)
			return err
		},
	}
	cmd.Flags().StringVar(&dir, "state", "", "the surviving coordinator's state `DIR`")
	cobra.CheckErr(cmd.MarkFlagRequired("state"))
	return cmd
}
