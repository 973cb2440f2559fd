package main

import "fmt"

// Online back-propagation for a group of nets with one hidden layer each. The
// kernel package's online.go has the layout, and docs/kernels.md the reasons.

func init() {
	kernel("online", "onlinePlain(state *group)", func(f *Func) { describeOnline(f, false) })
	kernel("online", "onlineFull(state *group)", func(f *Func) { describeOnline(f, true) })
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

	momentum, gate Vec
}

func describeOnline(f *Func, full bool) {
	o := &online{Func: f, g: f.Arg("state"), full: full, slot: f.Bytes}
	widest := 4
	if full {
		widest, o.slot = 2, 4*f.Bytes
		o.momentum, o.gate = f.Broadcast(o.field("momentum")), f.Broadcast(o.field("gate"))
	}
	f.FlushDenormals()
	f.Until(func() Condition {
		width := o.get("inputBytes")
		next := f.Times(o.get("row"), width)
		f.StoreInt(o.field("lastX"), f.Times(o.get("lastRow"), width))
		f.StoreInt(o.field("nextX"), next)
		f.StoreInt(o.field("endX"), f.Plus(next, width))
		o.gather()
		o.sweep(widest)
		o.outputs()
		row := o.get("row")
		f.StoreInt(o.field("lastRow"), row)
		f.StoreInt(o.field("row"), f.Plus(row, 1))
		return Is(row, ">=", o.get("finalRow"))
	})
}

func (o *online) field(name string) Mem { return Field(o.g, "group_"+name) }
func (o *online) get(name string) Int   { return o.LoadInt(o.field(name)) }

// count runs body for i = 0, step, ... below the named field, and at least once.
func (o *online) count(limit string, step int, body func(i Int)) {
	o.upTo(o.get(limit), step, body)
}

// sweep takes every tile back through the last row and forward through this one.
func (o *online) sweep(widest int) {
	b := block{online: o, n: widest, tiles: o.get("tiles"), w: o.get("hidden")}
	left := o.get("tileCount")
	o.While(Is(left, ">=", widest), func() {
		b.pass(true)
		o.SetInt(b.tiles, o.Address(Field(b.tiles, fmt.Sprintf("%d*tile__size", widest))))
		o.Advance(left, -widest)
	})
	o.If(Is(left, ">", 0), func() {
		o.Switch(left, 1, widest-1, func(n int) {
			b.n = n
			b.pass(false)
		})
	})
}

// A block is n tiles that go through the registers together.
type block struct {
	*online
	n     int
	tiles Int
	w     Int // walks through the block's slots
}

func (b block) pass(mayShare bool) {
	head := b.Plus(b.w, 0)
	b.Advance(b.w, 3*b.n*b.slot) // past the values, masks and biases
	deltas := b.back(head)
	sums := each(b.n, func(t int) Vec { return b.update(b.at(head, 2*b.n+t), deltas[t], nil, "biasDecay") })
	if mayShare {
		b.IfElse(Is(b.LoadInt(b.tile(0, "shared")), "!=", 0),
			func() { b.inputs(deltas, sums, 1) },
			func() { b.inputs(deltas, sums, b.n) })
	} else {
		b.inputs(deltas, sums, b.n)
	}
	b.Switch(b.get("hiddenKind"), onlineLinear, onlineLogistic, func(kind int) {
		for t, sum := range sums {
			b.Set(sum, b.And(b.activate(kind, sum), b.Load(b.at(head, b.n+t))))
			b.Store(b.at(head, t), sum)
		}
	})
	b.forward(head, sums)
}

func each[T any](n int, one func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = one(i)
	}
	return all
}

func (b block) at(p Int, slot int) Mem { return At(p, slot*b.slot) }

func (b block) tile(t int, field string) Mem {
	return Field(b.tiles, fmt.Sprintf("%d*tile__size+tile_%s", t, field))
}

func (b block) pointers(field string, n int) []Int {
	return each(n, func(t int) Int { return b.LoadInt(b.tile(t, field)) })
}

// back updates the outgoing weights, and finds the hidden units' deltas.
func (b block) back(head Int) []Vec {
	values := each(b.n, func(t int) Vec { return b.Load(b.at(head, t)) })
	deltas := each(b.n, func(int) Vec { return b.Zero() })
	above, w := b.pointers("deltas", b.n), b.w
	b.count("outputBytes", 4, func(k Int) {
		for t := range b.n {
			delta, v := b.Broadcast(At(above[t], 0).Index(k)), b.Load(b.at(w, t))
			b.Accumulate(deltas[t], delta, v)
			b.step(b.at(w, t), v, delta, func() Vec { return values[t] }, "decay")
		}
		b.Advance(w, b.n*b.slot)
	})
	b.Switch(b.get("hiddenKind"), onlineLinear, onlineLogistic, func(kind int) {
		for t, delta := range deltas {
			b.Set(delta, b.timesSlope(kind, delta, values[t]))
		}
	})
	return deltas
}

// inputs updates the incoming weights by the last row and, while they are in
// registers, adds this row to the sums. The tiles read 1 or n sets of rows.
func (b block) inputs(deltas, sums []Vec, sets int) {
	w := b.w
	xs, last, next, end := b.pointers("x", sets), b.get("lastX"), b.get("nextX"), b.get("endX")
	b.Do(func() {
		reader := func(row Int) func(t int) Vec {
			if sets == b.n {
				return func(t int) Vec { return b.Broadcast(At(xs[t], 0).Index(row)) }
			}
			x := b.Broadcast(At(xs[0], 0).Index(row))
			return func(int) Vec { return x }
		}
		lastX, nextX := reader(last), reader(next)
		for t := range b.n {
			moved := b.update(b.at(w, t), deltas[t], func() Vec { return lastX(t) }, "decay")
			b.Accumulate(sums[t], moved, nextX(t))
		}
		b.Advance(w, b.n*b.slot)
		b.Advance(last, 4)
		b.Advance(next, 4)
	}, Is(next, "<", end))
}

// forward adds each tile's share of its net's outputs to that net's totals.
func (b block) forward(head Int, values []Vec) {
	w := b.Address(b.at(head, 3*b.n))
	from, to, k := b.pointers("from", b.n), b.pointers("to", b.n), b.get("firstTotal")
	b.Do(func() {
		for t, value := range values {
			total := b.Load(At(from[t], 0).Index(k))
			b.Store(At(to[t], 0).Index(k), b.AddProduct(total, value, b.Load(b.at(w, t))))
		}
		b.Advance(w, b.n*b.slot)
		b.Advance(k, b.Parts()*b.Bytes)
	}, Is(k, "<", 0))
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
		kept := o.Mul(o.momentum, o.Load(velocity))
		drift := o.SubProduct(kept, w, o.Broadcast(o.field(decay)))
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
