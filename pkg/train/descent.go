package train

// descent is batch back-propagation with momentum: one step per epoch.
type descent struct {
	*objective
	rate, momentum float64
	scale          float64 // of the summed gradient
	w, g, velocity []float64
}

func newDescent(p *Problem, c Config) *descent {
	o := newObjective(p, c)
	d := &descent{objective: o, rate: c.LearningRate, momentum: c.Momentum, scale: 1, w: o.position(), g: o.vector(), velocity: o.vector()}
	if c.Average {
		d.scale /= float64(p.Train.Rows)
	}
	o.gradient(d.g)
	return d
}

func (d *descent) epoch() progress {
	for i, g := range d.g {
		d.velocity[i] = d.momentum*d.velocity[i] - d.rate*d.scale*g
	}
	d.move(d.w, 1, d.velocity, d.g)
	d.penalty.refit()
	value := d.gradient(d.g)
	return progress{loss: value, gradientNorm: d.scale * norm(d.g)}
}
