package kernel

import "math"

// panel is the number of rows that the factorisation takes at once.
const panel = 16

// A Cholesky holds a symmetric positive definite matrix as U'U, with U upper
// triangular. The zero value is ready for Factor, and reuses its memory.
type Cholesky struct {
	n, stride int
	u, lower  []float64
}

// Factor factorises a + ridge·I, reading the upper triangle of the n×n matrix a.
// It reports whether that is positive definite.
func (c *Cholesky) Factor(a []float64, n int, ridge float64) bool {
	// An odd number of cache lines a row keeps columns from sharing cache sets.
	c.n, c.stride = n, Pad(n)+8
	c.u = Resize(c.u, n*c.stride)
	u, stride := c.u, c.stride
	for top := 0; top < n; top += panel {
		end := min(top+panel, n)
		for i := top; i < end; i++ {
			row := u[i*stride:][:stride]
			clear(row[top:i])
			copy(row[i:], a[i*n+i:][:n-i])
			clear(row[n:])
			row[i] += ridge
		}
		p := Product{M: end - top, N: Pad(n) - top, K: top, ARow: 1, ACol: stride, BRow: stride, CRow: stride, Mode: Subtract}
		p.Do64(u[top*stride+top:], u[top:], u[top:])
		for i := top; i < end; i++ {
			row := u[i*stride:][:n]
			p.M, p.K = 1, i-top
			p.Do64(u[i*stride+top:], u[top*stride+i:], u[top*stride+top:])
			if !(row[i] > 0) || math.IsInf(row[i], 1) {
				return false
			}
			clear(row[top:i])
			scale(row[i:], 1/math.Sqrt(row[i]))
		}
	}
	return true
}

// Solve replaces x by A⁻¹x.
func (c *Cholesky) Solve(x []float64) {
	for i := range c.n {
		row := c.u[i*c.stride:][:c.n]
		x[i] /= row[i]
		Axpy(x[i+1:c.n], -x[i], row[i+1:])
	}
	for i := c.n - 1; i >= 0; i-- {
		row := c.u[i*c.stride:][:c.n]
		x[i] = (x[i] - Dot(row[i+1:], x[i+1:])) / row[i]
	}
}

// Inverse fills the n×n matrix dst with A⁻¹, which is L'L for L = U'⁻¹.
func (c *Cholesky) Inverse(dst []float64) {
	c.invertFactor()
	n, stride := c.n, c.stride
	for top := 0; top < n; top += panel {
		end := min(top+panel, n)
		p := Product{M: end - top, N: end, K: n - top, ARow: 1, ACol: stride, BRow: stride, CRow: n}
		p.Do64(dst[top*n:], c.lower[top*stride+top:], c.lower[top*stride:])
		for j := range end {
			for i := max(top, j+1); i < end; i++ {
				dst[j*n+i] = dst[i*n+j]
			}
		}
	}
}

// invertFactor solves U'L = I for the lower triangular L.
func (c *Cholesky) invertFactor() {
	n, stride, u := c.n, c.stride, c.u
	c.lower = Resize(c.lower, n*stride)
	l := c.lower
	clear(l)
	for top := 0; top < n; top += panel {
		end := min(top+panel, n)
		p := Product{M: end - top, ARow: 1, ACol: stride, BRow: stride, CRow: stride, Mode: Subtract}
		for left := 0; left < top; left += 2 * panel { // L is zero above row left in these columns
			p.N, p.K = min(2*panel, top-left), top-left
			p.Do64(l[top*stride+left:], u[left*stride+top:], l[left*stride+left:])
		}
		for i := top; i < end; i++ {
			l[i*stride+i] = 1
			p.M, p.N, p.K = 1, top+panel, i-top
			p.Do64(l[i*stride:], u[top*stride+i:], l[top*stride:])
			scale(l[i*stride:][:i+1], 1/u[i*stride+i])
		}
	}
}

func scale(x []float64, factor float64) {
	for i := range x {
		x[i] *= factor
	}
}
