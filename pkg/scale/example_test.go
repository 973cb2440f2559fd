package scale_test

import (
	"fmt"
	"time"

	"github.com/poda-mlp/poda/pkg/scale"
)

// In a weak sweep the ideal is a constant time. Here four times the work took a quarter longer.
func ExampleResult() {
	r := scale.Result{Weak: true, Points: []scale.Point{
		{Workers: 2, Cells: 100, Times: []time.Duration{8 * time.Second, 30 * time.Second, 7 * time.Second}},
		{Workers: 8, Cells: 400, Times: []time.Duration{9 * time.Second, 11 * time.Second}},
	}}
	for _, p := range r.Points {
		fmt.Println(p.Workers, p.Seconds(), p.Throughput(), r.SpeedUp(p), r.Efficiency(p))
	}
	// Output:
	// 2 8 12.5 1 1
	// 8 10 40 3.2 0.8
}
