package cell

import (
	"maps"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// maxSample is the most rows that a figure draws.
const maxSample = 400

func (w *work) error(net *mlp.Net, rows *dataset.Set) float64 {
	if rows.Rows == 0 {
		return math.NaN()
	}
	return train.Error(w.space, net, rows)
}

// summarize returns the selected step's summary, and fills in the confusion counts.
func (w *work) summarize() Summary {
	step := w.detail.Steps[w.detail.Selected]
	s := Summary{
		Status: OK, TrainError: step.After.Train, ValidationError: step.After.Validation, TestError: step.After.Test,
		TestRows: w.Test.Rows, Neurons: step.Neurons, Weights: step.Weights, Epochs: step.Epochs,
	}
	if w.Test.Regression() {
		return s
	}
	net, out := w.detail.Net, w.Test.Out
	outputs := w.space.Forward(net, w.Test.X, w.Test.Rows)
	counts := map[[2]int]int{}
	for row, class := range w.Test.Class {
		if class == dataset.Unseen {
			class = int32(len(w.Encoder.Classes))
		}
		counts[[2]int{int(class), net.Class(outputs[row*out:][:out])}]++
	}
	for _, pair := range slices.SortedFunc(maps.Keys(counts), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		w.detail.Confusion = append(w.detail.Confusion, Count{pair[0], pair[1], counts[pair]})
		if pair[0] != pair[1] {
			s.TestWrong += counts[pair]
		}
	}
	return s
}

// diverged returns a result that ranks last in every column.
func (w *work) diverged() Result {
	sizes, worst := w.baseSizes(), w.worstError()
	s := Summary{
		Status: Diverged, TrainError: worst, ValidationError: worst, TestError: worst,
		TestRows: w.Test.Rows, Weights: mlp.Parameters(sizes), Epochs: WorstEpochs,
	}
	for _, units := range sizes[1 : len(sizes)-1] {
		s.Neurons += units
	}
	if !w.Test.Regression() {
		s.TestWrong = s.TestRows
	}
	return Result{Summary: s}
}

func (w *work) worstError() float64 {
	if w.Train.Regression() {
		return math.Inf(1)
	}
	return 100
}

// describeRows adds what holds for the whole replicate.
func (w *work) describeRows() {
	w.detail.Encoder = w.Encoder

	// A net without weights whose biases are the mean targets answers the commonest class, or the mean.
	constant := mlp.New([]int{w.Train.In, w.Train.Out}, []mlp.Activation{mlp.Linear})
	for k := range w.Train.Out {
		sum := 0.0
		for row := range w.Train.Rows {
			sum += float64(w.Train.Y[row*w.Train.Out+k])
		}
		mean := sum / float64(w.Train.Rows)
		if w.bipolar() {
			mean = (mean + 1) / 2
		}
		constant.Layer(0).Row(k)[w.Train.In] = float32(mean)
	}
	w.detail.Baseline = w.error(constant, w.Test)

	if w.Replicate == 0 && w.Train.In == 2 && !w.Train.Regression() {
		for row := range min(w.Train.Rows, maxSample) {
			w.detail.Sample = append(w.detail.Sample, Sample{w.Train.X[2*row], w.Train.X[2*row+1], int(w.Train.Class[row])})
		}
	}
}
