package cell

import (
	"math"
	"strings"
)

// A Status says how a cell ended.
type Status string

// A net that diverged is an outcome, and ranks last. A cell that failed has no outcome.
const (
	OK       Status = "ok"
	Diverged Status = "diverged"
	Failed   Status = "failed"
)

// WorstEpochs is the epoch count of a diverged cell: more than any training takes.
const WorstEpochs = math.MaxInt32

// A Result is all that a cell leaves behind. The same Spec gives the same bytes.
type Result struct {
	Summary
	Detail []byte // read by DecodeDetail; empty unless the status is OK
}

// A Summary is a cell's row of cells.csv.
type Summary struct {
	Status  Status
	Message string // why the cell failed

	// Errors are percent misclassified, or RMSE for regression; NaN where there are no such rows.
	TrainError, ValidationError, TestError float64

	// TestError is 100·TestWrong/TestRows; the counts let it be compared exactly. For regression TestWrong is 0.
	TestWrong, TestRows int

	Neurons, Weights, Epochs int
}

// Failure returns the result of a cell that could not be computed. Its message is
// valid UTF-8, as protobuf can send nothing else.
func Failure(message string) Result {
	return Result{Summary: Summary{Status: Failed, Message: strings.ToValidUTF8(message, "?")}}
}
