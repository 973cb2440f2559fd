package cell

import (
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// A Detail is what a cell found beyond its summary.
type Detail struct {
	Net       *mlp.Net   // the selected one
	Steps     []Step     // the whole path; one step for a base net
	Selected  int        // in Steps
	Confusion []Count    // of the test rows, without zeros; nil for regression
	Path      []*mlp.Net // each step's net, without its mask, if the method keeps them

	// Only a cell without a parent has these, which hold for its whole replicate.
	Encoder  *dataset.Encoder
	Baseline float64 // test error of always answering the training rows' commonest class, or their mean

	// Only the first replicate has these, for the figures.
	Curve  []train.Point // of a base net's training
	Sample []Sample      // of the training rows, when there are classes and two inputs
}

// A Step is one size along a pruning path.
type Step struct {
	Neurons, Weights int
	Epochs           int    // so far, those of the base net included
	Before, After    Errors // retraining
}

// Errors are a net's on each part of the rows, and its loss summed over the training rows.
type Errors struct {
	Train, Validation, Test, Loss float64
}

// A Count is how many test rows of one class were taken for another, or for the same.
// Classes index the encoder's; one past them is any class that training never met.
type Count struct{ True, Predicted, Rows int }

// A Sample is a training row as the net sees it.
type Sample struct {
	X, Y  float32
	Class int
}
