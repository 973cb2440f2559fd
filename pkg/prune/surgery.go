package prune

import (
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// A Unit is one input or hidden neuron. Layer indexes the net's Sizes,
// so 0 holds the inputs and 1 is the first hidden layer.
type Unit struct{ Layer, Index int }

// Units lists a net's hidden neurons in the order in which they are scored.
func Units(n *mlp.Net) []Unit {
	units := make([]Unit, 0, n.Neurons())
	for layer := 1; layer < n.Layers(); layer++ {
		for index := range n.Sizes[layer] {
			units = append(units, Unit{layer, index})
		}
	}
	return units
}

// PerLayer divides one value per hidden neuron among the layers. The parts
// share values' memory and are indexed like the net's Sizes; the first is empty.
func PerLayer[T any](values []T, n *mlp.Net) [][]T {
	parts := make([][]T, n.Layers())
	for layer := 1; layer < n.Layers(); layer++ {
		parts[layer], values = values[:n.Sizes[layer]], values[n.Sizes[layer]:]
	}
	return parts
}

// RemoveUnits returns a copy of n without the units and their weights, as if
// their outputs were zero. The caller leaves at least one unit in each layer.
func RemoveUnits(n *mlp.Net, units ...Unit) *mlp.Net {
	kept := keptUnits(n.Sizes, units)
	sizes := make([]int, len(kept))
	for layer := range kept {
		sizes[layer] = len(kept[layer])
	}
	return &mlp.Net{Sizes: sizes, Acts: slices.Clone(n.Acts), W: gather(n.W, n.Sizes, kept), Live: gather(n.Live, n.Sizes, kept)}
}

// keptUnits lists each layer's units that are not among the removed.
func keptUnits(sizes []int, removed []Unit) [][]int {
	gone := make(map[Unit]bool, len(removed))
	for _, u := range removed {
		gone[u] = true
	}
	kept := make([][]int, len(sizes))
	for layer, size := range sizes {
		for index := range size {
			if !gone[Unit{layer, index}] {
				kept[layer] = append(kept[layer], index)
			}
		}
	}
	return kept
}

// gather returns the entries of a vector laid out like a net's weights that join kept units.
func gather[T any](values []T, sizes []int, kept [][]int) []T {
	if values == nil {
		return nil
	}
	out := make([]T, 0, len(values))
	for layer, in := range sizes[:len(sizes)-1] {
		for _, j := range kept[layer+1] {
			row := values[j*(in+1):]
			for _, i := range kept[layer] {
				out = append(out, row[i])
			}
			out = append(out, row[in])
		}
		values = values[(in+1)*sizes[layer+1]:]
	}
	return slices.Clip(out)
}

// RemoveWeights returns a copy of n in which the weights at these places in W
// are zero and stay so in training. Neurons that this leaves dead are folded away.
func RemoveWeights(n *mlp.Net, places ...int) *mlp.Net {
	return foldInPlace(masked(n, places))
}

func masked(n *mlp.Net, places []int) *mlp.Net {
	n = n.Clone()
	if n.Live == nil {
		n.Live = slices.Repeat([]bool{true}, len(n.W))
	}
	for _, i := range places {
		n.W[i], n.Live[i] = 0, false
	}
	return n
}

func live(n *mlp.Net, place int) bool { return n.Live == nil || n.Live[place] }

// Fold returns a net that computes the same function as n without its dead
// neurons: those that feed nothing, and those that nothing feeds, whose constant
// output moves into the next layer's biases. Each layer keeps at least one.
func Fold(n *mlp.Net) *mlp.Net {
	return foldInPlace(n.Clone())
}

func foldInPlace(n *mlp.Net) *mlp.Net {
	if dead := disconnectDead(n); len(dead) > 0 {
		return RemoveUnits(n, dead...)
	}
	return n
}

// disconnectDead zeroes the weights of n's dead neurons in place and lists them.
// Constants spread only forwards and disuse only backwards, so two sweeps find all.
func disconnectDead(n *mlp.Net) (dead []Unit) {
	for _, u := range Units(n) {
		row := n.Layer(u.Layer - 1).Row(u.Index)
		if allZero(row[:len(row)-1]) {
			foldConstant(n, u)
		}
	}
	left := slices.Clone(n.Sizes)
	for _, u := range slices.Backward(Units(n)) {
		if left[u.Layer] > 1 && allZero(outgoing(n, u)) {
			clear(n.Layer(u.Layer - 1).Row(u.Index))
			left[u.Layer]--
			dead = append(dead, u)
		}
	}
	return dead
}

// foldConstant moves the output of a neuron that has only a bias into the next layer's biases.
func foldConstant(n *mlp.Net, u Unit) {
	row := n.Layer(u.Layer - 1).Row(u.Index)
	output := []float32{row[len(row)-1]}
	n.Acts[u.Layer-1].Apply(output, output, 1)
	next := n.Layer(u.Layer)
	for k := range next.Out {
		weights, place := next.Row(k), next.Offset+k*(next.In+1)
		constant := float32(weights[u.Index] * output[0])
		weights[next.In] += constant
		weights[u.Index] = 0
		if n.Live != nil {
			n.Live[place+u.Index] = false
			n.Live[place+next.In] = n.Live[place+next.In] || constant != 0
		}
	}
}

// outgoing returns a copy of the weights that leave a unit.
func outgoing(n *mlp.Net, u Unit) []float32 {
	next := n.Layer(u.Layer)
	weights := make([]float32, next.Out)
	for k := range weights {
		weights[k] = next.Row(k)[u.Index]
	}
	return weights
}

func allZero(weights []float32) bool {
	return !slices.ContainsFunc(weights, func(w float32) bool { return w != 0 })
}
