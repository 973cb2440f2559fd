package shrink_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/shrink"
)

func Example() {
	table, err := dataset.Read(dataset.Options{Label: []string{"state"}}, "../../examples/pumps.csv", "")
	if err != nil {
		log.Fatal(err)
	}
	search, err := shrink.Plan(table, shrink.Options{Name: "pumps", Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	found, err := search.Run(shrink.RunHere)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("a tenth of the weights or fewer:", 10*found.Weights <= found.ControlWeights)
	// Output: a tenth of the weights or fewer: true
}
