package onnx

import (
	"encoding/csv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/onnxpb"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

func TestPyTorchModelsPredictAsInONNXRuntime(t *testing.T) { checkFolder(t, "testdata/torch", 5) }

func TestScikitLearnModelsPredictAsInONNXRuntime(t *testing.T) {
	python, dir := testenv.Python(t, "skl2onnx, onnxruntime"), t.TempDir()
	if output, err := exec.CommandContext(t.Context(), python, "testdata/make_models.py", "sklearn", dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	checkFolder(t, dir, 9)
}

func checkFolder(t *testing.T, dir string, count int) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*.onnx"))
	if len(paths) != count {
		t.Fatalf("%d models, want %d", len(paths), count)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".onnx")
		t.Run(name, func(t *testing.T) {
			p, err := Read(path)
			if operator, refused := strings.CutPrefix(name, "refused-"); refused {
				wantError(t, err, "unsupported operator "+strconv.Quote(operator))
				return
			}
			must(t, err)
			checkRows(t, p, filepath.Join(dir, name+".csv"), strings.HasPrefix(name, "quantit"))
		})
	}
}

func checkRows(t *testing.T, p *Perceptron, path string, regression bool) {
	t.Helper()
	var task dataset.Task
	if regression && p.Outputs() > 1 {
		task = dataset.Regression
	}
	m, err := p.Model(task)
	must(t, err)
	text, err := os.ReadFile(path)
	must(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	must(t, err)
	answers := map[string]bool{}
	for _, row := range rows {
		got, err := m.Predict(map[string]string{"1": row[0], "2": row[1], "3": row[2], "4": row[3]})
		must(t, err)
		want, _ := strconv.ParseFloat(row[4], 64)
		if regression && math.Abs(float64(got.Values[len(got.Values)-1])-want) > 1e-4 || !regression && got.Label != row[4] {
			t.Errorf("row %v: got %v", row, got)
		}
		answers[row[4]] = true
	}
	if len(answers) < 2 {
		t.Error("every row has the same answer, which proves little")
	}
}

func TestOutputsGetTheDatasClasses(t *testing.T) {
	for _, c := range []struct{ graph, data, want string }{
		{"", "2 0", "0 1 2"},
		{"", "10 9 1", "1 9 10"},
		{"", "b a C", "C a b"},
		{"", "a b", `class "a"`},
		{"0 1 2", "2.0 True false", "false True 2.0"},
		{"a b c", "a d", `class "d"`},
	} {
		p := &Perceptron{layers: []*layer{{rows: make([][]float64, 3)}}}
		if c.graph != "" {
			p.Labels = strings.Fields(c.graph)
		}
		got, err := p.classes(strings.Fields(c.data))
		if strings.HasPrefix(c.want, "class") {
			wantError(t, err, c.want)
		} else if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestGraphsThatAreNoPerceptronAreRefused(t *testing.T) {
	nodeOf := func(g *onnxpb.Graph, op string) *onnxpb.Node {
		return g.Node[slices.IndexFunc(g.Node, func(n *onnxpb.Node) bool { return n.GetOpType() == op })]
	}
	for want, damage := range map[string]func(*onnxpb.Graph){
		"has 2 inputs":             func(g *onnxpb.Graph) { g.Input = append(g.Input, g.Input[0]) },
		"how many features":        func(g *onnxpb.Graph) { g.Input[0].Type = nil },
		"but its shape is":         func(g *onnxpb.Graph) { g.Initializer[0].RawData = g.Initializer[0].RawData[4:] },
		"larger than the limit":    func(g *onnxpb.Graph) { g.Initializer[0].Dims = []int64{1 << 40, 1 << 40} },
		"as float32":               func(g *onnxpb.Graph) { g.Initializer[0].DataType = new(int32(10)) },
		`"nowhere" is not defined`: func(g *onnxpb.Graph) { nodeOf(g, "Relu").Input[0] = "nowhere" },
		"does not run along a row": func(g *onnxpb.Graph) { nodeOf(g, "LogSoftmax").Attribute[0].I = new(int64(0)) },
		`operator "vendor.Relu"`:   func(g *onnxpb.Graph) { nodeOf(g, "Relu").Domain = new("vendor") },
		"Softmax before its last":  func(g *onnxpb.Graph) { nodeOf(g, "Relu").OpType = new("Softmax") },
		"does not use it this way": func(g *onnxpb.Graph) {
			n := nodeOf(g, "Relu")
			n.OpType, n.Input = new("Add"), append(n.Input, n.Input[0])
		},
		"must lie beside the model": func(g *onnxpb.Graph) {
			g.Initializer[0].ExternalData = []*onnxpb.Entry{{Key: new("location"), Value: new("../make_models.py")}}
		},
	} {
		var file onnxpb.Model
		must(t, proto.Unmarshal(legacy(t), &file))
		damage(file.Graph)
		data, err := proto.Marshal(&file)
		must(t, err)
		_, err = decode(data, "testdata/torch")
		wantError(t, err, want)
	}
	_, err := decode(legacy(t)[:500], "")
	wantError(t, err, "damaged")
}

func FuzzDecode(f *testing.F) {
	f.Add(legacy(f))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := decode(data, dir)
		if err != nil {
			return
		}
		if m, err := p.Model(""); err == nil {
			_, err = m.Encode()
			must(t, err)
		}
	})
}

func legacy(t testing.TB) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/torch/legacy.onnx")
	must(t, err)
	return data
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
