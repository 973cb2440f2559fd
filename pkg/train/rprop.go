package train

import (
	"math"
	"slices"
)

// rprop is resilient back-propagation (Riedmiller and Braun, 1993) without
// backtracking: each weight has its own step and follows only its gradient's sign.
type rprop struct {
	*objective
	w, g, sizes []float64
	step        []float64 // the last one, 0 after a change of sign
}

func newRprop(p *Problem, c Config) *rprop {
	o := newObjective(p, c)
	r := &rprop{objective: o, w: o.position(), g: o.vector(), step: o.vector(), sizes: slices.Repeat([]float64{0.07}, len(p.Net.W))}
	o.gradient(r.g)
	return r
}

func (r *rprop) epoch() progress {
	for i, g := range r.g {
		switch agreement := -g * r.step[i]; {
		case agreement > 0:
			r.sizes[i] = min(1.2*r.sizes[i], 50)
		case agreement < 0:
			r.sizes[i], g = max(0.5*r.sizes[i], 1e-6), 0
		}
		if r.step[i] = 0; g != 0 {
			r.step[i] = math.Copysign(r.sizes[i], -g)
		}
	}
	r.move(r.w, 1, r.step, r.g)
	r.penalty.refit()
	return r.progress(r.gradient(r.g), r.g)
}
