package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"gomethod": main})
}

func TestTheStudyRunsAndAChangedProgramIsRunAgain(t *testing.T) {
	dir := t.TempDir()
	run := func(program, want string, args ...string) {
		t.Helper()
		if output, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			t.Fatalf("%v; want %q in\n%s", err, want, output)
		}
	}
	study := []string{"run", "study.yaml", "--out", filepath.Join(dir, "results")}
	run("gomethod", "power: exponent of each weight", "methods")
	run("gomethod", "outgoing-1", study...)
	run("gomethod", "40 of 40 cells are already recorded", study...)

	original, err := exec.LookPath("gomethod")
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(original)
	if err != nil {
		t.Fatal(err)
	}
	changed := filepath.Join(dir, filepath.Base(original))
	if err := os.WriteFile(changed, append(program, 0), 0o700); err != nil {
		t.Fatal(err)
	}
	run(changed, "20 of 40 cells are already recorded", study...)
}
