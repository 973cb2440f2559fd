package main

// Online back-propagation for a group of nets with one hidden layer each. The
// kernel package's online.go has the layout, and docs/kernels.md the reasons.

func init() {
	kernel("online", "onlinePlain(state *group)", func(f *Func) { newOnline(f, false).tiles(4) })
	kernel("online", "onlineFull(state *group)", func(f *Func) { newOnline(f, true).tiles(2) })
	kernel("online", "onlineElimination(state *group)", penalised((*Func).eliminationSlope))
	kernel("online", "onlineLasso(state *group)", penalised((*Func).lassoSlope))
	kernel("online", "onlineDeferred(state *group)", func(f *Func) {
		o := newOnline(f, false)
		o.deferred = true
		o.tiles(4)
	})
	kernel("online", "onlineStacks(state *group)", func(f *Func) { newOnline(f, false).stacks() })
	kernel("online", "interleave(dst []float32, from []*float32, start, count int)", interleave)
}

// penalised describes the full kernel with another penalty than decay.
func penalised(slope func(f *Func, w, shape Vec) Vec) func(f *Func) {
	return func(f *Func) {
		o := newOnline(f, true)
		o.slope = slope
		o.tiles(2)
	}
}

// The activations, as the kernel package numbers them.
const (
	onlineSoftmax = iota
	onlineLinear
	onlineReLU
	onlineTanh
	onlineLogistic
)

type online struct {
	*Func
	g    Int
	full bool // with momentum, decay, masks, row weights and Karnin's sums
	slot int  // bytes of a vector of weights and what is kept beside it

	deferred bool // the first layer is left to matrix products

	slope func(f *Func, w, shape Vec) Vec // of the penalty; nil is decay, whose slope is w

	momentum, gate Vec
}

func newOnline(f *Func, full bool) *online {
	o := &online{Func: f, g: f.Arg("state"), full: full, slot: f.Bytes}
	if full {
		o.slot = 4 * f.Bytes
		o.momentum, o.gate = f.Broadcast(o.field("momentum")), f.Broadcast(o.field("gate"))
	}
	f.FlushDenormals()
	return o
}

// eachRow runs body from the group's row to its final row.
func (o *online) eachRow(body func()) {
	o.Until(func() Condition {
		width := o.get("inputBytes")
		next := o.Times(o.get("row"), width)
		o.StoreInt(o.field("lastX"), o.Times(o.get("lastRow"), width))
		o.StoreInt(o.field("nextX"), next)
		o.StoreInt(o.field("endX"), o.Plus(next, width))
		body()
		row := o.get("row")
		o.StoreInt(o.field("lastRow"), row)
		o.StoreInt(o.field("row"), o.Plus(row, 1))
		return Is(row, ">=", o.get("finalRow"))
	})
}

func (o *online) field(name string) Mem { return Field(o.g, "group_"+name) }
func (o *online) get(name string) Int   { return o.LoadInt(o.field(name)) }

// count runs body for i = 0, step, ... below the named field, and at least once.
func (o *online) count(limit string, step int, body func(i Int)) {
	o.upTo(o.get(limit), step, body)
}

// A block is n vectors of hidden units that go through the registers together.
// Its slots lie in rows of n: the units' values, a mask of the real units, the
// biases, the weights to each output, and those from each input.
type block struct {
	*online
	n      int
	head   [3]Mem // the first three rows
	w      Int    // walks through the other rows
	stride any    // bytes from row to row
	item   int    // bytes of one delta or input
}

// A reader gives, for an offset in bytes, what each vector of a block finds there.
type reader func(offset Int) func(t int) Vec

func each[T any](n int, one func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = one(i)
	}
	return all
}

func (b block) in(row Mem, t int) Mem { return row.Plus(t * b.slot) }

// back updates the outgoing weights and the biases by the outputs' deltas. It
// returns the units' own deltas, and their biases.
func (b block) back(above reader) (deltas, sums []Vec) {
	values := each(b.n, func(t int) Vec { return b.Load(b.in(b.head[0], t)) })
	deltas = each(b.n, func(int) Vec { return b.Zero() })
	b.count("outputBytes", b.item, func(k Int) {
		read := above(k)
		for t := range b.n {
			m := b.in(At(b.w, 0), t)
			delta, v := read(t), b.Load(m)
			b.Accumulate(deltas[t], delta, v)
			b.step(m, v, delta, func() Vec { return values[t] }, "decay")
		}
		b.Advance(b.w, b.stride)
	})
	b.Switch(b.get("hiddenKind"), onlineLinear, onlineLogistic, func(kind int) {
		for t, delta := range deltas {
			b.Set(delta, b.timesSlope(kind, delta, values[t]))
		}
	})
	return deltas, each(b.n, func(t int) Vec { return b.update(b.in(b.head[2], t), deltas[t], nil, "biasDecay") })
}

// inputs updates the incoming weights by the last row and, while they are in
// registers, adds this row to the sums.
func (b block) inputs(deltas, sums []Vec, x reader) {
	last, next, end := b.get("lastX"), b.get("nextX"), b.get("endX")
	b.Do(func() {
		lastX, nextX := x(last), x(next)
		for t := range b.n {
			moved := b.update(b.in(At(b.w, 0), t), deltas[t], func() Vec { return lastX(t) }, "decay")
			b.Accumulate(sums[t], moved, nextX(t))
		}
		b.Advance(b.w, b.stride)
		b.Advance(last, b.item)
		b.Advance(next, b.item)
	}, Is(next, "<", end))
}

// recall takes the place of inputs when their updates are deferred. It adds to the
// sums this row's W·x and what the span's earlier rows have changed in it, and keeps the deltas.
func (b block) recall(deltas, sums []Vec, overlaps reader) {
	w, at := b.Plus(b.w, 0), b.get("nextX")
	end := b.Address(At(at, 0).Scaled(b.get("place"), 4))
	changes := each(b.n, func(int) Vec { return b.Zero() })
	b.While(Is(at, "<", end), func() {
		overlap := overlaps(at)
		for t, change := range changes {
			b.Accumulate(change, overlap(t), b.Load(b.in(At(w, 0), t)))
		}
		b.Advance(w, b.stride)
		b.Advance(at, b.item)
	})
	overlap := overlaps(at)
	for t, delta := range deltas {
		b.Store(b.in(At(w, 0), t), delta)
		settled := b.Add(changes[t], b.Load(b.in(At(w, b.stride.(int)), t)))
		b.Set(sums[t], b.AddProduct(b.Add(settled, sums[t]), delta, overlap(t)))
	}
	b.Advance(b.w, b.Times(b.get("skippedRows"), b.stride))
}

// fire turns the sums into the units' values, and stores them.
func (b block) fire(sums []Vec) {
	b.Switch(b.get("hiddenKind"), onlineLinear, onlineLogistic, func(kind int) {
		for t, sum := range sums {
			b.Set(sum, b.And(b.activate(kind, sum), b.Load(b.in(b.head[1], t))))
			b.Store(b.in(b.head[0], t), sum)
		}
	})
}

// shared is the reader of one vector for the whole block.
func shared(read func(m Mem) Vec, p Int) reader {
	return func(offset Int) func(int) Vec {
		v := read(At(p, 0).Index(offset))
		return func(int) Vec { return v }
	}
}

func (o *online) update(m Mem, delta Vec, input func() Vec, decay string) Vec {
	return o.step(m, o.Load(m), delta, input, decay)
}

// step moves the weights w, which lie at m, by delta×input and returns them.
// A nil input is a bias's 1. With nothing else to apply, both kernels round alike.
func (o *online) step(m Mem, w, delta Vec, input func() Vec, decay string) Vec {
	plus := func(a Vec) Vec { return o.Add(delta, a) }
	if input != nil {
		x := input()
		plus = func(a Vec) Vec { return o.AddProduct(a, delta, x) }
	}
	if o.full {
		velocity, live, karnin := m.Plus(o.Bytes), m.Plus(2*o.Bytes), m.Plus(3*o.Bytes)
		delta = o.And(delta, o.Load(live))
		slope := w
		if o.slope != nil {
			slope = o.And(o.slope(o.Func, w, o.Broadcast(o.field("shape"))), o.Load(live))
		}
		kept := o.Mul(o.momentum, o.Load(velocity))
		drift := o.SubProduct(kept, slope, o.Broadcast(o.field(decay)))
		w = o.AddProduct(w, o.gate, drift)
		v := plus(drift)
		o.Store(velocity, v)
		descent := o.Sub(v, kept)
		o.Store(karnin, o.AddProduct(o.Load(karnin), descent, v))
	}
	w = plus(w)
	o.Store(m, w)
	return w
}

func (o *online) activate(kind int, sum Vec) Vec {
	switch kind {
	case onlineLogistic:
		return o.Logistic(sum)
	case onlineTanh:
		return o.Tanh(sum)
	case onlineReLU:
		return o.Max(o.Zero(), sum)
	}
	return sum
}

// timesSlope multiplies a by the activation's slope where its value is y.
func (o *online) timesSlope(kind int, a, y Vec) Vec {
	switch kind {
	case onlineLogistic:
		return o.Mul(a, o.SubProduct(y, y, y))
	case onlineTanh:
		return o.Mul(a, o.SubProduct(Const(1), y, y))
	case onlineReLU:
		zero := o.Zero()
		return o.IfGreater(y, zero, a, zero)
	}
	return a
}

// output finishes the vector of outputs that lies i bytes into the lanes, for
// squared error. Softmax needs the others, so it only keeps the net input.
func (o *online) output(i Int, bias Mem, total func() Vec, target Mem, lowest int) {
	moved := o.update(bias, o.Load(o.lane("deltas", i)), nil, "biasDecay")
	sum := o.Add(moved, total())
	o.Switch(o.get("outputKind"), lowest, onlineLogistic, func(kind int) {
		if kind == onlineSoftmax {
			o.Store(o.lane("logits", i), sum)
			return
		}
		y := o.activate(kind, sum)
		miss := o.Sub(o.Load(target), y)
		o.settle(i, miss, miss, o.Mul(miss, o.timesSlope(kind, o.Broadcast(o.field("rate")), y)))
	})
}

// settle stores a vector of deltas, and adds a×b to its losses.
func (o *online) settle(i Int, a, b, delta Vec) {
	if o.full {
		weight := o.Load(o.lane("rowWeights", i))
		a, delta = o.Mul(a, weight), o.Mul(delta, weight)
	}
	o.Store(o.lane("deltas", i), delta)
	losses := o.lane("losses", i)
	o.Store(losses, o.AddProduct(o.Load(losses), a, b))
}

// lane is the named array of the group, i bytes in.
func (o *online) lane(name string, i Int) Mem { return At(o.get(name), 0).Index(i) }
