package export

import (
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
)

// A table is a constant array of the C source.
type table struct {
	Type, Name, Values string
	Length             int
}

// A cLayer is a layer of the C source. Its tables' names begin with Name.
type cLayer struct {
	Name     string
	In, Out  int
	From, To string // buffers
	Act      mlp.Activation
	Sparse   bool  // each unit has a count of weights, and each weight the index of its source
	Limit    int32 // of an integer layer's sums
}

func (s *source) addFloats(name string, values []float32) {
	s.Tables = append(s.Tables, table{"float", name, floats(values), len(values)})
	s.Flash += 4 * len(values)
}

func (s *source) addIntegers(name string, values []int32) {
	kind, size := integerType(values)
	s.Tables = append(s.Tables, table{kind, name, list(values, func(v int32) string { return fmt.Sprint(v) }), len(values)})
	s.Flash += size * len(values)
}

// integerType returns the narrowest C type that holds the values, and its bytes.
func integerType(values []int32) (string, int) {
	switch low, high := slices.Min(values), slices.Max(values); {
	case low >= math.MinInt8 && high <= math.MaxInt8:
		return "int8_t", 1
	case low >= 0 && high <= math.MaxUint8:
		return "uint8_t", 1
	case low >= math.MinInt16 && high <= math.MaxInt16:
		return "int16_t", 2
	}
	return "int32_t", 4
}

func (s *source) addInputs() {
	t := tabulate(s.Inputs)
	s.addIntegers("input_features", t.features)
	s.addFloats("input_offsets", t.offsets)
	s.addFloats("input_scales", t.scales)
	if s.HasLevels = slices.Contains(t.isLevel, 1); s.HasLevels {
		s.addIntegers("input_is_level", t.isLevel)
	}
	if s.HasFills = !slices.Equal(t.fills, t.offsets); s.HasFills {
		s.addFloats("input_fills", t.fills)
	}
}

// addLayer starts a layer, and returns those of its weights that are to be stored: all, or
// only the non-zero ones if that takes fewer bytes with their indices. A weight has size bytes.
func addLayer[T int32 | float32](s *source, l cLayer, weights []T, size int) (name string, stored []T) {
	buffers, index := [2]string{"a", "b"}, len(s.Layers)
	l.Name, l.From, l.To = fmt.Sprint("layer", index+1), buffers[index%2], buffers[(index+1)%2]
	var sources []int32
	counts := make([]int32, l.Out)
	for at, w := range weights {
		if w != 0 {
			stored, sources = append(stored, w), append(sources, int32(at%l.In))
			counts[at/l.In]++
		}
	}
	if len(stored) > 0 { // C has no empty arrays
		_, sourceSize := integerType(sources)
		_, countSize := integerType(counts)
		l.Sparse = len(stored)*(size+sourceSize)+l.Out*countSize < len(weights)*size
	}
	if l.Sparse {
		s.addIntegers(l.Name+"_counts", counts)
		s.addIntegers(l.Name+"_sources", sources)
	} else {
		stored = weights
	}
	s.Layers = append(s.Layers, l)
	s.MultiplyAdds += len(stored)
	return l.Name, stored
}

func (s *source) addFloatLayer(l mlp.Layer, act mlp.Activation) {
	weights, biases := split(l)
	name, weights := addLayer(s, cLayer{In: l.In, Out: l.Out, Act: act}, weights, 4)
	s.addFloats(name+"_weights", weights)
	s.addFloats(name+"_biases", biases)
}

func (s *source) addIntLayer(l intLayer) {
	name, weights := addLayer(s, cLayer{In: l.in, Out: len(l.biases), Act: l.act, Limit: l.limit}, l.weights, 1)
	s.addIntegers(name+"_weights", weights)
	s.addIntegers(name+"_biases", l.biases)
	s.addIntegers(name+"_multipliers", l.multipliers)
	s.addIntegers(name+"_shifts", l.shifts)
}

// Has reports whether any layer has this activation.
func (s *source) Has(act mlp.Activation) bool {
	return slices.ContainsFunc(s.Layers, func(l cLayer) bool { return l.Act == act })
}
