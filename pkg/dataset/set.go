// Package dataset turns data files and generators into the matrices that nets train on.
package dataset

// A Set is rows ready for a net. Its matrices are row-major and read-only.
type Set struct {
	X, Y          []float32 // inputs, and one-hot or scaled targets
	Rows, In, Out int
	Class         []int32   // each row's class; nil for regression
	Unit          []float64 // for regression, what 1 in each target is in the user's units; nil for classes
}

// Regression reports whether the targets are quantities and not classes.
func (s *Set) Regression() bool { return s.Unit != nil }
