package keys

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	maxNodes  = 2_000_000 // with aliases expanded
	maxDepth  = 32
	maxFaults = 20 // shown at once
)

// A Document is a parsed YAML file and the faults found in it so far.
type Document struct {
	Root *yaml.Node // with aliases and merge keys resolved

	file   string
	faults []fault
}

type fault struct {
	line, column int
	text         string
}

// Parse reads one YAML document. File names it in messages.
func Parse(file string, text []byte) (*Document, error) {
	var roots []yaml.Node
	if err := yaml.Load(text, &roots, yaml.WithAllDocuments()); err != nil {
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			lines := strings.Split(string(text), "\n")
			line := min(max(syntax.Mark.Line, 1), len(lines)) // quoted, so that a tab or a no-break space shows
			return nil, fmt.Errorf("%s:%d:%d: not valid YAML: %s, in %.80q", file, line, max(syntax.Mark.Column, 1), syntax.Message, lines[line-1])
		}
		return nil, fmt.Errorf("%s: not valid YAML: %w", file, err)
	}
	roots = slices.DeleteFunc(roots, func(n yaml.Node) bool { return len(n.Content) == 0 || isNull(n.Content[0]) })
	if len(roots) == 0 {
		return nil, fmt.Errorf("%s:1:1: the file is empty", file)
	}
	d := &Document{file: file}
	if len(roots) > 1 {
		d.Errorf(roots[1].Content[0], "a second YAML document begins here; a file holds one")
	}
	budget := maxNodes
	d.Root = d.resolve(roots[0].Content[0], 0, &budget)
	return d, d.Err()
}

// resolve replaces aliases by what they name, and "<<" by the keys it merges in.
func (d *Document) resolve(n *yaml.Node, depth int, budget *int) *yaml.Node {
	if *budget--; *budget < 0 || depth > maxDepth {
		if len(d.faults) == 0 {
			d.Errorf(n, "more than %d values, or nested more than %d deep", maxNodes, maxDepth)
		}
		*budget = 0
		return n
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	for i, child := range n.Content {
		n.Content[i] = d.resolve(child, depth+1, budget)
	}
	if merged := Child(n, "<<"); merged != nil && *budget > 0 {
		n.Content = Without(n, "<<").Content
		for _, source := range Items(merged) {
			for key, value := range pairs(source) {
				if Child(n, key.Value) == nil {
					n.Content = append(n.Content, key, value)
				}
			}
		}
	}
	return n
}

// Errorf records a fault at n's place.
func (d *Document) Errorf(n *yaml.Node, format string, args ...any) {
	d.faults = append(d.faults, fault{n.Line, n.Column, fmt.Sprintf(format, args...)})
}

// Check records err, if there is one, at n's place, and reports whether all is well.
func (d *Document) Check(n *yaml.Node, err error) bool {
	if err != nil {
		d.Errorf(n, "%v", err)
	}
	return err == nil
}

// Err returns the faults so far in the file's order, a line each as file:line:column.
func (d *Document) Err() error {
	slices.SortStableFunc(d.faults, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.column, b.column), cmp.Compare(a.text, b.text))
	})
	d.faults = slices.Compact(d.faults) // a value that is read for several structs fails in each
	var errs []error
	for _, f := range d.faults[:min(len(d.faults), maxFaults)] {
		errs = append(errs, fmt.Errorf("%s:%d:%d: %s", d.file, f.line, f.column, f.text))
	}
	if more := len(d.faults) - maxFaults; more > 0 {
		errs = append(errs, fmt.Errorf("%s: and %d more", d.file, more))
	}
	return errors.Join(errs...)
}
