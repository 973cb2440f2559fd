package keys

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Decode sets the fields that the mapping n names, over what the targets (pointers
// to structs) already hold. A lone value stands for the first field. Keys in later
// are accepted and left to the caller.
func (d *Document) Decode(n *yaml.Node, later []string, targets ...any) {
	if isNull(n) {
		return
	}
	var names []string
	var fields []Field
	var values []reflect.Value
	for _, target := range targets {
		v := reflect.ValueOf(target).Elem()
		for _, f := range Fields(v.Type()) {
			names, fields, values = append(names, f.Key), append(fields, f), append(values, f.Value(v))
		}
	}
	if len(names) > 0 {
		n = Expand(n, names[0])
	}
	if n.Kind != yaml.MappingNode {
		d.Errorf(n, "expected keys and values, not %s", describe(n))
		return
	}
	seen := map[string]int{}
	for key, value := range pairs(n) {
		name, err := Match("key", key.Value, names)
		if !d.Check(key, err) {
			continue
		}
		if line, twice := seen[name]; twice {
			d.Errorf(key, "%s is given twice, first on line %d", name, line)
		}
		seen[name] = key.Line
		if !slices.Contains(later, name) {
			i := slices.Index(names, name)
			d.value(value, values[i], fields[i])
		}
	}
}

// Validate records what v's Validate method, if it has one, finds wrong. It is
// silent once there are faults within n, which would only be said again.
func (d *Document) Validate(n *yaml.Node, v any) {
	if checker, ok := v.(interface{ Validate() error }); ok && d.Clean(n) {
		d.Check(n, checker.Validate())
	}
}

// Clean reports whether n has been read whole, and no fault found within it.
func (d *Document) Clean(n *yaml.Node) bool {
	last := n
	for len(last.Content) > 0 {
		last = last.Content[len(last.Content)-1]
	}
	return d.budget >= 0 && !slices.ContainsFunc(d.faults, func(f fault) bool {
		at := []int{f.line, f.column}
		return slices.Compare(at, []int{n.Line, n.Column}) >= 0 && slices.Compare(at, []int{last.Line, last.Column}) <= 0
	})
}

func (d *Document) value(n *yaml.Node, v reflect.Value, f Field) {
	switch kind := v.Kind(); {
	case isNull(n), !d.spend(n):
	case kind == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem()) // the old value may be shared with the defaults
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		v.Set(fresh)
		d.value(n, fresh.Elem(), f)
	case kind == reflect.Struct && !isText(v.Type()):
		d.Decode(n, nil, v.Addr().Interface())
		d.Validate(n, v.Addr().Interface())
	case kind == reflect.Slice && !isText(v.Type()):
		items := Items(n)
		v.SetZero() // an empty list is nil, as a default is, so that the two hash alike
		v.Grow(len(items))
		v.SetLen(len(items))
		for i, item := range items {
			if isNull(item) {
				d.Errorf(item, "%s: an item is blank", f.Key)
			}
			d.value(item, v.Index(i), f)
		}
	case n.Kind != yaml.ScalarNode:
		d.Errorf(n, "%s: expected one value, not %s", f.Key, describe(n))
	case kind == reflect.String && n.ShortTag() == "!!binary": // as Marshal writes a path that is not UTF-8
		var text string
		d.Check(n, n.Load(&text))
		d.Check(n, setScalar(v, text, f))
	default:
		if err := setScalar(v, n.Value, f); err != nil {
			d.Errorf(n, "%s: %v", f.Key, err)
		}
	}
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "keys and values"
	case yaml.SequenceNode:
		return "a list"
	}
	return strconv.Quote(n.Value)
}

// setScalar goes by the field's type and not by YAML's guess, so that a column
// named 007 or no stays text, and 010 is ten.
func setScalar(v reflect.Value, text string, f Field) (err error) {
	if len(f.Enum) > 0 && text != "" {
		if text, err = Match("value", text, f.Enum); err != nil {
			return err
		}
	}
	switch {
	case isText(v.Type()):
		return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, Fold(text))
		if !yes && !slices.Contains([]string{"false", "no", "off"}, Fold(text)) {
			return fmt.Errorf("expected true or false, not %.80q", text)
		}
		v.SetBool(yes)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		return setNumber(v, strings.TrimSpace(text), f)
	default:
		return fmt.Errorf("an option of type %v cannot be set from a study file", v.Type())
	}
	return nil
}

func setNumber(v reflect.Value, text string, f Field) error {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Errorf("expected a number such as 20 or 0.25, not %.80q", text)
	}
	if least, err := strconv.ParseFloat(f.Min, 64); err == nil && x < least {
		return fmt.Errorf("must be at least %s, not %s", f.Min, text)
	}
	if most, err := strconv.ParseFloat(f.Max, 64); err == nil && x > most {
		return fmt.Errorf("must be at most %s, not %s", f.Max, text)
	}
	if v.CanFloat() {
		if v.OverflowFloat(x) {
			return errTooLarge
		}
		v.SetFloat(x)
		return nil
	}
	if x != math.Trunc(x) {
		return fmt.Errorf("must be a whole number, not %s", text)
	}
	if math.Abs(x) < 1<<53 {
		text = strconv.FormatFloat(x, 'f', 0, 64) // 1e3 and 20.0 are whole too
	}
	if v.CanInt() {
		i, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return errTooLarge
		}
		v.SetInt(i)
		return nil
	}
	if x < 0 {
		return fmt.Errorf("must be at least 0, not %s", text)
	}
	u, err := strconv.ParseUint(text, 10, v.Type().Bits())
	if err != nil {
		return errTooLarge
	}
	v.SetUint(u)
	return nil
}

var errTooLarge = errors.New("the number is too large")
