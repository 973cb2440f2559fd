package main

// The online kernel for many narrow nets. In a stack each lane is a net, so no
// lane is wasted on a net of few units and no sum crosses lanes. Every value is
// rounded as it would be in a tile.

func (o *online) stacks() {
	o.eachRow(func() {
		o.eachStack(func(s Int) {
			w, left := o.LoadInt(Field(s, "stack_w")), o.LoadInt(Field(s, "stack_units"))
			o.While(Is(left, ">=", 4), func() {
				o.sweepStack(s, w, 4)
				o.Advance(w, 4*o.Bytes)
				o.Advance(left, -4)
			})
			o.If(Is(left, ">", 0), func() {
				o.Switch(left, 1, 3, func(n int) { o.sweepStack(s, w, n) })
			})
		})
		o.eachStack(o.stackOutputs)
	})
}

func (o *online) eachStack(body func(s Int)) {
	s := o.get("stacks")
	o.Repeat(o.get("stackCount"), func() {
		body(s)
		o.SetInt(s, o.Address(Field(s, "stack__size")))
	})
}

// sweepStack takes n units of a stack back through the last row and forward through this one.
func (o *online) sweepStack(s, head Int, n int) {
	stride := o.LoadInt(Field(s, "stack_stride"))
	rows := [3]Mem{At(head, 0), At(head, 0).Index(stride), At(head, 0).Scaled(stride, 2)}
	b := block{o, n, rows, o.Plus(o.Address(rows[2]), stride), stride, o.Bytes}
	deltas, sums := b.back(shared(o.Load, o.Plus(o.get("deltas"), o.LoadInt(Field(s, "stack_lanes")))))
	b.inputs(deltas, sums, shared(o.Load, o.LoadInt(Field(s, "stack_x"))))
	b.fire(sums)
}

func (o *online) stackOutputs(s Int) {
	values, stride, i := o.LoadInt(Field(s, "stack_w")), o.LoadInt(Field(s, "stack_stride")), o.LoadInt(Field(s, "stack_lanes"))
	w := o.Plus(o.Address(At(values, 0).Scaled(stride, 2)), stride)
	y := o.Plus(o.LoadInt(Field(s, "stack_y")), o.Times(o.get("row"), o.get("outputBytes")))
	o.count("outputBytes", o.Bytes, func(k Int) {
		o.output(i, o.lane("biases", i), func() Vec { return o.stackTotal(s, values, w, stride) }, At(y, 0).Index(k), onlineLinear)
		o.Advance(w, stride)
		o.Advance(i, o.Bytes)
	})
}

// stackTotal sums value×weight over a row of units in the order of a tile's sum:
// unit j into running total j%16, and those as Across folds them. The even and
// the odd totals meet last, so each half takes its turn in the registers, or has a lane of a pair.
func (o *online) stackTotal(s, values, w, stride Int) Vec {
	total, most := o.Zero(), o.Parts()*o.Lanes/2
	half := func(first, step, count int) Vec {
		totals := each(count, func(int) Vec { return o.Zero() })
		i, done := o.Int(0), o.newLabel()
		o.Do(func() {
			for t, total := range totals {
				if t > 0 {
					o.branch(Is(i, ">=", stride), done)
				}
				o.Accumulate(total, o.Load(At(values, first).Index(i)), o.Load(At(w, first).Index(i)))
				o.Advance(i, step)
			}
		}, Is(i, "<", stride))
		o.emit(instruction{op: "label", label: done})
		for len(totals) > 1 {
			span := len(totals) / 2
			totals = each(span, func(t int) Vec { return o.Add(totals[t], totals[t+span]) })
		}
		return totals[0]
	}
	// A short row leaves out the totals that would stay zero.
	var halves func(count int)
	halves = func(count int) {
		both := func() { o.Set(total, o.Add(half(0, 2*o.Bytes, count), half(o.Bytes, 2*o.Bytes, count))) }
		if count == most {
			both()
			return
		}
		o.IfElse(Is(stride, "<=", 2*count*o.Bytes), both, func() { halves(2 * count) })
	}
	o.IfElse(Is(o.LoadInt(Field(s, "stack_spread")), "==", 1), func() { halves(2) }, func() {
		own := half(0, o.Bytes, most)
		o.Set(total, o.Add(own, o.applyWith("swap", 1, own)))
	})
	return total
}

// interleave makes vector i of dst from float start+i of each of Lanes sources.
// It writes whole squares, but reads only count floats.
func interleave(f *Func) {
	dst, from, offset, left := f.Arg("dst"), f.Arg("from"), f.Times(f.Arg("start"), 4), f.Arg("count")
	f.Do(func() {
		lanes := f.FirstLanes(left)
		square := each(f.Lanes, func(i int) Vec { return f.LoadPart(At(f.LoadInt(At(from, 8*i)), 0).Index(offset), lanes) })
		for i, column := range turn(f, square) {
			f.Store(At(dst, i*f.Bytes), column)
		}
		f.Advance(dst, f.Lanes*f.Bytes)
		f.Advance(offset, f.Bytes)
		f.Advance(left, -f.Lanes)
	}, Is(left, ">", 0))
}
