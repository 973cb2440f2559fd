package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/coordinator"
)

// minLease leaves a heartbeat of 20 ms.
const minLease = 200 * time.Millisecond

func (a *app) coordinatorCommand() *cobra.Command {
	var o coordinator.Options
	var logs logFlags
	cmd := &cobra.Command{
		Use:   "coordinator --state DIR",
		Short: "Start or restart a cluster's coordinator",
		Long: `A coordinator records studies and their results in its state folder, and hands cells to
workers. It writes join.json there, which is all that a worker or a client needs.

One coordinator is enough. For failover, start two more, each with an empty folder and
--peer naming the first one's peer.json.`,
		Example: `  poda coordinator --state cluster
  poda coordinator --state cluster --listen :7632
  poda coordinator --state second --listen :7632 --peer peer.json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if o.Log, err = logs.logger(a.stderr); err != nil {
				return err
			}
			if err := checkCoordinatorFlags(o); err != nil {
				return badInput(err)
			}
			return coordinate(cmd.Context(), o)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Dir, "state", "", "keep everything in this `DIR`, on a local disk")
	flags.StringVar(&o.Listen, "listen", coordinator.DefaultListen, "serve on this `HOST:PORT`; with no host, on every address; port 0 picks a free one")
	flags.StringVar(&o.Advertise, "advertise", "", "the `HOST[:PORT]` that others dial (default that of --listen, or this machine's name)")
	flags.StringVar(&o.PeerFile, "peer", "", "at the first start, become a voter of the cluster whose peer.json `FILE` this is")
	flags.StringVar(&o.Metrics, "metrics", "", "serve Prometheus metrics at /metrics on this `HOST:PORT`")
	flags.DurationVar(&o.Lease, "lease", coordinator.DefaultLease, "how long a silent worker keeps its cells; heartbeats come ten times as often")
	flags.Int64Var(&o.LogBytes, "log-bytes", coordinator.DefaultLogBytes, "take a snapshot when Raft's log has grown by this many bytes")
	logs.add(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("state"))
	return cmd
}

func checkCoordinatorFlags(o coordinator.Options) error {
	for flag, address := range map[string]string{"--listen": o.Listen, "--metrics": o.Metrics} {
		if _, _, err := net.SplitHostPort(address); err != nil && address != "" {
			return fmt.Errorf("%s must be HOST:PORT or :PORT, not %q", flag, address)
		}
	}
	switch {
	case o.Dir == "":
		return errors.New("--state must name a folder")
	case o.Lease < minLease || o.Lease > 24*time.Hour:
		return fmt.Errorf("--lease must be from %v to 24h, not %v", minLease, o.Lease)
	case o.LogBytes < 1:
		return fmt.Errorf("--log-bytes must be above 0, not %d", o.LogBytes)
	}
	return nil
}

func coordinate(ctx context.Context, o coordinator.Options) error {
	c, err := coordinator.Start(ctx, o)
	if err != nil {
		return storeRefusal(err)
	}
	o.Log.Info("serving", "id", c.ID(), "address", c.Address(), "join", filepath.Join(o.Dir, coordinator.JoinFile))
	select {
	case <-ctx.Done():
	case <-c.Done():
	}
	return c.Close()
}

// storeRefusal marks the errors that come of naming the wrong folder or file.
func storeRefusal(err error) error {
	if errors.Is(err, coordinator.ErrPeerFile) || errors.Is(err, coordinator.ErrLocked) || errors.Is(err, coordinator.ErrNoStore) {
		return badInput(err)
	}
	return err
}
