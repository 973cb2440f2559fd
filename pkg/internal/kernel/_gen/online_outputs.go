package main

// The output layer of the online kernels. Here a lane is one output of one net,
// so that a vector's activation is shared by several nets.

// lane is the named array of the group, i bytes in.
func (o *online) lane(name string, i Int) Mem { return At(o.get(name), 0).Index(i) }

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
	totals, biases, kind := o.get("totals"), o.get("biases"), o.get("outputKind")
	o.count("laneBytes", o.Bytes, func(i Int) {
		bias := o.update(At(biases, 0), o.Load(o.lane("deltas", i)), nil, "biasDecay")
		sum := o.Add(bias, o.SumEach(func(lane, part int) Vec { return o.Load(At(totals, (lane*o.Parts()+part)*o.Bytes)) }))
		o.Switch(kind, onlineSoftmax, onlineLogistic, func(kind int) {
			if kind == onlineSoftmax {
				o.Store(o.lane("logits", i), sum)
				return
			}
			y := o.activate(kind, sum)
			miss := o.Sub(o.Load(o.lane("targets", i)), y)
			o.settle(i, miss, miss, o.Mul(miss, o.timesSlope(kind, o.Broadcast(o.field("rate")), y)))
		})
		o.Advance(totals, o.Lanes*o.Parts()*o.Bytes)
		o.Advance(biases, o.slot)
	})
	o.If(Is(kind, "==", onlineSoftmax), o.softmax)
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
