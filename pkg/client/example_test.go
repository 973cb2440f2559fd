package client_test

import (
	"context"
	"fmt"
	"os"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/study"
)

// A client of a real cluster comes from Dial. This one has a coordinator in the same process.
func ExampleClient() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "store")
	defer os.RemoveAll(dir)
	local, connect, err := coordinator.StartLocal(dir)
	if err != nil {
		panic(err)
	}
	defer local.Close()
	c := &client.Client{Link: connect()}
	defer c.Close()

	s, _ := study.Parse("xor.yaml", []byte("{replicates: 3, datasets: [{generate: xor}], methods: [control, saliency]}"))
	id, err := c.Submit(ctx, s)
	if err != nil {
		panic(err)
	}
	p, _ := c.Progress(ctx, id)
	fmt.Println(p.Name, p.State, p.Total, p.Waiting)
	p, _ = c.Cancel(ctx, id)
	fmt.Println(p.State)
	// Output:
	// xor running 6 cells wait for a worker
	// cancelled
}
