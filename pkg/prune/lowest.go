package prune

import (
	"cmp"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// LowestUnits returns up to count hidden neurons from the lowest score up, sparing the last of each layer.
func LowestUnits(n *mlp.Net, scores []float64, count int) []Unit {
	units, left := Units(n), slices.Clone(n.Sizes)
	var lowest []Unit
	for _, i := range ascending(scores, nil, count+n.Layers()) {
		if u := units[i]; len(lowest) < count && left[u.Layer] > 1 {
			left[u.Layer]--
			lowest = append(lowest, u)
		}
	}
	return lowest
}

// LowestWeights returns the places in W of up to count live weights from the
// lowest score up, sparing the last connection between any two layers.
func LowestWeights(n *mlp.Net, scores []float64, count int) []int {
	links := countLinks(n)
	var lowest []int
	for _, place := range ascending(scores, n.Live, count+n.Layers()) {
		if len(lowest) < count && links.spare(place) {
			links.remove(place)
			lowest = append(lowest, place)
		}
	}
	return lowest
}

// ascending returns the indices of at least the count lowest scores among the candidates, from
// the lowest up and the first on ties. If candidates is nil, all are. A histogram of the
// scores' leading bits finds which need sorting, as a step takes few of a large net's weights.
func ascending(scores []float64, candidates []bool, count int) []int {
	const shift = 50
	bucket := func(score float64) int64 { return max(int64(math.Float64bits(score)), 0) >> shift }
	var histogram [1 << (63 - shift)]int32
	for i, score := range scores {
		if candidates == nil || candidates[i] {
			histogram[bucket(score)]++
		}
	}
	var buckets, total int
	for ; buckets < len(histogram) && total < count; buckets++ {
		total += int(histogram[buckets])
	}
	order := make([]int, 0, total)
	for i, score := range scores {
		if bucket(score) < int64(buckets) && (candidates == nil || candidates[i]) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(scores[a], scores[b]), a-b) })
	return order
}

// links counts a net's live weights.
type links struct {
	net    *mlp.Net
	left   []int // that leave each layer
	biases int
}

func countLinks(n *mlp.Net) links {
	l := links{net: n, left: make([]int, n.Layers())}
	for i := range l.left {
		layer := n.Layer(i)
		for row := layer.Offset; row < layer.Offset+len(layer.W); row += layer.In + 1 {
			l.left[i] += countLive(n, row, row+layer.In)
			l.biases += countLive(n, row+layer.In, row+layer.In+1)
		}
	}
	return l
}

func countLive(n *mlp.Net, from, to int) (count int) {
	if n.Live == nil {
		return to - from
	}
	for _, live := range n.Live[from:to] {
		if live {
			count++
		}
	}
	return count
}

// spare reports whether the live weight at this place may go.
func (l links) spare(place int) bool {
	from, _ := ends(l.net, place)
	return from.Index == l.net.Sizes[from.Layer] || l.left[from.Layer] > 1
}

func (l links) remove(place int) {
	if from, _ := ends(l.net, place); from.Index < l.net.Sizes[from.Layer] {
		l.left[from.Layer]--
	}
}

// ends returns the units that the weight at this place in W joins. A bias comes from one past its layer's last unit.
func ends(n *mlp.Net, place int) (from, to Unit) {
	for layer := 0; ; layer++ {
		width := n.Sizes[layer] + 1
		if place < width*n.Sizes[layer+1] {
			return Unit{layer, place % width}, Unit{layer + 1, place / width}
		}
		place -= width * n.Sizes[layer+1]
	}
}

// removable returns how many neurons or weights n has that may go.
func removable(n *mlp.Net, grain Grain) int {
	if grain == Neurons {
		return n.Neurons() - (n.Layers() - 1)
	}
	l := countLinks(n)
	count := l.biases
	for _, left := range l.left {
		count += max(left-1, 0)
	}
	return count
}
