package kernel

import "slices"

// A stack is up to a vector's worth of narrow nets, one in each lane. A row of
// its slots has one for each unit of the widest, rounded up to an even number.
type stack struct {
	units        int
	stride       int // bytes from row to row
	lanes        int // the offset of its outputs' lanes
	w            []float32
	x, y         []float32 // some rows of each net, interleaved
	fromX, fromY [16]*float32
}

// stackVectors is about how many inputs and targets are interleaved at a time.
const stackVectors = 256

// stackBytes returns the cache that a stack of so many units works in, or 0 if there is no such stack.
func (r OnlineRule) stackBytes(units int) int {
	lanes, _ := vectorLanes()
	bytes := 4 * lanes * 2 * ceilDiv(units, 2) * r.depth()
	if r.Full || r.Output == OnlineSoftmax || bytes > cacheBytes {
		return 0
	}
	return bytes
}

// stackUnits returns the slots in a row of a stack whose widest net comes first.
func stackUnits(nets []*OnlineNet) int { return 2 * ceilDiv(nets[0].Units, 2) }

// stacksPay reports whether the nets can be stacked, and are then less work than as tiles.
func (o *Online) stacksPay() bool {
	stacked, tiled := 0, 0
	for nets := range slices.Chunk(o.nets, o.lanes) {
		units := stackUnits(nets)
		if o.rule.stackBytes(units) == 0 {
			return false
		}
		// In slots visited. A stack also interleaves its rows, and a net in tiles sums across lanes.
		stacked += (units + 2) * o.rule.depth()
		for _, n := range nets {
			tiled += ceilDiv(n.Units, o.lanes)*(o.rule.depth()+o.rule.Outputs) + o.rule.Outputs
		}
	}
	return stacked < tiled
}

// stackRows returns how many rows a call of the kernel may take.
func (o *Online) stackRows() int { return max(8, stackVectors/(o.rule.Inputs+o.rule.Outputs)) }

func (o *Online) loadStacks() {
	r, lanes, hidden := o.rule, o.lanes, 0
	for nets := range slices.Chunk(o.nets, lanes) {
		units := stackUnits(nets)
		o.stacks = append(o.stacks, stack{units: units, stride: 4 * units * lanes, lanes: 4 * len(o.stacks) * r.Outputs * lanes})
		hidden += units * r.depth() * lanes
	}
	o.slot, o.stackCount = lanes, len(o.stacks)
	o.inputBytes, o.outputBytes = 4*r.Inputs*lanes, 4*r.Outputs*lanes
	// A call also reads the row before its first.
	x, y := Pad((o.stackRows()+1)*r.Inputs)*lanes, Pad((o.stackRows()+1)*r.Outputs)*lanes
	spare, first := o.carve(hidden, o.stackCount*r.Outputs*lanes, o.stackCount*(x+y)), 0
	for k := range o.stacks {
		s := &o.stacks[k]
		s.w, s.x, s.y, spare = o.hidden[first:], spare[:x], spare[x:x+y], spare[x+y:]
		for lane := range lanes {
			i := k*lanes + lane
			s.fromX[lane], s.fromY[lane] = r.rows(o.nets[min(i, len(o.nets)-1)])
			if i < len(o.nets) {
				o.pack(i, func(j int) (at, stride int) { return first + j*lanes + lane, s.units * lanes })
			}
		}
		first += s.units * r.depth() * lanes
	}
}

// runStacks interleaves the rows from the last to the final one, and counts from there.
func (o *Online) runStacks() {
	first, rows := o.lastRow, o.finalRow+1-o.lastRow
	for k := range o.stacks {
		s := &o.stacks[k]
		interleave(s.x, s.fromX[:], first*o.rule.Inputs, rows*o.rule.Inputs)
		interleave(s.y, s.fromY[:], first*o.rule.Outputs, rows*o.rule.Outputs)
	}
	o.lastRow, o.row, o.finalRow = 0, o.row-first, o.finalRow-first
	onlineStacks(&o.group)
	o.lastRow, o.row = o.lastRow+first, o.row+first
}
