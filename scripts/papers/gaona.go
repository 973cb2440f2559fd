package main

import (
	"fmt"
	"math"
	"slices"
)

// gaona checks medians over the starts against the paper's single runs.
func gaona(r *run) (c claims) {
	const weights = 17
	rms := func(nets rows) float64 { return math.Sqrt(2 * nets.median("loss") / 4) }
	right := func(nets rows) float64 { return nets.percent(nets.where("train_error", 0)) }

	small := r.steps.where("method", "backprop-2")
	c.check("2-2-1: starts that solve XOR, %", "", "%.0f", right(small), atLeast(75))
	c.check("2-2-1: RMS error", "0.0114", "%.4f", rms(small), atMost(0.03))
	c.check("Decay: RMS error", "0.054", "%.4f", rms(r.steps.where("method", "decay")), span{0.04, 0.10})
	c.show("Decay, two neurons dropped: starts still right, %", "", fmt.Sprintf("%.0f", right(r.cells.where("method", "decay-cut"))))
	for _, p := range []struct {
		what, method, rms string
		out               span
	}{{"OBS: ", "obs", "0.012", span{7, 9}}, {"Decay and OBS: ", "decay-obs", "0.0521", span{7, 10}}} {
		nets := lastRight(r.steps.where("method", p.method))
		c.check(p.what+"weights removed", "8", "%g", weights-nets.median("weights"), p.out)
		c.show(p.what+"starts that reach two neurons, %", "", fmt.Sprintf("%.0f", nets.percent(nets.where("neurons", 2))))
		c.show(p.what+"RMS error", p.rms, fmt.Sprintf("%.3f", rms(nets)))
	}
	return c
}

// lastRight returns from each path the last net before one that makes a mistake, or else its base.
func lastRight(steps rows) (nets rows) {
	for _, base := range steps.where("step", 0) {
		path := steps.where("replicate", base["replicate"])
		wrong := slices.IndexFunc(path, func(step map[string]string) bool { return step["train_error"] != "0" })
		if wrong < 0 {
			wrong = len(path)
		}
		nets = append(nets, path[max(wrong-1, 0)])
	}
	return nets
}
