package train

import (
	"math"
	"math/rand/v2"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// Adam's second decay rate and the floor under its divisor (Kingma and Ba, 2015).
const (
	adamBeta2   = 0.999
	adamEpsilon = 1e-8
)

// adam takes one step per mini-batch, in an order drawn afresh for each epoch.
type adam struct {
	*objective
	rate, beta1    float64
	count1, count2 float64 // the same sums as the moments, of ones
	size           int
	cooling        float64 // what each step takes off the rate
	rng            *rand.Rand
	order          []int
	rows           dataset.Set // the mini-batch
	mean, square   []float32
	before         []float32 // the weights before the step, for Karnin's sums
	sum            []float64 // of the epoch's gradients, if a stop rule reads it
}

func newAdam(p *Problem, c Config) *adam {
	s, count := p.Train, len(p.Net.W)
	a := &adam{
		objective: newObjective(p, c), rate: c.LearningRate, beta1: c.Momentum,
		size: min(batchSize(c, s.Rows), s.Rows), rng: rand.New(rand.NewPCG(p.Seed, 0)), order: make([]int, s.Rows),
		mean: kernel.Floats[float32](count), square: kernel.Floats[float32](count), before: make([]float32, len(p.Karnin)),
	}
	for i := range a.order {
		a.order[i] = i
	}
	a.rows = dataset.Set{X: kernel.Floats[float32](a.size * s.In), Y: kernel.Floats[float32](a.size * s.Out), In: s.In, Out: s.Out}
	if a.classWeights != nil {
		a.rows.Class = make([]int32, a.size)
	}
	if c.Anneal {
		a.cooling = a.rate / (float64(c.MaxEpochs) * math.Ceil(float64(s.Rows)/float64(a.size)))
	}
	if c.GradientNorm > 0 {
		a.sum = a.vector()
	}
	return a
}

func batchSize(c Config, rows int) int {
	if c.BatchSize > 0 {
		return c.BatchSize
	}
	return min(max(kernel.Pad(rows/256), 32), 256)
}

// restart has nothing to do, as every step finds its own gradient.
func (a *adam) restart() {}

func (a *adam) epoch() progress {
	a.rng.Shuffle(len(a.order), func(i, j int) { a.order[i], a.order[j] = a.order[j], a.order[i] })
	clear(a.sum)
	loss := 0.0
	for at := 0; at < len(a.order) && !a.abandoned(); at += a.size {
		a.gather(a.order[at:min(at+a.size, len(a.order))])
		loss += a.narrowGradient(&a.rows, 0, a.rows.Rows, a.set.Rows)
		a.step()
	}
	a.penalty.refit()
	return a.progress(loss+a.penalty.value(), a.sum)
}

func (a *adam) gather(rows []int) {
	s := a.set
	a.rows.Rows = len(rows)
	kernel.Gather(a.rows.X, s.X, rows, s.In)
	kernel.Gather(a.rows.Y, s.Y, rows, s.Out)
	if a.classWeights != nil {
		for r, row := range rows {
			a.rows.Class[r] = s.Class[row]
		}
	}
}

// step follows the gradient in a.narrow. The moments are kept as plain decaying
// sums of the batches' summed gradients, so their scale and bias are undone here.
func (a *adam) step() {
	a.count1, a.count2 = a.beta1*a.count1+1, adamBeta2*a.count2+1
	least := adamEpsilon * float64(a.size)
	rates := kernel.AdamRates{
		Keep1: float32(a.beta1), Keep2: adamBeta2,
		Step: float32(a.rate * math.Sqrt(a.count2) / a.count1), Floor: float32(least * least * a.count2),
	}
	a.rate -= a.cooling
	w := a.net.W
	copy(a.before, w)
	kernel.AdamStep(w, a.mean, a.square, a.narrow, &rates)
	kernel.Widen(a.sum, a.narrow)
	for i, before := range a.before {
		a.karnin[i] -= float64(a.narrow[i] * (w[i] - before))
	}
}
