package model_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/model"
)

func Example() {
	m, err := model.Load("testdata/version1.json")
	if err != nil {
		log.Fatal(err)
	}
	p, err := m.Predict(map[string]string{"heat": "26", "mode": "max"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, with probability %.2f\n", p.Label, p.Values[p.Class])
	// Output: hot, with probability 0.92
}
