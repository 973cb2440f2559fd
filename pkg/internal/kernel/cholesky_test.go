package kernel

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// gram returns a random n×n matrix of the given rank.
func gram(n, rank int, rng *rand.Rand) *mat.SymDense {
	root := mat.NewDense(n, rank, nil)
	root.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, root)
	a := mat.NewSymDense(n, nil)
	a.SymOuterK(1, root)
	return a
}

func TestCholeskyAgreesWithGonum(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var c Cholesky
	for _, n := range []int{300, 1, 2, 15, 16, 17, 31, 32, 33, 47, 48, 49, 70, 129} {
		a := gram(n, n, rng)
		if !c.Factor(a.RawSymmetric().Data, n, 0.5) {
			t.Fatalf("order %d: not factorised", n)
		}
		for i := range n {
			a.SetSym(i, i, a.At(i, i)+0.5)
		}
		var want mat.Dense
		if err := want.Inverse(a); err != nil {
			t.Fatal(err)
		}
		inverse, column := make([]float64, n*n), make([]float64, n)
		column[n/2] = 1
		c.Inverse(inverse)
		c.Solve(column)
		if !floats.EqualApprox(inverse, want.RawMatrix().Data, 1e-10) || !floats.EqualApprox(column, want.RawRowView(n/2), 1e-10) {
			t.Errorf("order %d: wrong inverse or solution", n)
		}
	}
}

func TestCholeskyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, a := range [][]float64{{1, 2, 2, 1}, {0, 0, 0, 1}, {1, math.NaN(), 0, 1}, {math.Inf(1), 0, 0, 1}} {
		if new(Cholesky).Factor(a, 2, 0) {
			t.Errorf("factorised %v", a)
		}
	}
}

func BenchmarkCholesky(b *testing.B) {
	const n = 712
	a, inverse := gram(n, 50, rand.New(rand.NewPCG(1, 2))).RawSymmetric().Data, make([]float64, n*n)
	var c Cholesky
	b.Run("factor", func(b *testing.B) {
		for b.Loop() {
			c.Factor(a, n, 1)
		}
	})
	b.Run("inverse", func(b *testing.B) {
		for b.Loop() {
			c.Inverse(inverse)
		}
	})
}
