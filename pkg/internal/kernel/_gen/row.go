package main

// Kernels that take a single row through a layer. row.go in the kernel package
// states the padding that spares them any masks.

func init() {
	kernel("row", "rowForward(sums, w, x []float32)", rowForward)
	kernel("row", "rowBack(below, w, deltas []float32)", rowBack)
	kernel("row", "rowOuter(gradient, deltas, x []float32)", rowOuter)
	kernel("row", "rowStep(w, velocity, karnin, gradient, live []float32, rate, momentum float32)", rowStep)
}

// upTo runs body for i = 0, step, ... below n, and at least once.
func (f *Func) upTo(n Int, step int, body func(i Int)) {
	i := f.Int(0)
	f.Do(func() {
		body(i)
		f.Advance(i, step)
	}, Is(i, "<", n))
}

func rowForward(f *Func) {
	sums, w, x, width := f.Arg("sums"), f.Arg("w"), f.Arg("x"), f.Times(f.Len("x"), 4)
	f.upTo(f.Len("sums"), 1, func(j Int) {
		parts := each(f.Parts(), func(int) Vec { return f.Zero() })
		f.upTo(width, f.Parts()*f.Bytes, func(i Int) {
			for p, part := range parts {
				f.Accumulate(part, f.Load(At(x, p*f.Bytes).Index(i)), f.Load(At(w, p*f.Bytes).Index(i)))
			}
		})
		f.StoreFirst(At(sums, 0).Scaled(j, 4), f.Across(f.Add, parts...))
		f.Advance(w, width)
	})
}

func rowBack(f *Func) {
	f.FlushDenormals()
	below, w, deltas, units, width := f.Arg("below"), f.Arg("w"), f.Arg("deltas"), f.Len("deltas"), f.Times(f.Len("below"), 4)
	f.upTo(width, f.Bytes, func(i Int) {
		sum, column := f.Zero(), f.Plus(w, i)
		f.upTo(units, 1, func(j Int) {
			f.Accumulate(sum, f.Broadcast(At(deltas, 0).Scaled(j, 4)), f.Load(At(column, 0)))
			f.Advance(column, width)
		})
		f.Store(At(below, 0).Index(i), sum)
	})
}

func rowOuter(f *Func) {
	f.FlushDenormals()
	gradient, deltas, x, width := f.Arg("gradient"), f.Arg("deltas"), f.Arg("x"), f.Times(f.Len("x"), 4)
	f.upTo(f.Len("deltas"), 1, func(j Int) {
		delta := f.Broadcast(At(deltas, 0).Scaled(j, 4))
		f.upTo(width, f.Bytes, func(i Int) {
			f.Store(At(gradient, 0).Index(i), f.Mul(delta, f.Load(At(x, 0).Index(i))))
		})
		f.Advance(gradient, width)
	})
}

func rowStep(f *Func) {
	f.FlushDenormals()
	w, velocity, karnin, gradient, live := f.Arg("w"), f.Arg("velocity"), f.Arg("karnin"), f.Arg("gradient"), f.Arg("live")
	rate, momentum := f.Broadcast(f.Param("rate")), f.Broadcast(f.Param("momentum"))
	f.elements(f.Len("w"), 4, func(e element) {
		slope := f.Mul(e.load(gradient), e.load(live))
		step := f.SubProduct(f.Mul(momentum, e.load(velocity)), rate, slope)
		e.store(velocity, step)
		e.store(w, f.Add(step, e.load(w)))
		e.store(karnin, f.SubProduct(e.load(karnin), slope, step))
	})
}
