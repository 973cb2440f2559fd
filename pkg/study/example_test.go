package study_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/study"
)

func ExampleParse() {
	s, err := study.Parse("two.yaml", []byte(`
replicates: 2
datasets: [{generate: xor}]
methods: [saliency]`))
	if err != nil {
		log.Fatal(err)
	}
	plan, err := s.Plan()
	if err != nil {
		log.Fatal(err)
	}
	for i := range plan.Len() {
		row := plan.Row(i)
		fmt.Println(i, row.Dataset, row.Method, row.Replicate, "after", plan.Parent(i))
	}
	// Output:
	// 0 xor control 1 after -1
	// 1 xor saliency 1 after 0
	// 2 xor control 2 after -1
	// 3 xor saliency 2 after 2
}
