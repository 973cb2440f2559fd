package kernel

import "slices"

// A group is what the online kernels read. They get a slice's first element.
//
// A tile is one vector of a net's hidden units. Tiles go in blocks of up to four,
// and a block holds one slot per tile for each of: the units' values, a mask of
// the real units, the biases, the weights to each output, and those from each input.
type group struct {
	row, finalRow int
	lastRow       int // the row whose update is still to be applied
	tiles         []tile
	tileCount     int
	hidden        []float32 // the blocks
	sources       []source

	// These have a lane for each output of each net.
	biases                      []float32 // in slots
	totals                      []float32 // one float for each lane of a sum, see totalWidth
	deltas, targets, rowWeights []float32
	losses, logits, folded      []float32

	inputBytes, outputBytes, laneBytes int
	firstTotal                         int // the offset of a net's first total from their end
	lastChunk, lastLanes               int // the offset and length of a target row's last vector
	lastX, nextX, endX                 int
	weighted                           int
	hiddenKind, outputKind             OnlineActivation
	rate, momentum, decay, biasDecay   float32
	gate                               float32 // 0 keeps momentum from moving the weights

	rule OnlineRule
	nets []*OnlineNet
}

type tile struct {
	x, deltas *float32
	from, to  *float32 // the ends of the totals that it adds to, and of those it writes
	shared    int      // not 0 if the block that starts here reads one set of rows
}

type source struct{ y, rowWeights *float32 }

// A slot of a Full rule is four vectors: the weights, then these.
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

// shape returns the floats in a slot and the tiles in a block.
func (r OnlineRule) shape(lanes int) (slot, widest int) {
	if r.Full {
		return fullSlot * lanes, 2
	}
	return lanes, 4
}

// Bytes returns how much of the cache a net of so many hidden units works in.
func (r OnlineRule) Bytes(units int) int {
	lanes, totalWidth := vectorLanes()
	slot, _ := r.shape(lanes)
	return 4 * ((units+lanes-1)/lanes*(3+r.Inputs+r.Outputs)*slot + r.Outputs*totalWidth)
}

// Load makes these the nets that Epoch trains. Neighbours that share their rows
// train faster. Until the next Load, only Epoch may change them or the code path.
func (o *Online) Load(rule OnlineRule, nets []*OnlineNet) {
	o.rule, o.nets = rule, append(o.nets[:0], nets...)
	if path == plain {
		return
	}
	lanes, totalWidth := vectorLanes()
	slot, widest := rule.shape(lanes)
	o.lanes, o.slot, o.tileCount = lanes, slot, 0
	for _, n := range nets {
		o.tileCount += (n.Units + lanes - 1) / lanes
	}
	o.inputBytes, o.outputBytes, o.laneBytes = 4*rule.Inputs, 4*rule.Outputs, 4*rule.Outputs*len(nets)
	o.firstTotal = -4 * rule.Outputs * totalWidth
	o.lastChunk, o.lastLanes = (rule.Outputs-1)/lanes*lanes*4, (rule.Outputs-1)%lanes+1
	o.hiddenKind, o.outputKind, o.rate = rule.Hidden, rule.Output, rule.Rate

	zeros := o.carve(totalWidth)
	o.tiles, o.sources, o.places, o.weighted = o.tiles[:0], o.sources[:0], o.places[:0], 0
	for i, n := range nets {
		o.place(i, widest)
		o.pack(n, o.places[len(o.places)-len(n.W):])
		o.connect(i, zeros, totalWidth)
	}
	for block := range slices.Chunk(o.tiles, widest) {
		if !slices.ContainsFunc(block, func(t tile) bool { return t.x != block[0].x }) {
			block[0].shared = 1
		}
	}
}

// carve clears the memory and divides it. It returns the end of a net's worth of zero totals.
func (o *Online) carve(totalWidth int) *float32 {
	r := o.rule
	outputs := Pad(len(o.nets) * r.Outputs)
	blocks := Pad(o.tileCount * (3 + r.Inputs + r.Outputs) * o.slot)
	biases, totals := outputs/o.lanes*o.slot, (r.Outputs+outputs)*totalWidth
	lanes := []*[]float32{&o.deltas, &o.targets, &o.rowWeights, &o.losses, &o.logits, &o.folded}
	size := blocks + biases + totals + len(lanes)*(outputs+16) // 16 for the overruns
	if cap(o.memory) < size {
		o.memory = Floats[float32](size + size/4)
	}
	o.memory = o.memory[:size]
	clear(o.memory)
	rest := o.memory
	take := func(n int) (part []float32) {
		part, rest = rest[:n], rest[n:]
		return part
	}
	o.hidden, o.biases = take(blocks), take(biases)
	o.totals = take(totals)[r.Outputs*totalWidth:]
	for _, array := range lanes {
		*array = take(outputs + 16)
	}
	for i := range o.rowWeights {
		o.rowWeights[i] = 1
	}
	return &o.totals[0]
}

// place finds where each weight of net i lies, and marks its units as real.
func (o *Online) place(i, widest int) {
	n, in, out := o.nets[i], o.rule.Inputs, o.rule.Outputs
	start := len(o.places)
	o.places = slices.Grow(o.places, len(n.W))[:start+len(n.W)]
	incoming, outgoing := o.places[start:], o.places[start+n.Units*(in+1):]
	for j := range n.Units {
		t := len(o.tiles) + j/o.lanes
		first := t / widest * widest
		at := int32((first*(3+in+out)+t-first)*o.slot + j%o.lanes)
		stride := int32(min(widest, o.tileCount-first) * o.slot)
		o.memory[at+stride] = allBits
		incoming[j*(in+1)+in] = at + 2*stride
		for k := range out {
			outgoing[k*(n.Units+1)+j] = at + int32(3+k)*stride
		}
		for k := range in {
			incoming[j*(in+1)+k] = at + int32(3+out+k)*stride
		}
	}
	for k := range out {
		lane := i*out + k
		outgoing[k*(n.Units+1)+n.Units] = int32(len(o.hidden) + lane/o.lanes*o.slot + lane%o.lanes)
	}
}

func (o *Online) pack(n *OnlineNet, places []int32) {
	for i, place := range places {
		o.memory[place] = n.W[i]
		if o.rule.Full && (n.Live == nil || n.Live[i]) {
			o.memory[int(place)+velocityPlace*o.lanes] = n.Velocity[i]
			o.memory[int(place)+livePlace*o.lanes] = allBits
		}
	}
}

// connect gives net i its tiles and its rows.
func (o *Online) connect(i int, zeros *float32, totalWidth int) {
	n, r := o.nets[i], o.rule
	x, y := n.X[:r.Rows*r.Inputs], n.Y[:r.Rows*r.Outputs] // the kernel checks no bounds
	for unit := 0; unit < n.Units; unit += o.lanes {
		t := tile{x: &x[0], deltas: &o.deltas[i*r.Outputs], from: zeros}
		end := (i+1)*r.Outputs*totalWidth + unit%totalWidth
		if t.to = &o.totals[:end+1][end]; unit >= totalWidth {
			t.from = t.to
		}
		o.tiles = append(o.tiles, t)
	}
	s := source{y: &y[0]}
	if r.Weighted {
		s.rowWeights, o.weighted = &n.RowWeights[:r.Rows][0], 1
	}
	o.sources = append(o.sources, s)
}
