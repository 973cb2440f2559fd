package scale

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"time"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
)

// MaxProcesses is the most worker processes that a sweep starts.
const MaxProcesses = 512

// Processes is a Testbed on this machine. Each run gets a new coordinator on loopback, with an
// empty store in a temporary folder, and new worker processes.
type Processes struct {
	Program string   // poda, or a user's program that calls cli.Main
	Jobs    int      // of each worker
	Flags   []string // more for its worker command
}

func (p Processes) describe() string {
	return fmt.Sprintf("worker processes of %s each, on one machine with %s", count(p.Jobs, "job"), count(runtime.GOMAXPROCS(0), "core"))
}

func (Processes) prepare(_ context.Context, s study.Study, mostWorkers int) (study.Study, error) {
	if mostWorkers > MaxProcesses {
		return s, fmt.Errorf("%w: one machine starts at most %d", ErrTooFewWorkers, MaxProcesses)
	}
	return s, nil
}

func (p Processes) use(ctx context.Context, workers int, run func(context.Context, *client.Client) error) (err error) {
	dir, err := os.MkdirTemp("", "poda-scale-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	leader, err := coordinator.Start(ctx, coordinator.Options{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, leader.Close()) }()
	joinFile := filepath.Join(dir, coordinator.JoinFile)
	c, err := client.Dial(joinFile)
	if err != nil {
		return err
	}
	defer c.Close()

	var running sync.WaitGroup
	defer running.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	for range workers {
		running.Go(func() { stop(p.work(ctx, joinFile)) })
	}
	if err = awaitWorkers(ctx, c, workers); err == nil {
		err = run(ctx, c)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// work runs a worker until ctx ends, or else says why it stopped.
func (p Processes) work(ctx context.Context, joinFile string) error {
	args := []string{"worker", "--join", joinFile, "--jobs", strconv.Itoa(p.Jobs), "--log-level", "error"}
	cmd := exec.CommandContext(ctx, p.Program, append(args, p.Flags...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // so that it ends its plugins
	cmd.WaitDelay = time.Second                                           // and then it is killed, as it must be on Windows
	dieWithParent(cmd)
	output, err := cmd.CombinedOutput()
	if err == nil {
		return errors.New("a worker was stopped")
	}
	return fmt.Errorf("a worker ended: %w\n%.2000s", err, bytes.TrimSpace(output))
}

func awaitWorkers(ctx context.Context, c *client.Client, workers int) error {
	for {
		view, err := c.Cluster(ctx)
		if err != nil || len(view.Workers) >= workers {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}
