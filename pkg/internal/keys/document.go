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
	maxNodes  = 300_000 // with aliases expanded, and again as decoded
	maxDepth  = 32
	maxFaults = 20 // shown at once
)

// A Document is a parsed YAML file and the faults found in it so far.
type Document struct {
	Root *yaml.Node // with aliases and merge keys resolved

	file   string
	faults []fault
	budget int // of nodes; below zero once it is spent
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
	d := &Document{file: file, budget: maxNodes}
	if len(roots) > 1 {
		d.Errorf(roots[1].Content[0], "a second YAML document begins here; a file holds one")
	}
	d.Root = d.resolve(roots[0].Content[0], 0)
	d.budget = maxNodes // a value that many structs inherit is decoded for each
	return d, d.Err()
}

// spend reports whether the budget has room for a node. A long text counts as several.
func (d *Document) spend(n *yaml.Node) bool {
	if cost := 1 + len(n.Value)/32; cost <= d.budget {
		d.budget -= cost
		return true
	}
	d.Errorf(n, "more than %d keys and values, counting each wherever it applies", maxNodes)
	d.budget = -1
	return false
}

// resolve replaces aliases by what they name, and "<<" by the keys it merges in.
func (d *Document) resolve(n *yaml.Node, depth int) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if depth > maxDepth {
		d.Errorf(n, "nested more than %d deep", maxDepth)
		d.budget = -1
	}
	if !d.spend(n) {
		return n
	}
	for i, child := range n.Content {
		n.Content[i] = d.resolve(child, depth+1)
	}
	if merged := Child(n, "<<"); merged != nil && d.budget >= 0 {
		merge(n, Items(merged))
	}
	return n
}

// merge gives a mapping, in place of "<<", the keys of the sources that it does not set itself.
func merge(n *yaml.Node, sources []*yaml.Node) {
	n.Content = Without(n, "<<").Content
	given := map[string]bool{}
	for key := range pairs(n) {
		given[Fold(key.Value)] = true
	}
	for _, source := range sources {
		for key, value := range pairs(source) {
			if name := Fold(key.Value); !given[name] {
				given[name], n.Content = true, append(n.Content, key, value)
			}
		}
	}
}

// Errorf records a fault at n's place, unless reading has stopped at a limit, which is then the cause.
func (d *Document) Errorf(n *yaml.Node, format string, args ...any) {
	if d.budget >= 0 {
		d.faults = append(d.faults, fault{n.Line, n.Column, fmt.Sprintf(format, args...)})
	}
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
