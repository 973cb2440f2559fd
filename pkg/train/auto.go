package train

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// automatic trains with L-BFGS or Adam under a weight decay that follows the
// loss on unseen rows: noisy problems get much of it, and clean ones little.
// The constants come from measurements, which docs/training.md gives.
type automatic struct {
	*session
	inner        restartable
	decay        *penalty
	trainingLoss float64
}

// A restartable trainer can go on after its objective has changed.
type restartable interface {
	trainer
	restart()
}

// pick returns the settings that auto trains with.
func pick(c Config, sizes []int, rows int, warm bool) Config {
	c.Algorithm = LBFGS
	weights := mlp.Parameters(sizes)
	if work := float64(rows) * float64(weights); rows > 50_000 || rows > 5000 && work > 1e9 || weights > 1_000_000 {
		// Thousands of steps in a few epochs beat a few hundred exact ones here.
		c.Algorithm, c.Anneal, c.ErrorChange = Adam, true, 0
		c.MaxEpochs = min(c.MaxEpochs, max(6, int(min(6e6/float64(rows), 1e11/work))))
		if c.LearningRate == 0 {
			c.LearningRate = min(0.02, 0.1/math.Sqrt(float64(slices.Max(sizes[:len(sizes)-1]))))
		}
	}
	if warm {
		c.MaxEpochs, c.ValidationFailures = (c.MaxEpochs+2)/3, (c.ValidationFailures+2)/3
	}
	return c
}

func newAutomatic(s *session) trainer {
	p := s.problem
	s.config = pick(s.config, p.Net.Sizes, p.Train.Rows, p.Warm)
	if s.best != nil {
		// A few validation rows cannot tell close nets apart, and the later is nearer the optimum.
		s.slack = 0.5 / math.Sqrt(float64(p.Validation.Rows))
	}
	c := s.config
	if c.Penalty.Active() || c.AutoDecay == 0 {
		return s.trainer()
	}
	a := &automatic{session: s, trainingLoss: weightedLoss(&s.space.Batch, p.Net, p.Train, s.classWeights)}
	c.Penalty = Penalty{Kind: Decay, Strength: a.strength()}
	if c.Algorithm == Adam {
		inner := newAdam(p, c)
		a.inner, a.decay = inner, inner.penalty
	} else {
		inner := newLBFGS(p, c)
		a.inner, a.decay = inner, inner.penalty
	}
	return a
}

func (a *automatic) epoch() progress {
	// Each change costs a gradient, so small ones wait.
	if want := a.strength(); want > 1.35*a.decay.Strength || want < a.decay.Strength/1.35 {
		a.decay.Strength = want
		a.inner.restart()
	}
	p := a.inner.epoch()
	a.trainingLoss = p.loss - a.decay.value()
	return p
}

// strength returns the decay for the loss per row that is expected on unseen rows.
// For squared error that loss is the noise, which a Bayesian prior is measured against.
func (a *automatic) strength() float64 {
	p := a.problem
	rows := float64(p.Train.Rows)
	// Training flatters the loss more as the weights approach the rows in number.
	loss := a.trainingLoss / rows * (1 + 2*min(1, float64(len(p.Net.W))/rows))
	validation := 0.0
	if a.best != nil {
		validation = a.bestLoss / float64(p.Validation.Rows)
	}
	var strength float64
	switch p.Net.Acts[p.Net.Layers()-1] {
	case mlp.Softmax:
		if a.best != nil {
			loss = validation
		}
		strength = 1.5 * (loss + 0.25)
	case mlp.Linear, mlp.ReLU:
		strength = 5 * max(loss, validation) / float64(p.Train.Out)
	default:
		strength = 0.5 * max(loss, validation) / float64(p.Train.Out)
	}
	// A handful of rows, as in XOR, could not pull the weights away from zero against more.
	strength *= a.config.AutoDecay * min(1, rows*rows/2500)
	if !(strength > 1e-12) {
		return 1e-12
	}
	return strength
}
