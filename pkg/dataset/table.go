package dataset

import (
	"fmt"
	"slices"
)

// Limits on a table.
const (
	MaxRows    = 1 << 30
	MaxInputs  = 100_000 // after one-hot coding
	MaxLevels  = 1000    // of one category
	MaxClasses = 1000
	MaxCells   = 1 << 31 // rows × inputs, 8 GiB as float32

	maxMagnitude = 1e30 // keeps differences and scales finite in float32
)

// A Table is a data set as it was read: typed, but not yet split, filled or scaled.
// It is read-only and safe for concurrent use.
type Table struct {
	layout

	cells   []float32 // Rows × len(features); a category holds the index of its level; NaN is missing
	class   []int32   // index in Classes; nil for regression
	targets []float32 // Rows × len(Targets)
	group   []int32   // each row's group, numbered from 0; nil without groups

	features []int   // the used columns
	twin     []int32 // the first row with the same inputs; nil if no inputs repeat
	facts    Facts
	origins  []origin // of each column; nil unless the table was read from a file
}

// layout is all of a table but its rows.
type layout struct {
	Rows     int      `json:"rows"`
	TestRows int      `json:"test_rows,omitempty"` // the last rows, which came from the test file
	Columns  []Column `json:"columns"`
	Header   bool     `json:"header,omitempty"`
	Missing  []string `json:"missing,omitempty"`
	Classes  []string `json:"classes,omitempty"`
	Targets  []string `json:"targets,omitempty"`
	Grouped  bool     `json:"grouped,omitempty"`
	Whole    bool     `json:"whole,omitempty"`  // see Facts.Whole
	Single   bool     `json:"single,omitempty"` // two classes on one output
}

// Facts describe a table. Rows, ClassCounts and Missing cover the given test rows too.
type Facts struct {
	Rows        int      `json:"rows"`
	TestRows    int      `json:"test_rows,omitempty"` // of Rows, those from a given test file
	Features    int      `json:"features"`            // columns used
	Inputs      int      `json:"inputs"`              // after one-hot coding, in the training file; a split may meet fewer levels
	Outputs     int      `json:"outputs"`             // in the training file; a split may meet fewer classes
	Task        Task     `json:"task"`
	Classes     []string `json:"classes,omitempty"`
	ClassCounts []int    `json:"class_counts,omitempty"`
	Missing     int      `json:"missing,omitempty"`     // cells, in all columns
	Repeats     int      `json:"repeats,omitempty"`     // rows that equal an earlier row of their own file
	SharedRows  int      `json:"shared_rows,omitempty"` // given test rows whose inputs are in the training file too
	Distinct    int      `json:"distinct"`              // different inputs, outside the given test rows
	Groups      int      `json:"groups,omitempty"`      // outside the given test rows
	Whole       bool     `json:"whole,omitempty"`       // all rows both train and test, in order and unscaled (xor)

	// These come from reading the files, and a decoded table does not have them.
	Notes     []string `json:"notes,omitempty"` // what was left out or assumed, as sentences for the user
	Credit    string   `json:"credit,omitempty"`
	Checksums []string `json:"checksums,omitempty"` // SHA-256 in hex, of the training file and then any test file
}

// Facts describes the table. The caller must not change the slices.
func (t *Table) Facts() Facts { return t.facts }

func (t *Table) row(i int) []float32 {
	width := len(t.features)
	return t.cells[i*width : (i+1)*width]
}

func (t *Table) target(i int) []float32 {
	width := len(t.Targets)
	return t.targets[i*width : (i+1)*width]
}

// finish derives the facts from the rows. With findRepeats it also looks for identical rows.
func (t *Table) finish(findRepeats bool) error {
	t.features = usedColumns(t.Columns)
	f := &t.facts
	f.Rows, f.TestRows, f.Whole = t.Rows, t.TestRows, t.Whole
	f.Features, f.Inputs = len(t.features), countInputs(t.Columns)
	f.Task, f.Outputs = Regression, len(t.Targets)
	if t.class != nil {
		f.Task, f.Outputs, f.Classes = Classification, len(t.Classes), t.Classes
		f.ClassCounts = make([]int, len(t.Classes))
		for _, c := range t.class {
			f.ClassCounts[c]++
		}
	}
	if t.Single {
		f.Outputs = 1
	}
	own := t.Rows - t.TestRows
	if t.Grouped {
		f.Groups = int(slices.Max(t.group[:own])) + 1
	}
	f.Distinct = own
	if err := checkSize(f.Rows, f.Inputs, f.Outputs); err != nil {
		return err
	}
	if t.TestRows > 0 {
		t.discountTestRows(own)
	}
	if findRepeats {
		t.findRepeats()
	}
	return nil
}

// discountTestRows takes out of Inputs and Outputs, from which a net's width may follow, the levels and classes
// that only the test file has. They come after all others.
func (t *Table) discountTestRows(own int) {
	for k, j := range t.features {
		if c := &t.Columns[j]; c.Kind == Category {
			known := 0
			for i := range own {
				if v := t.row(i)[k]; v >= float32(known) {
					known = int(v) + 1
				}
			}
			t.facts.Inputs -= len(c.Levels) - known
		}
	}
	if t.class != nil && !t.Single {
		t.facts.Outputs = int(slices.Max(t.class[:own])) + 1
	}
}

func checkSize(rows, inputs, outputs int) error {
	switch {
	case inputs > MaxInputs:
		return fmt.Errorf("the columns make %d inputs; the limit is %d", inputs, MaxInputs)
	case rows > MaxRows || rows*max(inputs, outputs) > MaxCells:
		return fmt.Errorf("%d rows of %d values are past the limit of %d values", rows, max(inputs, outputs), MaxCells)
	}
	return nil
}
