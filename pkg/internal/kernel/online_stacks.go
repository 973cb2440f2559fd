package kernel

// A stack is up to a vector's worth of narrow nets, one in each lane. A row of
// its slots has one for each unit of the widest, rounded up to an even number.
// Or it is half as many nets, each with its even and odd units in a pair of lanes.
type stack struct {
	units        int // in a lane of the widest
	spread       int // lanes of a net: 1 or 2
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

func (o *Online) loadStacks(units []int) {
	r, lanes, hidden := o.rule, o.lanes, 0
	for len(units) > 0 {
		_, spread := r.stackCycles(units)
		s := stack{units: ceilDiv(units[0], spread), spread: spread, lanes: 4 * len(o.stacks) * r.Outputs * lanes}
		s.stride = 4 * stackUnits(s.units) * lanes
		o.stacks, units = append(o.stacks, s), units[min(len(units), lanes/spread):]
		hidden += s.stride / 4 * r.depth()
	}
	o.slot, o.stackCount = lanes, len(o.stacks)
	o.inputBytes, o.outputBytes = 4*r.Inputs*lanes, 4*r.Outputs*lanes
	// A call also reads the row before its first.
	x, y := Pad((o.stackRows()+1)*r.Inputs)*lanes, Pad((o.stackRows()+1)*r.Outputs)*lanes
	spare, first := o.carve(hidden, o.stackCount*r.Outputs*lanes, o.stackCount*(x+y)), 0
	o.firstLanes = o.firstLanes[:0]
	for k := range o.stacks {
		s := &o.stacks[k]
		s.w, s.x, s.y, spare = o.hidden[first:], spare[:x], spare[x:x+y], spare[x+y:]
		o.fillStack(s, first)
		first += s.stride / 4 * r.depth()
	}
}

// fillStack packs the next nets into a stack that starts at first in memory.
func (o *Online) fillStack(s *stack, first int) {
	for lane := range o.lanes {
		if i := len(o.firstLanes); lane%s.spread == 0 && i < len(o.nets) {
			o.firstLanes = append(o.firstLanes, s.lanes/4+lane)
			o.pack(i, func(j int) (at, stride int) { return first + j/s.spread*o.lanes + lane + j%s.spread, s.stride / 4 })
		} else { // a pair's lanes both compute the outputs
			for k := range o.rule.Outputs {
				at := s.lanes/4 + k*o.lanes + lane
				o.biases[at] = o.biases[at-1]
			}
		}
		s.fromX[lane], s.fromY[lane] = o.rule.rows(o.nets[len(o.firstLanes)-1])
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
