// Command simulate joins simulated workers to a cluster: each is poda's own worker, with its
// own connection, whose cells only sleep. Their results are made up, so the cluster must be
// one that is thrown away; it is refused unless it has no studies.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/worker"
)

// detailBytes is about the size of a small net with its pruning path.
const detailBytes = 2 << 10

type sleeper time.Duration

func (sleeper) Offers() []string { return nil }

func (s sleeper) Run(ctx context.Context, _ cell.Spec, _ cell.Result) (cell.Result, error) {
	select {
	case <-time.After(time.Duration(s)):
		return cell.Result{Summary: cell.Summary{Status: cell.OK}, Detail: make([]byte, detailBytes)}, nil
	case <-ctx.Done():
		return cell.Result{}, ctx.Err()
	}
}

func main() {
	join, workers, each := flag.String("join", "", "join.json"), flag.Int("workers", 1000, "how many"), flag.Duration("cell", time.Second, "time of each cell")
	flag.Parse()
	ctx := context.Background()
	if studies, err := dial(*join).Studies(ctx); err != nil || len(studies) > 0 {
		log.Fatalf("the cluster must be new; it has %d studies (error: %v)", len(studies), err)
	}
	ended := make(chan error)
	for i := range *workers {
		o := worker.Options{Name: fmt.Sprint("simulated-", i), NewRunner: func(cell.Options) worker.Runner { return sleeper(*each) }}
		go func() { ended <- worker.Run(ctx, dial(*join).Link, o) }()
	}
	log.Fatal(<-ended)
}

func dial(joinFile string) *client.Client {
	c, err := client.Dial(joinFile)
	if err != nil {
		log.Fatal(err)
	}
	return c
}
