package prune

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

const (
	trimRows    = 1024    // rows that the curvature is measured on
	trimSpan    = 64      // most weights of a unit that repair each other
	trimEntries = 1 << 24 // most entries in all the Hessians together
	trimRounds  = 6       // times that a cut scores the weights anew
	trimFree    = 0.002   // rise in the loss per row that counts as none
)

// A patch is some live weights of one unit, and the surgeon of their Hessian Σ_n a_n x x′,
// where a_n is the loss's curvature by the unit's net input.
type patch struct {
	*surgeon
	layer, unit int
	sources     []int     // of each weight in the layer below; one past them is the bias
	weights     []float32 // a copy; 0 once removed
	gone        []int     // indices of those
}

func (p *patch) remove(index int) {
	p.zero(index, p.weights)
	p.gone = append(p.gone, index)
	for _, i := range p.gone { // the repair leaves a rounding error in them
		p.weights[i] = 0
	}
}

// trim returns n without v.Count weights, or with up to half of them gone while that is nearly free. It changes n.
// The loss is measured in the given unit.
func trim(v *View, n *mlp.Net, rows *dataset.Set, unit float64) (*mlp.Net, error) {
	centreOutputs(n)
	window := rowsFrom(rows, v.Rand.IntN(max(rows.Rows-trimRows, 0)+1), trimRows)
	patches, err := makePatches(n, window)
	if err != nil {
		return nil, err
	}
	size := v.Net.Weights()
	t := trimming{patches: patches, net: n, removed: size - n.Weights(), free: trimFree * unit * float64(window.Rows)}
	most := max(v.Count, min(size/2, v.Select.room(v.Net, Weights)))
	for more := true; more; {
		more = t.round(v.Count, most)
	}
	for _, p := range patches {
		for i, source := range p.sources {
			n.Layer(p.layer).Row(p.unit)[source] = p.weights[i]
		}
	}
	return withoutZeros(Fold(n)), nil
}

// withoutZeros marks the weights that are 0 as pruned.
func withoutZeros(n *mlp.Net) *mlp.Net {
	n.Live = make([]bool, len(n.W))
	for i, w := range n.W {
		n.Live[i] = w != 0
	}
	return n
}

// centreOutputs zeroes one of each unit's weights into a softmax layer at no cost,
// as adding the same to all of them changes no probability.
func centreOutputs(n *mlp.Net) {
	top := n.Layers() - 1
	if n.Acts[top] != mlp.Softmax {
		return
	}
	last := n.Layer(top)
	for source := range last.In + 1 {
		weights := outgoing(n, Unit{top, source})
		if slices.Contains(weights, 0) {
			continue
		}
		centre := weights[0] // of two classes the first, so that its whole unit goes
		if slices.Sort(weights); last.Out > 2 {
			centre = weights[last.Out/2]
		}
		for k := range last.Out {
			last.Row(k)[source] -= centre
		}
	}
}

func rowsFrom(s *dataset.Set, from, count int) *dataset.Set {
	count = min(count, s.Rows-from)
	return &dataset.Set{X: s.X[from*s.In:][:count*s.In], Y: s.Y[from*s.Out:][:count*s.Out], Rows: count, In: s.In, Out: s.Out}
}

// makePatches divides the net's non-zero weights into patches.
func makePatches(n *mlp.Net, rows *dataset.Set) (patches []*patch, err error) {
	values, bends := byUnit(n, rows)
	span := max(1, min(trimSpan, trimEntries/max(n.Weights(), 1)))
	h := hessians{rows: rows.Rows}
	for layer := range n.Layers() {
		for unit := range n.Sizes[layer+1] {
			row, bend := n.Layer(layer).Row(unit), bends[layer][unit*rows.Rows:][:rows.Rows]
			lift(bend)
			var sources []int
			for source, w := range row {
				if w != 0 {
					sources = append(sources, source)
				}
			}
			for part := range slices.Chunk(sources, span) {
				p := &patch{layer: layer, unit: unit, sources: part}
				for _, source := range part {
					p.weights = append(p.weights, row[source])
				}
				if p.surgeon, err = newSurgeon(h.of(values[layer], part, bend), len(part), 1e-9); err != nil {
					return nil, err
				}
				patches = append(patches, p)
			}
		}
	}
	return patches, nil
}

// byUnit returns, for each layer of weights, its inputs with a last one that is 1, and the
// loss's curvature by its units' net inputs. Each unit's values for all the rows are adjacent.
func byUnit(n *mlp.Net, rows *dataset.Set) (values, bends [][]float32) {
	for layer := range n.Layers() {
		values = append(values, make([]float32, (n.Sizes[layer]+1)*rows.Rows))
		bends = append(bends, make([]float32, n.Sizes[layer+1]*rows.Rows))
	}
	at := 0
	for b := range Blocks(n, rows) {
		b.gaussNewton = true
		for layer := range n.Layers() {
			for j := range n.Sizes[layer] + 1 {
				copy(values[layer][j*rows.Rows+at:], b.of(b.batch.Values[layer], j))
			}
			for j := range n.Sizes[layer+1] {
				copy(bends[layer][j*rows.Rows+at:], b.of(b.bend(layer+1), j))
			}
		}
		at += b.Rows
	}
	return values, bends
}

// lift gives every row a little curvature, so that a repair cannot wreck the saturated ones.
func lift(bend []float32) {
	var sum float32
	for _, a := range bend {
		sum += a
	}
	for r := range bend {
		bend[r] += 1e-3*sum/float32(len(bend)) + 1e-12
	}
}

// hessians holds the scratch memory for the patches' Hessians.
type hessians struct {
	rows             int
	x, byRow, narrow []float32
}

// of returns Σ_n bend_n x x′ for the sources among values, with its diagonal raised by 1%.
func (h *hessians) of(values []float32, sources []int, bend []float32) []float64 {
	order := len(sources)
	h.x, h.byRow, h.narrow = kernel.Resize(h.x, order*h.rows), kernel.Resize(h.byRow, order*h.rows), kernel.Resize(h.narrow, order*order)
	kernel.Gather(h.x, values, sources, h.rows)
	kernel.Transpose(h.byRow, order, h.x, h.rows, order, h.rows)
	for x := range slices.Chunk(h.x, h.rows) {
		kernel.Multiply(x, bend)
	}
	kernel.Product{M: order, N: order, K: h.rows, ARow: h.rows, ACol: 1, BRow: order, CRow: order}.Do(h.narrow, h.x, h.byRow)
	hessian := make([]float64, order*order)
	kernel.Widen(hessian, h.narrow)
	for i := range order {
		hessian[i*order+i] *= 1.01
	}
	return hessian
}

// A trimming is a cut in progress.
type trimming struct {
	patches []*patch
	net     *mlp.Net
	removed int     // weights, with those of neurons that feed nothing any more
	free    float64 // the rise in loss that may still be spent beyond the schedule
}

// An offer is a weight that could go.
type offer struct {
	*patch
	index int
	cost  float64
}

// A tally counts what leaves and enters a unit.
type tally struct {
	cost              float64 // of all the weights that leave it
	leaving, entering int
}

// round removes the cheapest weights, and reports whether to go on: until least are gone, or most while that is free.
func (t *trimming) round(least, most int) bool {
	offers, units, links := t.offers()
	before, until := t.removed, t.removed+1+least/trimRounds
	if t.removed >= least {
		until = t.removed + 1 + most/trimRounds
	}
	for _, key := range ranking(offers, units) {
		o := offers[uint32(key)]
		source := o.sources[o.index]
		bias := source == t.net.Sizes[o.layer]
		if t.free -= o.cost; t.removed >= most || t.removed >= least && t.free < 0 {
			return false
		}
		if !bias && links[o.layer] == 1 {
			continue
		}
		o.remove(o.index)
		t.removed++
		if u := &units[o.layer][source]; !bias {
			links[o.layer]--
			if u.leaving--; u.leaving == 0 {
				t.removed += u.entering
			}
		}
		if t.removed >= until {
			break
		}
	}
	return t.removed > before
}

// offers returns the live weights, the units' tallies by layer, and the links in each layer.
func (t *trimming) offers() (offers []offer, units [][]tally, links []int) {
	offers, links = make([]offer, 0, t.net.Weights()), make([]int, t.net.Layers())
	for _, size := range t.net.Sizes {
		units = append(units, make([]tally, size+1))
	}
	for _, p := range slices.Backward(t.patches) {
		if p.layer < t.net.Layers()-1 && units[p.layer+1][p.unit].leaving == 0 {
			continue
		}
		for i, source := range p.sources {
			if p.weights[i] == 0 {
				continue
			}
			cost, u := p.cost(i, float64(p.weights[i])), &units[p.layer][source]
			offers = append(offers, offer{patch: p, index: i, cost: cost})
			u.cost, u.leaving = u.cost+cost, u.leaving+1
			units[p.layer+1][p.unit].entering++
			if source < t.net.Sizes[p.layer] {
				links[p.layer]++
			}
		}
	}
	return offers, units, links
}

// ranking returns the offers' indices, in the low halves of keys, from the cheapest up. A weight that leaves
// a neuron ranks no higher than the cost per weight of losing the neuron with all that enters it.
func ranking(offers []offer, units [][]tally) []uint64 {
	keys := make([]uint64, len(offers))
	for i, o := range offers {
		u := units[o.layer][o.sources[o.index]]
		saved := u.leaving + u.entering
		if o.layer == 0 {
			saved++ // an input that goes need not be measured, which is worth a weight
		}
		// Floats that are not negative sort as their bits do.
		keys[i] = uint64(math.Float32bits(float32(min(o.cost, u.cost/float64(saved)))))<<32 | uint64(i)
	}
	slices.Sort(keys)
	return keys
}
