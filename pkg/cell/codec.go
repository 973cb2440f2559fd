package cell

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// detailFormat is the first byte of an encoded Detail.
const detailFormat = 1

// Encode returns the detail's canonical bytes.
func (d *Detail) Encode() ([]byte, error) {
	c := codec{bytes: append(make([]byte, 0, 128+4*len(d.Net.W)+80*len(d.Steps)), detailFormat)}
	c.detail(d)
	return c.bytes, c.err
}

// DecodeDetail reads Result.Detail.
func DecodeDetail(data []byte) (*Detail, error) {
	if len(data) == 0 {
		return nil, errDamaged
	}
	if data[0] > detailFormat {
		return nil, fmt.Errorf("a cell's result has format %d, of a newer poda; this one reads format %d", data[0], detailFormat)
	}
	d, c := &Detail{Net: new(mlp.Net)}, codec{bytes: data[1:], reading: true}
	c.detail(d)
	if c.err == nil && (len(c.bytes) > 0 || d.Selected >= len(d.Steps)) {
		return nil, errDamaged
	}
	return d, c.err
}

var errDamaged = errors.New("a cell's stored result is damaged")

// A codec writes values, or reads them, so that the layout is stated once.
// Counts are varints and floats are little-endian.
type codec struct {
	bytes   []byte
	reading bool
	err     error
}

func (c *codec) detail(d *Detail) {
	c.net(d.Net)
	slice(c, &d.Steps, func(s *Step) {
		c.counts(&s.Neurons, &s.Weights, &s.Epochs)
		c.errors(&s.Before)
		c.errors(&s.After)
	})
	c.counts(&d.Selected)
	slice(c, &d.Confusion, func(n *Count) { c.counts(&n.True, &n.Predicted, &n.Rows) })
	c.encoder(&d.Encoder)
	c.floats(&d.Baseline)
	slice(c, &d.Curve, func(p *train.Point) {
		c.counts(&p.Epoch)
		c.floats(&p.Train, &p.Validation)
	})
	slice(c, &d.Sample, func(s *Sample) {
		c.float32(&s.X)
		c.float32(&s.Y)
		c.counts(&s.Class)
	})
	slice(c, &d.Path, func(n **mlp.Net) {
		if c.reading {
			*n = new(mlp.Net)
		}
		c.net(*n)
	})
}

func (c *codec) net(n *mlp.Net) {
	slice(c, &n.Sizes, func(size *int) { c.counts(size) })
	slice(c, &n.Acts, func(a *mlp.Activation) {
		name := []byte(*a)
		if c.text(&name); c.reading {
			*a = mlp.Activation(name)
		}
	})
	slice(c, &n.W, c.float32)
	slice(c, &n.Live, c.flag)
	if len(n.Acts) == 0 || len(n.Sizes) != len(n.Acts)+1 || slices.Min(n.Sizes) < 1 ||
		len(n.W) != mlp.Parameters(n.Sizes) || n.Live != nil && len(n.Live) != len(n.W) {
		c.err = errDamaged
	}
}

func (c *codec) encoder(e **dataset.Encoder) {
	var text []byte
	var err error
	if *e != nil {
		text, err = json.Marshal(*e)
	}
	if c.text(&text); c.reading && len(text) > 0 {
		err = json.Unmarshal(text, e)
	}
	c.err = errors.Join(c.err, err)
}

func (c *codec) errors(e *Errors) { c.floats(&e.Train, &e.Validation, &e.Test, &e.Loss) }

func slice[T any](c *codec, items *[]T, each func(*T)) {
	n := len(*items)
	if c.counts(&n); c.reading && n > 0 {
		if n > len(c.bytes) { // every item takes a byte at least
			c.err = errDamaged
			return
		}
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *codec) counts(values ...*int) {
	for _, v := range values {
		if !c.reading {
			c.bytes = binary.AppendUvarint(c.bytes, uint64(*v))
		} else if u, size := binary.Uvarint(c.bytes); size <= 0 || u > math.MaxInt {
			c.err = errDamaged
		} else {
			*v, c.bytes = int(u), c.bytes[size:]
		}
	}
}

func (c *codec) floats(values ...*float64) {
	for _, v := range values {
		if !c.reading {
			c.bytes = binary.LittleEndian.AppendUint64(c.bytes, math.Float64bits(*v))
		} else if b := c.take(8); b != nil {
			*v = math.Float64frombits(binary.LittleEndian.Uint64(b))
		}
	}
}

func (c *codec) float32(v *float32) {
	if !c.reading {
		c.bytes = binary.LittleEndian.AppendUint32(c.bytes, math.Float32bits(*v))
	} else if b := c.take(4); b != nil {
		*v = math.Float32frombits(binary.LittleEndian.Uint32(b))
	}
}

func (c *codec) flag(v *bool) {
	n := 0
	if *v {
		n = 1
	}
	if c.counts(&n); c.reading {
		*v = n != 0
	}
}

func (c *codec) text(v *[]byte) {
	n := len(*v)
	if c.counts(&n); c.reading {
		*v = c.take(n)
	} else {
		c.bytes = append(c.bytes, *v...)
	}
}

// take returns the next n bytes, or nil if there are fewer.
func (c *codec) take(n int) []byte {
	if n > len(c.bytes) {
		c.err = errDamaged
		return nil
	}
	head := c.bytes[:n]
	c.bytes = c.bytes[n:]
	return head
}
