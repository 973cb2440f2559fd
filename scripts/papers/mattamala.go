package main

import (
	"fmt"
	"slices"
)

// mattamala checks medians over the starts against the paper's single runs.
func mattamala(r *run) (c claims) {
	const outputs = 6155 * 10 // training rows × classes
	for _, p := range []struct {
		neurons, iterations, seconds int
		accuracy, mse                float64
		accepted                     span
	}{
		{1, 65, 35, 38.70, 0.0784, atMost(50)},
		{5, 35, 59, 84.99, 0.0186, span{75, 95}},
		{13, 25, 109, 98.32, 0.000528, span{97.3, 99.3}},
		{20, 23, 156, 98.14, 0.000357, span{97.3, 99.3}},
		{26, 24, 212, 89.09, 0.0105, atLeast(97.3)},
	} {
		what, cells := fmt.Sprintf("M = %d: ", p.neurons), r.cells.where("neurons", p.neurons)
		errs, method := cells.column("test_error"), cells[0]["method"]
		c.check(what+"accuracy, %", fmt.Sprintf("%.2f", p.accuracy), "%.2f", 100-median(errs), p.accepted)
		c.show(what+"worst and best accuracy", "", fmt.Sprintf("%.1f, %.1f", 100-slices.Max(errs), 100-slices.Min(errs)))
		if published := fmt.Sprint(p.iterations); p.neurons >= 13 {
			c.check(what+"iterations", published, "%.0f", cells.median("epochs"), span{15, 40})
		} else {
			c.show(what+"iterations", published, fmt.Sprint(cells.median("epochs")))
		}
		// The loss is half the squared error on ±1 targets, and the paper's is the whole on 0/1.
		mse := r.steps.where("method", method).median("loss") / 2 / outputs
		c.show(what+"training MSE", fmt.Sprint(p.mse), fmt.Sprintf("%.3g", mse))
		c.show(what+"seconds", fmt.Sprint(p.seconds), fmt.Sprintf("%.2g", r.timings.where("method", method).median("seconds")))
	}
	return c
}
