package onnx

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/onnxpb"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// A value of the graph is a *tensor, a flow, or one of these.
type (
	// pair is [1-p, p] for the single output p of a flow.
	pair struct{ flow }
	// choice is the index of a flow's largest output, or the label at that index.
	choice struct {
		flow
		labels []string
	}
	// extent is something computed from a shape, of use only to Reshape.
	extent struct{}
)

// A node is an operator with the values of its inputs.
type node struct {
	*onnxpb.Node
	graph  *graph
	inputs []any
}

var operators = map[string]func(node) (any, error){
	"Add": arithmetic, "Sub": arithmetic, "Mul": arithmetic, "Div": arithmetic,
	"Scaler": scaler, "BatchNormalization": batchNormalization,
	"Gemm": product, "MatMul": product,
	"Relu": activation(mlp.ReLU), "Tanh": activation(mlp.Tanh), "Sigmoid": activation(mlp.Logistic),
	"Softmax": softmax, "LogSoftmax": softmax,
	"ArgMax": argMax, "ArrayFeatureExtractor": lookUp, "Gather": lookUp, "Concat": concat,
	"Reshape": reshape, "Flatten": reshape, "Squeeze": reshape, "Unsqueeze": reshape,
	"Cast": cast, "Constant": constant, "Transpose": transpose,
	"Identity": passOn, "Dropout": passOn, "ZipMap": passOn,
	"Slice": slice, "Shape": func(node) (any, error) { return extent{}, nil },
}

var errUse = errors.New("a plain multilayer perceptron does not use it this way")

// input returns input i if it is a T.
func input[T any](n node, i int) (value T, ok bool) {
	if i < len(n.inputs) {
		value, ok = n.inputs[i].(T)
	}
	return value, ok
}

// numbers returns the values of input i, or nil if it is no constant.
func (n node) numbers(i int) []float64 {
	if t, ok := input[*tensor](n, i); ok {
		return t.numbers
	}
	return nil
}

func (n node) attribute(name string) *onnxpb.Attribute {
	for _, a := range n.GetAttribute() {
		if a.GetName() == name {
			return a
		}
	}
	return nil
}

func (n node) integer(name string, otherwise int64) int64 {
	if a := n.attribute(name); a != nil {
		return a.GetI()
	}
	return otherwise
}

func (n node) float(name string, otherwise float64) float64 {
	if a := n.attribute(name); a != nil {
		return float64(a.GetF())
	}
	return otherwise
}

func mapped(values []float64, f func(float64) float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}

func negative(x float64) float64 { return -x }

var zero, one = []float64{0}, []float64{1}

func passOn(n node) (any, error) {
	if len(n.inputs) == 0 {
		return nil, errUse
	}
	return n.inputs[0], nil
}

func cast(n node) (any, error) {
	to := n.integer("to", 0)
	if _, ok := input[flow](n, 0); ok && to != onnxpb.Float && to != onnxpb.Double {
		return nil, errors.New("it rounds the net's values")
	}
	return passOn(n)
}

func constant(n node) (any, error) {
	if t := n.attribute("value").GetT(); t != nil {
		return n.graph.readTensor(t)
	}
	if ints := n.attribute("value_ints").GetInts(); ints != nil {
		return &tensor{dims: []int64{int64(len(ints))}, numbers: widen(ints, nil)}, nil
	}
	return nil, errUse
}

func transpose(n node) (any, error) {
	t, ok := input[*tensor](n, 0)
	perm := n.attribute("perm").GetInts()
	if !ok || len(t.dims) != 2 || t.texts != nil || perm != nil && !slices.Equal(perm, []int64{1, 0}) {
		return nil, errUse
	}
	rows, columns := int(t.dims[0]), int(t.dims[1])
	out := &tensor{dims: []int64{t.dims[1], t.dims[0]}, numbers: make([]float64, len(t.numbers))}
	for i, v := range t.numbers {
		out.numbers[i%columns*rows+i/columns] = v
	}
	return out, nil
}

func arithmetic(n node) (any, error) {
	f, flowFirst := input[flow](n, 0)
	c := n.numbers(1)
	if !flowFirst {
		f, _ = input[flow](n, 1)
		c = n.numbers(0)
	}
	switch op := n.GetOpType(); {
	case f.width() == 0 || c == nil:
		return nil, errUse
	case op == "Add":
		return f.scaled(one, c)
	case op == "Mul":
		return f.scaled(c, zero)
	case op == "Sub" && flowFirst:
		return f.scaled(one, mapped(c, negative))
	case op == "Sub":
		return f.scaled([]float64{-1}, c)
	case flowFirst:
		return f.scaled(mapped(c, func(x float64) float64 { return 1 / x }), zero)
	}
	return nil, errUse
}

// standardize returns (input - mean)·scale + shift.
func standardize(n node, mean, scale, shift []float64) (any, error) {
	f, ok := input[flow](n, 0)
	if !ok {
		return nil, errUse
	}
	f, err := f.scaled(one, mapped(mean, negative))
	if err != nil {
		return nil, err
	}
	return f.scaled(scale, shift)
}

func scaler(n node) (any, error) {
	return standardize(n, widen(n.attribute("offset").GetFloats(), nil), widen(n.attribute("scale").GetFloats(), nil), zero)
}

func batchNormalization(n node) (any, error) {
	scale, variance := slices.Clone(n.numbers(1)), n.numbers(4)
	if len(scale) != len(variance) || n.integer("training_mode", 0) != 0 {
		return nil, errors.New("it was not exported for inference; call eval() on the model first")
	}
	for i := range scale {
		scale[i] /= math.Sqrt(variance[i] + n.float("epsilon", 1e-5))
	}
	return standardize(n, n.numbers(3), scale, n.numbers(2))
}

// product is Gemm, or MatMul, which is Gemm with every default.
func product(n node) (any, error) {
	f, isFlow := input[flow](n, 0)
	w, isConstant := input[*tensor](n, 1)
	if !isFlow || !isConstant || len(w.dims) != 2 || len(w.numbers) == 0 || n.integer("transA", 0) != 0 {
		return nil, errUse
	}
	inputs, units := int(w.dims[0]), int(w.dims[1])
	inputStride, unitStride := units, 1
	if n.integer("transB", 0) != 0 {
		inputs, units, inputStride, unitStride = units, inputs, 1, units
	}
	if inputs != f.width() {
		return nil, fmt.Errorf("it takes %d values, but is given %d", inputs, f.width())
	}
	alpha, beta := n.float("alpha", 1), n.float("beta", 1)
	f = f.dense(units, func(j, i int) float64 { return alpha * w.numbers[j*unitStride+i*inputStride] })
	if len(n.inputs) < 3 || n.inputs[2] == nil {
		return f, nil
	}
	return f.scaled(one, mapped(n.numbers(2), func(b float64) float64 { return beta * b }))
}

func activation(act mlp.Activation) func(node) (any, error) {
	return func(n node) (any, error) {
		if f, ok := input[flow](n, 0); ok {
			return f.activated(act)
		}
		return nil, errUse
	}
}

// softmax also stands for LogSoftmax, which orders the classes alike.
func softmax(n node) (any, error) {
	f, ok := input[flow](n, 0)
	if !ok || f.width() < 2 {
		return nil, errUse
	}
	if err := f.checkAxis(n.integer("axis", -1)); err != nil {
		return nil, err
	}
	return f.activated(mlp.Softmax)
}

func slice(n node) (any, error) {
	if _, ok := input[extent](n, 0); !ok {
		return nil, errUse
	}
	return extent{}, nil
}

func concat(n node) (any, error) {
	if slices.ContainsFunc(n.inputs, func(v any) bool { _, ok := v.(extent); return ok }) {
		return extent{}, nil
	}
	no, _ := input[flow](n, 0)
	yes, _ := input[flow](n, 1)
	if len(n.inputs) != 2 || yes.top == nil || yes.top != no.top || yes.top.act != mlp.Logistic ||
		yes.width() != 1 || !yes.pending.is(1, 0) || !no.pending.is(-1, 1) {
		return nil, errUse
	}
	return pair{yes}, yes.checkAxis(n.integer("axis", 0))
}

func argMax(n node) (any, error) {
	f, _ := input[flow](n, 0)
	if p, ok := input[pair](n, 0); ok {
		f = p.flow
	} else if f.width() < 2 {
		return nil, errUse
	}
	return choice{flow: f}, f.checkAxis(n.integer("axis", 0))
}

// lookUp turns the index of a class into its label.
func lookUp(n node) (any, error) {
	if _, ok := input[extent](n, 0); ok {
		return extent{}, nil
	}
	labels, isConstant := input[*tensor](n, 0)
	c, isChoice := input[choice](n, 1)
	if !isConstant || !isChoice || c.labels != nil {
		return nil, errUse
	}
	if c.labels = labels.labels(); len(c.labels) != max(2, c.width()) {
		return nil, fmt.Errorf("it has %d labels for %d outputs", len(c.labels), c.width())
	}
	return c, nil
}

// reshape keeps values and their order, so only the meaning of the axes can change.
func reshape(n node) (any, error) {
	f, ok := input[flow](n, 0)
	if !ok {
		if _, isConstant := input[*tensor](n, 0); isConstant {
			return nil, errUse
		}
		return passOn(n)
	}
	shape := n.numbers(1)
	switch {
	case n.GetOpType() == "Flatten":
		f.rank, f.loose = 2, n.integer("axis", 1) != 1 || f.loose && f.top != nil
	case n.GetOpType() == "Reshape" && len(shape) > 0:
		f.rank, f.loose = len(shape), shape[len(shape)-1] != float64(f.width())
	default:
		f.rank, f.loose = 2, true
	}
	return f, nil
}
