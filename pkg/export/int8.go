package export

import (
	"errors"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

// The fixed-point format. Weights have 8 bits and the values between layers 16,
// which leaves room for outliers without seeing the data's extremes.
const (
	valueLimit  = 1<<15 - 1
	outputLimit = 1<<23 - 1
	headroom    = 128     // a value saturates at this many times its root mean square
	tanhUnit    = 1 << 12 // stands for 1 in the argument of tanh
	tanhShift   = 8       // the table has an entry for every 1/16
)

// tanhTable holds tanh from 0 to 4, with valueLimit for 1.
var tanhTable = func() (table [4*tanhUnit>>tanhShift + 1]int32) {
	for i := range table {
		table[i] = int32(math.Round(valueLimit * math.Tanh(float64(i<<tanhShift)/tanhUnit)))
	}
	return table
}()

// An Int8 is a model whose layers use only integers. It computes what its C export does.
type Int8 struct {
	model  *model.Model
	gains  []float32 // turn the net's inputs into integers
	layers []intLayer
	step   float32 // what 1 is worth in an output
}

// An intLayer computes act(clamp((weights·x + bias)·multiplier / 2^shift)) for each unit.
type intLayer struct {
	in                          int
	weights                     []int32
	biases, multipliers, shifts []int32
	limit                       int32
	act                         mlp.Activation
}

// ErrUnscaled means that Quantize needs rows, since the model says nothing of its inputs' range.
var ErrUnscaled = errors.New("the model does not scale its inputs, so their range is unknown")

// Quantize rounds a model to integers. x holds typical rows of the net's inputs, which
// only set the size of a step; if it is nil, rows are made up from the columns' scales.
func Quantize(m *model.Model, x []float32) (*Int8, error) {
	if len(x) == 0 {
		if slices.ContainsFunc(m.Encoder.Columns, unscaled) && !slices.ContainsFunc(m.Encoder.Columns, scaled) {
			return nil, ErrUnscaled
		}
		_, x = madeUp(features(m.Encoder), 256)
	}
	n := m.Net
	sums, _ := new(mlp.Workspace).Trace(n, x, len(x)/n.Inputs())
	q := &Int8{model: m}
	steps := stepsFor(x, n.Inputs(), valueLimit)
	for _, step := range steps {
		q.gains = append(q.gains, float32(1/step))
	}
	for i, act := range n.Acts {
		l := intLayer{in: n.Sizes[i], limit: valueLimit, act: act}
		sumSteps := stepsFor(sums[i], n.Sizes[i+1], valueLimit)
		if i == n.Layers()-1 { // outputs are compared with each other, so they share a step
			l.limit, l.act = outputLimit, outputActivation(m)
			sumSteps = slices.Repeat([]float64{slices.Max(stepsFor(sums[i], n.Outputs(), outputLimit))}, n.Outputs())
		}
		steps = l.round(n.Layer(i), steps, sumSteps)
		q.layers = append(q.layers, l)
	}
	q.step = float32(steps[0])
	return q, nil
}

func unscaled(c dataset.Column) bool { return c.Scale == 1 && c.Offset == 0 }
func scaled(c dataset.Column) bool   { return c.Scale != 0 && !unscaled(c) }

// outputActivation leaves out an activation that cannot change the class.
func outputActivation(m *model.Model) mlp.Activation {
	act := m.Net.Acts[m.Net.Layers()-1]
	if !m.Regression() && act != mlp.ReLU {
		return mlp.Linear
	}
	return act
}

// stepsFor returns what 1 is worth in each column of values, if limit is to stand for headroom times its RMS.
func stepsFor(values []float32, width int, limit float64) []float64 {
	steps := make([]float64, width)
	for i, v := range values {
		steps[i%width] += float64(v) * float64(v)
	}
	for i, squares := range steps {
		rms := math.Sqrt(squares * float64(width) / float64(len(values)))
		if !(rms > 1e-20 && rms < 1e20) {
			rms = 1
		}
		steps[i] = headroom * rms / limit
	}
	return steps
}

// round fills l from a float layer, given the steps of its inputs and those proposed
// for its sums. It returns the steps of its activations.
func (l *intLayer) round(source mlp.Layer, inSteps, sumSteps []float64) []float64 {
	for j := range source.Out {
		row, sumStep := source.Row(j), sumSteps[j]
		switch l.act {
		case mlp.Tanh:
			sumStep, sumSteps[j] = 1.0/tanhUnit, 1.0/valueLimit
		case mlp.Logistic: // (1 + tanh(x/2)) / 2
			sumStep, sumSteps[j] = 2.0/tanhUnit, 1.0/valueLimit
		}
		largest, total, bias := 0.0, 0.0, float64(row[l.in])
		for i, step := range inSteps {
			size := math.Abs(float64(row[i]) * step)
			largest, total = max(largest, size), total+size
		}
		// Rounding at most doubles a weight, so the products sum to under 3·2^29 and the bias fits too.
		step := max(largest/math.MaxInt8, total/(3<<13), math.Abs(bias)/(1<<29), sumStep/(1<<40))
		for i, inStep := range inSteps {
			l.weights = append(l.weights, int32(math.Round(float64(row[i])*inStep/step)))
		}
		fraction, exponent := math.Frexp(min(step/sumStep, 1<<13))
		l.biases = append(l.biases, int32(math.Round(bias/step)))
		l.multipliers = append(l.multipliers, int32(fraction*(1<<15)))
		l.shifts = append(l.shifts, int32(15-exponent))
	}
	return sumSteps
}

// unit returns unit j's activation.
func (l *intLayer) unit(j int, x []int32) int32 {
	sum := l.biases[j]
	for i, w := range l.weights[j*l.in:][:l.in] {
		sum += w * x[i]
	}
	scaled := int64(max(sum, -sum)) * int64(l.multipliers[j])
	size := int32(min((scaled>>(l.shifts[j]-1)+1)>>1, int64(l.limit)))
	if l.act == mlp.Tanh || l.act == mlp.Logistic {
		size = min(size, 4*tanhUnit-1)
		at, part := size>>tanhShift, size&(1<<tanhShift-1)
		size = tanhTable[at] + (tanhTable[at+1]-tanhTable[at])*part>>tanhShift
	}
	if sum < 0 {
		size = -size
	}
	switch l.act {
	case mlp.ReLU:
		return max(size, 0)
	case mlp.Logistic:
		return (valueLimit + size) / 2
	}
	return size
}

// outputs returns the last layer's integers for one row of the net's inputs.
func (q *Int8) outputs(x []float32) []int32 {
	values := make([]int32, len(x))
	for i, v := range x {
		values[i] = int32(math.RoundToEven(float64(max(-valueLimit, min(v*q.gains[i], valueLimit)))))
	}
	for _, l := range q.layers {
		next := make([]int32, len(l.biases))
		for j := range next {
			next[j] = l.unit(j, values)
		}
		values = next
	}
	return values
}

// threshold returns the integer above which a single output stands for the second class.
func (q *Int8) threshold() int32 {
	act := q.model.Net.Acts[len(q.layers)-1]
	if act == mlp.Logistic || act == mlp.Tanh {
		return 0
	}
	return int32(min(act.Threshold()/q.step, outputLimit))
}

func (q *Int8) class(outputs []int32) int {
	if len(outputs) == 1 && outputs[0] > q.threshold() {
		return 1
	}
	return slices.Index(outputs, slices.Max(outputs))
}

// Error returns the percentage of rows misclassified, or the RMSE in the user's units.
func (q *Int8) Error(s *dataset.Set) float64 {
	sum := 0.0
	for r := range s.Rows {
		outputs := q.outputs(s.X[r*s.In:][:s.In])
		if !s.Regression() && q.class(outputs) != int(s.Class[r]) {
			sum++
		}
		for k, unit := range s.Unit {
			e := float64(float32(outputs[k])*q.step-s.Y[r*s.Out+k]) * unit
			sum += e * e
		}
	}
	if s.Regression() {
		return math.Sqrt(sum / float64(s.Rows*s.Out))
	}
	return 100 * sum / float64(s.Rows)
}
