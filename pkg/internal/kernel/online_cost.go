package kernel

import "slices"

// Rough costs, in processor cycles per row. They choose among ways that give the same bits.

const (
	// nearBytes and farBytes are how much of the first- and second-level caches the weights may take.
	nearBytes, farBytes = 32 << 10, 224 << 10
	// busyTiles is enough tiles to hide the wait on the outputs, which is worth leaving the first level for.
	busyTiles = 20
	// mostCompany is the number of nets beyond which none trains any faster.
	mostCompany = 32
	// slotCycles is the time to update a vector of weights and use it.
	slotCycles = 2
	// outputCycles is the time to finish a vector of outputs.
	outputCycles = 25
)

// Company returns how many nets of up to so many hidden units to train together:
// below least they mostly wait on their own results, a multiple of step wastes no
// lanes, and above most they overflow the cache or gain nothing.
func (r OnlineRule) Company(units int) (least, step, most int) {
	lanes, totalWidth := vectorLanes()
	slot, _ := r.tileShape(lanes)
	tiles := ceilDiv(units, lanes)
	bytes := 4 * (tiles*r.depth()*slot + r.Outputs*totalWidth)
	most = max(1, min(mostCompany, nearBytes/bytes), min(ceilDiv(busyTiles, tiles), farBytes/bytes))
	least, step = ceilDiv(r.latency(), r.tileCycles([]int{units})), 1
	if r.stacksPay(slices.Repeat([]int{units}, lanes)) {
		step, most = lanes, min(mostCompany, max(1, nearBytes/r.stackBytes(units))*lanes)
	}
	return min(least, most), step, most
}

// Efficiency scores the work done in a given time on nets of so many hidden
// units, listed from the largest. Narrow nets among wide ones score low, as do few.
func (r OnlineRule) Efficiency(units []int) float64 {
	work := 0
	for _, count := range units {
		work += count*r.depth()*slotCycles + r.Outputs*outputCycles
	}
	cycles := r.tileCycles(units)
	if r.stacksPay(units) {
		cycles = r.stackCycles(units)
	}
	return float64(work) / float64(max(cycles, r.latency())+r.latency()/8)
}

// latency returns the time from one row's update to the next, however small the nets.
func (r OnlineRule) latency() int { return 160 + 4*(r.Inputs+r.Outputs) }

func (r OnlineRule) stacksPay(units []int) bool {
	return r.stackBytes(units[0]) > 0 && r.stackCycles(units) < r.tileCycles(units)
}

func (r OnlineRule) tileCycles(units []int) int {
	lanes, _ := vectorLanes()
	slot, _ := r.tileShape(lanes)
	cycles := 0
	for _, count := range units {
		cycles += ceilDiv(count, lanes)*(r.depth()+r.Outputs)*slotCycles*slot/lanes + r.Outputs*(2+outputCycles/lanes)
	}
	return cycles
}

func (r OnlineRule) stackCycles(units []int) int {
	lanes, _ := vectorLanes()
	cycles := 0
	for stack := range slices.Chunk(units, lanes) {
		cycles += (stackUnits(stack[0])+2)*r.depth()*slotCycles + r.Outputs*outputCycles
	}
	if r.stackBytes(units[0]) > nearBytes {
		cycles += cycles / 8
	}
	return cycles
}

// stackBytes returns the cache that a stack of so many units works in, or 0 if there is no such stack.
func (r OnlineRule) stackBytes(units int) int {
	lanes, _ := vectorLanes()
	bytes := 4 * lanes * stackUnits(units) * r.depth()
	if r.Full || r.Output == OnlineSoftmax || bytes > farBytes/2 {
		return 0
	}
	return bytes
}
