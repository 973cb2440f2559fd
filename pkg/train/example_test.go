package train_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func ExampleRun() {
	xor := &dataset.Set{
		X: []float32{0, 0, 0, 1, 1, 0, 1, 1}, Y: []float32{0, 1, 1, 0}, Class: []int32{0, 1, 1, 0},
		Rows: 4, In: 2, Out: 1,
	}
	net := mlp.New([]int{2, 8, 1}, []mlp.Activation{mlp.Tanh, mlp.Logistic})
	net.Init(mlp.Glorot, 1, rand.New(rand.NewPCG(1, 0)))

	if _, err := train.Run(context.Background(), &train.Problem{Net: net, Train: xor}, train.Defaults(train.Auto)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f%% wrong\n", train.Error(new(mlp.Workspace), net, xor))
	// Output: 0% wrong
}
