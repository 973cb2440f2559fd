package kernel

import "math"

// An OnlineActivation names an activation to the online kernels.
type OnlineActivation int

// The activations. Softmax suits only the outputs, and brings cross-entropy with it.
const (
	OnlineSoftmax OnlineActivation = iota
	OnlineLinear
	OnlineReLU
	OnlineTanh
	OnlineLogistic
)

// An OnlinePenalty names a penalty on each weight w to the online kernels.
type OnlinePenalty int

// The penalties, with s for the rule's Shape.
const (
	OnlineDecay       OnlinePenalty = iota // w²/2
	OnlineElimination                      // w²/(s+w²)
	OnlineLasso                            // ln cosh(sw)/s
)

// An OnlineRule is what nets must share to be trained together.
type OnlineRule struct {
	Inputs, Outputs, Rows int
	Hidden, Output        OnlineActivation
	Rate, Momentum        float32
	Decay, BiasDecay      float32 // the share of the penalty's slope that each row takes from a weight
	Penalty               OnlinePenalty
	Shape                 float32
	// Full must be set for momentum, a penalty, Weighted, Live or Karnin.
	Full     bool
	Weighted bool // every net has RowWeights
	// Deferred updates the first layer once in several rows, which changes only
	// the rounding. It excludes Full, and every net must have Overlaps.
	Deferred bool
}

// An OnlineNet is a net with one hidden layer, and its rows.
type OnlineNet struct {
	Units      int
	W          []float32 // each unit's weights and bias, then each output's
	X, Y       []float32
	Velocity   []float32 // the last step of each weight; needed by a Full rule
	Live       []bool    // optional: false holds a weight at zero
	Karnin     []float64 // optional: gains −gradient × step of every update
	RowWeights []float32 // how much each row counts under a Weighted rule
	Overlaps   []float32 // of X, under a Deferred rule
	Loss       float64   // over the last epoch, each row's taken before its update
}

// Online trains several nets by online back-propagation, a row at a time and in
// step. No net's result depends on the others. The zero value is ready for Load.
type Online struct {
	group
	lanes, slot int // floats in a vector, and in a vector with what is kept beside it
	memory      []float32
	places      []int32 // where in memory each net's weights lie, one net after another
	firstLanes  []int   // of each stacked net's outputs
	strips      []strip
	passes      int // of a Deferred rule through the tiles, in this epoch
}

const (
	// SumRows is how many rows are summed in float32 before the sum moves to float64.
	SumRows = 1024
	// callFloats bounds the weights visited in one call, which Go cannot preempt, to about 0.5 ms.
	callFloats = 4 << 20
)

// Epoch presents every row once, and updates the nets' W, Velocity, Karnin and Loss.
func (o *Online) Epoch() {
	for _, n := range o.nets {
		n.Loss = 0
	}
	rows := o.rule.Rows
	if path == plain {
		o.row, o.finalRow = 0, rows-1
		onlineFull(&o.group)
		return
	}
	// The kernel applies a row's update on its way through the next row. So the
	// first row has nothing to apply, and the last one needs a pass of its own.
	o.row, o.lastRow, o.passes = 0, 0, 0
	o.momentum, o.decay, o.biasDecay, o.gate = 1, 0, 0, 0
	clear(o.deltas)
	clear(o.losses)
	o.run(1)
	o.momentum, o.decay, o.biasDecay, o.gate = o.rule.Momentum, o.rule.Decay, o.rule.BiasDecay, 1
	most := max(1, callFloats/len(o.memory))
	if len(o.stacks) > 0 {
		most = o.stackRows()
	}
	for end := 0; end < rows; {
		end = min(rows, end+SumRows)
		for o.row < end {
			o.run(min(end-o.row, most))
		}
		o.collectLosses()
		if end < rows {
			o.collectKarnin()
		}
	}
	o.row = o.lastRow
	o.run(1)
	o.collectKarnin()
	o.unpack()
}

func (o *Online) run(rows int) {
	switch o.finalRow = o.row + rows - 1; {
	case len(o.stacks) > 0:
		o.runStacks()
	case o.rule.Deferred:
		o.runSpans(rows)
	case o.rule.Penalty == OnlineElimination:
		onlineElimination(&o.group)
	case o.rule.Penalty == OnlineLasso:
		onlineLasso(&o.group)
	case o.rule.Full:
		onlineFull(&o.group)
	default:
		onlinePlain(&o.group)
	}
}

func (o *Online) collectLosses() {
	factor := 0.5
	if o.rule.Output == OnlineSoftmax {
		factor = 1
	}
	for i, n := range o.nets {
		for k := range o.rule.Outputs {
			n.Loss += factor * float64(o.losses[o.lane(i, k)])
		}
	}
	clear(o.losses)
}

func (o *Online) collectKarnin() {
	places := o.places
	for _, n := range o.nets {
		for i := range n.Karnin {
			sum := &o.memory[int(places[i])+karninPlace*o.lanes]
			n.Karnin[i] += float64(*sum) / float64(o.rate)
			*sum = 0
		}
		places = places[len(n.W):]
	}
}

func (o *Online) unpack() {
	places := o.places
	for _, n := range o.nets {
		for i, place := range places[:len(n.W)] {
			n.W[i] = o.memory[place] + 0 // the sign of a zero would depend on the layout
		}
		for i := range n.Velocity {
			n.Velocity[i] = o.memory[int(places[i])+velocityPlace*o.lanes]
		}
		places = places[len(n.W):]
	}
}

// allBits is a lane of a mask that keeps its value.
var allBits = math.Float32frombits(math.MaxUint32)
