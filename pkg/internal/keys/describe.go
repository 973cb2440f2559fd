package keys

import (
	"reflect"
	"strconv"
	"strings"
)

// A Key is a field at any depth, with its default.
type Key struct {
	Field
	Path    string // such as penalty.kind
	Default string // empty if it has none
}

// Describe lists the keys of an option struct, nested ones too, with v's values as their defaults.
func Describe(v reflect.Value) []Key {
	var list []Key
	v = reflect.Indirect(v)
	for _, f := range Fields(v.Type()) {
		key, value := Key{Field: f, Path: f.Key}, f.Value(v)
		nested := value.Kind() == reflect.Struct && !isText(f.Type)
		if !nested && !f.unset(value) {
			key.Default = text(value)
		}
		list = append(list, key)
		if nested {
			for _, inner := range Describe(value) {
				inner.Path = f.Key + "." + inner.Path
				list = append(list, inner)
			}
		}
	}
	return list
}

// Help returns the key's line of documentation, with its choices and default.
func (k Key) Help() string {
	help := k.Doc
	if len(k.Enum) > 0 {
		help += " [" + strings.Join(k.Enum, ", ") + "]"
	}
	if k.Default != "" && k.Default != "[]" {
		help += " (default " + k.Default + ")"
	}
	return help
}

// A Schema is a JSON Schema.
type Schema = map[string]any

// Properties returns the schemas of a struct type's keys. Custom gives that of a type, or nil for the usual one.
func Properties(t reflect.Type, custom func(reflect.Type) Schema) Schema {
	properties := Schema{}
	for _, f := range Fields(t) {
		s := f.schema(f.Type, custom)
		if f.Doc != "" {
			s["description"] = f.Doc
		}
		properties[f.Key] = s
	}
	return properties
}

// Object returns the schema of a mapping with no other keys than these.
func Object(properties Schema) Schema {
	return Schema{"type": "object", "properties": properties, "additionalProperties": false}
}

func (f Field) schema(t reflect.Type, custom func(reflect.Type) Schema) Schema {
	if s := custom(t); s != nil {
		return s
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return f.schema(t.Elem(), custom)
	case len(f.Enum) > 0 && kind == reflect.String:
		return Schema{"enum": f.Enum}
	case kind == reflect.String || isText(t):
		return Schema{"type": []string{"string", "number"}}
	case kind == reflect.Bool:
		return Schema{"type": "boolean"}
	case kind == reflect.Slice:
		return Schema{"anyOf": []Schema{{"type": "array", "items": f.schema(t.Elem(), custom)}, f.schema(t.Elem(), custom)}}
	case kind == reflect.Struct:
		first := Fields(t)[0]
		return Schema{"anyOf": []Schema{Object(Properties(t, custom)), first.schema(first.Type, custom)}}
	}
	s := Schema{"type": "integer"}
	if t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 {
		s["type"] = "number"
	}
	for key, bound := range map[string]string{"minimum": f.Min, "maximum": f.Max} {
		if x, err := strconv.ParseFloat(bound, 64); err == nil {
			s[key] = x
		}
	}
	return s
}
