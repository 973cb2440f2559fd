package dataset_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/dataset"
)

func Example() {
	table, err := dataset.Read(dataset.Options{Label: []string{"state"}}, "testdata/pumps.csv", "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Facts().Notes[0])

	parts, err := table.Prepare(dataset.DefaultSplit(), dataset.ZScore, 0, 1)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(parts.Train.Rows, parts.Validation.Rows, parts.Test.Rows)
	fmt.Println(parts.Encoder.InputNames(), parts.Encoder.Classes)
	// Output:
	// Left out column "id" (row numbers); the keep option brings a column back.
	// 8 1 3
	// [pressure site=north site=south] [ok worn]
}
