package mlp_test

import (
	"fmt"

	"github.com/poda-mlp/poda/pkg/mlp"
)

func ExampleWorkspace_Forward() {
	xor := mlp.New([]int{2, 2, 1}, []mlp.Activation{mlp.ReLU, mlp.Linear})
	copy(xor.Layer(0).Row(0), []float32{1, 1, 0})
	copy(xor.Layer(0).Row(1), []float32{1, 1, -1})
	copy(xor.Layer(1).Row(0), []float32{1, -2, 0})

	var w mlp.Workspace
	fmt.Println(w.Forward(xor, []float32{0, 0, 0, 1, 1, 0, 1, 1}, 4))
	// Output: [0 1 1 0]
}
