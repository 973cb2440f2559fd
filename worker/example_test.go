package worker_test

import (
	"context"
	"fmt"
	"os"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/worker"
)

// A link to a real cluster comes from wire.NewLink. This one leads to a coordinator in the same process.
func ExampleRun() {
	dir, _ := os.MkdirTemp("", "store")
	defer os.RemoveAll(dir)
	local, connect, err := coordinator.StartLocal(dir)
	if err != nil {
		panic(err)
	}
	defer local.Close()
	c := &client.Client{Link: connect()}
	defer c.Close()

	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- worker.Run(ctx, c.Link, worker.Options{Jobs: 2}) }()

	s, _ := study.Parse("xor.yaml", []byte("{replicates: 3, datasets: [{generate: xor}], methods: [control]}"))
	id, _ := c.Submit(ctx, s)
	var last client.Progress
	err = c.Follow(ctx, id, func(p client.Progress) { last = p })
	stop()
	fmt.Println(last.Done, err, <-ended)
	// Output: 3 <nil> <nil>
}
