package kernel

import "unsafe"

// Pad rounds n up to a multiple of 16, the widest vector in float32 values.
func Pad(n int) int { return (n + 15) &^ 15 }

// Floats returns n zeros that start on a cache line, with room for Pad(n).
func Floats[T float32 | float64](n int) []T {
	s := make([]T, Pad(n)+16)
	skip := int(-uintptr(unsafe.Pointer(&s[0])) % 64 / unsafe.Sizeof(s[0]))
	return s[skip : skip+n : skip+Pad(n)]
}

// A Product describes C = A·B for an M×K matrix A and a K×N matrix B.
type Product struct {
	M, N, K    int  // N is a multiple of 16
	ARow, ACol int  // A[i][p] is a[i*ARow+p*ACol]
	BRow, CRow int  // B[p][j] is b[p*BRow+j], and likewise C
	Add        bool // add to C, not replace it
}

// Do computes the product.
func (p *Product) Do(c, a, b []float32) {
	for i := range p.M {
		row := c[i*p.CRow:][:p.N]
		if !p.Add {
			clear(row)
		}
		for k := range p.K {
			factor := a[i*p.ARow+k*p.ACol]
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
