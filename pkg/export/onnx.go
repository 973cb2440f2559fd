package export

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/pkg/internal/onnxpb"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
)

var onnxActivations = map[mlp.Activation]string{
	mlp.Logistic: "Sigmoid", mlp.Tanh: "Tanh", mlp.ReLU: "Relu", mlp.Linear: "Identity", mlp.Softmax: "Softmax",
}

// ONNX returns the model as an ONNX file.
//
// Its input "features" is float32 of shape [rows, features]. Each column of text
// categories has a string input of shape [rows] too, under the column's name, and
// its place in "features" is ignored. The first output is the label or the quantity.
func ONNX(m *model.Model) ([]byte, error) {
	g := &graph{Graph: &onnxpb.Graph{Name: new("poda")}, taken: map[string]bool{"label": true, "scores": true, "prediction": true}}
	all := features(m.Encoder)
	y := g.preprocess(all)
	ranked, deferred := m.Ranking()
	for i, act := range ranked.Acts {
		y = g.node(onnxActivations[act], g.dense(y, m.Net.Layer(i)))
	}
	if m.Regression() {
		g.quantities(y, m)
	} else {
		g.label(y, deferred, m)
	}
	file := &onnxpb.Model{
		IrVersion: new(int64(7)), ProducerName: new("poda"), Graph: g.Graph,
		OpsetImport: []*onnxpb.OperatorSet{{Domain: new(""), Version: new(int64(13))}},
	}
	if len(g.Input) > 1 {
		file.OpsetImport = append(file.OpsetImport, &onnxpb.OperatorSet{Domain: new(onnxpb.MachineLearning), Version: new(int64(2))})
	}
	names := make([]string, len(all))
	for i, f := range all {
		names[i] = f.Name
	}
	file.MetadataProps = []*onnxpb.Entry{listEntry("features", names)}
	if !m.Regression() {
		file.MetadataProps = append(file.MetadataProps, listEntry("classes", m.Encoder.Classes))
	}
	return proto.MarshalOptions{Deterministic: true}.Marshal(file)
}

// IsONNX reports whether a file is one that ONNX wrote.
func IsONNX(file []byte) bool {
	var m onnxpb.Model
	return proto.Unmarshal(file, &m) == nil && m.GetProducerName() == "poda"
}

func listEntry(key string, list []string) *onnxpb.Entry {
	text, _ := json.Marshal(list) // strings always marshal
	return &onnxpb.Entry{Key: &key, Value: new(string(text))}
}

// preprocess declares the graph's inputs and returns the net's.
func (g *graph) preprocess(all []feature) string {
	raw := []string{g.input("features", onnxpb.Float, len(all))}
	place := make([]int64, len(all))
	for i, f := range all {
		if place[i] = int64(i); f.Text {
			place[i] = int64(len(all) + len(raw) - 1)
			raw = append(raw, g.codes(f))
		}
	}
	t := tabulate(inputs(all))
	var from []int64
	for _, feature := range t.features {
		from = append(from, place[feature])
	}
	row := raw[0]
	if len(raw) > 1 {
		row = g.set(g.node("Concat", raw...), integer("axis", 1))
	}
	values := g.set(g.node("Gather", row, g.integers(from...)), integer("axis", 1))
	offsets := g.floats(t.offsets...)
	filled := g.node("Where", g.node("IsNaN", values), g.floats(t.fills...), values)
	numbers := g.node("Mul", g.node("Sub", filled, offsets), g.floats(t.scales...))
	if !slices.Contains(t.isLevel, 1) {
		return numbers
	}
	hot := g.set(g.node("Cast", g.node("Equal", values, offsets)), integer("to", onnxpb.Float))
	return g.node("Where", g.constant(onnxpb.Bool, &onnxpb.Tensor{Int32Data: t.isLevel}, len(from)), hot, numbers)
}

// codes declares a text column's input, and returns its codes as a column of floats.
func (g *graph) codes(f feature) string {
	text := g.input(f.Name, onnxpb.String)
	keys := &onnxpb.Attribute{Name: new("keys_strings"), Type: new(int32(onnxpb.AttributeStrings)), Strings: texts(f.Levels)}
	values := &onnxpb.Attribute{Name: new("values_int64s"), Type: new(int32(onnxpb.AttributeInts))}
	for _, code := range f.Codes {
		values.Ints = append(values.Ints, int64(code))
	}
	codes := g.set(g.node("LabelEncoder", text), keys, values, integer("default_int64", -1))
	g.Node[len(g.Node)-1].Domain = new(onnxpb.MachineLearning)
	return g.node("Unsqueeze", g.set(g.node("Cast", codes), integer("to", onnxpb.Float)), g.integers(1))
}

func (g *graph) dense(x string, l mlp.Layer) string {
	weights, biases := split(l)
	matrix := g.constant(onnxpb.Float, &onnxpb.Tensor{FloatData: weights}, l.Out, l.In)
	return g.set(g.node("Gemm", x, matrix, g.floats(biases...)), integer("transB", 1))
}

func (g *graph) quantities(y string, m *model.Model) {
	var units, offsets []float32
	for _, t := range m.Encoder.Targets {
		units, offsets = append(units, t.Unit), append(offsets, t.Offset)
	}
	g.output("prediction", g.node("Add", g.node("Mul", y, g.floats(units...)), g.floats(offsets...)), onnxpb.Float, len(units))
}

func (g *graph) label(y string, deferred mlp.Activation, m *model.Model) {
	classes := m.Encoder.Classes
	if m.Encoder.Single {
		threshold := m.Net.Acts[m.Net.Layers()-1].Threshold()
		y = g.set(g.node("Concat", g.node("Sub", g.floats(2*threshold), y), y), integer("axis", 1))
	}
	kind, labels := int32(onnxpb.Int64), &onnxpb.Tensor{Int64Data: wholeNumbers(classes)}
	if labels.Int64Data == nil {
		kind, labels = onnxpb.String, &onnxpb.Tensor{StringData: texts(classes)}
	}
	best := g.set(g.node("ArgMax", y), integer("axis", 1), integer("keepdims", 0))
	g.output("label", g.node("Gather", g.constant(kind, labels, len(classes)), best), kind)
	g.output("scores", g.node(onnxActivations[deferred], y), onnxpb.Float, len(classes))
}

// wholeNumbers returns the labels as integers, or nil unless all are written as integers print.
func wholeNumbers(labels []string) []int64 {
	values := make([]int64, len(labels))
	for i, label := range labels {
		if values[i], _ = strconv.ParseInt(label, 10, 64); strconv.FormatInt(values[i], 10) != label {
			return nil
		}
	}
	return values
}

func texts(list []string) [][]byte {
	out := make([][]byte, len(list))
	for i, text := range list {
		out[i] = []byte(text)
	}
	return out
}

// A graph builds an ONNX graph. Its methods return the names of the values that they add.
type graph struct {
	*onnxpb.Graph
	taken map[string]bool
}

// name returns want, or the like of it that is still free.
func (g *graph) name(want string) string {
	name := want
	for g.taken[name] || name == "" {
		name = fmt.Sprintf("%s_%d", name, len(g.taken))
	}
	g.taken[name] = true
	return name
}

func integer(name string, value int64) *onnxpb.Attribute {
	return &onnxpb.Attribute{Name: &name, Type: new(int32(onnxpb.AttributeInt)), I: &value}
}

func (g *graph) node(op string, inputs ...string) string {
	out := g.name("poda/" + strings.ToLower(op))
	g.Node = append(g.Node, &onnxpb.Node{OpType: &op, Input: inputs, Output: []string{out}})
	return out
}

// set gives attributes to the last node, whose output it passes on.
func (g *graph) set(out string, attributes ...*onnxpb.Attribute) string {
	g.Node[len(g.Node)-1].Attribute = attributes
	return out
}

func (g *graph) constant(kind int32, t *onnxpb.Tensor, dims ...int) string {
	t.Name, t.DataType = new(g.name("poda/constant")), &kind
	for _, dim := range dims {
		t.Dims = append(t.Dims, int64(dim))
	}
	g.Initializer = append(g.Initializer, t)
	return t.GetName()
}

func (g *graph) floats(values ...float32) string {
	return g.constant(onnxpb.Float, &onnxpb.Tensor{FloatData: values}, len(values))
}

func (g *graph) integers(values ...int64) string {
	return g.constant(onnxpb.Int64, &onnxpb.Tensor{Int64Data: values}, len(values))
}

func (g *graph) input(want string, kind int32, width ...int) string {
	name := g.name(want)
	g.Input = append(g.Input, rowsOf(name, kind, width))
	return name
}

func (g *graph) output(name, value string, kind int32, width ...int) {
	g.Node = append(g.Node, &onnxpb.Node{OpType: new("Identity"), Input: []string{value}, Output: []string{name}})
	g.Output = append(g.Output, rowsOf(name, kind, width))
}

// rowsOf declares a tensor of any number of rows.
func rowsOf(name string, kind int32, width []int) *onnxpb.ValueInfo {
	dims := []*onnxpb.Dimension{{DimParam: new("rows")}}
	for _, dim := range width {
		dims = append(dims, &onnxpb.Dimension{DimValue: new(int64(dim))})
	}
	return &onnxpb.ValueInfo{Name: &name, Type: &onnxpb.Type{TensorType: &onnxpb.TensorType{ElemType: &kind, Shape: &onnxpb.Shape{Dim: dims}}}}
}
