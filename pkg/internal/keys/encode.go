package keys

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"
)

// Marshal writes an option struct as YAML that Decode reads back to the same values.
func Marshal(v any) ([]byte, error) {
	return yaml.Dump(encode(reflect.ValueOf(v)), yaml.WithLineWidth(-1), yaml.WithCompactSeqIndent(false))
}

// text returns a value as it is written in a study file, on one line.
func text(v reflect.Value) string {
	n := encode(v)
	if n == nil {
		return ""
	}
	if n.Kind == yaml.ScalarNode {
		return n.Value
	}
	n.Style = yaml.FlowStyle
	line, _ := yaml.Dump(n, yaml.WithLineWidth(-1)) // nodes made by encode are valid
	return string(line[:len(line)-1])
}

// Inliner is an option struct with more keys than its own: those of the struct that Inline points to.
type Inliner interface{ Inline() any }

// encode returns nil for a nil pointer.
func encode(v reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	if m, ok := v.Interface().(encoding.TextMarshaler); ok {
		text, _ := m.MarshalText() // a failure leaves a blank, which keeps the default
		return &yaml.Node{Kind: yaml.ScalarNode, Value: string(text)}
	}
	switch v.Kind() {
	case reflect.Struct:
		return encodeStruct(v, Fields(v.Type()))
	case reflect.Slice:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			n.Content = append(n.Content, encode(v.Index(i)))
		}
		if !slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return item.Kind == yaml.MappingNode }) {
			n.Style = yaml.FlowStyle
		}
		return n
	case reflect.String:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v.String()}
	case reflect.Float32, reflect.Float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v.Interface())}
}

func encodeStruct(v reflect.Value, fields []Field) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, f := range fields {
		field := f.Value(v)
		if value := encode(field); value != nil && !f.unset(field) {
			n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: f.Key}, value)
		}
	}
	if inliner, ok := v.Interface().(Inliner); ok && inliner.Inline() != nil {
		// These may be a user's, tagged omitempty although a zero overrides their default.
		inline := reflect.ValueOf(inliner.Inline()).Elem()
		fields := Fields(inline.Type())
		for i := range fields {
			fields[i].omitEmpty = false
		}
		n.Content = append(n.Content, encodeStruct(inline, fields).Content...)
	}
	return n
}

// unset reports whether a value only says that its key was left out. False may override an inherited true.
func (f Field) unset(v reflect.Value) bool {
	least, _ := strconv.ParseFloat(f.Min, 64)
	return v.IsZero() && v.Kind() != reflect.Bool && (f.omitEmpty || least > 0)
}
