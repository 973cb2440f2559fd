package kernel

import (
	"sync"
	"unsafe"
)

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

// Do computes the product. An element's bits depend only on its row of A and its column of B.
func (p Product) Do(c, a, b []float32) {
	if !p.isBlock() {
		multiply(p, c, a, b, Product.Do)
		return
	}
	p.checkBounds(len(c), len(a), len(b))
	sign := float32(signs[p.Mode])
	product32(&p, c, a, b, &sign)
}

// Do64 computes the product in float64.
func (p Product) Do64(c, a, b []float64) {
	if !p.isBlock() {
		multiply(p, c, a, b, Product.Do64)
		return
	}
	p.checkBounds(len(c), len(a), len(b))
	product64(&p, c, a, b, &signs[p.Mode])
}

var signs = [...]float64{Set: 1, Add: 1, Subtract: -1}

// isBlock reports whether one call into assembly can compute the product.
func (p *Product) isBlock() bool {
	return uint(p.M-1) < blockM && uint(p.K-1) < blockK && uint(p.N-1) < blockN
}

func (p *Product) checkBounds(c, a, b int) {
	if c < (p.M-1)*p.CRow+p.N || a <= (p.M-1)*p.ARow+(p.K-1)*p.ACol || b < (p.K-1)*p.BRow+p.N {
		panic("kernel: a matrix is shorter than its product needs")
	}
}

// multiply cuts a product into blocks for do.
func multiply[T Float](p Product, c, a, b []T, do func(p Product, c, a, b []T)) {
	for i := 0; i < p.M && p.K == 0 && p.Mode == Set; i++ {
		clear(c[i*p.CRow:][:p.N])
	}
	if p.M == 0 || p.N == 0 {
		return
	}
	for k := 0; k < p.K; k += blockK {
		layer := p
		if layer.K = min(blockK, p.K-k); k > 0 && p.Mode == Set {
			layer.Mode = Add
		}
		if p.M > blockM/2 && p.N > blockN && p.K > blockK/2 {
			multiplyPacked(layer, c, a[k*p.ACol:], b[k*p.BRow:], do)
			continue
		}
		for i := 0; i < p.M; i += blockM {
			for j := 0; j < p.N; j += blockN {
				layer.M, layer.N = min(blockM, p.M-i), min(blockN, p.N-j)
				do(layer, c[i*p.CRow+j:], a[i*p.ARow+k*p.ACol:], b[k*p.BRow+j:])
			}
		}
	}
}

// The shape of a packed panel of B: strips as wide as the widest tile.
const (
	stripBytes  = 256
	panelStrips = 32
)

// A packing has room for a block of A and a panel of B.
type packing [blockM*blockK + panelStrips*blockK*stripBytes/8]float64

var packings = sync.Pool{New: func() any { return new(packing) }}

// multiplyPacked takes one block of K, from copies of A and B that lie in one
// piece. Long rows would crowd into a few sets of the cache.
func multiplyPacked[T Float](p Product, c, a, b []T, do func(p Product, c, a, b []T)) {
	room := packings.Get().(*packing)
	defer packings.Put(room)
	size := int(unsafe.Sizeof(c[0]))
	floats, width := unsafe.Slice((*T)(unsafe.Pointer(room)), len(room)*8/size), stripBytes/size
	block, panel := floats[:blockM*blockK], floats[blockM*blockK:]
	for left, right := range spans(p.N, panelStrips*width) {
		for k := range p.K {
			for j := left; j < right; j += width {
				copy(panel[(j-left)*p.K+k*width:], b[k*p.BRow:][j:min(j+width, right)])
			}
		}
		for top, end := range spans(p.M, blockM) {
			part := p
			part.M, part.BRow = end-top, width
			rows := packLeft(&part, block, a[top*p.ARow:])
			for j := left; j < right; j += width {
				part.N = min(width, right-j)
				do(part, c[top*p.CRow+j:], rows, panel[(j-left)*p.K:])
			}
		}
	}
}

// packLeft returns a copy of A in room, whose strides it puts in p, or a itself
// if neither its rows nor its columns lie in one piece.
func packLeft[T Float](p *Product, room, a []T) []T {
	lines, length, stride := p.M, p.K, &p.ARow
	if p.ARow == 1 {
		lines, length, stride = p.K, p.M, &p.ACol
	} else if p.ACol != 1 {
		return a
	}
	for i := range lines {
		copy(room[i*length:], a[i**stride:][:length])
	}
	*stride = length
	return room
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
