// Package kernel holds the inner loops of training. Each is generated from one
// description in _gen for AVX-512, AVX2 and NEON, and has a twin in plain Go.
package kernel

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// The code paths.
const (
	avx512 = "avx512"
	avx2   = "avx2"
	neon   = "neon"
	plain  = "go"
)

var path = Paths()[0]

// Paths returns the code paths that this machine can run, the fastest first.
func Paths() []string { return append(vectorPaths(), plain) }

// Use chooses the code path by name, or the fastest if name is empty.
// It must not be called while a kernel runs.
func Use(name string) error {
	paths := Paths()
	switch {
	case name == "":
		path = paths[0]
	case slices.Contains(paths, name):
		path = name
	case name == avx512 || name == avx2 || name == neon:
		return fmt.Errorf("this machine cannot run the %s code path; it has %s", name, strings.Join(paths, ", "))
	default:
		return fmt.Errorf("unknown code path %q; this machine has %s", name, strings.Join(paths, ", "))
	}
	return nil
}

// Path returns the name of the code path in use.
func Path() string { return path }

// Arithmetic names the rounding behaviour of the code path in use.
// Machines with the same name compute the same bits.
func Arithmetic() string {
	switch path {
	case avx512, avx2:
		return "avx"
	case neon:
		return neon
	}
	return plain + "-" + runtime.GOARCH
}
