// Reference writes reference.md and study.schema.json into a folder, from the code.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/train"
)

func main() {
	schema, err := json.MarshalIndent(study.Schema(), "", " ")
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(os.Args[1], "study.schema.json"), append(schema, '\n'), 0o666),
		os.WriteFile(filepath.Join(os.Args[1], "reference.md"), []byte(page()), 0o666)); err != nil {
		log.Fatal(err)
	}
}

type writer struct{ strings.Builder }

func page() string {
	var w writer
	w.WriteString("# Reference\n\nEvery key of a [study file](study.md). `scripts/generate.sh` writes this page from the code.\n")

	w.table("Study", "Key", "Default", "Meaning")
	for _, key := range describe(study.Defaults("")) {
		if !strings.HasPrefix(key.Path, "training.") && !strings.HasPrefix(key.Path, "retraining.") {
			w.key(key)
		}
	}
	w.keys("An entry of datasets", study.Dataset{})
	w.keys("generate", dataset.Generator{})
	w.keys("An entry of generate.mixture", dataset.Component{})
	w.keys("training and retraining", train.Defaults(train.Auto))
	w.keys("An entry of methods", study.Method{})

	w.table("Methods", "Method", "What it does", "Options")
	w.row(code(study.Control), study.ControlDoc, "")
	for _, entry := range prune.Entries() {
		var options []string
		for _, key := range describe(entry.New()) {
			options = append(options, code(key.Path)+": "+key.Help())
		}
		w.row(code(entry.Name), entry.Doc, strings.Join(options, "<br>"))
	}

	w.table("Each algorithm's defaults", "Algorithm", "Where it differs from auto")
	for _, name := range train.Algorithms()[1:] {
		w.row(code(name), differences(train.Defaults(train.Auto), train.Defaults(name)))
	}
	w.table("Protocols", "Protocol", "Where it differs from the defaults")
	for _, name := range study.Protocols() {
		w.row(code(name), differences(study.Defaults(""), study.Defaults(name)))
	}
	return w.String()
}

// describe gives a list of methods as their names.
func describe(v any) []keys.Key {
	list := keys.Describe(reflect.ValueOf(v))
	for i := range list {
		if s, ok := v.(*study.Study); ok && list[i].Path == "methods" {
			var names []string
			for _, m := range s.Methods {
				names = append(names, m.Name)
			}
			list[i].Default = "[" + strings.Join(names, ", ") + "]"
		} else if list[i].Default == "[]" {
			list[i].Default = ""
		}
	}
	return list
}

func differences(from, to any) string {
	var changed []string
	before := describe(from)
	for i, key := range describe(to) {
		said := key.Path == "protocol" || key.Path == "algorithm" || strings.HasPrefix(key.Path, "retraining.")
		if key.Default != before[i].Default && !said {
			changed = append(changed, code(key.Path+": "+key.Default))
		}
	}
	return strings.Join(changed, ", ")
}

func (w *writer) keys(title string, defaults any) {
	w.table(title, "Key", "Default", "Meaning")
	for _, key := range describe(defaults) {
		w.key(key)
	}
}

func (w *writer) key(key keys.Key) {
	value := key.Default
	key.Default = ""
	w.row(code(key.Path), code(value), key.Help())
}

func (w *writer) table(title string, header ...string) {
	fmt.Fprintf(w, "\n## %s\n\n", title)
	w.row(header...)
	w.WriteString(strings.Repeat("|---", len(header)) + "|\n")
}

func (w *writer) row(cells ...string) {
	for _, cell := range cells {
		w.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	w.WriteString("|\n")
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
