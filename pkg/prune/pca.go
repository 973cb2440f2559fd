package prune

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func init() {
	register("pca", "a fresh net with as many neurons as the hidden outputs have principal components (ACP)", Neurons, PCA{Variance: 0.95})
}

// PCA counts the principal components of each hidden layer's outputs, and trains a fresh net of that size.
type PCA struct {
	Variance float64 `json:"variance" min:"0" max:"1" doc:"share of a layer's variance that its components must hold"`
}

// Check implements Checker.
func (PCA) Check(s Shape) error { return checkGrams(s) }

func (PCA) memory(sizes []int) int64 { return gramMemory(sizes) }

// Cut implements Method.
func (m PCA) Cut(v *View) (Cut, error) {
	sizes := slices.Clone(v.Net.Sizes)
	for layer, g := range v.grams()[1:] {
		variances, err := g.principalVariances()
		if err != nil {
			return Cut{}, err
		}
		held := floats.CumSum(variances, variances)
		sizes[layer+1] = 1 + slices.IndexFunc(held, func(sum float64) bool { return sum >= m.Variance*held[len(held)-1] })
	}
	cut, err := v.afresh(sizes)
	cut.Restart, cut.Final = false, true // the base's training found the size
	return cut, err
}

// principalVariances returns the eigenvalues of the outputs' covariance, the largest first.
func (g gram) principalVariances() ([]float64, error) {
	width := g.order - 1
	sums, rows := g.row(width), g.row(width)[width]
	covariance := mat.NewSymDense(width, nil)
	for i := range width {
		for j := i; j < width; j++ {
			covariance.SetSym(i, j, (g.row(i)[j]-sums[i]*sums[j]/rows)/max(rows-1, 1))
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, false) {
		return nil, errNotFinite
	}
	variances := eigen.Values(nil)
	slices.Reverse(variances)
	for i := range variances {
		variances[i] = max(variances[i], 0)
	}
	return variances, nil
}
