package cli

import (
	"context"
	"errors"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/worker"
)

// startLocal runs a coordinator on the store in storeDir, and one worker, in this
// process and with no port. Stop records the cells that have finished and ends both.
func (a *app) startLocal(ctx context.Context, storeDir string, o cell.Options) (c *client.Client, stop func() error, err error) {
	local, connect, err := coordinator.StartLocal(storeDir)
	if err != nil {
		return nil, nil, storeRefusal(err)
	}
	ctx, cancel := context.WithCancel(ctx)
	link, worked := connect(), make(chan struct{})
	go func() {
		defer close(worked)
		if err := worker.Run(ctx, link, worker.Options{Name: "local", Jobs: o.Jobs, Memory: a.availableMemory(), Plugins: o.Plugins}); err != nil {
			local.Fail(err) // no other worker will come, so the client must hear of it
		}
	}()
	c = &client.Client{Link: connect(), Arithmetic: cell.Arithmetic()}
	return c, func() error {
		cancel()
		<-worked
		return errors.Join(c.Close(), link.Close(), local.Close())
	}, nil
}
