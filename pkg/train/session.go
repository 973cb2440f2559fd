package train

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// curvePoints bounds the length of a recorded curve.
const curvePoints = 200

// A session counts the epochs of one training and decides when it stops.
// Whoever runs the epochs calls record after each until done, and then finish.
type session struct {
	problem *Problem
	config  Config
	outcome Outcome
	space   mlp.Workspace

	lastLoss     float64
	classWeights []float32
	bestKarnin   []float64
	best         []float32 // the weights with the least validation loss; nil if that rule is off
	bestLoss     float64
	slack        float64 // later weights replace best if their loss is within this share of bestLoss
	failures     int
	curveEvery   int
}

func newSession(p *Problem, c Config) (*session, error) {
	if err := p.check(c); err != nil {
		return nil, err
	}
	p.Net.Mask()
	s := &session{problem: p, config: c, lastLoss: math.Inf(1), curveEvery: 1, classWeights: c.WeightsByClass(p.Train)}
	if c.ValidationFailures > 0 && s.validates() {
		s.best, s.bestKarnin, s.bestLoss = slices.Clone(p.Net.W), slices.Clone(p.Karnin), s.validationLoss()
	}
	if c.MaxEpochs == 0 {
		s.outcome.Stop = StopEpochs
	}
	s.plot()
	return s, nil
}

func (s *session) done() bool { return s.outcome.Stop != "" }

// record counts an epoch and applies the stop rules.
func (s *session) record(p progress) {
	if p.converged {
		s.outcome.Stop = StopConverged
		return
	}
	s.outcome.Epochs++
	if !finite(p.loss) || !finite(p.gradientNorm) {
		s.outcome.Stop = StopDiverged
		return
	}
	s.plot()
	s.validate()
	switch c := &s.config; {
	case c.GradientNorm > 0 && p.gradientNorm <= c.GradientNorm:
		s.outcome.Stop = StopGradient
	case math.Abs(s.lastLoss-p.loss) < c.ErrorChange*math.Abs(p.loss):
		s.outcome.Stop = StopChange
	case s.best != nil && s.failures >= c.ValidationFailures:
		s.outcome.Stop = StopValidation
	case s.outcome.Epochs >= c.MaxEpochs:
		s.outcome.Stop = StopEpochs
	}
	s.lastLoss = p.loss
}

// finish leaves the chosen weights in the net and returns the outcome.
func (s *session) finish() Outcome {
	n, o := s.problem.Net, &s.outcome
	if s.best != nil && o.Stop != StopDiverged {
		copy(n.W, s.best)
		copy(s.problem.Karnin, s.bestKarnin)
	}
	o.Loss = Loss(&s.space, n, s.problem.Train)
	if !finite(o.Loss) || slices.ContainsFunc(n.W, func(w float32) bool { return !finite(float64(w)) }) {
		o.Stop = StopDiverged
	}
	if o.Diverged = o.Stop == StopDiverged; o.Diverged {
		o.Loss = math.Inf(1)
	}
	return *o
}

func (s *session) validates() bool {
	return s.problem.Validation != nil && s.problem.Validation.Rows > 0
}

func (s *session) validationLoss() float64 {
	return weightedLoss(&s.space.Batch, s.problem.Net, s.problem.Validation, s.classWeights)
}

func (s *session) validate() {
	if s.best == nil {
		return
	}
	s.failures++
	loss := s.validationLoss()
	if loss < s.bestLoss {
		s.bestLoss, s.failures = loss, 0
	}
	if loss <= s.bestLoss*(1+s.slack) {
		copy(s.best, s.problem.Net.W)
		copy(s.bestKarnin, s.problem.Karnin)
	}
}

// plot extends the curve, and drops every other point when it grows too long.
func (s *session) plot() {
	p, o := s.problem, &s.outcome
	if !p.Curve || o.Epochs%s.curveEvery != 0 {
		return
	}
	point := Point{Epoch: o.Epochs, Train: weightedLoss(&s.space.Batch, p.Net, p.Train, s.classWeights) / float64(p.Train.Rows)}
	if s.validates() {
		point.Validation = s.validationLoss() / float64(p.Validation.Rows)
	}
	if finite(point.Train + point.Validation) {
		o.Curve = append(o.Curve, point)
	}
	if len(o.Curve) > curvePoints {
		s.curveEvery *= 2
		o.Curve = slices.DeleteFunc(o.Curve, func(p Point) bool { return p.Epoch%s.curveEvery != 0 })
	}
}

func finite(v float64) bool { return v-v == 0 }
