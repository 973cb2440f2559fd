package export

import (
	"os"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

func TestONNXRuntimePredictsAsPodaDoes(t *testing.T) {
	python := testenv.Python(t, "onnx", "onnxruntime")
	cases, args := exportCases(t), []string{"testdata/run_onnx.py"}
	for _, c := range cases {
		file, err := ONNX(c.model)
		must(t, err)
		args = append(args, strings.TrimSuffix(c.file, "csv")+"onnx")
		must(t, os.WriteFile(args[len(args)-1], file, 0o600))
	}
	const interfaces = `numbers 1 tensor(int64)
texts 3 tensor(string)
single 3 tensor(string)
squared 1 tensor(string)
centred 1 tensor(float)
quantities 3 tensor(float)
`
	if got := string(run(t, "", "", python, args...)); got != interfaces {
		t.Errorf("inputs and first outputs:\n%swant:\n%s", got, interfaces)
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			output, err := os.ReadFile(strings.TrimSuffix(c.file, "csv") + "out")
			must(t, err)
			checkAnswers(t, output, c.want, 1e-4)
		})
	}
}
