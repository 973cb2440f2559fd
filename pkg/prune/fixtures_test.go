package prune

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// The property tests draw the same cases every time, unless -rapid.seed says otherwise.
func init() { _ = flag.Set("rapid.seed", "1") }

func randomNet(sizes []int, hidden, output mlp.Activation, seed uint64) *mlp.Net {
	n := mlp.New(sizes, append(slices.Repeat([]mlp.Activation{hidden}, len(sizes)-2), output))
	n.Init(mlp.Uniform, 1.5/math.Sqrt(float64(sizes[0])), rand.New(rand.NewPCG(seed, 1)))
	return n
}

// taughtRows returns rows whose targets come from a small net, with a little noise.
// They are quantities if output is linear, and otherwise classes.
func taughtRows(rows, in, out int, output mlp.Activation, seed uint64) *dataset.Set {
	rng := rand.New(rand.NewPCG(seed, 2))
	s := &dataset.Set{Rows: rows, In: in, Out: out, X: make([]float32, rows*in)}
	for i := range s.X {
		s.X[i] = float32(2 * rng.NormFloat64())
	}
	teacher := randomNet([]int{in, 3, out}, mlp.Tanh, mlp.Linear, 7)
	s.Y = slices.Clone(new(mlp.Workspace).Forward(teacher, s.X, rows))
	for i := range s.Y {
		s.Y[i] += float32(0.05 * rng.NormFloat64())
	}
	if output == mlp.Linear {
		s.Unit = slices.Repeat([]float64{2.5}, out)
		return s
	}
	for row := range slices.Chunk(s.Y, out) {
		class := teacher.Class(row)
		s.Class = append(s.Class, int32(class))
		clear(row)
		row[class] = 1
	}
	return s
}

// trainedJob returns a job whose base net has been trained for a while.
func trainedJob(t testing.TB, sizes []int, hidden, output mlp.Activation, rows int) Job {
	t.Helper()
	in, out := sizes[0], sizes[len(sizes)-1]
	j := Job{
		Train: taughtRows(rows, in, out, output, 1), Validation: taughtRows(rows/2, in, out, output, 2),
		Training: train.Defaults(train.Adam), Schedule: DefaultSchedule(), Seed: 3,
		Fresh: func(sizes []int, seed uint64) *mlp.Net { return randomNet(sizes, hidden, output, seed) },
	}
	j.Training.MaxEpochs = 20
	j.Retraining = j.Training
	j.Retraining.MaxEpochs = 3
	j.Net = j.Fresh(sizes, 4)
	j.Start, j.Karnin = slices.Clone(j.Net.W), make([]float64, len(j.Net.W))
	outcome, err := train.Run(t.Context(), &train.Problem{Net: j.Net, Train: j.Train, Karnin: j.Karnin}, j.Training)
	if err != nil {
		t.Fatal(err)
	}
	j.Epochs = outcome.Epochs
	return j
}

// path runs a method and returns all its steps.
func path(t testing.TB, name string, options any, j Job) ([]Step, Choice) {
	t.Helper()
	var steps []Step
	j.Record = func(s Step) { steps = append(steps, s) }
	choice, err := Run(t.Context(), name, options, j)
	if err != nil {
		t.Fatal(err)
	}
	return steps, choice
}

// drawView draws an untrained net with one to three smooth hidden layers, and rows for it.
func drawView(t *rapid.T) *View {
	sizes := rapid.SliceOfN(rapid.IntRange(2, 4), 3, 5).Draw(t, "sizes")
	hidden := rapid.SampledFrom([]mlp.Activation{mlp.Logistic, mlp.Tanh, mlp.Linear}).Draw(t, "hidden")
	output := rapid.SampledFrom([]mlp.Activation{mlp.Logistic, mlp.Tanh, mlp.Linear, mlp.Softmax}).Draw(t, "output")
	seed := rapid.Uint64().Draw(t, "seed")
	rows := taughtRows(rapid.IntRange(1, 150).Draw(t, "rows"), sizes[0], sizes[len(sizes)-1], output, seed)
	return NewView(t.Context(), &Job{Net: randomNet(sizes, hidden, output, seed), Train: rows})
}

// exactLoss is the loss in float64, with one unit's output multiplied by gain.
func exactLoss(n *mlp.Net, rows *dataset.Set, u Unit, gain float64) (loss float64) {
	for r := range rows.Rows {
		var values []float64
		for _, x := range rows.X[r*rows.In:][:rows.In] {
			values = append(values, float64(x))
		}
		for i := range n.Layers() {
			if i == u.Layer {
				values[u.Index] *= gain
			}
			values = exactLayer(n.Layer(i), n.Acts[i], values)
		}
		for k, y := range values {
			if t := float64(rows.Y[r*rows.Out+k]); n.Acts[n.Layers()-1] == mlp.Softmax {
				loss -= t * math.Log(y)
			} else {
				loss += (y - t) * (y - t) / 2
			}
		}
	}
	return loss
}

func exactLayer(l mlp.Layer, act mlp.Activation, inputs []float64) []float64 {
	values, total := make([]float64, l.Out), 0.0
	for j := range values {
		sum := float64(l.Row(j)[l.In])
		for i, x := range inputs {
			sum += float64(l.Row(j)[i]) * x
		}
		values[j] = map[mlp.Activation]float64{
			mlp.Logistic: 1 / (1 + math.Exp(-sum)), mlp.Tanh: math.Tanh(sum), mlp.Linear: sum, mlp.ReLU: max(sum, 0), mlp.Softmax: math.Exp(sum),
		}[act]
		total += values[j]
	}
	if act == mlp.Softmax {
		for j := range values {
			values[j] /= total
		}
	}
	return values
}

// near fails unless got is within a part in 10⁴ of scale from want.
func near(t rapid.TB, what any, got, want, scale float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-4*scale) {
		t.Fatalf("%v: got %v, want %v", what, got, want)
	}
}
