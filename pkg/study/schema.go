package study

import (
	"maps"
	"reflect"

	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/train"
)

// Schema returns the JSON Schema of study files, with every registered method.
// It knows each key in its usual spelling only.
func Schema() map[string]any {
	custom := func(t reflect.Type) keys.Schema {
		switch t {
		case reflect.TypeFor[train.Config]():
			return keys.Schema{"$ref": "#/$defs/training"}
		case reflect.TypeFor[Method]():
			return keys.Schema{"$ref": "#/$defs/method"}
		}
		return nil
	}
	common := keys.Properties(reflect.TypeFor[Method](), custom)
	entries := []keys.Schema{{"enum": MethodNames()}}
	for _, name := range MethodNames() {
		properties := keys.Schema{}
		for key := range common {
			properties[key] = true
		}
		if options := NewMethod(name).Options; options != nil {
			maps.Copy(properties, keys.Properties(reflect.TypeOf(options).Elem(), custom))
		}
		properties["use"] = keys.Schema{"const": name}
		entry := keys.Object(properties)
		entry["required"] = []string{"use"}
		entries = append(entries, entry)
	}
	schema := keys.Object(keys.Properties(reflect.TypeFor[Study](), custom))
	maps.Copy(schema, keys.Schema{
		"$schema":  "https://json-schema.org/draft/2020-12/schema",
		"title":    "poda study",
		"required": []string{"datasets"},
		"$defs": keys.Schema{
			"method":   keys.Schema{"properties": common, "anyOf": entries},
			"training": keys.Schema{"anyOf": []keys.Schema{keys.Object(keys.Properties(reflect.TypeFor[train.Config](), custom)), {"enum": train.Algorithms()}}},
		},
	})
	return schema
}
