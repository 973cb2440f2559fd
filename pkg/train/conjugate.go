package train

import "github.com/poda-mlp/poda/pkg/internal/kernel"

// conjugate is the scaled conjugate gradient of Møller (1993). An epoch lasts
// until a step is accepted.
type conjugate struct {
	*objective
	lambda, current       float64
	steps                 int
	w, g, next, direction []float64
}

func newConjugate(p *Problem, c Config) *conjugate {
	o := newObjective(p, c)
	s := &conjugate{objective: o, lambda: 5e-7, w: o.position(), g: o.vector(), next: o.vector(), direction: o.vector()}
	s.current = o.gradient(s.g)
	s.turn(0)
	return s
}

func (s *conjugate) epoch() progress {
	length, fall := kernel.Dot(s.direction, s.direction), -kernel.Dot(s.direction, s.g)
	if fall == 0 {
		return s.giveUp(s.w)
	}
	curvature := s.curvature(fall)
	for range 40 {
		delta := curvature + s.lambda*length
		if delta <= 0 {
			s.lambda, delta = -2*curvature/length, -curvature
		}
		s.try(s.w, fall/delta, s.direction)
		value := s.gradient(s.next)
		trust := 2 * delta * (s.current - value) / (fall * fall) // the actual fall over the predicted
		switch {
		case !finite(trust):
			s.lambda += 4 * delta / length
		case trust < 0.25:
			s.lambda += delta * (1 - trust) / length
		case trust >= 0.75:
			s.lambda = max(s.lambda/4, 1e-20)
		}
		if value < s.current {
			return s.accept(fall/delta, fall, value)
		}
	}
	return s.giveUp(s.w)
}

// curvature returns the second derivative along the direction, by a difference
// of gradients. Møller's distance of 5e-5 would drown in the rounding of float32.
func (s *conjugate) curvature(fall float64) float64 {
	size := 1e-4 * (1 + norm(s.w)) / norm(s.direction)
	s.try(s.w, size, s.direction)
	s.gradient(s.next)
	return (kernel.Dot(s.direction, s.next) + fall) / size
}

func (s *conjugate) accept(size, fall, value float64) progress {
	s.move(s.w, size, s.direction, s.g)
	keep := (kernel.Dot(s.next, s.next) - kernel.Dot(s.next, s.g)) / fall
	if s.steps++; s.steps%len(s.w) == 0 {
		keep = 0
	}
	s.g, s.next, s.current = s.next, s.g, value
	p := s.settle(&s.current, s.g)
	s.turn(keep)
	return p
}

// turn points the direction downhill, keeping a share of the last.
func (s *conjugate) turn(keep float64) {
	for i, g := range s.g {
		s.direction[i] = keep*s.direction[i] - g
	}
}
