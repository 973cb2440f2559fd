package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func usePath(t testing.TB, name string) {
	t.Helper()
	if err := Use(name); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { path = Paths()[0] })
}

// guardedFloats returns n random values with NaNs on both sides, which spoil whatever reads them.
func guardedFloats(rng *rand.Rand, n int, low, high float32) []float32 {
	s := slices.Repeat([]float32{float32(math.NaN())}, n+64)[32 : 32+n]
	for i := range s {
		s[i] = low + (high-low)*rng.Float32()
	}
	return s
}

func randomOnlineNet(seed uint64, r OnlineRule, units int) *OnlineNet {
	rng := rand.New(rand.NewPCG(seed, 1))
	count := units*(r.Inputs+1) + r.Outputs*(units+1)
	n := &OnlineNet{
		Units: units, W: guardedFloats(rng, count, -0.3, 0.3),
		X: guardedFloats(rng, r.Rows*r.Inputs, -1, 1), Y: guardedFloats(rng, r.Rows*r.Outputs, 0, 1),
		RowWeights: guardedFloats(rng, r.Rows, 0, 2),
	}
	if r.Deferred {
		n.Overlaps = guardedFloats(rng, r.Rows*spanRows, 0, 0)
		copy(n.Overlaps, Overlaps(n.X, r.Rows, r.Inputs))
	}
	if r.Full {
		n.Velocity, n.Karnin, n.Live = make([]float32, count), make([]float64, count), make([]bool, count)
		for i := range n.Live {
			if n.Live[i] = rng.IntN(5) > 0; !n.Live[i] {
				n.W[i] = 0
			}
		}
	}
	return n
}

func randomOnlineRule(rng *rand.Rand, inputs, outputs int) OnlineRule {
	r := OnlineRule{
		Inputs: inputs, Outputs: outputs, Rows: 1 + rng.IntN(5), Rate: 0.02,
		Hidden: OnlineLinear + OnlineActivation(rng.IntN(4)), Output: OnlineActivation(rng.IntN(5)),
	}
	if r.Full = rng.IntN(2) == 0; r.Full {
		r.Momentum, r.Decay, r.BiasDecay, r.Weighted = 0.5, 0.01, 0.02, rng.IntN(2) == 0
		r.Penalty, r.Shape = OnlinePenalty(rng.IntN(3)), 2
	}
	return r
}

// trainOnline trains nets for two epochs. Those with an even seed share their inputs.
func trainOnline(r OnlineRule, seeds []uint64, units []int) []*OnlineNet {
	shared := randomOnlineNet(0, r, 1)
	var nets []*OnlineNet
	for i, seed := range seeds {
		nets = append(nets, randomOnlineNet(seed, r, units[i]))
		if seed%2 == 0 {
			nets[i].X, nets[i].Overlaps = shared.X, shared.Overlaps
		}
	}
	var o Online
	o.Load(r, nets)
	o.Epoch()
	if len(nets) == 1 {
		o.Load(r, nets) // must change nothing
	}
	o.Epoch()
	return nets
}

func (n *OnlineNet) results() []float64 {
	all := append([]float64{n.Loss}, n.Karnin...)
	for _, v := range slices.Concat(n.W, n.Velocity) {
		all = append(all, float64(v))
	}
	return all
}

// checkOnline trains a group on every path, and compares each net with the Go
// twin, with itself alone, and with the other path of the same arithmetic.
func checkOnline(t *testing.T, r OnlineRule, seeds []uint64, units []int) {
	t.Helper()
	usePath(t, plain)
	want := trainOnline(r, seeds, units)
	byArithmetic := map[string][]*OnlineNet{}
	for _, name := range vectorPaths() {
		usePath(t, name)
		nets := trainOnline(r, seeds, units)
		for i, n := range nets {
			got, where := n.results(), fmt.Sprintf("%s, %+v, net %d of %v", name, r, i, units)
			for j, w := range want[i].results() {
				if !(math.Abs(got[j]-w) <= 2e-5*(1+math.Abs(w))) {
					t.Fatalf("%s: result %d is %v, the twin's %v", where, j, got[j], w)
				}
			}
			if !slices.Equal(got, trainOnline(r, seeds[i:i+1], units[i:i+1])[0].results()) {
				t.Fatalf("%s: differs from the same net alone", where)
			}
			if other := byArithmetic[Arithmetic()]; other != nil && !slices.Equal(got, other[i].results()) {
				t.Fatalf("%s: differs from the other path", where)
			}
			if slices.ContainsFunc(n.W[len(n.W):cap(n.W)], func(v float32) bool { return v == v }) {
				t.Fatalf("%s: wrote past the weights", where)
			}
		}
		byArithmetic[Arithmetic()] = nets
	}
}

func TestOnlineAtEverySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for size := 1; size <= 70; size++ {
		for varied := range 4 {
			// inputs, units, outputs, nets
			n := [4]int{1 + rng.IntN(9), 1 + rng.IntN(40), 1 + rng.IntN(5), 1 + rng.IntN(6)}
			n[varied] = size
			seeds, units := []uint64{rng.Uint64()}, []int{n[1]}
			for len(units) < n[3] {
				seeds, units = append(seeds, rng.Uint64()), append(units, 1+rng.IntN(40))
			}
			checkOnline(t, randomOnlineRule(rng, n[0], n[2]), seeds, units)
		}
	}
}

func TestOnlineStacksAtEverySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	stacked, paired := 0, 0
	for size := 1; size <= 70; size++ {
		for varied := range 4 {
			// inputs, rows, outputs, nets
			n := [4]int{1 + rng.IntN(4), 1 + rng.IntN(4), 1 + rng.IntN(3), 6 + rng.IntN(20)}
			n[varied] = size
			r := OnlineRule{
				Inputs: n[0], Rows: n[1], Outputs: n[2], Rate: 0.02,
				Hidden: OnlineLinear + OnlineActivation(rng.IntN(4)), Output: OnlineLinear + OnlineActivation(rng.IntN(4)),
			}
			seeds, units, widest := []uint64{}, []int{}, 1+rng.IntN(min(40, 400/r.depth()))
			var nets []*OnlineNet
			for i := range n[3] {
				seeds, units = append(seeds, rng.Uint64()), append(units, 1+rng.IntN(widest))
				nets = append(nets, randomOnlineNet(0, r, units[i]))
			}
			checkOnline(t, r, seeds, units)
			var o Online
			o.Load(r, nets)
			stacked += min(1, len(o.stacks))
			if slices.ContainsFunc(o.stacks, func(s stack) bool { return s.spread == 2 }) {
				paired++
			}
		}
	}
	if Path() != plain && (stacked < 50 || paired < 20) {
		t.Errorf("only %d groups were stacked, and %d in pairs of lanes", stacked, paired)
	}
}

func TestOnlineDeferredAtEverySize(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	check := func(inputs, rows, outputs, nets, first int) {
		r := OnlineRule{
			Inputs: inputs, Rows: rows, Outputs: outputs, Rate: 0.1 / float32(max(rows, 20)), Deferred: true,
			Hidden: OnlineLinear + OnlineActivation(rng.IntN(4)), Output: OnlineActivation(rng.IntN(5)),
		}
		seeds, units := []uint64{rng.Uint64()}, []int{first}
		for len(units) < nets {
			seeds, units = append(seeds, rng.Uint64()), append(units, 1+rng.IntN(40))
		}
		checkOnline(t, r, seeds, units)
	}
	for size := 1; size <= 70; size++ {
		for varied := range 5 {
			// inputs, rows, outputs, nets, units
			n := [5]int{1 + rng.IntN(9), 1 + rng.IntN(40), 1 + rng.IntN(5), 1 + rng.IntN(4), 1 + rng.IntN(40)}
			n[varied] = size
			check(n[0], n[1], n[2], n[3], n[4])
		}
	}
	// Past the blocks of a product, and past the rows of one sum of the loss.
	check(blockK+45, 35, 2, 3, 70)
	check(5, 2*SumRows+1, 2, 3, 20)
}

func TestOnlineOverManyRows(t *testing.T) {
	for _, full := range []bool{false, true} {
		for _, rows := range []int{SumRows, 2*SumRows + 1} {
			r := OnlineRule{Inputs: 3, Outputs: 2, Rows: rows, Rate: 0.001, Hidden: OnlineTanh, Output: OnlineLogistic, Full: full}
			checkOnline(t, r, []uint64{1, 2, 3}, []int{5, 400, 17})
			checkOnline(t, r, []uint64{1, 2, 3, 4, 5, 6, 7}, []int{1, 2, 3, 4, 1, 2, 3})
		}
	}
}

func TestOnlineNaNStaysInItsNet(t *testing.T) {
	for _, name := range Paths() {
		usePath(t, name)
		for output := range OnlineLogistic + 1 {
			r := OnlineRule{Inputs: 2, Outputs: 3, Rows: 4, Rate: 0.1, Hidden: max(output, OnlineLinear), Output: output}
			nets := []*OnlineNet{randomOnlineNet(1, r, 3), randomOnlineNet(3, r, 5), randomOnlineNet(5, r, 2)}
			nets[1].W[0] = float32(math.NaN())
			var o Online
			o.Load(r, nets)
			o.Epoch()
			for i, n := range nets {
				if math.IsNaN(n.Loss) != (i == 1) {
					t.Errorf("%s, activation %d: net %d has loss %v", name, output, i, n.Loss)
				}
			}
		}
	}
}

func TestOnlineEpochAllocatesNothing(t *testing.T) {
	for _, name := range Paths() {
		usePath(t, name)
		r := OnlineRule{Inputs: 2, Outputs: 3, Rows: 4, Rate: 0.1, Hidden: OnlineTanh, Full: true}
		var o Online
		o.Load(r, []*OnlineNet{randomOnlineNet(1, r, 3), randomOnlineNet(2, r, 20)})
		if count := testing.AllocsPerRun(5, o.Epoch); count > 0 {
			t.Errorf("%s: %v allocations", name, count)
		}
	}
}

func TestRowKernels(t *testing.T) {
	for width := 1; width <= 70; width++ {
		for _, units := range []int{1 + width%7, 71 - width} {
			agree(t, fmt.Sprint(units, " units of ", width), 1e-5, func(y *yard) []float32 {
				padded := func(n int) []float32 { return fenced[float32](y, n+RowSlack)[:n] }
				count := units * width
				w, gradient, x, below := padded(count), padded(count), padded(width), padded(width)
				clear(x[width:cap(x)])
				sums, velocity, karnin := fenced[float32](y, units), fenced[float32](y, count), fenced[float32](y, count)
				RowForward(sums, w, x)
				RowBack(below, w, fenced[float32](y, units))
				RowOuter(gradient, fenced[float32](y, units), x)
				RowStep(w, velocity, karnin, gradient, fenced[float32](y, count), 0.1, 0.7)
				return slices.Concat(sums, below, gradient, w, velocity, karnin)
			})
		}
	}
}

func TestInterleave(t *testing.T) {
	for _, name := range vectorPaths() {
		usePath(t, name)
		lanes, _ := vectorLanes()
		for count := 1; count <= 70; count++ {
			y := &yard{rng: rand.New(rand.NewPCG(1, 2))}
			from := make([]*float32, lanes)
			for i := range from {
				from[i] = &fenced[float32](y, 3+count)[0]
			}
			got := fenced[float32](y, ceilDiv(count, lanes)*lanes*lanes)
			want := make([]float32, len(got))
			interleave(got, from, 3, count)
			interleaveGo(want, from, 3, count)
			if !slices.Equal(got, want) || slices.ContainsFunc(y.intact, func(intact func() bool) bool { return !intact() }) {
				t.Fatalf("%s: %d floats", name, count)
			}
		}
	}
}

func TestOnlineFlushesDenormalsOnlyInside(t *testing.T) {
	for _, name := range vectorPaths() {
		usePath(t, name)
		r := OnlineRule{Inputs: 1, Outputs: 1, Rows: 1, Rate: 0.1, Hidden: OnlineLinear, Output: OnlineLinear}
		negativeZero := float32(math.Copysign(0, -1))
		n := &OnlineNet{Units: 1, W: []float32{-1e-40, negativeZero, 0, 0}, X: []float32{-1}, Y: []float32{0}}
		var o Online
		o.Load(r, []*OnlineNet{n})
		o.Epoch()
		if name != neon && math.Float32bits(n.W[0]) != 0 || math.Float32bits(n.W[1]) != 0 {
			t.Errorf("%s: the weights are %v, want positive zeros", name, n.W)
		}
		if n.X[0]*1e-40 == 0 {
			t.Errorf("%s: Go's own denormals are flushed", name)
		}
	}
}
