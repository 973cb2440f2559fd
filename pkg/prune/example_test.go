package prune_test

import (
	"context"
	"fmt"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
)

func ExampleRun() {
	// XOR needs an OR and an AND neuron; this net has the OR twice.
	net := &mlp.Net{
		Sizes: []int{2, 3, 1}, Acts: []mlp.Activation{mlp.Logistic, mlp.Logistic},
		W: []float32{8, 8, -4, 8, 8, -4, 8, 8, -12, 5, 5, -10, -5},
	}
	xor := &dataset.Set{X: []float32{0, 0, 0, 1, 1, 0, 1, 1}, Y: []float32{0, 1, 1, 0}, Class: []int32{0, 1, 1, 0}, Rows: 4, In: 2, Out: 1}

	choice, err := prune.Run(context.Background(), "weighted-least-squares", nil, prune.Job{
		Net: net, Train: xor, Select: prune.Tolerance(0),
		Record: func(s prune.Step) { fmt.Println(s.Net.Sizes, "right:", s.After.Train == 0) },
	})
	fmt.Println("chose", choice.Net.Sizes, err)
	// Output:
	// [2 3 1] right: true
	// [2 2 1] right: true
	// [2 1 1] right: false
	// chose [2 2 1] <nil>
}
