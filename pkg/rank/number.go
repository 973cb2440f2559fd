package rank

import (
	"encoding/json"
	"math"
)

// A Number is a float64 that JSON can always hold: infinities are "inf" and "-inf", and NaN, for a missing value, is null.
type Number float64

// MarshalJSON implements [json.Marshaler].
func (x Number) MarshalJSON() ([]byte, error) {
	switch f := float64(x); {
	case math.IsInf(f, 1):
		return []byte(`"inf"`), nil
	case math.IsInf(f, -1):
		return []byte(`"-inf"`), nil
	case math.IsNaN(f):
		return []byte("null"), nil
	}
	return json.Marshal(float64(x) + 0) // adding 0 turns −0 into 0
}

// UnmarshalJSON implements [json.Unmarshaler].
func (x *Number) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case `"inf"`:
		*x = Number(math.Inf(1))
	case `"-inf"`:
		*x = Number(math.Inf(-1))
	case "null":
		*x = Number(math.NaN())
	default:
		return json.Unmarshal(text, (*float64)(x))
	}
	return nil
}
