package rank

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// DefaultBayesDraws is the usual number of draws from the posterior.
const DefaultBayesDraws = 50_000

// BayesDraws returns the number that goes with so many permutations, where those are cut to save time.
func BayesDraws(permutations int) int { return max((permutations+1)/2, DefaultBayesDraws/10) }

// A Posterior holds the probabilities that the method is most often better than the
// reference by more than a margin, within it (the region of practical equivalence), or worse.
type Posterior struct {
	Better float64 `json:"better"`
	ROPE   float64 `json:"rope"`
	Worse  float64 `json:"worse"`
}

// Bayes returns the Bayesian signed-rank test of Benavoli et al. (2014, 2017), with a prior of
// strength ½ at 0. Above LargeSample pairs the posterior is taken to be normal.
func (p *Paired) Bayes(margin float64, draws int) Posterior {
	draws = max(1, draws)
	b := newBayes(p.runs, 2*p.scale.apply(margin))
	if -b.limit < 2*b.runs[0].value && 2*b.runs[len(b.runs)-1].value < b.limit {
		return Posterior{ROPE: 1}
	}
	draw := b.dirichlet
	if p.N > LargeSample {
		draw = b.normal()
	}
	var out Posterior
	rng := newDealer().Rand
	for range draws {
		better, worse := draw(rng)
		switch rope := 1 - better - worse; {
		case rope >= max(better, worse):
			out.ROPE++
		case better > worse:
			out.Better++
		default:
			out.Worse++
		}
	}
	n := float64(draws)
	return Posterior{out.Better / n, out.ROPE / n, out.Worse / n}
}

type bayes struct {
	runs  []run
	prior int // the run of value 0
	limit float64
	// cuts[i] counts the runs whose sum with run i is < −limit, ≤ −limit, < limit and ≤ limit.
	cuts       [][4]int32
	cumulative []float64 // the weight of the runs before each
}

func newBayes(runs []run, limit float64) *bayes {
	b := &bayes{runs: slices.Clone(runs), limit: limit}
	var found bool
	if b.prior, found = slices.BinarySearchFunc(runs, 0.0, func(r run, x float64) int { return cmp.Compare(r.value, x) }); !found {
		b.runs = slices.Insert(b.runs, b.prior, run{})
	}
	b.cuts, b.cumulative = make([][4]int32, len(b.runs)), make([]float64, len(b.runs)+1)
	up := math.Inf(1)
	for c, bound := range []float64{-limit, math.Nextafter(-limit, up), limit, math.Nextafter(limit, up)} {
		end := len(b.runs)
		for i, r := range b.runs {
			for end > 0 && r.value+b.runs[end-1].value >= bound {
				end--
			}
			b.cuts[i][c] = int32(end)
		}
	}
	return b
}

// partners returns the weight of the runs that make a better and a worse pair with run i.
// A pair on the boundary counts half.
func (b *bayes) partners(i int) (better, worse float64) {
	w, c := b.cumulative, &b.cuts[i]
	return (w[c[0]] + w[c[1]]) / 2, w[len(w)-1] - (w[c[2]]+w[c[3]])/2
}

// shares returns θ_better and θ_worse under the current weights.
func (b *bayes) shares() (better, worse float64) {
	for i := range b.runs {
		x, y := b.partners(i)
		weight := b.cumulative[i+1] - b.cumulative[i]
		better, worse = better+weight*x, worse+weight*y
	}
	total := b.cumulative[len(b.runs)]
	return better / (total * total), worse / (total * total)
}

func (b *bayes) dirichlet(rng *rand.Rand) (better, worse float64) {
	total := 0.0
	for i, r := range b.runs {
		if i == b.prior {
			z := rng.NormFloat64()
			total += z * z / 2 // Gamma(½)
		}
		for range r.count {
			total += rng.ExpFloat64()
		}
		b.cumulative[i+1] = total
	}
	return b.shares()
}

// normal returns a sampler for the first-order (delta method) approximation of the posterior.
func (b *bayes) normal() func(*rand.Rand) (better, worse float64) {
	for i, r := range b.runs {
		b.cumulative[i+1] = b.cumulative[i] + float64(r.count)
		if i == b.prior {
			b.cumulative[i+1] += 0.5
		}
	}
	better, worse := b.shares()
	total := b.cumulative[len(b.runs)]
	var xx, xy, yy float64
	for i := range b.runs {
		x, y := b.partners(i)
		x, y = x/total-better, y/total-worse
		weight := 4 * (b.cumulative[i+1] - b.cumulative[i]) / (total * (total + 1))
		xx, xy, yy = xx+weight*x*x, xy+weight*x*y, yy+weight*y*y
	}
	spread := math.Sqrt(xx)
	along := ratio(xy, spread)
	across := math.Sqrt(max(0, yy-along*along))
	return func(rng *rand.Rand) (float64, float64) {
		u, v := rng.NormFloat64(), rng.NormFloat64()
		return better + spread*u, worse + along*u + across*v
	}
}
