package train

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/cases"
	"github.com/poda-mlp/poda/pkg/mlp"
	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var penaltyKinds = []string{None, Decay, Elimination, Chauvin, SoftSharing, Smoothing, GroupLasso, Lasso}

// exactPass is the forward pass in float64. It returns the last net inputs, the outputs and all hidden units.
func exactPass(n *mlp.Net, w []float64, row []float32) (sums, values, hidden []float64) {
	values = widened(row)
	for i, act := range n.Acts {
		if i > 0 {
			hidden = append(hidden, values...)
		}
		inputs := append(slices.Clone(values), 1)
		sums, values = nil, nil
		for range n.Sizes[i+1] {
			sums, w = append(sums, floats.Dot(inputs, w[:len(inputs)])), w[len(inputs):]
		}
		for _, a := range sums {
			switch act {
			case mlp.Logistic:
				a = 1 / (1 + math.Exp(-a))
			case mlp.Tanh:
				a = math.Tanh(a)
			case mlp.ReLU:
				a = max(a, 0)
			case mlp.Softmax:
				a = math.Exp(a - floats.LogSumExp(sums))
			}
			values = append(values, a)
		}
	}
	return sums, values, hidden
}

func widened(x []float32) []float64 {
	wide := make([]float64, len(x))
	for i, v := range x {
		wide[i] = float64(v)
	}
	return wide
}

// exactObjective is E + λR in float64, written from the definitions.
func exactObjective(p *Problem, c Config, w []float64) float64 {
	n, s, sum := p.Net, p.Train, 0.0
	for r := range s.Rows {
		_, y, hidden := exactPass(n, w, s.X[r*s.In:][:s.In])
		for k, target := range widened(s.Y[r*s.Out:][:s.Out]) {
			if n.Acts[n.Layers()-1] == mlp.Softmax {
				sum -= rowWeight(p, c, r) * target * math.Log(y[k])
			} else {
				sum += rowWeight(p, c, r) * (y[k] - target) * (y[k] - target) / 2
			}
		}
		for _, z := range hidden {
			if c.Penalty.Kind == Chauvin {
				sum += c.Penalty.Strength * math.Log(1+z*z)
			}
		}
	}
	return sum + c.Penalty.Strength*exactPenalty(n, c.Penalty, w)
}

func rowWeight(p *Problem, c Config, row int) float64 {
	if c.ClassWeights == nil {
		return 1
	}
	return c.ClassWeights[p.Train.Class[row]]
}

func exactPenalty(n *mlp.Net, c Penalty, w []float64) float64 {
	sum, squares := 0.0, map[[2]int]float64{}
	for i := range n.Layers() {
		l := n.Layer(i)
		for at, v := range w[l.Offset:][:len(l.W)] {
			j, k := at/(l.In+1), at%(l.In+1)
			if k < l.In {
				squares[[2]int{i, k}] += v * v
				squares[[2]int{i + 1, j}] += v * v
			}
			normal := func(mean, sd float64) float64 {
				return math.Exp(-(v-mean)*(v-mean)/(2*sd*sd)) / (sd * math.Sqrt(2*math.Pi))
			}
			switch {
			case c.Kind == Smoothing && i == 0 && k > 0 && k < l.In:
				sum += (v - w[at-1]) * (v - w[at-1]) / 2
			case k == l.In && !c.Biases:
			case c.Kind == Decay:
				sum += v * v / 2
			case c.Kind == Elimination:
				sum += v * v / (c.Scale*c.Scale + v*v)
			case c.Kind == Lasso:
				sum += math.Abs(v) + math.Log((1+math.Exp(-200*math.Abs(v)))/2)/100
			case c.Kind == SoftSharing:
				sum -= math.Log(normal(0, 0.25)/2 + normal(-1, 0.5)/4 + normal(1, 0.5)/4)
			}
		}
	}
	for i := 1; i < n.Layers() && c.Kind == GroupLasso; i++ {
		for j := range n.Sizes[i] {
			sum += math.Sqrt(1e-12 + squares[[2]int{i, j}])
		}
	}
	return sum
}

// drawProblem returns a small problem of any depth, activations, loss, penalty and class weights.
func drawProblem(seed uint64) (*Problem, Config) {
	rng := rand.New(rand.NewPCG(seed, 7))
	output := activations[rng.IntN(5)]
	sizes := make([]int, 2+rng.IntN(4))
	for i := range sizes {
		sizes[i] = 1 + rng.IntN(6)
	}
	if output == mlp.Softmax {
		sizes[len(sizes)-1]++
	}
	p := taughtProblem(sizes, activations[rng.IntN(4)], output, 1+rng.IntN(140), seed)
	p.Net.Init(mlp.Uniform, 0.9, rng)
	c := Config{Penalty: Penalty{Kind: penaltyKinds[seed%uint64(len(penaltyKinds))], Strength: 2, Biases: rng.IntN(2) == 0, Scale: 0.7}}
	if !p.Train.Regression() && rng.IntN(2) == 0 {
		for range max(p.Train.Out, 2) {
			c.ClassWeights = append(c.ClassWeights, 3*rng.Float64())
		}
	}
	return p, c
}

var central = &fd.Settings{Formula: fd.Central, Step: 1e-6}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for seed := range uint64(140) {
		p, c := drawProblem(seed)
		exact, w := func(w []float64) float64 { return exactObjective(p, c, w) }, widened(p.Net.W)
		want := fd.Gradient(nil, exact, w, central)
		o := newObjective(p, c)
		g := o.vector()
		cases.Near(t, "value", []float64{o.gradient(g), o.value()}, []float64{exact(w), exact(w)})
		if cases.Near(t, "gradient", g, want); t.Failed() {
			t.Fatalf("seed %d: %v %v %+v", seed, p.Net.Sizes, p.Net.Acts, c)
		}
	}
}

// denseGaussNewton forms each row's Jacobian by finite differences.
func denseGaussNewton(p *Problem, c Config) []float64 {
	n, s := p.Net, p.Train
	softmax := n.Acts[n.Layers()-1] == mlp.Softmax
	total, jacobian := mat.NewDense(len(n.W), len(n.W), nil), mat.NewDense(s.Out, len(n.W), nil)
	for r := range s.Rows {
		x := s.X[r*s.In:][:s.In]
		fd.Jacobian(jacobian, func(out, w []float64) {
			sums, y, _ := exactPass(n, w, x)
			if copy(out, y); softmax {
				copy(out, sums)
			}
		}, widened(n.W), &fd.JacobianSettings{Formula: central.Formula, Step: central.Step})
		_, y, _ := exactPass(n, widened(n.W), x)
		q := mat.NewDense(s.Out, s.Out, nil)
		for k := range y {
			if q.Set(k, k, 1); softmax {
				q.SetRow(k, floats.ScaleTo(make([]float64, s.Out), -y[k], y))
				q.Set(k, k, y[k]*(1-y[k]))
			}
		}
		q.Scale(rowWeight(p, c, r), q)
		var term mat.Dense
		term.Product(jacobian.T(), q, jacobian)
		total.Add(total, &term)
	}
	return total.RawMatrix().Data
}

func TestGaussNewtonMatchesTheDenseProduct(t *testing.T) {
	var reused GaussNewton
	check := func(p *Problem, c Config) {
		got := reused.weighted(p.Net, p.Train, c.WeightsByClass(p.Train), p.abandoned)
		if cases.Near(t, "J'J", got, denseGaussNewton(p, c)); t.Failed() {
			t.Fatalf("%v %v %+v", p.Net.Sizes, p.Net.Acts, c)
		}
	}
	for seed := range uint64(60) {
		check(drawProblem(seed))
	}
	check(taughtProblem([]int{2, 35, 2}, mlp.Tanh, mlp.Softmax, 20, 1), Config{})
	check(taughtProblem([]int{40, 3, 2}, mlp.Tanh, mlp.Tanh, 20, 1), Config{})
	check(taughtProblem([]int{2, 2, 1}, mlp.Tanh, mlp.Linear, 2*narrowBatches*mlp.BatchRows+3, 1), Config{})
}

// Levenberg-Marquardt trusts the penalty's quadratic to lie above the penalty.
func TestPenaltyCurvatureBoundsThePenalty(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(70) {
		p, c := drawProblem(seed)
		count, pen := len(p.Net.W), newPenalty(c.Penalty, p.Net)
		g, h, step := make([]float32, count), make([]float64, count*count), mat.NewVecDense(count, nil)
		pen.addGradient(g, 1)
		pen.addCurvature(h)
		before := pen.value()
		for i := range count {
			step.SetVec(i, 0.3*rng.NormFloat64())
			p.Net.W[i] += float32(step.AtVec(i))
		}
		bound := before + floats.Dot(widened(g), step.RawVector().Data) + mat.Inner(step, mat.NewDense(count, count, h), step)/2
		exact := c.Penalty.Kind == Decay || c.Penalty.Kind == Smoothing
		if excess := pen.value() - bound; excess > 1e-4 || exact && excess < -1e-4 {
			t.Errorf("seed %d: %s is %v, and its quadratic %v", seed, c.Penalty.Kind, pen.value(), bound)
		}
	}
}

func TestMixtureFindsClustersOfWeights(t *testing.T) {
	n := mlp.New([]int{99, 1}, []mlp.Activation{mlp.Linear})
	for i := range n.W {
		n.W[i] = []float32{0.1, 0.1, -1.5, 2}[i%4]
	}
	pen := newPenalty(Penalty{Kind: SoftSharing, Strength: 1, Biases: true}, n)
	for range 10 {
		pen.refit()
	}
	for i, want := range [][2]float64{{0.5, 0.1}, {0.25, -1.5}, {0.25, 2}} {
		got := pen.mixture[i]
		share := math.Exp(float64(got.LogPeak)) * 0.05 * math.Sqrt(2*math.Pi)
		cases.Near(t, "component", []float64{share, float64(got.Mean), float64(got.Precision) / 400}, append(want[:], 1))
	}
}
