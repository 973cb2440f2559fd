package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// The kinds of penalty.
const (
	None        = "none"
	Decay       = "decay"        // ½ Σ w²
	Elimination = "elimination"  // Σ w²/(scale²+w²)
	Chauvin     = "chauvin"      // Σ ln(1+z²) over rows and hidden units
	SoftSharing = "soft-sharing" // −Σ ln p(w), p being a mixture of three normals
	Smoothing   = "smoothing"    // ½ Σ (difference of the weights from adjacent inputs)²
	GroupLasso  = "group-lasso"  // Σ over hidden units of the norm of their weights
	Lasso       = "lasso"        // Σ |w|, rounded off near 0 as ln cosh(kw)/k
)

// lassoSharpness is the lasso's k.
const lassoSharpness = 100

// A Penalty is the term λR that is added to the loss.
type Penalty struct {
	Kind     string  `json:"kind" enum:"none,decay,elimination,chauvin,soft-sharing,smoothing,group-lasso,lasso" doc:"which penalty"`
	Strength float64 `json:"strength" min:"0" doc:"its factor, against the loss summed over the rows"`
	Biases   bool    `json:"biases" doc:"decay, elimination, soft-sharing and lasso cover the biases too"`
	Scale    float64 `json:"scale" min:"0" doc:"the size of weight that elimination counts as half present"`
}

var noPenalty = Penalty{Kind: None, Strength: 0.1, Scale: 1}

// Active reports whether the penalty changes the loss.
func (p Penalty) Active() bool { return p.Kind != "" && p.Kind != None && p.Strength > 0 }

// Validate reports an unknown kind or a missing scale.
func (p Penalty) Validate() error {
	if !slices.Contains([]string{"", None, Decay, Elimination, Chauvin, SoftSharing, Smoothing, GroupLasso, Lasso}, p.Kind) {
		return fmt.Errorf("unknown penalty %q", p.Kind)
	}
	if p.Kind == Elimination && p.Scale == 0 {
		return errors.New("the elimination penalty needs a scale above 0")
	}
	return nil
}

// A penalty is a Penalty bound to a net. A nil one is no penalty.
type penalty struct {
	Penalty
	net     *mlp.Net
	covers  []float32 // 1 for each weight that the sums over w include, else 0
	terms   []float32 // scratch, one per weight
	mixture mixture
	groups  []group
}

func newPenalty(c Penalty, n *mlp.Net) *penalty {
	if !c.Active() {
		return nil
	}
	p := &penalty{Penalty: c, net: n, covers: kernel.Floats[float32](len(n.W)), mixture: firstMixture}
	for i := range n.Layers() {
		l := n.Layer(i)
		for k := range l.W {
			if (c.Biases || k%(l.In+1) != l.In) && (n.Live == nil || n.Live[l.Offset+k]) {
				p.covers[l.Offset+k] = 1
			}
		}
	}
	if c.Kind == GroupLasso {
		p.groups = unitGroups(n)
	}
	return p
}

// value returns λR, but for Chauvin's, whose terms come with the rows.
func (p *penalty) value() float64 {
	if p == nil {
		return 0
	}
	sum, w := 0.0, p.net.W
	switch p.Kind {
	case Decay:
		squares := p.covered(1)
		kernel.Multiply(squares, w)
		sum = kernel.Sum(squares) / 2
	case Elimination:
		p.eachCovered(func(_ int, w float64) { sum += w * w / (p.Scale*p.Scale + w*w) })
	case Lasso:
		sizes := p.covered(lassoSharpness)
		kernel.LogCosh(sizes, sizes)
		sum = kernel.Sum(sizes) / lassoSharpness
	case SoftSharing:
		p.eachCovered(func(_ int, w float64) {
			_, logDensity := p.mixture.shares(w)
			sum -= logDensity
		})
	case Smoothing:
		p.eachNeighbour(func(i int) { sum += float64(w[i]-w[i-1]) * float64(w[i]-w[i-1]) / 2 })
	case GroupLasso:
		for _, g := range p.groups {
			sum += g.norm(w)
		}
	}
	return p.Strength * sum
}

// addGradient adds share times the gradient of value to g.
func (p *penalty) addGradient(g []float32, share float32) {
	if p == nil {
		return
	}
	factor, w := share*float32(p.Strength), p.net.W
	switch p.Kind {
	case Decay:
		kernel.MultiplyAdd(g, factor, p.covers, w)
	case Elimination:
		kernel.EliminationSlopes(g, w, p.covers, factor, float32(p.Scale*p.Scale))
	case Lasso:
		signs := p.covered(lassoSharpness)
		kernel.Tanh(signs, signs)
		kernel.MultiplyAdd(g, factor, p.covers, signs)
	case SoftSharing:
		kernel.MixtureSlopes(g, w, p.covers, factor, (*[3]kernel.Normal)(&p.mixture))
	case Smoothing:
		p.eachNeighbour(func(i int) {
			pull := factor * (w[i] - w[i-1])
			g[i], g[i-1] = g[i]+pull, g[i-1]-pull
		})
	case GroupLasso:
		for _, unit := range p.groups {
			pull := factor / float32(unit.norm(w))
			for _, i := range unit {
				g[i] += pull * w[i]
			}
		}
	}
}

// addCurvature adds to the P×P matrix h the second derivatives of a quadratic
// that touches value at the net's weights and lies above it.
func (p *penalty) addCurvature(h []float64) {
	if p == nil {
		return
	}
	count := len(p.net.W)
	add := func(i, j int, v float64) { h[i*count+j] += p.Strength * v }
	switch square := p.Scale * p.Scale; p.Kind {
	case Decay:
		p.eachCovered(func(i int, _ float64) { add(i, i, 1) })
	case Elimination:
		p.eachCovered(func(i int, w float64) { add(i, i, 2*square/((square+w*w)*(square+w*w))) })
	case Lasso:
		p.eachCovered(func(i int, w float64) {
			size := max(math.Abs(w), 1e-12)
			add(i, i, math.Tanh(lassoSharpness*size)/size)
		})
	case SoftSharing:
		p.eachCovered(func(i int, w float64) { add(i, i, p.mixture.precision(w)) })
	case Smoothing:
		p.eachNeighbour(func(i int) {
			add(i, i, 1)
			add(i-1, i-1, 1)
			add(i-1, i, -1)
			add(i, i-1, -1)
		})
	case GroupLasso:
		for _, unit := range p.groups {
			curvature := 1 / unit.norm(p.net.W)
			for _, i := range unit {
				add(i, i, curvature)
			}
		}
	}
}

// refit ends an epoch, and reports whether that changed the penalty.
func (p *penalty) refit() bool {
	if p == nil || p.Kind != SoftSharing {
		return false
	}
	p.mixture.refit(p)
	return true
}

// onUnits reports whether the penalty is on the hidden units' outputs, not on the weights.
func (p *penalty) onUnits() bool { return p != nil && p.Kind == Chauvin }

// addUnits returns Chauvin's terms for a hidden layer's outputs z in a batch of
// so many rows, and adds their derivatives to delta.
func (p *penalty) addUnits(delta, z []float32, rows int) float64 {
	var weights, terms [mlp.BatchRows]float32
	for r := range rows {
		weights[r] = float32(p.Strength)
	}
	kernel.Chauvin(delta, terms[:], z, weights[:kernel.Pad(rows)])
	return kernel.Sum(terms[:])
}

// covered returns the covered weights times scale, and 0 for the others, in scratch memory.
func (p *penalty) covered(scale float32) []float32 {
	p.terms = kernel.Resize(p.terms, len(p.covers))
	clear(p.terms)
	kernel.MultiplyAdd(p.terms, scale, p.covers, p.net.W)
	return p.terms
}

func (p *penalty) eachCovered(f func(i int, w float64)) {
	for i, w := range p.net.W {
		if p.covers[i] != 0 {
			f(i, float64(w))
		}
	}
}

// eachNeighbour visits the first layer's weights i that follow one from the input before.
func (p *penalty) eachNeighbour(f func(i int)) {
	l := p.net.Layer(0)
	for j := range l.Out {
		for k := 1; k < l.In; k++ {
			f(j*(l.In+1) + k)
		}
	}
}

// A group lists the places of a hidden unit's incoming and outgoing weights.
type group []int

func unitGroups(n *mlp.Net) []group {
	var groups []group
	for i := range n.Layers() - 1 {
		in, out := n.Layer(i), n.Layer(i+1)
		for j := range in.Out {
			g := make(group, 0, in.In+out.Out)
			for k := range in.In {
				g = append(g, in.Offset+j*(in.In+1)+k)
			}
			for k := range out.Out {
				g = append(g, out.Offset+k*(out.In+1)+j)
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// norm is kept off zero, where it has no gradient.
func (g group) norm(w []float32) float64 {
	sum := 1e-12
	for _, i := range g {
		sum += float64(w[i]) * float64(w[i])
	}
	return math.Sqrt(sum)
}
