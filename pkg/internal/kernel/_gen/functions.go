package main

import "math"

// The functions here use only operations that IEEE 754 rounds exactly, so their
// bits do not depend on the target. A NaN comes through all but Log.

// expLimit keeps exp(x) and its reciprocal well inside the normal floats.
const expLimit = 80

// Exp returns e^x, with x held to ±80. The relative error is below 2e-6, and
// below 4e-7 for |x| < 10.
func (f *Func) Exp(x Vec) Vec {
	scale, r := f.splitPower(f.clamp(x, expLimit), math.Log2E)
	q, p := f.pade(r)
	return f.Mul(f.Div(f.Add(q, p), f.Sub(q, p)), scale)
}

// Logistic returns 1/(1+e^-x), within 3e-7.
func (f *Func) Logistic(x Vec) Vec {
	// 2^r ≈ (q+c1·r)/(q-c1·r) with q = c0+r², a minimax fit that shares its
	// division with the logistic's own.
	const c0, c1 = 25.038914, 8.6777725
	scale, r := f.splitPower(f.clamp(x, expLimit), -math.Log2E)
	q := f.AddProduct(Const(c0), r, r)
	above, below := f.AddProduct(q, r, Const(c1)), f.SubProduct(q, r, Const(c1))
	return f.Div(below, f.AddProduct(below, scale, above))
}

// Tanh returns (e^2x-1)/(e^2x+1), with a relative error below 4e-7 even near zero.
func (f *Func) Tanh(x Vec) Vec {
	scale, r := f.splitPower(f.clamp(x, 10), 2*math.Log2E)
	q, p := f.pade(r)
	less, more := f.Sub(scale, Const(1)), f.Add(scale, Const(1))
	return f.Div(f.AddProduct(f.Mul(p, more), q, less), f.AddProduct(f.Mul(p, less), q, more))
}

// Log returns the natural logarithm of a positive, finite, normal x.
func (f *Func) Log(x Vec) Vec {
	// x = 2^n·m with m in [√½, √2), and ln m = 2·atanh(s) with s = (m-1)/(m+1).
	one, rootHalf := math.Float32bits(1), math.Float32bits(math.Sqrt2/2)
	shifted := f.AddBits(x, Bits(one-rootHalf))
	n := f.Sub(f.Float(f.ShiftRight(shifted, 23)), Const(127))
	m := f.AddBits(f.And(shifted, Bits(1<<23-1)), Bits(rootHalf))
	s := f.Div(f.Sub(m, Const(1)), f.Add(m, Const(1)))
	square := f.Mul(s, s)
	series := Const(2.0 / 7)
	for _, c := range []float32{2.0 / 5, 2.0 / 3, 2} {
		series = f.AddProduct(Const(c), series, square)
	}
	return f.AddProduct(f.Mul(s, series), n, Const(math.Ln2))
}

func (f *Func) clamp(x Vec, limit float32) Vec {
	return f.Min(Const(limit), f.Max(Const(-limit), x))
}

// splitPower writes 2^(x·by) as scale·2^r, with scale a power of two and |r| ≤ ½.
func (f *Func) splitPower(x Vec, by float32) (scale, r Vec) {
	// Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
	rounder := Const(3<<22 + 127)
	rounded := f.AddProduct(rounder, x, Const(by))
	r = f.AddProduct(f.Sub(rounder, rounded), x, Const(by))
	return f.ShiftLeft(rounded, 23), r
}

// pade returns q and p with 2^r ≈ (q+p)/(q-p), from tanh u ≈ u(15+u²)/(15+6u²) at u = hr.
func (f *Func) pade(r Vec) (q, p Vec) {
	const h = math.Ln2 / 2
	q = f.AddProduct(Const(2.5/(h*h)), r, r)
	return q, f.Mul(r, f.AddProduct(Const(25/(12*h)), q, Const(h/6)))
}
