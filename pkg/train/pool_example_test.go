package train_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/sync/errgroup"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// Each caller is plain sequential code, and the pool trains their nets in step on one core.
func ExamplePool() {
	xor := &dataset.Set{
		X: []float32{0, 0, 0, 1, 1, 0, 1, 1}, Y: []float32{0, 1, 1, 0},
		Class: []int32{0, 1, 1, 0}, Rows: 4, In: 2, Out: 1,
	}
	config := train.Silvestre2006()
	config.GradientNorm = 0

	ctx, pool := context.Background(), train.NewPool(1)
	percentWrong := make([]float64, 4)
	var callers errgroup.Group
	for i := range percentWrong {
		callers.Go(func() (err error) {
			net := mlp.New([]int{2, 6 + i, 1}, []mlp.Activation{mlp.Logistic, mlp.Logistic})
			net.Init(mlp.Uniform, 1, rand.New(rand.NewPCG(1, 1)))
			waitErr := pool.Do(ctx, func(run train.Runner) {
				_, err = run(ctx, &train.Problem{Net: net, Train: xor}, config)
				percentWrong[i] = train.Error(new(mlp.Workspace), net, xor)
			})
			return errors.Join(waitErr, err)
		})
	}
	err := callers.Wait()
	fmt.Println(err, percentWrong)
	// Output: <nil> [0 0 0 0]
}
