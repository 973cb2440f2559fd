package main

import "fmt"

// The online kernels for nets of any width. A tile is one vector of a net's
// hidden units. In the output layer a lane is one output of one net, so that
// several nets share a vector's activation.

func (o *online) tiles(widest int) {
	o.eachRow(func() {
		o.gather()
		o.prefetch()
		tiles, w, left := o.get("tiles"), o.get("hidden"), o.get("tileCount")
		o.While(Is(left, ">=", widest), func() {
			o.sweep(tiles, w, widest, true)
			o.SetInt(tiles, o.Address(Field(tiles, fmt.Sprintf("%d*tile__size", widest))))
			o.Advance(left, -widest)
		})
		o.If(Is(left, ">", 0), func() {
			o.Switch(left, 1, widest-1, func(n int) { o.sweep(tiles, w, n, false) })
		})
		o.outputs()
		if o.deferred {
			o.StoreInt(o.field("place"), o.Plus(o.get("place"), 1))
		}
	})
}

// sweep takes n tiles back through the last row and forward through this one,
// adds their shares to their nets' totals, and moves w past them.
func (o *online) sweep(tiles, w Int, n int, mayShare bool) {
	head, stride := o.Plus(w, 0), n*o.slot
	b := block{o, n, [3]Mem{At(head, 0), At(head, stride), At(head, 2*stride)}, w, stride, 4}
	pointer := func(t int, field string) Int {
		return o.LoadInt(Field(tiles, fmt.Sprintf("%d*tile__size+tile_%s", t, field)))
	}
	pointers := func(field string) []Int { return each(n, func(t int) Int { return pointer(t, field) }) }
	apart := func(field string) reader {
		all := pointers(field)
		return func(offset Int) func(int) Vec {
			return func(t int) Vec { return o.Broadcast(At(all[t], 0).Index(offset)) }
		}
	}
	o.Advance(w, 3*stride)
	deltas, sums := b.back(apart("deltas"))
	forward := b.inputs
	if o.deferred {
		forward = b.recall
	}
	if mayShare {
		o.IfElse(Is(pointer(0, "shared"), "!=", 0),
			func() { forward(deltas, sums, shared(o.Broadcast, pointer(0, "x"))) },
			func() { forward(deltas, sums, apart("x")) })
	} else {
		forward(deltas, sums, apart("x"))
	}
	b.fire(sums)
	from, to, k := pointers("from"), pointers("to"), o.get("firstTotal")
	o.Do(func() {
		for t, value := range sums {
			total := o.Load(At(from[t], 0).Index(k))
			o.Store(At(to[t], 0).Index(k), o.AddProduct(total, value, o.Load(b.in(At(head, 3*stride), t))))
		}
		o.Advance(head, stride)
		o.Advance(k, o.Parts()*o.Bytes)
	}, Is(k, "<", 0))
}

// prefetch asks for rows that lie ahead. The processor follows only a few sets by itself.
func (o *online) prefetch() {
	const line, ahead = 64, 256
	set, y := o.get("sets"), o.Times(o.get("row"), o.get("outputBytes"))
	first, end := o.get("nextX"), o.get("endX")
	o.Repeat(o.get("setCount"), func() {
		o.Prefetch(At(o.LoadInt(Field(set, "source_y")), ahead).Index(y))
		x, i := o.LoadInt(Field(set, "source_x")), o.Plus(first, 0)
		o.Do(func() {
			o.Prefetch(At(x, ahead).Index(i))
			o.Advance(i, line)
		}, Is(i, "<", end))
		o.SetInt(set, o.Address(Field(set, "source__size")))
	})
}

// eachNet runs body with each net's entry, and the offset of its first lane.
func (o *online) eachNet(body func(net, first Int)) {
	net, first, end, width := o.get("sources"), o.Int(0), o.get("laneBytes"), o.get("outputBytes")
	o.Do(func() {
		body(net, first)
		o.SetInt(net, o.Address(Field(net, "source__size")))
		o.Advance(first, width)
	}, Is(first, "<", end))
}

// fill sets one net's lanes of an array. It overruns into the next nets' lanes,
// which are therefore filled later.
func (o *online) fill(name string, first Int, v Vec) {
	to := o.Address(o.lane(name, first))
	o.count("outputBytes", o.Bytes, func(i Int) { o.Store(At(to, 0).Index(i), v) })
}

// gather copies this row's targets into the lanes, long before they are read.
// Only a row's last vector overruns, so that one goes first.
func (o *online) gather() {
	chunk, lanes := o.get("lastChunk"), o.get("lastLanes")
	o.Do(func() {
		mask := o.FirstLanes(lanes)
		from, to := o.Plus(chunk, o.Times(o.get("row"), o.get("outputBytes"))), o.Address(o.lane("targets", chunk))
		o.eachNet(func(net, first Int) {
			o.Store(At(to, 0).Index(first), o.LoadPart(At(o.LoadInt(Field(net, "source_y")), 0).Index(from), mask))
		})
		o.SetInt(lanes, o.Int(o.Lanes))
		o.Advance(chunk, -o.Bytes)
	}, Is(chunk, ">=", 0))
	if o.full {
		o.If(Is(o.get("weighted"), "!=", 0), func() {
			o.eachNet(func(net, first Int) {
				o.fill("rowWeights", first, o.Broadcast(At(o.LoadInt(Field(net, "source_rowWeights")), 0).Scaled(o.get("row"), 4)))
			})
		})
	}
}

// outputs turns the totals into outputs, and those into deltas and losses.
func (o *online) outputs() {
	totals, biases := o.get("totals"), o.get("biases")
	o.count("laneBytes", o.Bytes, func(i Int) {
		o.output(i, At(biases, 0), func() Vec {
			return o.SumEach(func(lane, part int) Vec { return o.Load(At(totals, (lane*o.Parts()+part)*o.Bytes)) })
		}, o.lane("targets", i), onlineSoftmax)
		o.Advance(totals, o.Lanes*o.Parts()*o.Bytes)
		o.Advance(biases, o.slot)
	})
	o.If(Is(o.get("outputKind"), "==", onlineSoftmax), o.softmax)
}

func (o *online) softmax() {
	o.foldNets("logits", o.Max)
	o.count("laneBytes", o.Bytes, func(i Int) {
		logits := o.lane("logits", i)
		shifted := o.Sub(o.Load(logits), o.Load(o.lane("folded", i)))
		o.Store(logits, shifted)
		o.Store(o.lane("deltas", i), o.Exp(shifted))
	})
	o.foldNets("deltas", o.Add)
	o.count("laneBytes", o.Bytes, func(i Int) {
		sum, target := o.Load(o.lane("folded", i)), o.Load(o.lane("targets", i))
		miss := o.Sub(target, o.Div(o.Load(o.lane("deltas", i)), sum))
		delta := o.Mul(miss, o.Broadcast(o.field("rate")))
		o.settle(i, target, o.Sub(o.Log(sum), o.Load(o.lane("logits", i))), delta)
	})
}

// foldNets combines each net's lanes of an array, in order, into all its lanes of folded.
func (o *online) foldNets(name string, combine func(a, b Vec) Vec) {
	o.eachNet(func(_, first Int) {
		from, k, end := o.Address(o.lane(name, first)), o.Int(4), o.get("outputBytes")
		result := o.Broadcast(At(from, 0))
		o.While(Is(k, "<", end), func() {
			o.Set(result, combine(result, o.Broadcast(At(from, 0).Index(k))))
			o.Advance(k, 4)
		})
		o.fill("folded", first, result)
	})
}
