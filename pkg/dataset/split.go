package dataset

import (
	"errors"
	"fmt"
	"math"
)

// An Order says which rows a split holds out.
type Order string

// The orders.
const (
	Random         Order = "random"
	FileOrder      Order = "file"             // the last rows test, and those before them validate
	FileThenRandom Order = "file-then-random" // the last rows test, and random ones validate
)

// A Split divides a table's rows into training, validation and test rows.
// A given test file takes the place of Test and Folds, unless Rejoin is set.
type Split struct {
	Test            float64 `json:"test"             min:"0" max:"1" doc:"share of the rows held out for testing"`
	Validation      float64 `json:"validation"       min:"0" max:"1" doc:"share of the other rows held out for stopping and selection"`
	Unused          float64 `json:"unused"           min:"0" max:"1" doc:"share of the other rows left out altogether"`
	Folds           int     `json:"folds"            min:"0" doc:"cross-validate in place of test: each replicate tests on the next of this many folds"`
	ValidationFolds int     `json:"validation_folds" min:"0" doc:"keep one test part for all replicates, and validate each on the next of this many folds"`
	Refit           bool    `json:"refit,omitempty" doc:"with validation_folds, the first replicate validates on nothing and trains on every fold"`
	Order           Order   `json:"order"            enum:"random,file,file-then-random" doc:"which rows are held out: random ones, the last ones (for time series), or the last to test and random ones to validate"`
	Stratify        bool    `json:"stratify"         doc:"give each random part its share of every class"`
	SeparateRepeats bool    `json:"separate_repeats" doc:"let identical rows fall on different sides of a random split"`
	Rejoin          bool    `json:"rejoin"           doc:"join a given test file and training file, in that order, and split them anew"`
}

// DefaultSplit is a stratified random split that keeps identical rows together.
func DefaultSplit() Split {
	return Split{Test: 0.25, Validation: 0.15, Order: Random, Stratify: true}
}

// Validate reports a split that no table could satisfy.
func (s Split) Validate() error {
	switch {
	case !(s.Test >= 0 && s.Test < 1):
		return fmt.Errorf("test is %v; it must be a share from 0 to below 1, such as 0.25", s.Test)
	case !(s.Validation >= 0 && s.Unused >= 0 && s.Validation+s.Unused < 1):
		return fmt.Errorf("validation (%v) and unused (%v) must be shares that leave rows to train on", s.Validation, s.Unused)
	case s.Order != "" && s.Order != Random && s.Order != FileOrder && s.Order != FileThenRandom:
		return fmt.Errorf("order is %q; it must be %s, %s or %s", s.Order, Random, FileOrder, FileThenRandom)
	case s.Folds < 0 || s.Folds == 1 || s.ValidationFolds < 0 || s.ValidationFolds == 1:
		return errors.New("there must be at least 2 folds, or 0 for none")
	case s.Refit && s.ValidationFolds == 0:
		return errors.New("refit needs validation_folds")
	case s.Folds > 0 && s.ValidationFolds > 0:
		return errors.New("folds and validation_folds cannot both be set")
	case s.Folds > 0 && !s.randomTest(), s.ValidationFolds > 0 && s.Order == FileOrder:
		return errors.New("folds are drawn at random, and cannot follow the file's order")
	}
	return nil
}

func (s Split) randomTest() bool { return s.Order != FileOrder && s.Order != FileThenRandom }

// Sizes are the rows in each part of a split.
type Sizes struct{ Train, Validation, Test int }

// Check returns the sizes that the split aims at, or why such a table cannot be split so.
// Groups, identical rows, rare classes and uneven folds can move the real sizes a little.
func (s Split) Check(f Facts) (Sizes, error) {
	if err := s.Validate(); err != nil {
		return Sizes{}, err
	}
	if f.Whole {
		return Sizes{Train: f.Rows, Test: f.Rows}, nil
	}
	var z Sizes
	need := 1 // pieces that the rows must come apart into
	switch {
	case f.TestRows > 0 && !s.Rejoin:
		z.Test = f.TestRows
	case s.Folds > 0:
		z.Test, need = f.Rows/s.Folds, s.Folds
	case s.Test > 0:
		z.Test, need = testRows(f.Rows, s.Test), 2
	}
	rest := f.Rows - z.Test
	switch {
	case s.ValidationFolds > 0:
		z.Validation, need = rest/s.ValidationFolds, need+min(s.ValidationFolds, MaxRows)-1
	case s.Validation > 0:
		z.Validation, need = shareOf(rest, s.Validation), max(need, min(need, 2)+1)
	}
	z.Train = rest - z.Validation - shareOf(rest, s.Unused)
	if z.Train < 2 || f.Rows < need {
		return z, fmt.Errorf("%d rows are too few for this split: it needs 2 to train on and some for every other part", f.Rows)
	}
	if f.Groups > 0 && f.Groups < need && (!s.Rejoin || f.TestRows == 0) {
		return z, fmt.Errorf("this split needs at least %d groups, and the data has %d", need, f.Groups)
	}
	if f.Groups == 0 && f.Distinct < need && !s.SeparateRepeats && s.Order != FileOrder {
		return z, fmt.Errorf("this split needs at least %d different rows, and the data has %d; %s", need, f.Distinct, repeatsAdvice)
	}
	return z, nil
}

const repeatsAdvice = "set split.separate_repeats (for shrink, --separate-repeats) to let identical rows fall on both sides"

// testRows rounds up, less the error of a product such as 100 × 0.07.
func testRows(rows int, share float64) int {
	return int(math.Ceil(float64(rows) * share * (1 - 1e-12)))
}

// shareOf rounds to the nearest, but gives any share above 0 a row.
func shareOf(rows int, share float64) int {
	if share == 0 {
		return 0
	}
	return max(1, int(math.Round(float64(rows)*share)))
}
