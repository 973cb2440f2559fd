package onnx_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/onnx"
)

func ExampleRead() {
	p, err := onnx.Read("testdata/torch/logits.onnx")
	if err != nil {
		log.Fatal(err)
	}
	m, err := p.Model("")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Net.Sizes, m.Net.Acts, m.Encoder.Classes)
	// Output: [4 20 5 3] [relu tanh softmax] [0 1 2]
}
