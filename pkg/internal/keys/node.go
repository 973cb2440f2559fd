package keys

import (
	"iter"
	"slices"

	"go.yaml.in/yaml/v4"
)

// pairs yields a mapping's keys and values, and nothing for any other node.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if n == nil || n.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// isNull reports whether a value is absent or was left blank.
func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

// Child returns the value of a key in a mapping, or nil if it has none.
func Child(n *yaml.Node, key string) *yaml.Node {
	for k, value := range pairs(n) {
		if Fold(k.Value) == key && !isNull(value) {
			return value
		}
	}
	return nil
}

// Items returns a list's items. A lone value is a list of one.
func Items(n *yaml.Node) []*yaml.Node {
	switch {
	case isNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

// Without returns a copy of a mapping that lacks the keys, and any other node as it is.
func Without(n *yaml.Node, keys ...string) *yaml.Node { return filter(n, keys, false) }

// Only returns a copy of a mapping that has no other keys, and any other node as it is.
func Only(n *yaml.Node, keys ...string) *yaml.Node { return filter(n, keys, true) }

func filter(n *yaml.Node, keys []string, keep bool) *yaml.Node {
	if n == nil || n.Kind != yaml.MappingNode {
		return n
	}
	rest := *n
	rest.Content = nil
	for key, value := range pairs(n) {
		if slices.Contains(keys, Fold(key.Value)) == keep {
			rest.Content = append(rest.Content, key, value)
		}
	}
	return &rest
}

// Expand turns the short form of a mapping, a lone value, into {key: value}.
func Expand(n *yaml.Node, key string) *yaml.Node {
	if isNull(n) || n.Kind != yaml.ScalarNode {
		return n
	}
	name := &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: n.Line, Column: n.Column}
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{name, n}, Line: n.Line, Column: n.Column}
}
