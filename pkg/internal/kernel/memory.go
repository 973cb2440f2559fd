package kernel

import (
	"iter"
	"unsafe"
)

// Float is the element type of a matrix.
type Float interface{ float32 | float64 }

// Pad rounds n up to a multiple of 16, the widest vector in float32 values.
func Pad(n int) int { return (n + 15) &^ 15 }

// Floats returns n zeros that start on a cache line, with room for Pad(n).
func Floats[T Float](n int) []T { return aligned(make([]T, Pad(n)+16))[:n:Pad(n)] }

// aligned drops the fewer than 16 values of s that come before a cache line.
func aligned[T Float](s []T) []T {
	return s[-uintptr(unsafe.Pointer(&s[0]))%64/unsafe.Sizeof(s[0]):]
}

// Resize returns n values on a cache line, reusing s and what it holds if it has room.
func Resize[T Float](s []T, n int) []T {
	if Pad(n) > cap(s) {
		return Floats[T](n)
	}
	return s[:n]
}

// mostElements bounds one call into assembly, which Go cannot preempt, to well under a millisecond.
const mostElements = 1 << 16

// spans cuts [0, n) into pieces of at most size.
func spans(n, size int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n; from += size {
			if !yield(from, min(from+size, n)) {
				return
			}
		}
	}
}
