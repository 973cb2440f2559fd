package train

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// The scripts that time the peers set these.
var (
	batchShape = flag.String("batch.shape", "21-35-3", "sizes of the net that the batch trainers' benchmarks train")
	batchRows  = flag.Int("batch.rows", 4096, "rows that they train it on")
)

// taughtProblem returns a fresh net, and random rows that another of its shape has labelled.
func taughtProblem(sizes []int, hidden, output mlp.Activation, rows int, seed uint64) *Problem {
	rng := rand.New(rand.NewPCG(seed, 0))
	n := mlp.New(sizes, append(slices.Repeat([]mlp.Activation{hidden}, len(sizes)-2), output))
	s := &dataset.Set{X: make([]float32, rows*n.Inputs()), Rows: rows, In: n.Inputs(), Out: n.Outputs()}
	for i := range s.X {
		s.X[i] = float32(rng.NormFloat64())
	}
	n.Init(mlp.Glorot, 1.5, rng)
	s.Y = slices.Clone(new(mlp.Workspace).Forward(n, s.X, rows))
	if output == mlp.Linear || output == mlp.ReLU {
		s.Unit = slices.Repeat([]float64{1}, s.Out)
	}
	for r := 0; r < rows && !s.Regression(); r++ {
		y := s.Y[r*s.Out:][:s.Out]
		s.Class = append(s.Class, int32(n.Class(y)))
		for k := range y {
			if y[k] = 2*output.Threshold() - 1; k == int(s.Class[r]) && s.Out > 1 || s.Out == 1 && s.Class[r] == 1 {
				y[k] = 1
			}
		}
	}
	n.Init(mlp.Glorot, 1, rng)
	return &Problem{Net: n, Train: s, Seed: seed}
}

func flaggedProblem(b *testing.B, output mlp.Activation) *Problem {
	var sizes []int
	for text := range strings.SplitSeq(*batchShape, "-") {
		size, err := strconv.Atoi(text)
		if err != nil {
			b.Fatal(err)
		}
		sizes = append(sizes, size)
	}
	return taughtProblem(sizes, mlp.Tanh, output, *batchRows, 1)
}

func BenchmarkAdam(b *testing.B) {
	p := flaggedProblem(b, mlp.Softmax)
	a := newAdam(p, Config{LearningRate: 0.001, Momentum: 0.9, BatchSize: 32})
	for b.Loop() {
		a.epoch()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*p.Train.Rows), "ns/row")
}

// timeEpochs times whole trainings, so an epoch includes its rejected steps and validation.
func timeEpochs(b *testing.B, p *Problem, c Config) {
	start, epochs := slices.Clone(p.Net.W), 0
	for b.Loop() {
		copy(p.Net.W, start)
		outcome, err := Run(b.Context(), p, c)
		if err != nil {
			b.Fatal(err)
		}
		epochs += outcome.Epochs
	}
	b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(epochs), "ms/epoch")
}

func BenchmarkEpoch(b *testing.B) {
	for _, algorithm := range []string{BatchBackprop, Rprop, SCG, LBFGS, Adam, LevenbergMarquardt} {
		b.Run(algorithm, func(b *testing.B) {
			c := Defaults(algorithm)
			c.MaxEpochs = 15
			timeEpochs(b, flaggedProblem(b, mlp.Tanh), c)
		})
	}
}

// pendigits returns a problem under the protocol of Mattamala (2013), and its test rows.
func pendigits(t testing.TB, hidden int, replicate int) (*Problem, *dataset.Set) {
	t.Helper()
	table, err := dataset.ReadUCI(t.Context(), "pendigits", dataset.Options{}, dataset.Sources{DataDir: testenv.Data(t)})
	if err != nil {
		t.Fatal(err)
	}
	split := dataset.Split{Test: 0.2, Validation: 0.15, Unused: 0.15, Order: dataset.FileThenRandom, SeparateRepeats: true, Rejoin: true}
	parts, err := table.Prepare(split, dataset.MinMax, replicate, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, targets := range [][]float32{parts.Train.Y, parts.Validation.Y} {
		for i := range targets {
			targets[i] = 2*targets[i] - 1
		}
	}
	n := mlp.New([]int{16, hidden, 10}, []mlp.Activation{mlp.Tanh, mlp.Tanh})
	n.Init(mlp.NguyenWidrow, 1, rand.New(rand.NewPCG(uint64(replicate), 0)))
	return &Problem{Net: n, Train: parts.Train, Validation: parts.Validation}, parts.Test
}

func BenchmarkPendigits(b *testing.B) {
	for _, hidden := range []int{13, 26} {
		b.Run(strconv.Itoa(hidden), func(b *testing.B) {
			p, _ := pendigits(b, hidden, 0)
			timeEpochs(b, p, Mattamala2013())
		})
	}
}
