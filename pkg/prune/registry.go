package prune

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// An Entry describes a method that studies can name.
type Entry struct {
	Name, Doc string
	Grain     Grain
	New       func() any // returns a pointer to the method's options, with their defaults
	Builtin   bool       // false for a method that a user's program registered
	Fresh     bool       // the method ignores the base net, so Job.Net may be nil
	Karnin    bool       // the method needs Job.Start and Job.Karnin

	// copyOf returns a pointer to a copy of the options, in which a method may keep its state.
	copyOf func(options any) (any, bool)
}

var registry = map[string]*Entry{}

// Register adds a method that studies can name. Call it before the program reads a study.
//
// defaults is a struct whose exported fields are the method's options, with json and doc
// tags. A pointer to it must be a Criterion or a Method, and may be a Checker.
// Each path works on its own copy. Register panics if the name is taken or the type unfit.
func Register[T any](name, doc string, grain Grain, defaults T) {
	register(name, doc, grain, defaults).Builtin = false
}

var methodName = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

func register[T any](name, doc string, grain Grain, defaults T) *Entry {
	if _, taken := registry[name]; taken || name == "control" || !methodName.MatchString(name) {
		panic(fmt.Sprintf("prune: the name %q is taken, or is not lower-case letters, digits and hyphens", name))
	}
	switch any(&defaults).(type) {
	case Method, Criterion:
	default:
		panic(fmt.Sprintf("prune: %T is neither a Criterion nor a Method", defaults))
	}
	registry[name] = &Entry{
		Name: name, Doc: doc, Grain: grain, Builtin: true,
		New: func() any { return new(defaults) },
		copyOf: func(options any) (any, bool) {
			switch options := options.(type) {
			case nil:
				return new(defaults), true
			case *T:
				return new(*options), true
			case T:
				return &options, true
			}
			return nil, false
		},
	}
	return registry[name]
}

// Lookup returns the method of this name, in any letter case.
func Lookup(name string) (Entry, bool) {
	entry, ok := registry[strings.ToLower(name)]
	if !ok {
		return Entry{}, false
	}
	return *entry, true
}

// Entries returns all methods, sorted by name.
func Entries() []Entry {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(registry)) {
		entries = append(entries, *registry[name])
	}
	return entries
}

// A Shape is what is known of a job before any training.
type Shape struct {
	Sizes                     []int
	Acts                      []mlp.Activation
	TrainRows, ValidationRows int
}

// A Checker is a method that does not suit every job.
type Checker interface {
	// Check returns the reason, and an alternative, if the method cannot run on this shape.
	Check(s Shape) error
}

// Check reports why a method cannot run on a net of these sizes. It allocates nothing large.
// options are as Entry.New returns them, or nil for the defaults.
func Check(name string, options any, sizes []int, acts []mlp.Activation, trainRows, validationRows int) error {
	entry, options, err := instantiate(name, options)
	if err != nil {
		return err
	}
	if entry.Grain == Neurons && !entry.Fresh && len(sizes) < 3 {
		return fmt.Errorf("%s removes hidden neurons and this net has none; use a method that removes weights, such as magnitude", entry.Name)
	}
	if checker, ok := options.(Checker); ok {
		if err := checker.Check(Shape{sizes, acts, trainRows, validationRows}); err != nil {
			return fmt.Errorf("%s %w", entry.Name, err)
		}
	}
	return nil
}

// Memory returns about how many bytes a method needs for a net of these sizes, beside those of training.
func Memory(name string, options any, sizes []int) int64 {
	const perWeight = 48 // a few nets, the scores and their order
	bytes := perWeight * int64(mlp.Parameters(sizes))
	if _, private, err := instantiate(name, options); err == nil {
		if hungry, ok := private.(interface{ memory(sizes []int) int64 }); ok {
			bytes += hungry.memory(sizes)
		}
	}
	return bytes
}

// instantiate returns a method's entry, and a private copy of its options.
func instantiate(name string, options any) (Entry, any, error) {
	entry, ok := Lookup(name)
	if !ok {
		return entry, nil, fmt.Errorf("unknown method %q", name)
	}
	private, ok := entry.copyOf(options)
	if !ok {
		return entry, nil, fmt.Errorf("the options of %s are a %T, not a %T", entry.Name, entry.New(), options)
	}
	if chooser, ok := private.(interface{ grain() Grain }); ok {
		entry.Grain = chooser.grain()
	}
	return entry, private, nil
}
