package prune

import (
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func init() {
	register("weighted-least-squares", "loss left after the best linear repair; retrains only when the loss has risen (WLS)", Neurons,
		WeightedLeastSquares{Slack: 0.02})
}

// WeightedLeastSquares removes the neuron that the rest of its layer can best replace.
// For each unit k of the next layer, B_k is the inverse of Σ_n a_nk z z′, where a_nk is the loss's
// curvature by k's net input. Neuron j scores ½ Σ_k V_kj²/B_k[j,j], and its removal
// takes V_kj B_k[:,j]/B_k[j,j] from V_k.
type WeightedLeastSquares struct {
	Slack float64 `json:"slack" min:"0" doc:"retrain only once the loss has risen by this share since the last training"`

	anchor    float64  // the loss after the last training
	untrained *mlp.Net // the last cut, which the next step sees again unless it was retrained
}

const (
	// maxOwnGrams is the most outputs that each get their own weighting of the rows.
	// More outputs, and hidden layers, share one, so that the cost stays near an epoch's.
	maxOwnGrams = 32
	// maxOwnEntries bounds those outputs' grams together.
	maxOwnEntries = 1 << 25
)

// Check implements Checker.
func (WeightedLeastSquares) Check(s Shape) error { return checkGrams(s) }

func (WeightedLeastSquares) memory(sizes []int) int64 {
	width, outputs := int64(sizes[len(sizes)-2]), int64(sizes[len(sizes)-1])
	return gramMemory(sizes) + 8*min(outputs*width*width, maxOwnEntries)
}

// Score implements Criterion.
func (WeightedLeastSquares) Score(dst []float64, v *View) error {
	fits, err := weightedFits(v)
	if err == nil {
		scoreFits(dst, v.Net, fits)
	}
	return err
}

// Cut implements Method.
func (m *WeightedLeastSquares) Cut(v *View) (Cut, error) {
	if v.Net != m.untrained {
		m.anchor = v.loss(v.Net)
	}
	fits, err := weightedFits(v)
	if err != nil {
		return Cut{}, err
	}
	n := v.Net.Clone()
	removed := removeInTurn(n, v.Count, func(scores []float64) { scoreFits(scores, n, fits) }, func(u Unit) {
		for _, f := range fits[u.Layer] {
			f.zero(u.Index, f.rows(n.Layer(u.Layer))...)
		}
	})
	n.Mask()
	m.untrained = RemoveUnits(n, removed...)
	return Cut{Net: m.untrained, Training: v.retrainingIf(v.loss(m.untrained) > (1+m.Slack)*m.anchor)}, nil
}

// A fit is the weighted least-squares problem of some adjacent units of the next layer.
type fit struct {
	gram
	*surgeon
	first     int
	curvature []float64 // of each of those units, summed over the rows
	mean      float64   // of curvature
}

func (f *fit) rows(next mlp.Layer) [][]float32 {
	rows := make([][]float32, len(f.curvature))
	for k := range rows {
		rows[k] = next.Row(f.first + k)
	}
	return rows
}

// scoreFits adds each neuron's cost in every fit. A unit that shares its fit counts by its share of the curvature.
func scoreFits(dst []float64, n *mlp.Net, fits [][]*fit) {
	for layer, scores := range PerLayer(dst, n) {
		for _, f := range fits[layer] {
			for k, row := range f.rows(n.Layer(layer)) {
				share := 1.0
				if f.mean > 0 {
					share = f.curvature[k] / f.mean
				}
				for j := range scores {
					scores[j] += share * f.cost(j, float64(row[j]))
				}
			}
		}
	}
}

// weightedFits returns the solved fits of each hidden layer, indexed like the net's Sizes.
func weightedFits(v *View) ([][]*fit, error) {
	n := v.Net
	fits, plain := make([][]*fit, n.Layers()), make([]gram, n.Layers())
	for layer := 1; layer < n.Layers(); layer++ {
		fits[layer], plain[layer] = newFits(n, layer), newGram(n.Sizes[layer])
	}
	var feed gramFeed
	var weights [mlp.BatchRows]float32
	for b := range v.Blocks() {
		b.gaussNewton = true
		for layer := 1; layer < n.Layers(); layer++ {
			feed.load(b, layer)
			feed.addTo(plain[layer], nil)
			for _, f := range fits[layer] {
				feed.addTo(f.gram, f.rowWeights(weights[:b.batch.Stride], b, b.bend(layer+1)))
			}
		}
	}
	for layer := range fits {
		for _, f := range fits[layer] {
			if err := f.invert(plain[layer], v.Train.Rows); err != nil {
				return nil, err
			}
		}
	}
	return fits, nil
}

func newFits(n *mlp.Net, layer int) (fits []*fit) {
	width, next := n.Sizes[layer], n.Sizes[layer+1]
	together := next
	if layer+1 == n.Layers() && n.Acts[layer] != mlp.Linear && next <= maxOwnGrams && next*width*width <= maxOwnEntries {
		together = 1
	}
	for first := 0; first < next; first += together {
		fits = append(fits, &fit{gram: newGram(width), first: first, curvature: make([]float64, together)})
	}
	return fits
}

// rowWeights returns in dst each row's mean curvature over the fit's units.
func (f *fit) rowWeights(dst []float32, b *Block, bend []float32) []float32 {
	bend = bend[f.first*len(dst):]
	b.addSums(f.curvature, 1, bend)
	share := []float32{1 / float32(len(f.curvature))}
	kernel.Product{M: 1, N: len(dst), K: len(f.curvature), BRow: len(dst), CRow: len(dst)}.Do(dst, share, bend)
	return dst
}

// invert gives every row a little weight, so that a repair cannot wreck the saturated ones, and inverts the gram.
func (f *fit) invert(plain gram, rows int) (err error) {
	f.mean = f.row(f.order - 1)[f.order-1]
	kernel.Axpy(f.sum, 1e-3*f.mean/float64(rows)+1e-12, plain.sum)
	trace := 0.0
	for i := range f.order {
		trace += f.row(i)[i]
	}
	f.surgeon, err = newSurgeon(f.sum, f.order, 1e-6*trace/float64(f.order))
	return err
}
