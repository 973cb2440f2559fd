package main

import "slices"

func init() {
	kernel("transpose", "transpose(dst []float32, dstRow int, src []float32, srcRow, rows, cols int)", transpose)
	kernel("transpose", "gather(dst, src []float32, rows []int, width int)", gather)
}

// transpose takes squares of Lanes×Lanes through the registers.
func transpose(f *Func) {
	dstRow, srcRow := f.Times(f.Arg("dstRow"), 4), f.Times(f.Arg("srcRow"), 4)
	dst, src, rows := f.Arg("dst"), f.Arg("src"), f.Arg("rows")
	f.Do(func() {
		to, left, cols := f.Plus(dst, 0), f.Plus(src, 0), f.Arg("cols")
		f.Do(func() {
			square := readSquare(f, f.Plus(left, 0), srcRow, rows, cols)
			writeSquare(f, turn(f, square), to, dstRow, cols, rows)
			f.Advance(left, f.Bytes)
			f.Advance(cols, -f.Lanes)
		}, Is(cols, ">", 0))
		f.Advance(dst, f.Bytes)
		f.Advance(src, f.Times(srcRow, f.Lanes))
		f.Advance(rows, -f.Lanes)
	}, Is(rows, ">", 0))
}

func readSquare(f *Func, at, step, rows, cols Int) []Vec {
	square := make([]Vec, f.Lanes)
	for i := range square {
		square[i] = f.Zero()
	}
	f.IfElse(Is(cols, ">=", f.Lanes), func() {
		eachRow(f, at, step, rows, func(i int) { f.Set(square[i], f.Load(At(at, 0))) })
	}, func() {
		lanes := f.FirstLanes(cols)
		eachRow(f, at, step, rows, func(i int) { f.Set(square[i], f.LoadPart(At(at, 0), lanes)) })
	})
	return square
}

func writeSquare(f *Func, square []Vec, at, step, rows, cols Int) {
	f.IfElse(Is(cols, ">=", f.Lanes), func() {
		eachRow(f, at, step, rows, func(i int) { f.Store(At(at, 0), square[i]) })
	}, func() {
		lanes := f.FirstLanes(cols)
		eachRow(f, at, step, rows, func(i int) { f.StorePart(At(at, 0), square[i], lanes) })
	})
}

// eachRow runs body for the first rows of a square, at least one, advancing at after each.
func eachRow(f *Func, at, step, rows Int, body func(i int)) {
	var from func(i int)
	from = func(i int) {
		body(i)
		f.Advance(at, step)
		if i+1 < f.Lanes {
			f.If(Is(rows, ">", i+1), func() { from(i + 1) })
		}
	}
	from(0)
}

// turn returns the columns of a square. It is SumEach's tree, keeping both halves of each sum apart.
func turn(f *Func, square []Vec) []Vec {
	order := f.sumOrder()
	var fold func(first, count int) []Vec
	fold = func(first, count int) (out []Vec) {
		if count == 1 {
			return []Vec{square[slices.Index(order, first)]}
		}
		a, b := fold(first, count/2), fold(first+count/2, count/2)
		for i := range a {
			out = append(out, f.applyWith("evens", f.Lanes/count, a[i], b[i]), f.applyWith("odds", f.Lanes/count, a[i], b[i]))
		}
		return out
	}
	return fold(0, f.Lanes)
}

func gather(f *Func) {
	dst, src, rows, width := f.Arg("dst"), f.Arg("src"), f.Arg("rows"), f.Arg("width")
	bytes := f.Times(width, 4)
	f.Repeat(f.Len("rows"), func() {
		from := f.Plus(src, f.Times(f.LoadInt(At(rows, 0)), bytes))
		f.elements(width, 4, func(e element) { e.store(dst, e.load(from)) })
		f.Advance(dst, bytes)
		f.Advance(rows, 8)
	})
}
