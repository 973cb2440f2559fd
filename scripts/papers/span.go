package main

import (
	"fmt"
	"math"
)

// A span is a closed range of accepted values.
type span struct{ low, high float64 }

func atLeast(low float64) span { return span{low, math.Inf(1)} }

func atMost(high float64) span { return span{math.Inf(-1), high} }

// around is for quantities that cannot be negative.
func around(centre, radius float64) span { return span{max(centre-radius, 0), centre + radius} }

func (s span) holds(x float64) bool { return s.low <= x && x <= s.high }

func (s span) String() string {
	switch {
	case s.low == s.high:
		return fmt.Sprintf("%.5g", s.low)
	case math.IsInf(s.high, 1):
		return fmt.Sprintf("≥ %.5g", s.low)
	case math.IsInf(s.low, -1):
		return fmt.Sprintf("≤ %.5g", s.high)
	}
	return fmt.Sprintf("%.5g–%.5g", s.low, s.high)
}
