package value

import (
	"encoding/binary"
	"math/bits"
)

// Short is Plain for the commonest cells, and false for the rest: up to eight characters after any minus sign,
// no exponent, and spare capacity to read ahead into. It works on all eight at once, with no loop to mispredict.
func Short(cell []byte, mark byte) (float64, bool) {
	const ones = 0x0101010101010101
	if len(cell) == 0 || cap(cell) < 9 {
		return 0, false
	}
	minus := 0
	if cell[0] == '-' {
		minus = 1
	}
	size := len(cell) - minus
	if size < 1 || size > 8 {
		return 0, false
	}
	// Each byte becomes its digit. The last character goes to the top byte, with leading zeros below the first.
	digits := (binary.LittleEndian.Uint64(cell[minus:minus+8]) ^ '0'*ones) << (64 - 8*size)
	others := ((digits&(0x7f*ones) + (0x80-10)*ones) | digits) & (0x80 * ones) // the top bit of each byte above 9
	decimals := 0
	if others != 0 {
		at := bits.TrailingZeros64(others) - 7
		if others&(others-1) != 0 || byte(digits>>at)^'0' != mark || mark == 0 || size == 1 {
			return 0, false
		}
		before := uint64(1)<<at - 1
		digits, decimals = digits&before<<8|digits&^(before<<8|0xff), 7-at/8
	}
	// Join neighbours into pairs, fours, and all eight.
	digits = (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	digits = (digits*100 + digits>>16) & 0x0000ffff0000ffff
	digits = (digits*10000 + digits>>32) & 0xffffffff
	return float64(1-2*minus) * float64(int64(digits)) / exactPowers[decimals], true
}
