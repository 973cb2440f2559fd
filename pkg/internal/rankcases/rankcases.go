// Package rankcases gives tests tables of scores with expected values from
// SciPy, R and complete enumeration.
package rankcases

import (
	_ "embed" // for the cases' file
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/rank"
)

//go:embed statistics-cases.json
var file []byte

// A Case is a table of scores, a row for each block, and what each test must make of it.
type Case struct {
	ID        string
	Methods   []string
	Direction string // lower or higher is better
	Control   int
	Margin    float64
	Scores    [][]rank.Number
	Expected  map[string]struct {
		Value any
		Draws float64 // of the simulation that gave it
	}
}

// A Table holds reference values of a distribution.
type Table struct {
	K     []int
	Alpha []float64
	Value [][]any
}

// Load returns the cases, and the tables by name.
func Load(t testing.TB) ([]Case, map[string]Table) {
	t.Helper()
	var all struct {
		Cases  []Case
		Tables map[string]Table
	}
	if err := json.Unmarshal(file, &all); err != nil {
		t.Fatal(err)
	}
	return all.Cases, all.Tables
}

// Check compares a decoded JSON object of tests with every expected value but Finner's, which is not offered.
func (c Case) Check(t testing.TB, tests map[string]any) {
	t.Helper()
	for name, want := range c.Expected {
		if name == "pairs_z.p_finner" {
			continue
		}
		ours := 0.0
		if strings.Contains(name, "p_permutation") {
			ours, _ = tests["draws.permutation"].(float64)
		} else if strings.HasPrefix(name, "bayes") {
			ours, _ = tests["draws.bayes"].(float64)
		}
		probability := strings.Contains(name, ".p") || strings.HasSuffix(name, "_p")
		tolerance := func(x float64) float64 {
			switch {
			case ours > 0 && want.Draws > 0:
				return 5*math.Sqrt(max(x*(1-x), 1e-4)*(1/want.Draws+1/ours)) + 1/ours
			case probability:
				return 1e-7 * x
			}
			return 1e-7*math.Abs(x) + 1e-10
		}
		if !near(tests[name], want.Value, tolerance) {
			t.Errorf("%s: %s = %v, want %v", c.ID, name, tests[name], want.Value)
		}
	}
}

func near(got, want any, tolerance func(float64) float64) bool {
	switch want := want.(type) {
	case float64:
		got, ok := got.(float64)
		return ok && math.Abs(got-want) <= tolerance(want)
	case []any:
		got, ok := got.([]any)
		ok = ok && len(got) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = near(got[i], want[i], tolerance)
		}
		return ok
	}
	return got == want
}
