package main

// The kernels here work down the columns of matrices whose rows are whole
// vectors, so no sum crosses lanes.

func init() {
	kernel("column", "softmaxColumns(dst, src []float32, stride int)", softmaxColumns)
	kernel("column", "argmax(dst, y []float32)", argmax)
	kernel("column", "squaredError(delta, loss, y, t, weight []float32)", squaredError)
	kernel("column", "crossEntropy(delta, loss, y, sums, t, weight []float32)", crossEntropy)
	kernel("column", "chauvin(delta, loss, z, weight []float32)", chauvin)
	kernel("column", "pairSums(dst, a, b []float32, stride, depth, aStep, bStep int)", pairSums)
}

// A column is a vector's width of some matrices of one shape.
type column struct {
	*Func
	first, stride, size Int // in floats
}

// columns runs body for each column of matrices that hold size floats.
func (f *Func) columns(stride, size Int, body func(c column)) {
	f.FlushDenormals()
	c := column{f, f.Int(0), stride, size}
	f.Do(func() {
		body(c)
		f.Advance(c.first, f.Lanes)
	}, Is(c.first, "<", stride))
}

// top is the column's place in a matrix's first row.
func (c column) top(matrix Int) Mem { return At(matrix, 0).Scaled(c.first, 4) }

// down runs body for each row, of which there is at least one.
func (c column) down(body func(at func(matrix Int) Mem)) {
	i := c.Plus(c.first, 0)
	c.Do(func() {
		body(func(matrix Int) Mem { return At(matrix, 0).Scaled(i, 4) })
		c.Advance(i, c.stride)
	}, Is(i, "<", c.size))
}

func softmaxColumns(f *Func) {
	dst, src := f.Arg("dst"), f.Arg("src")
	f.columns(f.Arg("stride"), f.Len("src"), func(c column) {
		top, sum := f.Load(c.top(src)), f.Zero()
		c.down(func(at func(Int) Mem) { f.Set(top, f.Max(top, f.Load(at(src)))) })
		c.down(func(at func(Int) Mem) {
			power := f.Exp(f.Sub(f.Load(at(src)), top))
			f.Store(at(dst), power)
			f.Set(sum, f.Add(sum, power))
		})
		share := f.Div(Const(1), sum)
		c.down(func(at func(Int) Mem) { f.Store(at(dst), f.Mul(share, f.Load(at(dst)))) })
	})
}

func argmax(f *Func) {
	dst, y := f.Arg("dst"), f.Arg("y")
	f.columns(f.Len("dst"), f.Len("y"), func(c column) {
		top, best, row := f.Load(c.top(y)), f.Zero(), f.Zero()
		c.down(func(at func(Int) Mem) {
			value := f.Load(at(y))
			f.Set(best, f.IfGreater(value, top, row, best))
			f.Set(top, f.IfGreater(value, top, value, top))
			f.Set(row, f.Add(row, Const(1)))
		})
		f.Store(c.top(dst), best)
	})
}

func squaredError(f *Func) {
	delta, loss, y, t, weight := f.Arg("delta"), f.Arg("loss"), f.Arg("y"), f.Arg("t"), f.Arg("weight")
	f.columns(f.Len("weight"), f.Len("delta"), func(c column) {
		w, sum := f.Load(c.top(weight)), f.Zero()
		c.down(func(at func(Int) Mem) {
			residual := f.Sub(f.Load(at(y)), f.Load(at(t)))
			weighted := f.Mul(w, residual)
			f.Store(at(delta), weighted)
			f.Accumulate(sum, weighted, residual)
		})
		f.Store(c.top(loss), f.Mul(sum, Const(0.5)))
	})
}

// crossEntropy takes ln y_k = ln y_top − (sums_top − sums_k), which holds even where y_k underflows.
func crossEntropy(f *Func) {
	delta, loss, y, sums, t, weight := f.Arg("delta"), f.Arg("loss"), f.Arg("y"), f.Arg("sums"), f.Arg("t"), f.Arg("weight")
	f.columns(f.Len("weight"), f.Len("delta"), func(c column) {
		w, topSum, topY, mean := f.Load(c.top(weight)), f.Load(c.top(sums)), f.Zero(), f.Zero()
		c.down(func(at func(Int) Mem) {
			output, sum, target := f.Load(at(y)), f.Load(at(sums)), f.Load(at(t))
			f.Store(at(delta), f.Mul(w, f.Sub(output, target)))
			f.Set(topSum, f.Max(topSum, sum))
			f.Set(topY, f.Max(topY, output))
			f.Accumulate(mean, target, sum)
		})
		f.Store(c.top(loss), f.Mul(w, f.Sub(f.Sub(topSum, mean), f.Log(topY))))
	})
}

func chauvin(f *Func) {
	delta, loss, z, weight := f.Arg("delta"), f.Arg("loss"), f.Arg("z"), f.Arg("weight")
	f.columns(f.Len("weight"), f.Len("delta"), func(c column) {
		w, sum := f.Load(c.top(weight)), f.Zero()
		c.down(func(at func(Int) Mem) {
			output := f.Load(at(z))
			more := f.AddProduct(Const(1), output, output)
			f.Store(at(delta), f.AddProduct(f.Load(at(delta)), w, f.Div(f.Add(output, output), more)))
			f.Set(sum, f.Add(sum, f.Log(more)))
		})
		f.Store(c.top(loss), f.AddProduct(f.Load(c.top(loss)), w, sum))
	})
}

// pairSums takes four vectors of a row at once while it can, to overlap their sums.
func pairSums(f *Func) {
	f.FlushDenormals()
	dst, b, stride, left := f.Arg("dst"), f.Arg("b"), f.Arg("stride"), f.Len("dst")
	aStep, bStep := f.Times(f.Arg("aStep"), 4), f.Times(f.Arg("bStep"), 4)
	f.Do(func() {
		a, rest := f.Arg("a"), f.Plus(stride, 0)
		for _, width := range []int{4, 1} {
			f.While(Is(rest, ">=", width*f.Lanes), func() {
				sums, x, y := make([]Vec, width), f.Plus(a, 0), f.Plus(b, 0)
				for j := range sums {
					sums[j] = f.Zero()
				}
				f.Repeat(f.Arg("depth"), func() {
					for j, sum := range sums {
						f.Accumulate(sum, f.Load(At(x, j*f.Bytes)), f.Load(At(y, j*f.Bytes)))
					}
					f.Advance(x, aStep)
					f.Advance(y, bStep)
				})
				for j, sum := range sums {
					f.Store(At(dst, j*f.Bytes), sum)
				}
				for _, pointer := range []Int{dst, a, b} {
					f.Advance(pointer, width*f.Bytes)
				}
				f.Advance(rest, -width*f.Lanes)
			})
		}
		f.SetInt(left, f.Minus(left, stride))
	}, Is(left, ">", 0))
}
