package cell

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"sync"
)

// selfTest sums up the rounding of the Go code around the kernels. That depends on the
// processor (math.Exp fuses multiplies and adds where it can) and on the build (GOAMD64=v3
// fuses them everywhere), so one code path does not ensure one answer.
var selfTest = sync.OnceValue(func() string {
	var bits []byte
	for i := 1; i <= 100; i++ {
		x := float64(i) / 7
		y := float32(x)
		for _, v := range []float64{math.Exp(-x), math.Log(x), math.Tanh(x / 9), math.Pow(x, 0.3), x*x + x, float64(y*y + y)} {
			bits = binary.LittleEndian.AppendUint64(bits, math.Float64bits(v))
		}
	}
	return fmt.Sprintf("%04x", uint16(crc32.ChecksumIEEE(bits)))
})
