package analysis

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/result"
)

// An EqualSize compares the test errors of the methods' largest nets with at most Size neurons or
// weights, whichever net each would select. Its Measure lists only Methods, and its Versus
// sets them against the method Reference: a baseline if there is one, or else None.
type EqualSize struct {
	Metric    string  `json:"metric"`
	Size      int     `json:"size"`
	Methods   []int   `json:"methods"`
	Reference int     `json:"reference"`
	Measure   Measure `json:"measure"`
}

// equalSizes compares at a half, a quarter, an eighth and a sixteenth of the control's size. Paths do not say which
// replicate they are of, so only methods that finished them all take part.
func equalSizes(t *result.Table, data int, methods []Method) (all []EqualSize, err error) {
	d, blocks := &t.Datasets[data], min(t.Study.Replicates, result.DetailedReplicates)
	var walkers []int
	for j, m := range d.Methods {
		if len(m.Paths) == blocks && slices.ContainsFunc(m.Paths, func(path []cell.Step) bool { return len(path) > 2 }) {
			walkers = append(walkers, j)
		}
	}
	if len(walkers) < 2 || len(d.Methods[0].Paths) == 0 {
		return nil, nil
	}
	metric, size := PathMetric(d)
	for limit := size(d.Methods[0].Paths[0][0]) / 2; limit >= 1 && len(all) < 4; limit /= 2 {
		e := EqualSize{Metric: metric, Size: limit, Reference: None, Measure: Measure{Metric: TestError}}
		var columns [][]float64
		var entrants []Method
		for _, j := range walkers {
			if column := errorsWithin(d.Methods[j].Paths, limit, size); column != nil {
				e.Methods, entrants, columns = append(e.Methods, j), append(entrants, methods[j]), append(columns, column)
				e.Measure.Summaries = append(e.Measure.Summaries, Summarize(column))
			}
		}
		if len(columns) < 2 {
			break
		}
		test := tester{control: reference(entrants), side: sideOf(0, TestError)}
		if err := test.test(&e.Measure, entrants, columns); err != nil {
			return nil, err
		}
		if test.control != None {
			e.Reference = e.Methods[test.control]
		}
		all = append(all, e)
	}
	return all, nil
}

// PathMetric returns what a dataset's pruning paths are measured in: neurons, unless some step removes only weights.
func PathMetric(d *result.Dataset) (string, func(cell.Step) int) {
	for _, m := range d.Methods {
		for _, path := range m.Paths {
			for i := 1; i < len(path); i++ {
				if path[i].Neurons == path[i-1].Neurons && path[i].Weights < path[i-1].Weights {
					return Weights, func(s cell.Step) int { return s.Weights }
				}
			}
		}
	}
	return Neurons, func(s cell.Step) int { return s.Neurons }
}

// errorsWithin returns the test error of each path's first net within the limit, or nil if some path never gets there.
func errorsWithin(paths [][]cell.Step, limit int, size func(cell.Step) int) []float64 {
	column := make([]float64, len(paths))
	for i, path := range paths {
		at := slices.IndexFunc(path, func(s cell.Step) bool { return size(s) <= limit })
		if at < 0 || math.IsNaN(path[at].After.Test) {
			return nil
		}
		column[i] = path[at].After.Test
	}
	return column
}

func reference(methods []Method) int {
	for _, role := range []Role{Scratch, Random} {
		if at := slices.IndexFunc(methods, func(m Method) bool { return m.Role == role }); at >= 0 {
			return at
		}
	}
	return None
}
