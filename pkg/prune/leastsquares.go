package prune

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func init() {
	register("least-squares", "activity, then the other neurons take over by least squares (PI)", Neurons, LeastSquares{})
}

// LeastSquares is the iterative pruning of Castellano et al. (1997), as Silvestre and Ling (2006)
// use it. It removes the least active neuron u, finds the mix f of the layer's other outputs
// that is closest to z_u, and adds V_ku f to their weights. Each iteration counts as an epoch.
type LeastSquares struct {
	Retrain bool `json:"retrain" doc:"retrain after the repair"`
}

// Check implements Checker.
func (LeastSquares) Check(s Shape) error { return checkGrams(s) }

func (LeastSquares) memory(sizes []int) int64 { return gramMemory(sizes) }

// Cut implements Method.
func (m LeastSquares) Cut(v *View) (Cut, error) {
	n, grams, units := v.Net.Clone(), v.grams(), Units(v.Net)
	cut := Cut{Training: v.retrainingIf(m.Retrain)}
	removed := removeInTurn(n, v.Count, func(scores []float64) {
		for j, u := range units {
			scores[j] = grams[u.Layer].row(u.Index)[u.Index] * sumSquares(outgoing(n, u))
		}
		Balance(scores, n)
	}, func(u Unit) {
		cut.Epochs += takeOver(n, u, grams[u.Layer])
	})
	n.Mask()
	cut.Net = RemoveUnits(n, removed...)
	return cut, nil
}

// removeInTurn picks up to count of n's neurons, one at a time: the lowest of fresh scores, unless
// it is its layer's last. repair readies the others for its loss. n keeps its shape meanwhile.
func removeInTurn(n *mlp.Net, count int, score func(dst []float64), repair func(Unit)) (removed []Unit) {
	units, left := Units(n), slices.Clone(n.Sizes)
	scores, gone := make([]float64, len(units)), make([]bool, len(units))
	for range count {
		clear(scores)
		score(scores)
		lowest := -1
		for j, u := range units {
			if !gone[j] && left[u.Layer] > 1 && (lowest < 0 || scores[j] < scores[lowest]) {
				lowest = j
			}
		}
		if lowest < 0 {
			break
		}
		u := units[lowest]
		repair(u)
		clear(n.Layer(u.Layer - 1).Row(u.Index))
		gone[lowest], removed = true, append(removed, u)
		left[u.Layer]--
	}
	return removed
}

// takeOver moves u's part in the next layer to its layer's other neurons and the
// bias, strikes u from the layer's gram, and returns the solver's iterations.
func takeOver(n *mlp.Net, u Unit, g gram) int {
	target := slices.Clone(g.row(u.Index))
	target[u.Index] = 0
	clear(g.row(u.Index))
	for i := range g.order {
		g.row(i)[u.Index] = 0
	}
	mix, iterations := g.solve(target)
	next := n.Layer(u.Layer)
	for k := range next.Out {
		row := next.Row(k)
		weight := float64(row[u.Index])
		for i, f := range mix {
			row[i] += float32(weight * f)
		}
		row[u.Index] = 0
	}
	return iterations
}

// solve returns the f with g·f = residual, which it overwrites, by conjugate gradients
// preconditioned with symmetric Gauss-Seidel: CGPCNE with ω = 1 (Björck and Elfving, 1979).
// Working on the gram makes an iteration's cost independent of the number of rows.
func (g gram) solve(residual []float64) (f []float64, iterations int) {
	const smallestStep = 1e-8
	f, image := make([]float64, g.order), make([]float64, g.order)
	step := g.precondition(make([]float64, g.order), residual)
	direction, size := slices.Clone(step), kernel.Dot(residual, step)
	for iterations < 3*(g.order-1) && size > 0 {
		for i := range image {
			image[i] = kernel.Dot(g.row(i), direction)
		}
		bend := kernel.Dot(direction, image)
		if !(bend > 0) {
			break
		}
		length := size / bend
		kernel.Axpy(f, length, direction)
		kernel.Axpy(residual, -length, image)
		if iterations++; length*math.Sqrt(kernel.Dot(direction, direction)) < smallestStep {
			break
		}
		previous := size
		size = kernel.Dot(residual, g.precondition(step, residual))
		for i := range direction {
			direction[i] = step[i] + size/previous*direction[i]
		}
	}
	return f, iterations
}

// precondition sets dst to (D+L′)⁻¹ D (D+L)⁻¹ r, where D is the gram's diagonal and
// L the part below it. Neurons that are always zero get zero.
func (g gram) precondition(dst, r []float64) []float64 {
	clear(dst)
	for i := range dst {
		if row := g.row(i); row[i] > 0 {
			dst[i] = (r[i] - kernel.Dot(row[:i], dst[:i])) / row[i]
		}
	}
	for i := range slices.Backward(dst) {
		if row := g.row(i); row[i] > 0 {
			dst[i] -= kernel.Dot(row[i+1:], dst[i+1:]) / row[i]
		}
	}
	return dst
}

func sumSquares(weights []float32) (sum float64) {
	for _, w := range weights {
		sum += float64(w) * float64(w)
	}
	return sum
}
