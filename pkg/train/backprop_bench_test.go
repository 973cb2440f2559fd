//go:build unix

package train

import (
	"flag"
	"syscall"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// The script that times the peers sets these, and the shape and rows of flaggedProblem.
var (
	onlineNets = flag.Int("online.nets", 32, "nets that BenchmarkOnline trains on one core")
	onlinePath = flag.String("online.path", "", "its code path")
)

func cpuNanoseconds(b *testing.B) float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return float64(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkOnline takes the CPU time of whole trainings through a Pool.
// Every eight nets share their rows.
func BenchmarkOnline(b *testing.B) {
	defer kernel.Use(kernel.Path()) //nolint:errcheck // it is in use
	if err := kernel.Use(*onlinePath); err != nil {
		b.Fatal(err)
	}
	variants := []struct {
		name   string
		output mlp.Activation
		config Config
	}{
		{"plain", mlp.Logistic, Config{}},
		{"softmax", mlp.Softmax, Config{}},
		{"momentum", mlp.Logistic, Config{Momentum: 0.5, Penalty: Penalty{Kind: Decay, Strength: 0.01}}},
		{"elimination", mlp.Logistic, Config{Penalty: Penalty{Kind: Elimination, Strength: 0.01, Scale: 1}}},
		{"lasso", mlp.Logistic, Config{Penalty: Penalty{Kind: Lasso, Strength: 0.01}}},
	}
	sizes := flaggedProblem(b, mlp.Logistic).Net.Sizes
	for _, v := range variants {
		b.Run(v.name, func(b *testing.B) {
			problems := make([]*Problem, *onlineNets)
			for i := range problems {
				problems[i] = taughtProblem(sizes, mlp.Logistic, v.output, *batchRows*max(0, 1-i%8), uint64(i))
				problems[i].Train = problems[i-i%8].Train
			}
			c := v.config
			c.Algorithm, c.LearningRate, c.MaxEpochs = Backprop, 0.1, b.N
			b.ResetTimer()
			start := cpuNanoseconds(b)
			inPool(b, NewPool(1), len(problems), func(i int, run Runner) {
				if outcome, err := run(b.Context(), problems[i], c); err != nil || outcome.Epochs != b.N {
					b.Error(outcome, err)
				}
			})
			b.ReportMetric((cpuNanoseconds(b)-start)/float64(b.N*len(problems)**batchRows), "ns/row")
		})
	}
}
