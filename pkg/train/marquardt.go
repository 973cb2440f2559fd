package train

import "github.com/poda-mlp/poda/pkg/internal/kernel"

// The range of the damping, as in MATLAB.
const (
	leastMu = 1e-20
	mostMu  = 1e10
)

// marquardt is Levenberg-Marquardt: each step solves (J'J + μI)·step = −gradient.
type marquardt struct {
	*objective
	mu, current float64
	scale       float64 // of E, which is the square of the residuals' scale
	w, g        []float64
	step, free  []float64 // per weight, and per live weight
	places      []int     // of the live weights
	gaussNewton GaussNewton
	cholesky    kernel.Cholesky
}

func newMarquardt(p *Problem, c Config) *marquardt {
	// scale·E + λR with damping μ has the steps of E + (λ/scale)·R with μ/scale.
	scale := c.ResidualScale * c.ResidualScale
	c.Penalty.Strength /= scale
	o := newObjective(p, c)
	m := &marquardt{objective: o, mu: c.Mu, scale: scale, w: o.position(), g: o.vector(), step: o.vector()}
	for i := range p.Net.W {
		if p.Net.Live == nil || p.Net.Live[i] {
			m.places = append(m.places, i)
		}
	}
	m.free = make([]float64, len(m.places))
	m.current = o.gradient(m.g)
	return m
}

func (m *marquardt) epoch() progress {
	h := m.curvature()
	for ; m.mu <= mostMu && !m.abandoned(); m.mu *= 10 {
		if !m.solve(h) {
			continue
		}
		if m.try(m.w, 1, m.step); m.value() < m.current {
			m.move(m.w, 1, m.step, m.g)
			m.mu = max(m.mu/10, leastMu)
			m.penalty.refit()
			m.current = m.gradient(m.g)
			p := m.progress(m.current, m.g)
			p.gradientNorm *= m.scale
			return p
		}
	}
	return m.giveUp(m.w)
}

// curvature returns J'J and the penalty's curvature, over the live weights.
func (m *marquardt) curvature() []float64 {
	h := m.gaussNewton.weighted(m.net, m.set, m.classWeights, m.abandoned)
	m.penalty.addCurvature(h)
	if len(m.places) < len(m.w) {
		for a, i := range m.places {
			for b := a; b < len(m.places); b++ {
				h[a*len(m.places)+b] = h[i*len(m.w)+m.places[b]]
			}
		}
	}
	return h
}

// solve sets the step for the present damping, unless that is too small to factorise h.
func (m *marquardt) solve(h []float64) bool {
	if !m.cholesky.Factor(h, len(m.places), m.mu/m.scale) {
		return false
	}
	for a, i := range m.places {
		m.free[a] = -m.g[i]
	}
	m.cholesky.Solve(m.free)
	for a, i := range m.places {
		m.step[i] = m.free[a]
	}
	return true
}
