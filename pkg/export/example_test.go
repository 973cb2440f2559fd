package export_test

import (
	"fmt"
	"log"

	"github.com/poda-mlp/poda/pkg/export"
	"github.com/poda-mlp/poda/pkg/model"
)

func ExampleC() {
	m, err := model.Load("../model/testdata/version1.json")
	if err != nil {
		log.Fatal(err)
	}
	program, err := export.C(m, "oven") // its Source defines oven_predict
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+v\n", program.Cost)
	// Output: {Flash:81 RAM:16 MultiplyAdds:2}
}
