package train

import "github.com/poda-mlp/poda/pkg/internal/kernel"

// lbfgsMemory is the number of past steps that shape the direction.
const lbfgsMemory = 10

// lbfgs is limited-memory BFGS (Liu and Nocedal, 1989).
type lbfgs struct {
	*objective
	current               float64
	w, g, next, direction []float64
	past                  [lbfgsMemory]secant // a ring
	stored                int                 // how many were ever put in the ring
}

// A secant is a step and the change of gradient along it.
type secant struct {
	step, change []float64
	product      float64 // step·change
}

func newLBFGS(p *Problem, c Config) *lbfgs {
	o := newObjective(p, c)
	l := &lbfgs{objective: o, w: o.position(), g: o.vector(), next: o.vector(), direction: o.vector()}
	for i := range l.past {
		l.past[i] = secant{step: o.vector(), change: o.vector()}
	}
	l.restart()
	return l
}

func (l *lbfgs) restart() { l.current = l.gradient(l.g) }

func (l *lbfgs) epoch() progress {
	l.aim()
	size, value := l.search()
	if size == 0 {
		if l.stored == 0 {
			return l.giveUp(l.w)
		}
		l.stored = 0 // the memory misleads, so try straight downhill
		return l.epoch()
	}
	l.move(l.w, size, l.direction, l.g)
	if product := size * (kernel.Dot(l.direction, l.next) - kernel.Dot(l.direction, l.g)); product > 0 {
		s := &l.past[l.stored%lbfgsMemory]
		clear(s.step)
		kernel.Axpy(s.step, size, l.direction)
		copy(s.change, l.next)
		kernel.Axpy(s.change, -1, l.g)
		s.product = product
		l.stored++
	}
	l.g, l.next, l.current = l.next, l.g, value
	return l.settle(&l.current, l.g)
}

// aim sets the direction by the two-loop recursion.
func (l *lbfgs) aim() {
	var shares [lbfgsMemory]float64
	d, oldest := l.direction, max(l.stored-lbfgsMemory, 0)
	copy(d, l.g)
	for i := l.stored - 1; i >= oldest; i-- {
		s := &l.past[i%lbfgsMemory]
		shares[i-oldest] = kernel.Dot(s.step, d) / s.product
		kernel.Axpy(d, -shares[i-oldest], s.change)
	}
	scale := 1 / max(norm(l.g), 1e-30)
	if l.stored > 0 {
		s := &l.past[(l.stored-1)%lbfgsMemory]
		scale = s.product / kernel.Dot(s.change, s.change)
	}
	for i := range d {
		d[i] *= -scale
	}
	for i := oldest; i < l.stored; i++ {
		s := &l.past[i%lbfgsMemory]
		kernel.Axpy(d, -shares[i-oldest]-kernel.Dot(s.change, d)/s.product, s.step)
	}
}

// search returns a size of step that lowers the objective enough, or 0, and
// leaves the gradient there in l.next. It widens a step that ends on a slope
// still steep, as Wolfe's conditions ask.
func (l *lbfgs) search() (size, value float64) {
	slope := kernel.Dot(l.direction, l.g)
	size, narrowed := 1.0, false
	for tries := 0; slope < 0 && tries < 20; tries++ {
		l.try(l.w, size, l.direction)
		value = l.gradient(l.next)
		switch rise := value - l.current; {
		case !finite(rise):
			size, narrowed = size/10, true
		case rise >= 1e-4*size*slope:
			// to the least point of the parabola through what is known
			size, narrowed = size*min(max(size*slope/(2*(size*slope-rise)), 0.1), 0.5), true
		case narrowed || tries >= 5 || kernel.Dot(l.direction, l.next) >= 0.9*slope:
			return size, value
		default:
			size *= 4
		}
	}
	return 0, l.current
}
