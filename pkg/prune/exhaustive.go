package prune

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func init() {
	register("exhaustive", "the best subset of the base's neurons of each size, then retraining", Neurons, Exhaustive{})
}

// Exhaustive measures the training loss of every subset of the base net's neurons, without
// retraining. Each step retrains the best subset of its size, so no step descends from another.
type Exhaustive struct {
	From int `json:"from" min:"0" max:"20" doc:"brute-force first takes a larger net down to this many neurons; 0 searches the base net"`

	base   *mlp.Net
	epochs int
	best   []uint // by size; bit j keeps neuron j
}

const maxExhaustive = 20

// Check implements Checker.
func (m Exhaustive) Check(s Shape) error {
	neurons := (&mlp.Net{Sizes: s.Sizes}).Neurons()
	if m.From > 0 {
		neurons = min(neurons, m.From)
	}
	if neurons <= maxExhaustive {
		return nil
	}
	return fmt.Errorf("on %d neurons tries 2^%d subsets and needs %.3g GB, and its limit is %d neurons; use brute-force, or set from: 12",
		neurons, neurons, math.Ldexp(8e-9, neurons), maxExhaustive)
}

// Cut implements Method.
func (m *Exhaustive) Cut(v *View) (Cut, error) {
	if above := v.Net.Neurons() - m.From; m.From > 0 && above > 0 {
		limited := *v
		limited.Count = min(v.Count, above)
		return Greedy{Neurons, BruteForce{}}.Cut(&limited)
	}
	if m.base == nil {
		m.search(v)
	}
	subset := m.best[v.Net.Neurons()-v.Count]
	if subset == 0 {
		return Cut{}, v.ctx.Err()
	}
	var removed []Unit
	for j, u := range Units(m.base) {
		if subset&(1<<j) == 0 {
			removed = append(removed, u)
		}
	}
	return Cut{Net: RemoveUnits(m.base, removed...), Training: v.Retraining, Epochs: m.epochs, Restart: true}, nil
}

func (m *Exhaustive) search(v *View) {
	m.base, m.epochs, m.best = v.Net, v.Epochs, make([]uint, v.Net.Neurons()+1)
	losses := subsetLosses(v)
	for subset, loss := range losses {
		if best := &m.best[bits.OnesCount(uint(subset))]; loss < losses[*best] {
			*best = uint(subset)
		}
	}
}

// subsetLosses returns the training loss of each subset of neurons. It is infinite for those that empty a layer.
func subsetLosses(v *View) []float64 {
	s := subsetSearch{View: v, losses: make([]float64, 1<<v.Net.Neurons())}
	s.sums = make([][]float32, v.Net.Neurons())
	s.whole = make([][]float32, v.Net.Layers())
	for s.block = range v.Blocks() {
		s.enter(1, 0, uint(len(s.losses)-1))
	}
	first := 0
	for _, width := range v.Net.Sizes[1:v.Net.Layers()] {
		for subset := range s.losses {
			if subset>>first&(1<<width-1) == 0 {
				s.losses[subset] = math.Inf(1)
			}
		}
		first += width
	}
	return s.losses
}

// A subsetSearch walks the tree of choices to keep or silence each neuron in turn,
// so that a subset costs one rank-one update of its parent's net inputs.
type subsetSearch struct {
	*View
	block  *Block // its layers are overwritten as the search goes
	losses []float64
	whole  [][]float32 // the net inputs that each layer gives the next before any of it is silenced
	sums   [][]float32 // and after each neuron was
}

// enter starts on a layer whose outputs are in the block. first is the bit of its first neuron.
func (s *subsetSearch) enter(layer, first int, subset uint) {
	if layer == s.Net.Layers() {
		s.losses[subset] += s.block.Loss()
		return
	}
	s.whole[layer] = append(s.whole[layer][:0], s.block.batch.Sums[layer]...)
	s.choose(Unit{layer, 0}, s.whole[layer], first, subset)
}

// choose keeps and then silences u, whose bit this is.
func (s *subsetSearch) choose(u Unit, sums []float32, bit int, subset uint) {
	if u.Index == s.Net.Sizes[u.Layer] {
		copy(s.block.batch.Sums[u.Layer], sums)
		s.block.batch.Resume(s.Net, u.Layer)
		s.enter(u.Layer+1, bit, subset)
		return
	}
	next := Unit{u.Layer, u.Index + 1}
	s.choose(next, sums, bit+1, subset)
	s.sums[bit] = kernel.Resize(s.sums[bit], len(sums))
	s.block.silence(s.sums[bit], sums, u)
	s.choose(next, s.sums[bit], bit+1, subset&^(1<<bit))
}
