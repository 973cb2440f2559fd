package kernel

import "slices"

// A stack is up to a vector's worth of narrow nets, one in each lane. A row of
// its slots has one for each unit of the widest, rounded up to an even number.
type stack struct {
	units        int // of the widest
	stride       int // bytes from row to row
	lanes        int // the offset of its outputs' lanes
	w            []float32
	x, y         []float32 // some rows of each net, interleaved
	fromX, fromY [16]*float32
}

// stackVectors is about how many inputs and targets are interleaved at a time.
const stackVectors = 256

// stackUnits returns the slots in a row of a stack, given its widest net.
func stackUnits(widest int) int { return 2 * ceilDiv(widest, 2) }

// stackRows returns how many rows a call of the kernel may take.
func (o *Online) stackRows() int { return max(8, stackVectors/(o.rule.Inputs+o.rule.Outputs)) }

func (o *Online) loadStacks() {
	r, lanes, hidden := o.rule, o.lanes, 0
	for nets := range slices.Chunk(o.nets, lanes) {
		units := stackUnits(nets[0].Units)
		o.stacks = append(o.stacks, stack{units: nets[0].Units, stride: 4 * units * lanes, lanes: 4 * len(o.stacks) * r.Outputs * lanes})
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
				o.pack(i, func(j int) (at, stride int) { return first + j*lanes + lane, s.stride / 4 })
			}
		}
		first += s.stride / 4 * r.depth()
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
