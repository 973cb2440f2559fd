package onnx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/poda-mlp/poda/pkg/internal/onnxpb"
)

// A tensor is a constant of the graph: numbers, or texts.
type tensor struct {
	dims    []int64
	numbers []float64
	texts   []string
}

// elements returns the product of dims, or -1 if that is negative or too large.
func elements(dims []int64) int {
	count := int64(1)
	for _, dim := range dims {
		if dim < 0 || dim > maxValues || count*dim > maxValues {
			return -1
		}
		count *= dim
	}
	return int(count)
}

func (g *graph) readTensor(t *onnxpb.Tensor) (*tensor, error) {
	count := elements(t.GetDims())
	if err := g.spend(count); err != nil {
		return nil, err
	}
	raw := t.GetRawData()
	if len(t.GetExternalData()) > 0 {
		var err error
		if raw, err = readExternal(g.folder, t.GetExternalData(), 8*int64(count)); err != nil {
			return nil, err
		}
	}
	out := &tensor{dims: t.GetDims()}
	switch t.GetDataType() {
	case onnxpb.Float:
		out.numbers = widen(t.GetFloatData(), raw)
	case onnxpb.Double:
		out.numbers = widen(t.GetDoubleData(), raw)
	case onnxpb.Int32:
		out.numbers = widen(t.GetInt32Data(), raw)
	case onnxpb.Int64:
		out.numbers = widen(t.GetInt64Data(), raw)
	case onnxpb.Bool:
		out.numbers = append(widen(t.GetInt32Data(), nil), widen([]uint8(nil), raw)...)
	case onnxpb.String:
		for _, text := range t.GetStringData() {
			out.texts = append(out.texts, string(text))
		}
	default:
		return nil, fmt.Errorf("its element type (%d) is not supported; export the model as float32", t.GetDataType())
	}
	if got := len(out.numbers) + len(out.texts); got != count {
		return nil, fmt.Errorf("it holds %d values, but its shape is %v", got, out.dims)
	}
	return out, nil
}

// widen returns a tensor's values, which are either listed or packed in raw.
func widen[T uint8 | int32 | int64 | float32 | float64](listed []T, raw []byte) []float64 {
	if len(raw) > 0 {
		listed = make([]T, len(raw)/binary.Size(T(0)))
		_, _ = binary.Decode(raw, binary.LittleEndian, listed) // listed was sized to fit
	}
	values := make([]float64, len(listed))
	for i, value := range listed {
		values[i] = float64(value)
	}
	return values
}

// readExternal reads weights kept in a file beside the model, as PyTorch keeps
// them. A model cannot name a file outside its own folder.
func readExternal(folder string, entries []*onnxpb.Entry, limit int64) ([]byte, error) {
	fields := map[string]string{"offset": "0", "length": strconv.FormatInt(math.MaxInt32, 10)}
	for _, entry := range entries {
		fields[entry.GetKey()] = entry.GetValue()
	}
	offset, badOffset := strconv.ParseUint(fields["offset"], 10, 62)
	length, badLength := strconv.ParseUint(fields["length"], 10, 62)
	if err := errors.Join(badOffset, badLength); err != nil {
		return nil, err
	}
	file, err := os.OpenInRoot(folder, fields["location"])
	if err != nil {
		return nil, fmt.Errorf("its values are in %q, which must lie beside the model: %w", fields["location"], err)
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, int64(offset), min(int64(length), limit)))
}

// labels returns the values as the names of classes.
func (t *tensor) labels() []string {
	names := t.texts
	for _, number := range t.numbers {
		names = append(names, strconv.FormatFloat(number, 'f', -1, 64))
	}
	return names
}
