package cell_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// golden holds the digest of goldenStudy's results, by cell.Version and arithmetic.
// An entry never changes: when results do, raise the version and add entries for it.
var golden = map[string]string{
	"1 avx-b325":      "f9d8ee9c214a396f",
	"1 go-amd64-b325": "f422664e10280c2a",
}

// goldenStudy takes every built-in method, trainer and penalty over classes and quantities, narrow and wide.
func goldenStudy() string {
	text := `
replicates: 1
datasets:
  - {file: pumps.csv, label: state, name: classes}
  - {file: pumps.csv, label: rpm, task: regression, name: quantities, hidden: [3, 2]}
  - {generate: {rows: 90, mixture: [{mean: ` + wide(0) + `}, {mean: ` + wide(1) + `}]}, hidden: [2]}
split: {unused: 0.6}
network: {hidden: [4]}
training: {max_epochs: 6}
methods:
  - {use: fixed, hidden: [3]}
`
	for _, entry := range prune.Entries() {
		if entry.Builtin && entry.Name != "fixed" && entry.Name != "plugin" {
			text += fmt.Sprintf("  - {use: %s, schedule: {share: 0.5}}\n", entry.Name)
		}
	}
	for _, algorithm := range train.Algorithms() {
		text += fmt.Sprintf("  - {use: control, name: by-%s, training: %[1]s}\n", algorithm)
	}
	for _, penalty := range []string{train.Decay, train.Lasso, train.Elimination, train.Chauvin, train.SoftSharing, train.Smoothing, train.GroupLasso} {
		text += fmt.Sprintf("  - {use: control, name: %s, training: {algorithm: backprop, penalty: %[1]s}}\n", penalty)
	}
	return text
}

func wide(mean int) string { return "[" + strings.Repeat(fmt.Sprint(mean, ", "), 69) + "0]" }

func TestGolden(t *testing.T) {
	t.Cleanup(func() { _ = kernel.Use("") })
	for _, path := range []string{"avx512", "avx2", "neon", "go"} {
		if kernel.Use(path) != nil {
			continue // not on this machine
		}
		t.Run(path, func(t *testing.T) {
			key := fmt.Sprint(cell.Version, " ", cell.Arithmetic())
			results := run(t, "../../examples", goldenStudy(), 2)
			for i, r := range results {
				if r.Status != cell.OK {
					t.Errorf("cell %d: %s %s", i, r.Status, r.Message)
				}
			}
			if got := digest(results); golden[key] == "" {
				testenv.Missing(t, fmt.Sprintf("the golden entry %q: %q", key, got))
			} else if got != golden[key] {
				t.Errorf("results have changed, to %s: raise cell.Version", got)
			}
		})
	}
}
