package analysis

import (
	"math"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/poda-mlp/poda/pkg/rank"
)

// scores is what an analysis starts from, whether a study's or a file's.
type scores struct {
	name    string
	methods []Method
	control int
	metrics []string // the error or score first
	higher  bool     // is better, in the first metric
	paper   bool
	sheets  []*sheet

	quantile func() float64
}

// A sheet holds one dataset's scores.
type sheet struct {
	Setting
	margin   Margin
	relative bool          // sizes and epochs are percentages of the control's
	values   [][][]float64 // by metric, method and block; NaN is missing and +Inf is last
	states   [][]state     // by method and block
	messages []string      // by method, of its first failure
	blocks   []string      // their names; nil for 1, 2, …
}

// A Margin is the loss that still counts as the same. The zero Margin is none.
type Margin struct {
	Value   float64
	Percent bool // of the control's mean
}

type state uint8

const (
	missing state = iota
	failed
	diverged
	scored
)

func newSheet(setting Setting, metrics, methods, blocks int) *sheet {
	s := &sheet{Setting: setting, values: make([][][]float64, metrics), states: make([][]state, methods), messages: make([]string, methods)}
	for j := range methods {
		s.states[j] = make([]state, blocks)
		for m := range metrics {
			s.values[m] = append(s.values[m], slices.Repeat([]float64{math.NaN()}, blocks))
		}
	}
	return s
}

// gaps lists the cells that were not scored.
func (s *sheet) gaps() (gaps []Gap) {
	const named = 5
	for j, states := range s.states {
		for kind, name := range [...]string{missing: "missing", failed: "failed", diverged: "diverged"} {
			gap := Gap{Method: j, Kind: name}
			for i, st := range states {
				if st != state(kind) {
					continue
				}
				if gap.Count++; gap.Count <= named {
					gap.Blocks = append(gap.Blocks, s.blockName(i))
				}
			}
			if state(kind) == failed {
				gap.Message = s.messages[j]
			}
			if gap.Count > 0 {
				gaps = append(gaps, gap)
			}
		}
	}
	return gaps
}

func (s *sheet) blockName(i int) string {
	if s.blocks == nil {
		return strconv.Itoa(i + 1)
	}
	return s.blocks[i]
}

// dropEmptyBlocks removes the blocks that no method has a score in, and returns how many are left.
func (s *sheet) dropEmptyBlocks() int {
	kept := 0
	for i := range s.states[0] {
		if !slices.ContainsFunc(s.states, func(states []state) bool { return states[i] >= diverged }) {
			continue
		}
		for j := range s.states {
			s.states[j][kept] = s.states[j][i]
			for _, columns := range s.values {
				columns[j][kept] = columns[j][i]
			}
		}
		kept++
	}
	for j := range s.states {
		s.states[j] = s.states[j][:kept]
		for _, columns := range s.values {
			columns[j] = columns[j][:kept]
		}
	}
	return kept
}

// analyse does all but put the answer in words. It also returns the table of the overall comparison's first metric, if it has one.
func (s *scores) analyse() (*Analysis, *rank.Table, error) {
	a := &Analysis{Format: Format, Name: s.name, Alpha: Alpha, Paper: s.paper, Methods: s.methods, Control: s.control}
	for _, sheet := range s.sheets {
		gaps := sheet.gaps()
		a.Datasets = append(a.Datasets, Dataset{Setting: sheet.Setting, Gaps: gaps, Blocks: sheet.dropEmptyBlocks()})
	}
	draws := s.draws()
	s.quantile = sync.OnceValue(func() float64 { return rank.RangeQuantile(Alpha, len(s.methods)) })
	tables := make([]*rank.Table, len(s.sheets))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, sheet := range s.sheets {
		group.Go(func() error {
			table, err := s.compare(&a.Datasets[i], sheet, draws, s.paper)
			if len(tables) == 1 {
				tables[0] = table
			}
			return err
		})
	}
	err := group.Wait()
	if err == nil && len(s.sheets) > 1 {
		sheet := s.across(a.Datasets)
		a.Across = &Dataset{Setting: sheet.Setting, Gaps: sheet.gaps()}
		a.Across.Blocks = sheet.dropEmptyBlocks()
		tables[0], err = s.compare(a.Across, sheet, affordableDraws(len(s.metrics)*len(s.methods)*len(s.sheets)), false)
	}
	if err != nil {
		return nil, nil, err
	}
	return a, tables[0], nil
}

// draws returns the size of the simulations within datasets, which share one budget.
func (s *scores) draws() int {
	cells := 0
	for _, sheet := range s.sheets {
		if blocks := len(sheet.states[0]); blocks <= rank.LargeSample {
			cells += blocks * len(s.methods) * len(s.metrics)
		}
	}
	return affordableDraws(cells)
}

// affordableDraws returns how often so many cells may be shuffled: 0 calls for the large-sample tests.
func affordableDraws(cells int) int {
	const budget = 2e9
	for _, draws := range []int{rank.DefaultDraws, rank.DefaultDraws / 10} {
		if float64(cells)*float64(draws) <= budget {
			return draws
		}
	}
	return 0
}

// across returns the sheet whose blocks are the datasets. Errors keep their unit only if all datasets
// share it and their margin. Sizes and epochs become percentages of the control's.
func (s *scores) across(datasets []Dataset) *sheet {
	first := s.sheets[0]
	all := newSheet(Setting{Name: "Across datasets", Block: "dataset", Unit: first.Unit}, len(s.metrics), len(s.methods), len(s.sheets))
	all.margin, all.relative = first.margin, s.control != None
	if slices.ContainsFunc(s.sheets, func(o *sheet) bool { return o.margin != first.margin || o.margin.Percent }) {
		all.Unit, all.margin = Margins, Margin{Value: 1}
	}
	for i, sheet := range s.sheets {
		for m, columns := range sheet.values {
			origin, unit := 0.0, 1.0
			if m == 0 && all.Unit == Margins {
				origin, unit = datasets[i].Measures[m].Mean(s.control), datasets[i].Margin
			} else if m > 0 && all.relative {
				unit = datasets[i].Measures[m].Mean(s.control) / 100
			}
			for j, mean := range rank.Means(columns) {
				if unit > 0 && !math.IsNaN(mean) {
					all.values[m][j][i], all.states[j][i] = (mean-origin)/unit, scored
				}
			}
		}
		for j, column := range all.values[0] {
			if math.IsInf(column[i], 0) || all.states[j][i] == scored && datasets[i].Measures[0].Summaries[j].N == 0 {
				all.states[j][i] = diverged
			}
		}
		all.blocks = append(all.blocks, sheet.Name)
	}
	return all
}
