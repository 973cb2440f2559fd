package plugin_test

import (
	"fmt"

	"github.com/poda-mlp/poda/pkg/plugin"
	"github.com/poda-mlp/poda/pkg/prune"
)

func ExampleParse() {
	program, err := plugin.Parse("mine=go run ./scorer")
	if err != nil {
		fmt.Println(err)
		return
	}
	defer program.Close()

	// The program starts when a run of the method plugin first needs scores.
	job := prune.Job{Plugins: map[string]prune.Criterion{program.Name: program}}
	fmt.Println(program.Name, len(job.Plugins), program.Timeout)
	// Output: mine 1 1m0s
}
