package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/study"
)

// manual returns the text of each page of the manual, by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func fenced(page, language string) []string {
	var blocks []string
	for _, match := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// TestDocsCommands runs each page's sh blocks, in order, in a folder that holds the examples.
func TestDocsCommands(t *testing.T) {
	for path, page := range manual(t) {
		script := strings.Join(fenced(page, "sh"), "\n")
		if script == "" {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "-euc", script)
			for _, program := range []string{"python3", "gcc", "cc", "grpcurl", "unzip"} {
				if regexp.MustCompile(`\b` + program + ` `).MatchString(script) {
					testenv.Program(t, program)
				}
			}
			if strings.Contains(script, "PODA_DATA") || strings.Contains(script, "uci:") {
				cmd.Env = append(os.Environ(), "PODA_DATA="+testenv.Data(t))
			}
			cmd.Dir = t.TempDir()
			if err := os.CopyFS(filepath.Join(cmd.Dir, "examples"), os.DirFS("../../examples")); err != nil {
				t.Fatal(err)
			}
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

func TestDocsStudiesParse(t *testing.T) {
	for path, page := range manual(t) {
		for _, block := range fenced(page, "yaml") {
			if !regexp.MustCompile(`(?m)^datasets:`).MatchString(block) {
				block += "datasets: [{generate: xor}]\n" // the block shows part of a study
			}
			if _, err := study.Parse(path, []byte(block)); err != nil {
				t.Errorf("%v, in\n%s", err, block)
			}
		}
	}
}

func TestDocsLinks(t *testing.T) {
	for path, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^)#: ]+)(#[^)]*)?\)`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// TestSchema checks the JSON Schema with a real validator.
func TestSchema(t *testing.T) {
	python := testenv.Python(t, "jsonschema", "yaml")
	const program = `import json, sys, jsonschema, yaml
schema = json.load(open("../../docs/study.schema.json"))
for study in yaml.safe_load_all(sys.stdin): print(jsonschema.Draft202012Validator(schema).is_valid(study))`
	studies := []string{"datasets: [{generate: xor}]\nmethods: [{use: obs, beta: 1}]", "datasets: [{generate: xor}]\nreplicates: 0"}
	for _, name := range study.Builtins() {
		text, _ := study.Builtin(name)
		studies = append(studies, string(text))
	}
	cmd := exec.CommandContext(t.Context(), python, "-c", program)
	cmd.Stdin = strings.NewReader(strings.Join(studies, "\n---\n"))
	out, err := cmd.CombinedOutput()
	if want := "False\nFalse\n" + strings.Repeat("True\n", len(studies)-2); err != nil || string(out) != want {
		t.Errorf("%v: got\n%swant\n%s", err, out, want)
	}
}
