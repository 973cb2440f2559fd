// Package testenv finds the real data and outside programs that some tests need.
// A test skips when one is missing, unless PODA_TEST_ALL is set, as it is in CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Data returns the path of a file or folder under PODA_DATA.
func Data(t testing.TB, elem ...string) string {
	t.Helper()
	root := os.Getenv("PODA_DATA")
	if root == "" {
		Missing(t, "real data: set PODA_DATA")
	}
	path, err := filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		Missing(t, "real data: "+err.Error())
	}
	return path
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Python returns the path of a python3 that can import the modules.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	python := Program(t, "python3")
	for _, module := range modules {
		if exec.CommandContext(t.Context(), python, "-c", "import "+module).Run() != nil {
			Missing(t, "the Python module "+module)
		}
	}
	return python
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("PODA_TEST_ALL") != "" {
		t.Fatal("needs " + what)
	}
	t.Skip("needs " + what)
}
