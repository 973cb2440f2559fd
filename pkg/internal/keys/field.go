// Package keys reads and writes the option structs of a study file as YAML.
//
// A struct's tags are its schema: json gives the key, doc a line of help, and
// min, max and enum the values allowed. Unlike a YAML library's decoder, this one
// knows the place of every value, reports all faults at once, matches keys in any
// letter case and suggests the nearest one.
package keys

import (
	"encoding"
	"reflect"
	"strings"
)

// A Field is one key of an option struct.
type Field struct {
	Key, Doc string
	Min, Max string // numbers as text; empty for no bound
	Enum     []string
	Type     reflect.Type

	index     []int
	omitEmpty bool // the zero value is also the default
}

// Fields lists the keys of a struct type, those of embedded structs among them.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || key == "-" || (f.Anonymous && key == "") {
			continue
		}
		if key == "" {
			key = strings.ToLower(f.Name)
		}
		fields = append(fields, Field{
			Key: key, Doc: f.Tag.Get("doc"), Min: f.Tag.Get("min"), Max: f.Tag.Get("max"),
			Enum: strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }),
			Type: f.Type, index: f.Index, omitEmpty: options != "",
		})
	}
	return fields
}

// Value returns the field within a struct of its type.
func (f Field) Value(in reflect.Value) reflect.Value { return in.FieldByIndex(f.index) }

// isText reports whether values of t parse themselves from one scalar.
func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}
