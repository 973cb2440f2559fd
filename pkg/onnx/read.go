// Package onnx reads multilayer perceptrons from ONNX files, as scikit-learn
// (through skl2onnx) and PyTorch export them.
package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/pkg/internal/onnxpb"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Limits on what is read.
const (
	maxFileBytes = 256 << 20
	maxValues    = 1 << 26 // in all constants, and in all that operators make of them
)

// A Perceptron is the network of an ONNX graph, with its scaler.
type Perceptron struct {
	// Labels names the classes in the order of the outputs. It is nil if the graph names none.
	Labels []string
	layers []*layer
}

// Inputs returns how many raw values the graph takes for a row.
func (p *Perceptron) Inputs() int { return len(p.layers[0].rows[0]) - 1 }

// Outputs returns the width of the last layer.
func (p *Perceptron) Outputs() int { return len(p.layers[len(p.layers)-1].rows) }

// Read returns the perceptron in an ONNX file. It refuses any other kind of graph.
func Read(path string) (*Perceptron, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	p, err := decode(data, filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// A graph is evaluated on symbols: each value records how it follows from the input.
type graph struct {
	folder string // where external weights lie
	values map[string]any
	spent  int
}

func decode(data []byte, folder string) (*Perceptron, error) {
	var file onnxpb.Model
	if err := proto.Unmarshal(data, &file); err != nil || len(file.GetGraph().GetOutput()) == 0 {
		return nil, errors.New("not an ONNX model, or a damaged one")
	}
	source := file.GetGraph()
	if err := checkOperators(source.GetNode()); err != nil {
		return nil, err
	}
	g := &graph{folder: folder, values: map[string]any{}}
	for _, t := range source.GetInitializer() {
		value, err := g.readTensor(t)
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", t.GetName(), err)
		}
		g.values[t.GetName()] = value
	}
	if err := g.bindInput(source.GetInput()); err != nil {
		return nil, err
	}
	for i, n := range source.GetNode() {
		if err := g.evaluate(n); err != nil {
			return nil, fmt.Errorf("operator %s (node %q): %w", n.GetOpType(), cmp.Or(n.GetName(), fmt.Sprint(i+1)), err)
		}
	}
	return perceptron(g.values[source.GetOutput()[0].GetName()])
}

func checkOperators(nodes []*onnxpb.Node) error {
	unknown := map[string]bool{}
	for _, n := range nodes {
		if !slices.Contains([]string{"", "ai.onnx", onnxpb.MachineLearning}, n.GetDomain()) {
			unknown[n.GetDomain()+"."+n.GetOpType()] = true
		} else if operators[n.GetOpType()] == nil {
			unknown[n.GetOpType()] = true
		}
	}
	if len(unknown) > 0 {
		return fmt.Errorf("unsupported operator %s: poda reads dense layers with Relu, Tanh or Sigmoid, after an optional scaler",
			strings.Trim(fmt.Sprintf("%q", slices.Sorted(maps.Keys(unknown))), "[]"))
	}
	return nil
}

// spend counts values against the limit. A negative count stands for too many.
func (g *graph) spend(count int) error {
	if g.spent += count; count < 0 || g.spent > maxValues {
		return fmt.Errorf("the graph is larger than the limit of %d values", maxValues)
	}
	return nil
}

func (g *graph) bindInput(inputs []*onnxpb.ValueInfo) error {
	inputs = slices.DeleteFunc(inputs, func(v *onnxpb.ValueInfo) bool { return g.values[v.GetName()] != nil })
	if len(inputs) != 1 {
		return fmt.Errorf("the graph has %d inputs; export it with a single input of shape [rows, features]", len(inputs))
	}
	var dims []int64
	for _, dim := range inputs[0].GetType().GetTensorType().GetShape().GetDim() {
		dims = append(dims, dim.GetDimValue())
	}
	rank, width := len(dims), 0
	if rank > 0 {
		width = elements(dims[min(1, rank-1):])
	}
	if width <= 0 {
		return fmt.Errorf("input %q does not state how many features a row has", inputs[0].GetName())
	}
	if err := g.spend(2 * width); err != nil {
		return err
	}
	g.values[inputs[0].GetName()] = flow{pending: identity(width), rank: rank, loose: dims[rank-1] != int64(width)}
	return nil
}

func (g *graph) evaluate(source *onnxpb.Node) error {
	n := node{Node: source, graph: g}
	for _, name := range n.GetInput() {
		value := g.values[name]
		if value == nil && name != "" {
			return fmt.Errorf("its input %q is not defined", name)
		}
		if err := g.spend(size(value)); err != nil {
			return err
		}
		n.inputs = append(n.inputs, value)
	}
	value, err := operators[n.GetOpType()](n)
	if err == nil && len(n.GetOutput()) > 0 && n.GetOutput()[0] != "" {
		g.values[n.GetOutput()[0]] = value
	}
	return err
}

// size bounds the number of values that an operator makes from this input.
func size(value any) int {
	switch v := value.(type) {
	case *tensor:
		return len(v.numbers) + len(v.texts)
	case flow:
		if v.top != nil && v.top.act == mlp.Linear {
			return v.width() * (len(v.top.rows[0]) + 2)
		}
		return 2 * v.width()
	}
	return 0
}

func perceptron(output any) (*Perceptron, error) {
	var c choice
	switch v := output.(type) {
	case flow:
		c.flow = v
	case pair:
		c.flow = v.flow
	case choice:
		c = v
	default:
		return nil, errors.New("the graph's first output does not come from its input")
	}
	layers, err := c.layers()
	if err != nil {
		return nil, err
	}
	return &Perceptron{Labels: c.labels, layers: layers}, nil
}
