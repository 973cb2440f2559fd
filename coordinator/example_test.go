package coordinator_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/client"
)

func ExampleStart() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "state")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	voter, err := coordinator.Start(ctx, coordinator.Options{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		panic(err)
	}
	defer voter.Close()

	c, err := client.Dial(filepath.Join(dir, coordinator.JoinFile))
	if err != nil {
		panic(err)
	}
	defer c.Close()
	cluster, err := c.Cluster(ctx)
	fmt.Println(len(cluster.Coordinators), cluster.Coordinators[0].Leader, err)
	// Output: 1 true <nil>
}
