package rank

// A Grouping is what a critical-difference diagram shows.
type Grouping struct {
	// Order lists the methods by mean rank, ties by column.
	Order []int `json:"order"`
	// Bars are the longest runs of Order in which no pair differs significantly.
	Bars [][]int `json:"bars"`
	// Uncovered lists the pairs that do not differ significantly and yet share no bar.
	Uncovered [][2]int `json:"uncovered"`
}

// Group finds the bars from the mean ranks and the family-wise p-values of all Pairs.
func Group(meanRanks, p []float64, alpha float64) Grouping {
	k := len(meanRanks)
	g := Grouping{Order: ascending(meanRanks), Bars: [][]int{}, Uncovered: [][2]int{}}
	place := make([]int, k)
	for at, j := range g.Order {
		place[j] = at
	}
	span := func(pair [2]int) (int, int) {
		return min(place[pair[0]], place[pair[1]]), max(place[pair[0]], place[pair[1]])
	}
	end := make([]int, k) // a bar from place i stops before end[i]
	for at := range end {
		end[at] = k
	}
	for i, pair := range Pairs(k) {
		if first, last := span(pair); p[i] <= alpha {
			end[first] = min(end[first], last)
		}
	}
	for at := k - 2; at >= 0; at-- {
		end[at] = min(end[at], end[at+1])
	}
	for at := range end {
		if end[at] > at+1 && (at == 0 || end[at] > end[at-1]) {
			g.Bars = append(g.Bars, g.Order[at:end[at]:end[at]])
		}
	}
	for i, pair := range Pairs(k) {
		if first, last := span(pair); p[i] > alpha && last >= end[first] {
			g.Uncovered = append(g.Uncovered, pair)
		}
	}
	return g
}

// AllPairs returns the two-sided signed-rank p-values of all Pairs. They need adjusting.
func (t *Table) AllPairs() []float64 {
	return each(Pairs(t.k), func(pair [2]int) float64 { return t.Pair(pair[0], pair[1]).SignedRank().P(TwoSided) })
}
