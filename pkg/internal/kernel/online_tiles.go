package kernel

import (
	"cmp"
	"slices"
	"unsafe"
)

// A tile is one vector of a net's hidden units. Tiles go in blocks of up to
// four, of any nets, and each block's slots lie together.
type tile struct {
	x, deltas *float32
	from, to  *float32 // the ends of the totals that it adds to, and of those it writes
	shared    int      // not 0 if the block that starts here reads one set of rows
}

type source struct{ x, y, rowWeights *float32 }

// tileShape returns the floats in a slot and the tiles in a block.
func (r OnlineRule) tileShape(lanes int) (slot, widest int) {
	if r.Full {
		return fullSlot * lanes, 2
	}
	return lanes, 4
}

func (o *Online) loadTiles() {
	r, outputs := o.rule, len(o.nets)*o.rule.Outputs
	lanes, totalWidth := vectorLanes()
	slot, widest := r.tileShape(lanes)
	// Nets that read the same rows go side by side, to share their loads.
	slices.SortStableFunc(o.nets, func(a, b *OnlineNet) int {
		return cmp.Compare(uintptr(unsafe.Pointer(&a.X[0])), uintptr(unsafe.Pointer(&b.X[0])))
	})
	o.slot, o.tileCount = slot, 0
	for _, n := range o.nets {
		o.tileCount += ceilDiv(n.Units, lanes)
	}
	o.inputBytes, o.outputBytes, o.laneBytes = 4*r.Inputs, 4*r.Outputs, 4*outputs
	o.firstTotal = -4 * r.Outputs * totalWidth
	o.lastChunk, o.lastLanes = (r.Outputs-1)/lanes*lanes*4, (r.Outputs-1)%lanes+1
	// Before the totals lie a net's worth of zeros, for each net's first tile to add to.
	o.totals = o.carve(o.tileCount*r.depth()*slot, outputs, (r.Outputs+Pad(outputs)+1)*totalWidth)[r.Outputs*totalWidth:]
	o.tiles, o.sources, o.sets, o.weighted = o.tiles[:0], o.sources[:0], o.sets[:0], 0
	for i := range o.nets {
		o.pack(i, func(j int) (at, stride int) {
			at, stride = o.tilePlace(len(o.tiles)+j/lanes, widest)
			return at + j%lanes, stride
		})
		o.connect(i, totalWidth)
	}
	for block := range slices.Chunk(o.tiles, widest) {
		if !slices.ContainsFunc(block, func(t tile) bool { return t.x != block[0].x }) {
			block[0].shared = 1
		}
	}
	o.setCount = len(o.sets)
	if r.Deferred {
		o.inputBytes = 4 * spanRows
		o.loadStrips(widest)
	}
}

// tilePlace returns where tile t's first slot lies, and how far apart its rows are.
func (o *Online) tilePlace(t, widest int) (at, stride int) {
	first := t / widest * widest
	return (first*o.rule.depth() + t - first) * o.slot, min(widest, o.tileCount-first) * o.slot
}

// connect gives net i its tiles and its rows.
func (o *Online) connect(i, totalWidth int) {
	n, r := o.nets[i], o.rule
	var s source
	if s.x, s.y = r.rows(n); r.Weighted {
		s.rowWeights, o.weighted = &n.RowWeights[:r.Rows][0], 1
	}
	if r.Deferred { // the kernel reads these in place of the inputs
		s.x = &n.Overlaps[:r.Rows*spanRows][0]
	}
	if i == 0 || s.x != o.sources[i-1].x {
		o.sets = append(o.sets, s)
	}
	o.sources = append(o.sources, s)
	for unit := 0; unit < n.Units; unit += o.lanes {
		t := tile{x: s.x, deltas: &o.deltas[i*r.Outputs], from: &o.totals[0]}
		if t.to = &o.totals[(i+1)*r.Outputs*totalWidth+unit%totalWidth]; unit >= totalWidth {
			t.from = t.to
		}
		o.tiles = append(o.tiles, t)
	}
}
