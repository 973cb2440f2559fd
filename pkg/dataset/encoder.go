package dataset

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A Kind is what a column is to a net.
type Kind string

// The kinds of column.
const (
	Number   Kind = "number"   // one input: (value - Offset) * Scale in float32, with Fill for a missing value
	Date     Kind = "date"     // a Number whose value is the days since 1970-01-01
	Category Kind = "category" // one input per level, 1 for the row's own; all 0 for a missing or unknown level
	Label    Kind = "label"    // no input: what is predicted
	Unused   Kind = "unused"   // no input
)

// A Column is one column of a data file, and how it becomes inputs.
type Column struct {
	Name   string   `json:"name"` // its number from 1 if the file has no header
	Kind   Kind     `json:"kind"`
	Levels []string `json:"levels,omitempty"`
	Fill   float32  `json:"fill,omitempty"`
	Offset float32  `json:"offset,omitempty"`
	Scale  float32  `json:"scale,omitempty"` // 0 for a column that was constant in training

	// Spelling is how the training file wrote the column: "point" or "comma" for the decimal mark, "dmy" or "mdy"
	// for dates. It settles cells such as 1,234 in a later file that gives no sign of its own.
	Spelling string `json:"spelling,omitempty"`
	Unit     string `json:"unit,omitempty"` // what stood beside the numbers, such as kg; 5% counts as 0.05
}

// Inputs is the number of inputs that the column makes.
func (c *Column) Inputs() int {
	switch c.Kind {
	case Number, Date:
		return 1
	case Category:
		return len(c.Levels)
	default:
		return 0
	}
}

// Used reports whether the column is a number, a date or a category.
func (c *Column) Used() bool { return c.Kind != Label && c.Kind != Unused }

// A Target is a quantity to predict: its value is Offset + Unit * output.
type Target struct {
	Name   string  `json:"name"`
	Offset float32 `json:"offset"`
	Unit   float32 `json:"unit"`
}

// An Encoder turns a file's rows into a net's inputs, and says what its outputs mean.
// The inputs follow the order of Columns.
type Encoder struct {
	Columns []Column `json:"columns"`           // every column of the training file, used or not
	Header  bool     `json:"header"`            // whether the names came from the file
	Missing []string `json:"missing,omitempty"` // the user's own spellings of a missing value
	Classes []string `json:"classes,omitempty"` // the label of each output; nil for regression
	Single  bool     `json:"single,omitempty"`  // one output for two classes: above its threshold is Classes[1]
	Targets []Target `json:"targets,omitempty"` // nil for classes
}

// Identity returns an encoder that passes n numbered columns through unchanged, with 0 for a missing value.
// The caller sets Classes or Targets.
func Identity(n int) *Encoder {
	e := &Encoder{Columns: make([]Column, n)}
	for i := range e.Columns {
		e.Columns[i] = Column{Name: strconv.Itoa(i + 1), Kind: Number, Scale: 1}
	}
	return e
}

// Inputs is the number of inputs of a net that uses this encoder.
func (e *Encoder) Inputs() int { return countInputs(e.Columns) }

// Outputs is the number of outputs of a net that uses this encoder.
func (e *Encoder) Outputs() int {
	if e.Single {
		return 1
	}
	return len(e.Classes) + len(e.Targets)
}

// InputNames names each input: "age" for a number, "port=S" for a level.
func (e *Encoder) InputNames() []string {
	var names []string
	for _, c := range e.Columns {
		if c.Kind == Number || c.Kind == Date {
			names = append(names, c.Name)
		}
		for _, level := range c.Levels {
			names = append(names, c.Name+"="+level)
		}
	}
	return names
}

// KeepInputs returns a copy that makes only the inputs for which keep is true, in their order.
// A column that loses all its inputs becomes Unused. keep must have Inputs() entries.
func (e *Encoder) KeepInputs(keep []bool) *Encoder {
	kept := *e
	kept.Columns = slices.Clone(e.Columns)
	for i := range kept.Columns {
		c := &kept.Columns[i]
		own := keep[:c.Inputs()]
		keep = keep[len(own):]
		if c.Used() && !slices.Contains(own, true) {
			*c = Column{Name: c.Name, Kind: Unused}
		}
		levels := c.Levels
		c.Levels = nil
		for j, level := range levels {
			if own[j] {
				c.Levels = append(c.Levels, level)
			}
		}
	}
	return &kept
}

// Validate reports what is wrong with an encoder that came from outside.
func (e *Encoder) Validate() error {
	switch {
	case (len(e.Classes) > 0) == (len(e.Targets) > 0):
		return errors.New("there must be either classes or targets")
	case e.Single && len(e.Classes) != 2:
		return fmt.Errorf("a single output cannot tell %d classes apart", len(e.Classes))
	case slices.ContainsFunc(e.Targets, func(t Target) bool { return !finite(t.Offset, t.Unit) }):
		return errors.New("a target's scale is not a finite number")
	}
	return checkColumns(e.Columns)
}

func checkColumns(columns []Column) error {
	for _, c := range columns {
		switch {
		case !slices.Contains([]Kind{Number, Date, Category, Label, Unused}, c.Kind):
			return fmt.Errorf("column %q is of the unknown kind %q", c.Name, c.Kind)
		case c.Kind != Category && len(c.Levels) > 0:
			return fmt.Errorf("column %q has levels but is not a category", c.Name)
		case len(slices.Compact(slices.Sorted(slices.Values(c.Levels)))) != len(c.Levels):
			return fmt.Errorf("column %q lists a level twice", c.Name)
		case !finite(c.Fill, c.Offset, c.Scale):
			return fmt.Errorf("the scale of column %q is not a finite number", c.Name)
		}
	}
	return nil
}

func finite(values ...float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return isMissing(v) || math.IsInf(float64(v), 0) })
}

func countInputs(columns []Column) int {
	n := 0
	for i := range columns {
		n += columns[i].Inputs()
	}
	return n
}

func usedColumns(columns []Column) []int {
	used := make([]int, 0, len(columns))
	for i := range columns {
		if columns[i].Used() {
			used = append(used, i)
		}
	}
	return used
}

// A coder writes the inputs of one column.
type coder struct {
	at                  int // its first input
	fill, offset, scale float32
	level               []int32 // for a category, each level's input counted from at, or -1
}

// encodeRow writes one row's inputs into x, which must be zero.
func encodeRow(x, row []float32, coders []coder) {
	for j, v := range row {
		c := &coders[j]
		switch {
		case c.level == nil:
			if isMissing(v) {
				v = c.fill
			}
			x[c.at] = (v - c.offset) * c.scale
		case !isMissing(v) && c.level[int(v)] >= 0:
			x[c.at+int(c.level[int(v)])] = 1
		}
	}
}
