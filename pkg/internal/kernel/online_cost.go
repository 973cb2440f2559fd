package kernel

import (
	"math"
	"slices"
)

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
	outputCycles = 17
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

// Efficiency compares the time that nets would take in the best company with the
// time that they take together, and is at most 1. It wants their numbers of hidden
// units, from the largest. Narrow nets among wide ones score low, as do few.
func (r OnlineRule) Efficiency(units []int) float64 {
	best := r.tileCycles(units)
	cycles := best
	if r.stackBytes(units[0]) > 0 {
		lanes, _ := vectorLanes()
		stacked := 0
		for _, count := range units {
			stacked += r.cyclesOfStack(count)
		}
		together, _ := r.stackCycles(units)
		best, cycles = min(best, stacked/lanes), min(cycles, together)
	}
	// Work hides the wait on each row's results, but only by degrees.
	return float64(best) / math.Hypot(float64(cycles), float64(r.latency()))
}

// latency returns the time from one row's update to the next, however small the nets.
func (r OnlineRule) latency() int {
	if r.Deferred {
		return 140 + 4*(spanRows/2+r.Outputs)
	}
	return 140 + 4*(r.Inputs+r.Outputs)
}

func (r OnlineRule) stacksPay(units []int) bool {
	stacked, _ := r.stackCycles(units)
	return r.stackBytes(units[0]) > 0 && stacked < r.tileCycles(units)
}

func (r OnlineRule) tileCycles(units []int) int {
	lanes, _ := vectorLanes()
	slot, _ := r.tileShape(lanes)
	tiles := 0
	for _, count := range units {
		tiles += ceilDiv(count, lanes)
	}
	// A tile also stores its totals, and each of those is then summed across lanes.
	return tiles*(r.depth()+r.Outputs+1)*slotCycles*slot/lanes + len(units)*r.Outputs*(2+outputCycles/lanes)
}

// stackCycles returns the time of the best way to stack the nets, and the lanes
// that each net of its first stack has.
func (r OnlineRule) stackCycles(units []int) (cycles, spread int) {
	lanes, _ := vectorLanes()
	// Going back by half stacks, cycles is the time for the nets from here on, and later for those after the next half.
	half, later := lanes/2, 0
	for first := (len(units) - 1) / half * half; first >= 0; first -= half {
		single, paired := later+r.cyclesOfStack(units[first]), cycles+r.cyclesOfStack(ceilDiv(units[first], 2))
		if later, cycles, spread = cycles, single, 1; paired < single {
			cycles, spread = paired, 2
		}
	}
	if r.stackBytes(units[0]) > nearBytes {
		cycles += cycles / 8
	}
	return cycles, spread
}

// cyclesOfStack counts the interleaving of the rows as two more units.
func (r OnlineRule) cyclesOfStack(units int) int {
	return (units+2)*r.depth()*slotCycles + r.Outputs*outputCycles
}

// stackBytes returns the cache that a stack of so many units works in, or 0 if there is no such stack.
func (r OnlineRule) stackBytes(units int) int {
	lanes, _ := vectorLanes()
	bytes := 4 * lanes * stackUnits(units) * r.depth()
	if r.Full || r.Deferred || r.Output == OnlineSoftmax || bytes > farBytes/2 {
		return 0
	}
	return bytes
}
