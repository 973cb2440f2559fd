package kernel

import "slices"

// A group is what the online kernels read. Of a slice they get the first element.
//
// The hidden layers lie either in tiles or in stacks. Both keep rows of slots:
// the units' values, a mask of the real units, the biases, the weights to each
// output, and those from each input.
type group struct {
	row, finalRow      int
	lastRow            int // the row whose update is still to be applied
	lastX, nextX, endX int //nolint:unused // the assembly's offsets of that row, this one and the next
	hidden             []float32

	tiles                []tile
	sources, sets        []source // one for each net, and one for each set of rows
	tileCount, setCount  int
	totals               []float32 // for each lane below, the running totals of its sum
	firstTotal           int       // the offset of a net's first total from their end
	lastChunk, lastLanes int       // the offset and length of a target row's last vector

	place       int // of this row in its span
	skippedRows int // of a tile's slots: the span's and the inputs'

	stacks     []stack
	stackCount int

	// These have a lane for each output of each net.
	biases                      []float32 // in slots
	deltas, targets, rowWeights []float32
	losses, logits, folded      []float32

	inputBytes, outputBytes, laneBytes int
	weighted                           int
	hiddenKind, outputKind             OnlineActivation
	rate, momentum, decay, biasDecay   float32
	shape                              float32
	gate                               float32 // 0 keeps momentum from moving the weights

	rule OnlineRule
	nets []*OnlineNet
}

// A slot is a vector of weights. Under a Full rule, these follow it.
const (
	velocityPlace = 1 + iota
	livePlace
	karninPlace
	fullSlot
)

// vectorLanes returns the floats in a vector, and in the running totals of a sum.
func vectorLanes() (lanes, totalWidth int) {
	switch path {
	case avx512:
		return 16, 16
	case avx2:
		return 8, 16
	}
	return 4, 4
}

// depth returns the rows of slots in a hidden layer.
func (r OnlineRule) depth() int { return 3 + r.Outputs + r.spanDepth() + r.Inputs }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// Load makes these the nets that Epoch trains. Until the next Load, the code path must stay, and only Epoch may change the nets.
func (o *Online) Load(rule OnlineRule, nets []*OnlineNet) {
	o.rule, o.nets = rule, append(o.nets[:0], nets...)
	o.hiddenKind, o.outputKind, o.rate, o.shape = rule.Hidden, rule.Output, rule.Rate, rule.Shape
	o.lanes, _ = vectorLanes()
	o.places, o.stacks = o.places[:0], o.stacks[:0]
	if path == plain {
		return
	}
	slices.SortStableFunc(o.nets, func(a, b *OnlineNet) int { return b.Units - a.Units })
	units := make([]int, len(nets))
	for i, n := range o.nets {
		units[i] = n.Units
	}
	if rule.stacksPay(units) {
		o.loadStacks(units)
	} else {
		o.loadTiles()
	}
}

// carve clears the memory and divides it, given the floats of the hidden layers
// and the lanes of the outputs. It returns so many spare floats.
func (o *Online) carve(hidden, outputs, spare int) []float32 {
	hidden, outputs = Pad(hidden), Pad(outputs)
	arrays := []*[]float32{&o.deltas, &o.targets, &o.rowWeights, &o.losses, &o.logits, &o.folded}
	biases, array := outputs/o.lanes*o.slot, outputs+16 // the kernels overrun an array by a vector
	size := hidden + biases + len(arrays)*array + spare
	o.memory = Resize(o.memory, size)
	clear(o.memory)
	rest := o.memory
	take := func(n int) (part []float32) {
		part, rest = rest[:n], rest[n:]
		return part
	}
	o.hidden, o.biases = take(hidden), take(biases)
	for _, a := range arrays {
		*a = take(array)
	}
	for i := range o.rowWeights {
		o.rowWeights[i] = 1
	}
	return rest
}

// lane returns the lane of output k of net i.
func (o *Online) lane(i, k int) int {
	if len(o.stacks) > 0 {
		return o.firstLanes[i] + k*o.lanes
	}
	return i*o.rule.Outputs + k
}

// pack copies net i into memory. Unit j's value lies at at, and its rows stride apart.
func (o *Online) pack(i int, unit func(j int) (at, stride int)) {
	n, in, out := o.nets[i], o.rule.Inputs, o.rule.Outputs
	start := len(o.places)
	o.places = append(o.places, make([]int32, len(n.W))...)
	incoming, outgoing := o.places[start:], o.places[start+n.Units*(in+1):]
	for j := range n.Units {
		at, stride := unit(j)
		o.memory[at+stride] = allBits
		incoming[j*(in+1)+in] = int32(at + 2*stride)
		for k := range out {
			outgoing[k*(n.Units+1)+j] = int32(at + (3+k)*stride)
		}
		for k := range in {
			incoming[j*(in+1)+k] = int32(at + (3+out+o.rule.spanDepth()+k)*stride)
		}
	}
	for k := range out {
		lane := o.lane(i, k)
		outgoing[k*(n.Units+1)+n.Units] = int32(len(o.hidden) + lane/o.lanes*o.slot + lane%o.lanes)
	}
	for i, place := range incoming {
		o.memory[place] = n.W[i]
		if o.rule.Full && (n.Live == nil || n.Live[i]) {
			o.memory[int(place)+velocityPlace*o.lanes] = n.Velocity[i]
			o.memory[int(place)+livePlace*o.lanes] = allBits
		}
	}
}

// rows returns the start of a net's inputs and targets. The kernels check no bounds, so it does.
func (r OnlineRule) rows(n *OnlineNet) (x, y *float32) {
	return &n.X[:r.Rows*r.Inputs][0], &n.Y[:r.Rows*r.Outputs][0]
}
