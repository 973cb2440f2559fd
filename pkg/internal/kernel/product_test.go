package kernel

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fence is the value around a buffer that no kernel may touch. If one is read, it spoils the result.
const fence = -1e30

// A yard hands out random buffers between fences.
type yard struct {
	rng    *rand.Rand
	intact []func() bool
}

func fenced[T Float](y *yard, n int) []T {
	const margin = 19
	all := slices.Repeat([]T{fence}, n+2*margin)
	for i := range n {
		all[margin+i] = T(y.rng.NormFloat64())
	}
	y.intact = append(y.intact, func() bool {
		return !slices.ContainsFunc(slices.Concat(all[:margin], all[margin+n:]), func(v T) bool { return v != fence })
	})
	return all[margin : margin+n : margin+n]
}

// agree runs f on every code path with the same random numbers. The fences
// must stand, the results must be near those of plain Go, and paths of one
// arithmetic must give the same bits.
func agree[T Float](t *testing.T, name string, tolerance float64, f func(y *yard) []T) {
	t.Helper()
	defer func(old string) { path = old }(path)
	results := map[string][]T{}
	var want []T
	for _, p := range slices.Backward(Paths()) {
		if err := Use(p); err != nil {
			t.Fatal(err)
		}
		y := &yard{rng: rand.New(rand.NewPCG(1, 2))}
		got := f(y)
		if slices.ContainsFunc(y.intact, func(intact func() bool) bool { return !intact() }) {
			t.Fatalf("%s on %s wrote outside a buffer", name, p)
		}
		if twin, ok := results[Arithmetic()]; ok && !slices.Equal(got, twin) {
			t.Fatalf("%s on %s has other bits than its twin", name, p)
		}
		if results[Arithmetic()] = got; p == plain {
			want = got
		}
		near(t, name+" on "+p, got, want, tolerance)
	}
}

func near[T Float](t *testing.T, name string, got, want []T, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance*(1+math.Abs(float64(want[i])))) {
			t.Fatalf("%s: value %d is %v, want %v", name, i, got[i], want[i])
		}
	}
}

// checkProduct compares with the definition, gaps between C's rows included.
func checkProduct[T Float](t *testing.T, p Product, do func(c, a, b []T), tolerance float64) {
	t.Helper()
	name := fmt.Sprintf("%+v", p)
	agree(t, name, tolerance, func(y *yard) []T {
		c := fenced[T](y, (p.M-1)*p.CRow+p.N)
		a, b := fenced[T](y, max(0, (p.M-1)*p.ARow+(p.K-1)*p.ACol+1)), fenced[T](y, max(0, (p.K-1)*p.BRow+p.N))
		want := slices.Clone(c)
		do(c, a, b)
		if Path() != plain {
			return c
		}
		for i := range p.M {
			for j := range p.N {
				sum, old := 0.0, float64(want[i*p.CRow+j])
				for k := range p.K {
					sum += float64(a[i*p.ARow+k*p.ACol]) * float64(b[k*p.BRow+j])
				}
				want[i*p.CRow+j] = T([]float64{Set: sum, Add: old + sum, Subtract: old - sum}[p.Mode])
			}
		}
		near(t, name, c, want, tolerance)
		return c
	})
}

func TestProduct(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	shapes := [][3]int{{3, 20, 0}, {250, 17, 9}, {5, 300, 7}, {7, 33, 600}, {250, 270, 330}, {121, 2100, 130}, {130, 260, 140}, {125, 257, 300}, {490, 260, 70}}
	for size := 1; size <= 70; size++ {
		shapes = append(shapes, [3]int{size, 1 + rng.IntN(70), 1 + rng.IntN(70)}, [3]int{1 + rng.IntN(70), 1 + rng.IntN(70), size})
		for m := 1; m <= 6; m++ {
			shapes = append(shapes, [3]int{m, size, 1 + rng.IntN(5)})
		}
	}
	for _, shape := range shapes {
		m, n, k := shape[0], shape[1], shape[2]
		p := Product{M: m, N: n, K: k, ARow: k + rng.IntN(3), ACol: 1, BRow: n + rng.IntN(3), CRow: n + rng.IntN(3), Mode: Mode(rng.IntN(3))}
		if rng.IntN(2) == 0 {
			p.ARow, p.ACol = 1, m+rng.IntN(3)
		}
		checkProduct(t, p, p.Do, 1e-4)
		checkProduct(t, p, p.Do64, 1e-12)
	}
}

func TestProductPanicsOnShortBuffers(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	Product{M: 2, N: 2, K: 2, ARow: 2, ACol: 1, BRow: 2, CRow: 2}.Do(make([]float32, 3), make([]float32, 4), make([]float32, 4))
}

func TestTranspose(t *testing.T) {
	for size := 1; size <= 70; size++ {
		for _, shape := range [][2]int{{size, 1}, {1, size}, {size, 71 - size}, {size, size}, {4 * size, 300 - 4*size}} {
			rows, cols := shape[0], shape[1]
			agree(t, fmt.Sprint("transpose ", shape), 0, func(y *yard) []float32 {
				dst, src := fenced[float32](y, (cols-1)*(rows+2)+rows), fenced[float32](y, (rows-1)*(cols+1)+cols)
				Transpose(dst, rows+2, src, cols+1, rows, cols)
				if dst[(cols-1)*(rows+2)] != src[cols-1] {
					t.Fatal("the corner is not in its place")
				}
				return dst
			})
		}
	}
}

var productShape = flag.String("product.shape", "1024x1024x1024", "M, N and K of BenchmarkProduct")

func BenchmarkProduct(b *testing.B) {
	var m, n, k int
	if _, err := fmt.Sscanf(*productShape, "%dx%dx%d", &m, &n, &k); err != nil {
		b.Fatal(err)
	}
	y := &yard{rng: rand.New(rand.NewPCG(1, 2))}
	c, left, right := Floats[float32](m*n), fenced[float32](y, m*k), Floats[float32](k*n)
	copy(right, fenced[float32](y, len(right)))
	for b.Loop() {
		Product{M: m, N: n, K: k, ARow: k, ACol: 1, BRow: n, CRow: n}.Do(c, left, right)
	}
	b.ReportMetric(2*float64(m*n*k)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}
