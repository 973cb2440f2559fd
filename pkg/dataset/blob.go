package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// A stored table is the magic, then little-endian: the version and the layout's length as uint32,
// the layout as JSON, and the cells, classes or targets, and groups at four bytes each.
const (
	blobMagic   = "poda-table\n"
	blobVersion = 1
	blobPiece   = 1 << 16 // values converted at a time
)

// WriteTo stores the table. The bytes depend only on its columns and values, not on where or how they were saved.
func (t *Table) WriteTo(w io.Writer) (int64, error) {
	head, err := json.Marshal(t.layout)
	if err != nil {
		return 0, err
	}
	buf := binary.LittleEndian.AppendUint32([]byte(blobMagic), blobVersion)
	buf = binary.LittleEndian.AppendUint32(buf, uint32(len(head)))
	out := &countingWriter{w: w}
	out.write(append(buf, head...))
	writeValues(out, t.cells)
	writeValues(out, t.class)
	writeValues(out, t.targets)
	writeValues(out, t.group)
	return out.n, out.err
}

// countingWriter keeps the first error.
type countingWriter struct {
	w   io.Writer
	n   int64
	err error
}

func (c *countingWriter) write(p []byte) {
	if c.err == nil {
		var n int
		n, c.err = c.w.Write(p)
		c.n += int64(n)
	}
}

func writeValues[T float32 | int32](out *countingWriter, values []T) {
	var buf []byte
	for piece := range slices.Chunk(values, blobPiece) {
		buf, _ = binary.Append(buf[:0], binary.LittleEndian, piece) // cannot fail for these types
		out.write(buf)
	}
}

// Decode reads a table that WriteTo stored.
func Decode(r io.Reader) (*Table, error) {
	t, err := decode(bufio.NewReader(r))
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, fmt.Errorf("stored table: %w", err)
	}
	return t, nil
}

func decode(r io.Reader) (*Table, error) {
	t := new(Table)
	err := t.readLayout(r)
	if err != nil {
		return nil, err
	}
	t.features = usedColumns(t.Columns)
	if t.cells, err = readValues[float32](r, t.Rows*len(t.features)); err != nil {
		return nil, err
	}
	if len(t.Classes) > 0 {
		t.class, err = readValues[int32](r, t.Rows)
	} else {
		t.targets, err = readValues[float32](r, t.Rows*len(t.Targets))
	}
	if err == nil && t.Grouped {
		t.group, err = readValues[int32](r, t.Rows)
	}
	if err != nil {
		return nil, err
	}
	if !t.valuesInRange() {
		return nil, errors.New("a value is out of range")
	}
	return t, t.finish(!t.Whole)
}

func (l *layout) readLayout(r io.Reader) error {
	var start struct {
		Magic         [len(blobMagic)]byte
		Version, Size uint32
	}
	if err := binary.Read(r, binary.LittleEndian, &start); err != nil {
		return err
	}
	if string(start.Magic[:]) != blobMagic {
		return errors.New("these bytes are not a table")
	}
	if start.Version != blobVersion {
		return fmt.Errorf("format %d is not the %d that this poda reads; upgrade poda", start.Version, blobVersion)
	}
	var head bytes.Buffer
	if _, err := io.CopyN(&head, r, int64(start.Size)); err != nil {
		return err
	}
	if err := json.Unmarshal(head.Bytes(), l); err != nil {
		return err
	}
	if err := checkColumns(l.Columns); err != nil {
		return err
	}
	if l.TestRows < 0 || l.Rows <= l.TestRows || (len(l.Classes) > 0) == (len(l.Targets) > 0) ||
		len(l.Classes) > MaxClasses || l.Single && len(l.Classes) != 2 {
		return errors.New("its sizes contradict each other")
	}
	return checkSize(l.Rows, countInputs(l.Columns), len(l.Targets))
}

// readValues lets memory grow with the bytes that arrive, so that a false count costs nothing.
func readValues[T float32 | int32](r io.Reader, n int) ([]T, error) {
	values := make([]T, 0, min(n, blobPiece))
	buf := make([]byte, 4*min(n, blobPiece))
	for len(values) < n {
		count := min(n-len(values), blobPiece)
		if _, err := io.ReadFull(r, buf[:4*count]); err != nil {
			return nil, err
		}
		if len(values) == cap(values) {
			values = append(make([]T, 0, min(n, 16*len(values))), values...)
		}
		values = values[:len(values)+count]
		if _, err := binary.Decode(buf, binary.LittleEndian, values[len(values)-count:]); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (t *Table) valuesInRange() bool {
	for i := range t.Rows {
		for j, v := range t.row(i) {
			c := &t.Columns[t.features[j]]
			if c.Kind == Category && (v < 0 || v >= float32(len(c.Levels))) || v > maxMagnitude || v < -maxMagnitude {
				return false
			}
		}
	}
	return !slices.ContainsFunc(t.class, func(c int32) bool { return c < 0 || int(c) >= len(t.Classes) }) &&
		!slices.ContainsFunc(t.group, func(g int32) bool { return g < 0 || int(g) >= t.Rows }) &&
		!slices.ContainsFunc(t.targets, func(v float32) bool { return isMissing(v) || math.Abs(float64(v)) > float64(float32(maxMagnitude)) })
}
