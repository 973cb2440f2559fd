package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// Version is the version of model.json that Encode writes, and the newest that Decode reads.
const Version = 1

const (
	format       = "poda-model"
	maxFileBytes = 256 << 20
)

type stamp struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

type file struct {
	stamp
	Encoder *dataset.Encoder `json:"encoder"`
	Test    *Test            `json:"test,omitempty"`
	Layers  []layer          `json:"layers,omitempty"`
}

type layer struct {
	Activation mlp.Activation `json:"activation"`
	Units      [][]weight     `json:"units"` // each unit's weights, the bias last
}

// A weight refuses null, which a plain float32 would take for 0.
type weight float32

func (w *weight) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 32)
	if err != nil {
		return fmt.Errorf("the weight %.40s is not a finite number", text)
	}
	*w = weight(value)
	return nil
}

// Encode returns the model as JSON. Equal models give equal bytes, and Decode
// gives back every weight exactly.
func (m *Model) Encode() ([]byte, error) {
	if err := m.Validate(); err != nil {
		return nil, fmt.Errorf("cannot write the model: %w", err)
	}
	head, err := json.MarshalIndent(file{stamp: stamp{format, Version}, Encoder: m.Encoder, Test: m.Test}, "", "  ")
	if err != nil {
		return nil, err
	}
	text := append(make([]byte, 0, len(head)+14*len(m.Net.W)+256), bytes.TrimSuffix(head, []byte("\n}"))...)
	text = append(text, ",\n  \"layers\": ["...)
	for i, act := range m.Net.Acts {
		text = fmt.Appendf(text, "\n    {\"activation\": %q, \"units\": [", act)
		l := m.Net.Layer(i)
		for j := range l.Out {
			text = append(text, "\n      ["...)
			for _, w := range l.Row(j) {
				text = append(strconv.AppendFloat(text, float64(w+0), 'g', -1, 32), ',') // -0 + 0 is 0
			}
			text = closeList(text, "],")
		}
		text = closeList(text, "\n    ]},")
	}
	return closeList(text, "\n  ]\n}\n"), nil
}

// closeList puts end in the place of the comma after a list's last item.
func closeList(text []byte, end string) []byte { return append(text[:len(text)-1], end...) }

// Save writes the model to a file.
func (m *Model) Save(path string) error {
	text, err := m.Encode()
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o666)
}

// Load reads a model.json.
func Load(path string) (*Model, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	m, err := Decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// ErrNotModel is Decode's answer to a file of some other kind.
var ErrNotModel = errors.New("not a poda model")

// Decode is the inverse of Encode. It refuses a damaged model, or one of a newer version.
func Decode(text []byte) (*Model, error) {
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if !bytes.Contains(text, []byte(strconv.Quote(format))) {
		return nil, ErrNotModel
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("larger than the limit of %d MiB", maxFileBytes>>20)
	}
	var s stamp
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, damaged(text, err)
	}
	switch {
	case s.Format != format:
		return nil, ErrNotModel
	case s.Version > Version:
		return nil, fmt.Errorf("the model's format is version %d, newer than this poda's %d; upgrade poda", s.Version, Version)
	case s.Version < 1:
		return nil, damaged(text, errors.New("it states no version"))
	}
	var f file
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&f); err != nil {
		return nil, damaged(text, err)
	}
	m, err := f.model()
	if err != nil {
		return nil, damaged(text, err)
	}
	return m, nil
}

func damaged(text []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return fmt.Errorf("the model is damaged: %w", err)
}

func (f *file) model() (*Model, error) {
	n := &mlp.Net{}
	for i, l := range f.Layers {
		if len(l.Units) == 0 || len(l.Units[0]) == 0 {
			return nil, fmt.Errorf("layer %d is empty", i+1)
		}
		if i == 0 {
			n.Sizes = []int{len(l.Units[0]) - 1}
		}
		for j, unit := range l.Units {
			if len(unit) != n.Sizes[i]+1 {
				return nil, fmt.Errorf("unit %d of layer %d has %d weights where %d are due", j+1, i+1, len(unit), n.Sizes[i]+1)
			}
			for _, w := range unit {
				n.W = append(n.W, float32(w))
			}
		}
		n.Sizes, n.Acts = append(n.Sizes, len(l.Units)), append(n.Acts, l.Activation)
	}
	m := &Model{Encoder: f.Encoder, Net: n, Test: f.Test}
	return m, m.Validate()
}
