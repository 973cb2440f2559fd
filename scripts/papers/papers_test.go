package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/poda-mlp/poda/pkg/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"poda": cli.Main})
}

// tables runs a study and returns what compare makes of it.
func tables(t *testing.T, study string) (text string, missed int) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "results")
	if output, err := exec.CommandContext(t.Context(), "poda", "run", study, "--out", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	var out strings.Builder
	missed, err := compare(&out, []string{folder})
	if err != nil {
		t.Fatal(err)
	}
	return out.String(), missed
}

func write(t *testing.T, study string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "study.yaml")
	if err := os.WriteFile(path, []byte(study), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The studies that need data files are left to scripts/papers.sh.
func TestGeneratedStudiesMeetThePapersTolerances(t *testing.T) {
	if testing.Short() {
		t.Skip("trains thousands of nets")
	}
	for _, study := range []string{"silvestre2006-gaussian", "silvestre2006-xor", "gaona2012"} {
		t.Run(study, func(t *testing.T) {
			if text, missed := tables(t, study); missed > 0 || !strings.Contains(text, "Accepted") {
				t.Error(text)
			}
		})
	}
}

// The paper's stated stop rule ends training on XOR before any learning.
func TestAMissIsReported(t *testing.T) {
	text, missed := tables(t, write(t, `
name: silvestre2006-xor
protocol: silvestre2006
datasets: [{generate: {name: xor, outputs: 2}, hidden: [4]}]
methods: [brute-force]
`))
	if missed < 6 || !strings.Contains(text, "| 4 neurons: error, % | 0 | 0 | **50, missed** |") {
		t.Errorf("%d missed in\n%s", missed, text)
	}
}

func TestOtherStudiesAreSummedUp(t *testing.T) {
	text, _ := tables(t, write(t, `
replicates: 2
datasets: [{generate: {name: gaussian-3, rows: 200}, hidden: [4]}]
select: {neurons: 4}
`))
	// At the control's size every method returns the control.
	if !strings.Contains(text, "| `scratch` | 4.0 | +0.00 | 0 | – | +0.00 | – |") || !strings.Contains(text, "| gaussian-3 |") {
		t.Error(text)
	}
}
