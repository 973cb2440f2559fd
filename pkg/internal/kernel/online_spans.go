package kernel

// With many inputs, loading and storing every weight for every row costs more
// than the arithmetic. So the first layer W is visited once for a span of rows:
// a product finds W·x for each of them, and another applies all their updates.
// In between, row r's net inputs are W·x_r + Σ delta_s·(x_s·x_r) over the rows s
// whose updates W still lacks.
//
// A row's deltas are found on the way through the next row. So a span's updates
// are those of the row before it and of all its own but the last. The tiles get
// spanRows+1 more rows of slots: row p+1 holds W·x of the span's row p, and
// passing that row leaves in row p the deltas of the one before.

// spanRows is the number of rows in a span.
const spanRows = 16

// DeferringPays reports whether a net of these sizes trains faster under a Deferred rule.
// Narrow ones do better in stacks. Unlike the other estimates, this one decides bits of results.
func DeferringPays(inputs, units int) bool { return inputs >= 64 && units >= 8 && inputs*units >= 1600 }

// Overlaps returns what a Deferred rule needs of the rows: for each, its dot
// products with the rows whose updates its span applies.
func Overlaps(x []float32, rows, inputs int) []float32 {
	overlaps, earlier := Floats[float32](rows*spanRows), Floats[float32](inputs*spanRows)
	for from, to := range spans(rows, spanRows) {
		first := max(from-1, 0)
		Transpose(earlier[first+1-from:], spanRows, x[first*inputs:], inputs, to-1-first, inputs)
		Product{M: to - from, N: spanRows, K: inputs, ARow: inputs, ACol: 1, BRow: spanRows, CRow: spanRows}.
			Do(overlaps[from*spanRows:], x[from*inputs:], earlier)
	}
	return overlaps
}

// A strip is the tiles of one block that lie side by side and read the same rows.
type strip struct {
	x             []float32
	span, w       []float32 // the span's rows of slots, and those from each input
	width, stride int
}

// spanDepth returns the rows of slots that a span takes.
func (r OnlineRule) spanDepth() int {
	if r.Deferred {
		return spanRows + 1
	}
	return 0
}

func (o *Online) loadStrips(widest int) {
	r, t := o.rule, 0
	o.strips, o.skippedRows = o.strips[:0], r.spanDepth()+r.Inputs
	for _, n := range o.nets {
		for range ceilDiv(n.Units, o.lanes) {
			if t%widest == 0 || &n.X[0] != &o.strips[len(o.strips)-1].x[0] {
				at, stride := o.tilePlace(t, widest)
				span := o.hidden[at+(3+r.Outputs)*stride:]
				o.strips = append(o.strips, strip{x: n.X, span: span, w: span[r.spanDepth()*stride:], stride: stride})
			}
			o.strips[len(o.strips)-1].width += o.lanes
			t++
		}
	}
}

// runSpans makes so many passes. An epoch has one for each row, and one more for the last update.
func (o *Online) runSpans(passes int) {
	for passes > 0 {
		o.place = o.passes % spanRows
		first, count := o.passes-o.place, min(passes, spanRows-o.place)
		if o.place == 0 {
			o.openSpan(first)
		}
		o.finalRow = o.row + count - 1
		onlineDeferred(&o.group)
		o.passes, passes = o.passes+count, passes-count
		if o.place == spanRows || o.passes > o.rule.Rows {
			o.closeSpan(first)
		}
	}
}

// openSpan finds W·x for the rows of the span that starts at first.
func (o *Online) openSpan(first int) {
	in, rows := o.rule.Inputs, min(spanRows, o.rule.Rows-first)
	for _, s := range o.strips {
		Product{M: rows, N: s.width, K: in, ARow: in, ACol: 1, BRow: s.stride, CRow: s.stride}.
			Do(s.span[s.stride:], s.x[first*in:], s.w)
	}
}

// closeSpan applies the updates that the span has gathered.
func (o *Online) closeSpan(first int) {
	in, from := o.rule.Inputs, max(first-1, 0)
	for _, s := range o.strips {
		Product{M: in, N: s.width, K: o.passes - 1 - from, ARow: 1, ACol: in, BRow: s.stride, CRow: s.stride, Mode: Add}.
			Do(s.w, s.x[from*in:], s.span[(from+1-first)*s.stride:])
	}
}
