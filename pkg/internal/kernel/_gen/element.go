package main

// An element is one vector's place in slices that run side by side.
type element struct {
	load  func(slice Int) Vec
	store func(slice Int, a Vec)
}

// elements runs body over n floats of 4 or 8 bytes: whole vectors, then a part of one.
func (f *Func) elements(n Int, bytes int, body func(e element)) {
	left, offset := f.Plus(n, 0), f.Int(0)
	if bytes == 8 {
		f.Advance(left, n)
	}
	at := func(slice Int) Mem { return At(slice, 0).Index(offset) }
	f.While(Is(left, ">=", f.Lanes), func() {
		body(element{func(s Int) Vec { return f.Load(at(s)) }, func(s Int, a Vec) { f.Store(at(s), a) }})
		f.Advance(offset, f.Bytes)
		f.Advance(left, -f.Lanes)
	})
	f.If(Is(left, ">", 0), func() {
		lanes := f.FirstLanes(left)
		body(element{func(s Int) Vec { return f.LoadPart(at(s), lanes) }, func(s Int, a Vec) { f.StorePart(at(s), a, lanes) }})
	})
}

// mapKernel describes dst = function(src).
func mapKernel(name string, function func(f *Func, x Vec) Vec) {
	kernel("element", name+"(dst, src []float32)", func(f *Func) {
		dst, src := f.Arg("dst"), f.Arg("src")
		f.elements(f.Len("dst"), 4, func(e element) { e.store(dst, function(f, e.load(src))) })
	})
}

// updateKernel describes dst = function(dst, src).
func updateKernel(name string, function func(f *Func, old, x Vec) Vec) {
	kernel("element", name+"(dst, src []float32)", func(f *Func) {
		f.FlushDenormals()
		dst, src := f.Arg("dst"), f.Arg("src")
		f.elements(f.Len("dst"), 4, func(e element) { e.store(dst, function(f, e.load(dst), e.load(src))) })
	})
}

func init() {
	mapKernel("logisticEach", (*Func).Logistic)
	mapKernel("tanhEach", (*Func).Tanh)
	mapKernel("reluEach", func(f *Func, x Vec) Vec { return f.Max(Const(0), x) })
	mapKernel("logCoshEach", logCosh)
	mapKernel("rootEach", (*Func).Sqrt)
	updateKernel("logisticBack", func(f *Func, delta, y Vec) Vec { return f.Mul(delta, f.SubProduct(y, y, y)) })
	updateKernel("tanhBack", func(f *Func, delta, y Vec) Vec { return f.Mul(delta, f.SubProduct(Const(1), y, y)) })
	updateKernel("reluBack", func(f *Func, delta, y Vec) Vec { return f.IfGreater(y, Const(0), delta, Const(0)) })
	updateKernel("multiplyEach", (*Func).Mul)
	kernel("element", "multiplyAdd(dst []float32, scale float32, x, y []float32)", multiplyAdd)
	kernel("element", "adamStep(w, m, v, g []float32, r *AdamRates)", adamStep)
	kernel("element", "widen(dst []float64, src []float32)", widen)
	kernel("element", "axpy64(y []float64, alpha *float64, x []float64)", axpy64)
	kernel("element", "dot64(sums *[16]float64, x, y []float64)", dot64)
	kernel("element", "sum32(sums *[16]float64, x []float32)", sum32)
}

// logCosh is |x| + ln((1+e^−2|x|)/2), which cannot overflow.
func logCosh(f *Func, x Vec) Vec {
	size := f.And(x, Bits(1<<31-1))
	return f.Add(size, f.Log(f.AddProduct(Const(0.5), Const(0.5), f.Exp(f.Mul(size, Const(-2))))))
}

func multiplyAdd(f *Func) {
	f.FlushDenormals()
	dst, x, y, scale := f.Arg("dst"), f.Arg("x"), f.Arg("y"), f.Broadcast(f.Param("scale"))
	f.elements(f.Len("dst"), 4, func(e element) {
		e.store(dst, f.AddProduct(e.load(dst), f.Mul(scale, e.load(x)), e.load(y)))
	})
}

func adamStep(f *Func) {
	f.FlushDenormals()
	w, m, v, g, r := f.Arg("w"), f.Arg("m"), f.Arg("v"), f.Arg("g"), f.Arg("r")
	rate := func(name string) Vec { return f.Broadcast(Field(r, "AdamRates_"+name)) }
	keep1, keep2, step, floor := rate("Keep1"), rate("Keep2"), rate("Step"), rate("Floor")
	f.elements(f.Len("w"), 4, func(e element) {
		gradient := e.load(g)
		mean := f.AddProduct(gradient, keep1, e.load(m))
		square := f.AddProduct(f.Mul(gradient, gradient), keep2, e.load(v))
		e.store(m, mean)
		e.store(v, square)
		root, scaled := f.inverseRoot(f.Add(square, floor)), f.Mul(step, mean)
		e.store(w, f.SubProduct(e.load(w), scaled, root))
	})
}

// inverseRoot returns 1/√x within 5e-6, several times sooner than a root and a
// division. Halving the bits gives a guess, which two Newton steps refine.
func (f *Func) inverseRoot(x Vec) Vec {
	y := f.AddBits(f.Xor(f.ShiftRight(x, 1), Bits(1<<32-1)), Bits(0x5f375a86+1))
	half := f.AddBits(x, Bits(1<<32-1<<23))
	for range 2 {
		y = f.Mul(y, f.SubProduct(Const(1.5), f.Mul(half, y), y))
	}
	return y
}

// widen takes a multiple of 8 values.
func widen(f *Func) {
	dst, src, n, i := f.Arg("dst"), f.Arg("src"), f.Len("dst"), f.Int(0)
	f.While(Is(i, "<", n), func() {
		m := At(dst, 0).Scaled(i, 8)
		f.Store(m, f.Add64(f.Widen(At(src, 0).Scaled(i, 4)), f.Load(m)))
		f.Advance(i, f.Lanes/2)
	})
}

func axpy64(f *Func) {
	y, x, alpha := f.Arg("y"), f.Arg("x"), f.Broadcast64(At(f.Arg("alpha"), 0))
	f.elements(f.Len("y"), 8, func(e element) { e.store(y, f.AddProduct64(e.load(y), alpha, e.load(x))) })
}

func dot64(f *Func) {
	x, y := f.Arg("x"), f.Arg("y")
	sixteenSums(f, func(sum Vec, i Int, lane int) Vec {
		return f.AddProduct64(sum, f.Load(At(x, 8*lane).Scaled(i, 8)), f.Load(At(y, 8*lane).Scaled(i, 8)))
	})
}

func sum32(f *Func) {
	x := f.Arg("x")
	sixteenSums(f, func(sum Vec, i Int, lane int) Vec { return f.Add64(sum, f.Widen(At(x, 4*lane).Scaled(i, 4))) })
}

// sixteenSums takes a multiple of 16 terms, and adds term i to sums[i%16] on every target.
func sixteenSums(f *Func, add func(sum Vec, i Int, lane int) Vec) {
	out, n, i := f.Arg("sums"), f.Len("x"), f.Int(0)
	sums := make([]Vec, 16*8/f.Bytes)
	for j := range sums {
		sums[j] = f.Load(At(out, j*f.Bytes))
	}
	f.While(Is(i, "<", n), func() {
		for j, sum := range sums {
			f.Set(sum, add(sum, i, j*f.Lanes/2))
		}
		f.Advance(i, 16)
	})
	for j, sum := range sums {
		f.Store(At(out, j*f.Bytes), sum)
	}
}
