package value

import (
	"math"
	"strconv"
)

// Plain reads a sign, digits, at most one decimal mark and an exponent. With mark 0 it takes no fraction.
// The result is within a few float64 roundings of the exact value, which is ample for float32.
func Plain[T string | []byte](cell T, mark byte) (float64, bool) {
	const room = math.MaxInt64/10 - 9 // a mantissa below this takes another digit
	if len(cell) == 0 {
		return 0, false
	}
	i := 0
	if cell[0] == '-' { // so plain that it compiles to no branch, which would be guessed wrong half the time
		i = 1
	}
	sign := float64(1 - 2*i)
	if cell[0] == '+' {
		i = 1
	}
	var mantissa int64
	exponent, start := 0, i
	for ; i < len(cell) && cell[i]-'0' <= 9; i++ {
		if mantissa < room {
			mantissa = mantissa*10 + int64(cell[i]-'0')
		} else {
			exponent++
		}
	}
	if i < len(cell) && cell[i] == mark && mark != 0 {
		start++
		for i++; i < len(cell) && cell[i]-'0' <= 9; i++ {
			if mantissa < room {
				mantissa = mantissa*10 + int64(cell[i]-'0')
				exponent--
			}
		}
	}
	if i == start {
		return 0, false
	}
	if i < len(cell) {
		written, ok := exponentOf(cell[i:])
		if !ok {
			return 0, false
		}
		exponent += written
	}
	switch {
	case exponent <= 0 && -exponent < len(exactPowers):
		return sign * float64(mantissa) / exactPowers[-exponent], true
	case mantissa == 0:
		return 0, true
	}
	return sign * float64(mantissa) * math.Pow10(exponent), true
}

var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// exponentOf reads text such as e-05.
func exponentOf[T string | []byte](text T) (int, bool) {
	if len(text) < 2 || len(text) > len("e-0308") || text[0]|0x20 != 'e' {
		return 0, false
	}
	n, err := strconv.Atoi(string(text[1:]))
	return n, err == nil
}

// Format writes v with the fewest digits that Plain reads back as v.
func Format(v float32) string { return strconv.FormatFloat(float64(v), 'f', -1, 32) }
