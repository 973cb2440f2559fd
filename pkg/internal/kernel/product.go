package kernel

import "unsafe"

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

// The most of A's rows and columns, and of B's columns, in one call into
// assembly. A block of A then stays in the second-level cache.
const (
	blockM = 240
	blockK = 256
	blockN = 256
)

// A strip of B is copied into one piece if at least packRows rows of A will use it.
const (
	packRows  = 96
	packBytes = 256
)

// Do computes the product. An element's bits depend only on its row of A and its column of B.
func (p Product) Do(c, a, b []float32) { multiply(&p, c, a, b) }

// Do64 computes the product in float64.
func (p Product) Do64(c, a, b []float64) { multiply(&p, c, a, b) }

func multiply[T Float](p *Product, c, a, b []T) {
	switch {
	case p.M == 0 || p.N == 0:
	case p.K == 0:
		for i := 0; i < p.M && p.Mode == Set; i++ {
			clear(c[i*p.CRow:][:p.N])
		}
	case p.M <= blockM && p.K <= blockK && p.N <= blockN:
		multiplyBlock(p, c, a, b)
	default:
		multiplyBlocks(p, c, a, b)
	}
}

func multiplyBlocks[T Float](p *Product, c, a, b []T) {
	block := *p
	for k := 0; k < p.K; k += blockK {
		if block.K = min(blockK, p.K-k); k > 0 && p.Mode == Set {
			block.Mode = Add
		}
		if p.M >= packRows && p.BRow > blockN && block.K > blockK/4 {
			multiplyPacked(block, c, a[k*p.ACol:], b[k*p.BRow:])
			continue
		}
		part := block
		for i := 0; i < p.M; i += blockM {
			for j := 0; j < p.N; j += blockN {
				part.M, part.N = min(blockM, p.M-i), min(blockN, p.N-j)
				multiplyBlock(&part, c[i*p.CRow+j:], a[i*p.ARow+k*p.ACol:], b[k*p.BRow+j:])
			}
		}
	}
}

// multiplyPacked takes one block of K. The long rows of B would crowd into a few sets of the cache.
func multiplyPacked[T Float](p Product, c, a, b []T) {
	var room [blockK*packBytes/4 + 16]T
	packed, width := aligned(room[:]), packBytes/int(unsafe.Sizeof(room[0]))
	part := p
	part.BRow = width
	for i := 0; i < p.M; i += 2 * blockM {
		for j := 0; j < p.N; j += width {
			part.M, part.N = min(2*blockM, p.M-i), min(width, p.N-j)
			for k := range p.K {
				copy(packed[k*width:], b[k*p.BRow+j:][:part.N])
			}
			multiplyBlock(&part, c[i*p.CRow+j:], a[i*p.ARow:], packed)
		}
	}
}

func multiplyBlock[T Float](p *Product, c, a, b []T) {
	_, _, _ = c[(p.M-1)*p.CRow+p.N-1], a[(p.M-1)*p.ARow+(p.K-1)*p.ACol], b[(p.K-1)*p.BRow+p.N-1]
	sign := T(1)
	if p.Mode == Subtract {
		sign = -1
	}
	switch c := any(c).(type) {
	case []float32:
		product32(p, c, any(a).([]float32), any(b).([]float32), any(&sign).(*float32))
	case []float64:
		product64(p, c, any(a).([]float64), any(b).([]float64), any(&sign).(*float64))
	}
}

func product32Go(p *Product, c, a, b []float32, sign *float32) { productGo(p, c, a, b, *sign) }
func product64Go(p *Product, c, a, b []float64, sign *float64) { productGo(p, c, a, b, *sign) }

func productGo[T Float](p *Product, c, a, b []T, sign T) {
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
