package prune

import (
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// A surgeon zeroes weights one after another, and moves the others so that a quadratic
// model of the loss rises least (Hassibi and Stork, 1993). It holds the model's inverse
// Hessian B, less a rank-one term for each weight fixed so far; B itself is never rewritten.
type surgeon struct {
	inverse  []float64
	diagonal []float64
	fixed    [][]float64 // B's column of each fixed weight, when it was fixed
	pivots   []float64   // and that column's diagonal entry
}

// newSurgeon inverts hessian + ridge·I in place. If rounding has left that
// indefinite, it takes the first tenfold larger ridge that cures it.
func newSurgeon(hessian []float64, order int, ridge float64) (*surgeon, error) {
	const tries = 30
	var factor kernel.Cholesky
	for range tries {
		if factor.Factor(hessian, order, ridge) {
			factor.Inverse(hessian)
			s := &surgeon{inverse: hessian, diagonal: make([]float64, order)}
			for i := range order {
				s.diagonal[i] = hessian[i*order+i]
			}
			return s, nil
		}
		ridge = max(10*ridge, 1e-12)
	}
	return nil, errNotFinite
}

// cost returns the model's rise in loss when weight i goes from w to zero.
func (s *surgeon) cost(i int, w float64) float64 {
	const tiny = 1e-300 // rounding can take the entry of a weight that others determine to zero
	return w * w / (2 * max(s.diagonal[i], tiny))
}

// entry returns B[i][j].
func (s *surgeon) entry(i, j int) float64 {
	value := s.inverse[i*len(s.diagonal)+j]
	for m, column := range s.fixed {
		value -= column[i] * column[j] / s.pivots[m]
	}
	return value
}

// fix forbids weight i to move from now on, and returns how far the others move
// when it moves by 1. It returns nil if the weight could not move anyway.
func (s *surgeon) fix(i int) []float64 {
	order := len(s.diagonal)
	column := slices.Clone(s.inverse[i*order:][:order])
	for m, earlier := range s.fixed {
		kernel.Axpy(column, -earlier[i]/s.pivots[m], earlier)
	}
	pivot := column[i]
	if !(pivot > 0) {
		return nil
	}
	s.fixed, s.pivots = append(s.fixed, column), append(s.pivots, pivot)
	response := make([]float64, order)
	for j, b := range column {
		response[j] = b / pivot
		s.diagonal[j] -= b * response[j]
	}
	return response
}

// zero fixes weight i, and takes it to zero in each of the vectors that share this Hessian.
func (s *surgeon) zero(i int, vectors ...[]float32) {
	response := s.fix(i)
	for _, weights := range vectors {
		w := float64(weights[i])
		for j, r := range response {
			weights[j] -= float32(w * r)
		}
		weights[i] = 0
	}
}
