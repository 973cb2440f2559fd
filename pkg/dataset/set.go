// Package dataset turns data files and generators into the matrices that nets train on.
//
// [Read], [ReadUCI] and [Generator.Table] give a [Table] of typed, unscaled rows.
// [Table.Prepare] splits it and fits an [Encoder] to the training rows alone.
// [Encoder.Stream] later brings new files into the same form.
package dataset

// Unseen is the class of a test row whose label no training or validation row has.
// Its targets are all 0 and every prediction for it is wrong. Only test sets hold it.
const Unseen = -1

// A Set is rows ready for a net. Its matrices are row-major and read-only.
type Set struct {
	X, Y          []float32 // inputs, and one-hot or scaled targets; with one output for two classes, Y is the class
	Rows, In, Out int
	Class         []int32   // each row's class, or Unseen; nil for regression
	Unit          []float64 // for regression, what 1 in each target is in the user's units; nil for classes
}

// Regression reports whether the targets are quantities and not classes.
func (s *Set) Regression() bool { return s.Unit != nil }
