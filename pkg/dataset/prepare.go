package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Scaling maps numbers, and regression targets, to a range that suits a net.
type Scaling string

// The scalings. Under the first two, a column that is constant in the training rows becomes 0.
const (
	ZScore    Scaling = "z-score" // mean 0, standard deviation 1
	MinMax    Scaling = "min-max" // from -1 to 1
	NoScaling Scaling = "none"
)

// Parts are the rows of one replicate. No set is nil, but Validation and Test may have no rows.
type Parts struct {
	Train, Validation, Test *Set
	Encoder                 *Encoder
}

// Prepare splits the table for one replicate, counted from 0, and encodes the parts. The seed must be the same for
// all replicates, so that their folds fit together. Levels, fills and scales come from the training rows alone,
// and the classes from the training and validation rows. The training rows come shuffled.
func (t *Table) Prepare(s Split, sc Scaling, replicate int, seed uint64) (*Parts, error) {
	if sc != ZScore && sc != MinMax && sc != NoScaling {
		return nil, fmt.Errorf("scaling is %q; it must be %s, %s or %s", sc, ZScore, MinMax, NoScaling)
	}
	if t.Whole {
		sc = NoScaling
	}
	rows, err := t.divide(s, replicate, seed)
	if err != nil {
		return nil, err
	}
	f := fit{table: t, Encoder: &Encoder{Columns: slices.Clone(t.Columns), Header: t.Header, Missing: t.Missing, Single: t.Single}}
	f.fitInputs(rows.train, sc)
	if t.class == nil {
		f.fitTargets(rows.train, sc)
	} else if f.fitClasses(rows.train, rows.validation); len(f.Classes) < 2 {
		return nil, fmt.Errorf("this split leaves only class %q to train on; if the file is sorted by class, split it at random", f.Classes[0])
	}
	if f.Inputs() == 0 {
		return nil, errors.New("this split leaves the training rows with no value in any column")
	}
	return &Parts{f.encode(rows.train), f.encode(rows.validation), f.encode(rows.test), f.Encoder}, nil
}

// A fit is an encoder with the maps from one table's levels and classes to its own.
type fit struct {
	*Encoder
	table  *Table
	coders []coder
	class  []int32
	unit   []float64
}

// A spread sums one column's values. It counts from the first of them, so that a large mean costs no precision.
type spread struct {
	n, origin, sum, squares float64
	low, high               float32
}

func (s *spread) add(v float32) {
	if isMissing(v) {
		return
	}
	if s.n == 0 {
		s.origin, s.low, s.high = float64(v), v, v
	}
	d := float64(v) - s.origin
	s.n++
	s.sum += d
	s.squares += float64(d * d) // the conversion keeps arm64 from fusing, so all machines agree
	if v < s.low {
		s.low = v
	} else if v > s.high {
		s.high = v
	}
}

func (s *spread) mean() float64 { return s.origin + s.sum/max(s.n, 1) }

// scale gives the value that becomes 0, and the distance that becomes 1, or 0 for a constant.
func (s *spread) scale(sc Scaling) (centre, width float64) {
	switch sc {
	case NoScaling:
		return 0, 1
	case MinMax:
		centre, width = (float64(s.low)+float64(s.high))/2, (float64(s.high)-float64(s.low))/2
	default:
		n := max(s.n, 1)
		centre, width = s.mean(), math.Sqrt(max(s.squares-s.sum*s.sum/n, 0)/n)
	}
	if width < 1/maxMagnitude {
		width = 0
	}
	return centre, width
}

func spreads(rows []int32, values []float32, width int) []spread {
	all := make([]spread, width)
	for _, i := range rows {
		for j, v := range values[int(i)*width:][:width] {
			all[j].add(v)
		}
	}
	return all
}

func (f *fit) fitInputs(rows []int32, sc Scaling) {
	t := f.table
	f.coders = make([]coder, len(t.features))
	at := 0
	for j, s := range spreads(rows, t.cells, len(t.features)) {
		c := &f.Columns[t.features[j]]
		if c.Kind == Category {
			seen := make([]int32, len(c.Levels))
			for _, i := range rows {
				if v := t.row(int(i))[j]; !isMissing(v) {
					seen[int(v)] = 1
				}
			}
			c.Levels = renumber(seen, c.Levels)
			f.coders[j] = coder{at: at, level: seen}
		} else {
			centre, width := s.scale(sc)
			c.Fill, c.Offset, c.Scale = float32(s.mean()), float32(centre), 0
			if width > 0 {
				c.Scale = float32(1 / width)
			}
			f.coders[j] = coder{at: at, fill: c.Fill, offset: c.Offset, scale: c.Scale}
		}
		at += c.Inputs()
	}
}

// renumber returns the names whose entry in seen is not 0, and turns seen into each name's new index, or -1.
func renumber(seen []int32, names []string) []string {
	kept := make([]string, 0, len(names))
	for i, name := range names {
		if seen[i] == 0 {
			seen[i] = -1
			continue
		}
		seen[i] = int32(len(kept))
		kept = append(kept, name)
	}
	return kept
}

func (f *fit) fitClasses(parts ...[]int32) {
	f.class = make([]int32, len(f.table.Classes))
	for _, rows := range parts {
		for _, i := range rows {
			f.class[f.table.class[i]] = 1
		}
	}
	f.Classes = renumber(f.class, f.table.Classes)
}

func (f *fit) fitTargets(rows []int32, sc Scaling) {
	t := f.table
	for k, s := range spreads(rows, t.targets, len(t.Targets)) {
		centre, width := s.scale(sc)
		if width == 0 {
			width = 1
		}
		f.Targets = append(f.Targets, Target{Name: t.Targets[k], Offset: float32(centre), Unit: float32(width)})
		f.unit = append(f.unit, float64(float32(width)))
	}
}

func (f *fit) encode(rows []int32) *Set {
	t := f.table
	s := &Set{Rows: len(rows), In: f.Inputs(), Out: f.Outputs(), Unit: f.unit}
	s.X, s.Y = make([]float32, s.Rows*s.In), make([]float32, s.Rows*s.Out)
	if t.class != nil {
		s.Class = make([]int32, s.Rows)
	}
	for n, i := range rows {
		encodeRow(s.X[n*s.In:][:s.In], t.row(int(i)), f.coders)
		y := s.Y[n*s.Out:][:s.Out]
		for k, v := range t.target(int(i)) {
			y[k] = (v - f.Targets[k].Offset) / f.Targets[k].Unit
		}
		if t.class == nil {
			continue
		}
		class := f.class[t.class[i]]
		s.Class[n] = class
		if f.Single {
			y[0] = float32(class)
		} else if class != Unseen {
			y[class] = 1
		}
	}
	return s
}
