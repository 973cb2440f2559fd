package main

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/poda-mlp/poda/"

// below lists what each part may import, beside all that those may. A part is a
// package and the packages under it. docs/architecture.md gives the reasons.
var below = map[string][]string{
	"pkg/internal": {},
	"proto":        {},
	"pkg/mlp":      {"pkg/internal"},
	"pkg/dataset":  {"pkg/internal"},
	"pkg/rank":     {"pkg/internal"},
	"pkg/train":    {"pkg/mlp", "pkg/dataset"},
	"pkg/model":    {"pkg/mlp", "pkg/dataset"},
	"pkg/onnx":     {"pkg/model"},
	"pkg/export":   {"pkg/onnx"},
	"pkg/prune":    {"pkg/train"},
	"pkg/plugin":   {"pkg/prune"},
	"pkg/cell":     {"pkg/plugin", "pkg/model"},
	"pkg/study":    {"pkg/cell"},
	"pkg/result":   {"pkg/study"},
	"pkg/analysis": {"pkg/result", "pkg/rank"},
	"pkg/report":   {"pkg/analysis"},
	"pkg/shrink":   {"pkg/report", "pkg/export"},
	"pkg/wire":     {"proto", "pkg/result"},
	"pkg/client":   {"pkg/wire"},
	"worker":       {"pkg/client"},
	"coordinator":  {"pkg/wire", "pkg/analysis"},
	"pkg/scale":    {"coordinator", "pkg/client", "pkg/report"},
	"pkg/cli":      {"pkg/scale", "worker", "pkg/shrink"},
	"examples":     {"pkg/cli"},
	"scripts":      {"pkg/cli"},
	".":            {"pkg/cli"},
}

// confined lists the only packages, with those under them, that may import a library.
var confined = map[string][]string{
	"github.com/hashicorp/raft": {"coordinator/internal/replica"},
	"google.golang.org/grpc":    {"proto", "pkg/wire", "pkg/client", "coordinator", "worker", "pkg/cli", "scripts"},
	"github.com/spf13/cobra":    {"pkg/cli"},
	"os/signal":                 {"pkg/cli"},
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

func partOf(dir string) string {
	for part := range below {
		if within(dir, part) {
			return part
		}
	}
	return ""
}

func reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(below[from], func(next string) bool { return reaches(next, to) })
}

func TestImportRules(t *testing.T) {
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); dir != "." && (name == "testdata" || name[0] == '.' || name[0] == '_') {
			return fs.SkipDir
		}
		if pkg, _ := build.ImportDir(dir, 0); len(pkg.GoFiles) > 0 && !slices.Contains(pkg.Imports, "testing") {
			checkImports(t, filepath.ToSlash(dir), pkg.Imports)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func checkImports(t *testing.T, dir string, imports []string) {
	if partOf(dir) == "" {
		t.Errorf("%s has no place in the rules", dir)
		return
	}
	for _, path := range imports {
		if own, ok := strings.CutPrefix(path, module); ok && !reaches(partOf(dir), partOf(own)) {
			t.Errorf("%s must not import %s", dir, own)
		}
		for library, users := range confined {
			if strings.HasPrefix(path, library) && !slices.ContainsFunc(users, func(user string) bool { return within(dir, user) }) {
				t.Errorf("%s must not import %s", dir, path)
			}
		}
	}
}
