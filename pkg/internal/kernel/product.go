package kernel

import "unsafe"

// Float is the element type of a matrix.
type Float interface{ float32 | float64 }

// Pad rounds n up to a multiple of 16, the widest vector in float32 values.
func Pad(n int) int { return (n + 15) &^ 15 }

// Floats returns n zeros that start on a cache line, with room for Pad(n).
func Floats[T Float](n int) []T {
	s := make([]T, Pad(n)+16)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) % 64 / unsafe.Sizeof(s[0]))
	return s[skip : skip+n : skip+Pad(n)]
}

// Resize returns n values on a cache line, reusing s and what it holds if it has room.
func Resize[T Float](s []T, n int) []T {
	if Pad(n) > cap(s) {
		return Floats[T](n)
	}
	return s[:n]
}

// A Mode says what a product does with what C held.
type Mode int

// The modes.
const (
	Set      Mode = iota // C = A·B
	Add                  // C += A·B
	Subtract             // C −= A·B
)

// A Product describes A·B for an M×K matrix A and a K×N matrix B.
type Product struct {
	M, N, K    int
	ARow, ACol int // A[i][p] is a[i*ARow+p*ACol]
	BRow, CRow int // B[p][j] is b[p*BRow+j], and likewise C
	Mode       Mode
}

// Do computes the product.
func (p Product) Do(c, a, b []float32) { multiplyGo(&p, c, a, b) }

// Do64 computes the product in float64.
func (p Product) Do64(c, a, b []float64) { multiplyGo(&p, c, a, b) }

func multiplyGo[T Float](p *Product, c, a, b []T) {
	sign := T(1)
	if p.Mode == Subtract {
		sign = -1
	}
	for i := range p.M {
		row := c[i*p.CRow:][:p.N]
		if p.Mode == Set {
			clear(row)
		}
		k, at := 0, i*p.ARow
		for ; k+4 <= p.K; k, at = k+4, at+4*p.ACol {
			a0, a1, a2, a3 := sign*a[at], sign*a[at+p.ACol], sign*a[at+2*p.ACol], sign*a[at+3*p.ACol]
			b0, b1 := b[k*p.BRow:][:len(row)], b[(k+1)*p.BRow:][:len(row)]
			b2, b3 := b[(k+2)*p.BRow:][:len(row)], b[(k+3)*p.BRow:][:len(row)]
			for j := range row {
				row[j] += a0*b0[j] + a1*b1[j] + a2*b2[j] + a3*b3[j]
			}
		}
		for ; k < p.K; k, at = k+1, at+p.ACol {
			factor := sign * a[at]
			for j, v := range b[k*p.BRow:][:len(row)] {
				row[j] += factor * v
			}
		}
	}
}

// Transpose sets dst[j*dstRow+i] to src[i*srcRow+j] for i < rows and j < cols.
func Transpose(dst []float32, dstRow int, src []float32, srcRow, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*srcRow:][:cols] {
			dst[j*dstRow+i] = v
		}
	}
}
