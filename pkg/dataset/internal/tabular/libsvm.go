package tabular

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// LIBSVM rows are a label and then index:value pairs. An absent pair is 0, and # starts a comment.

func libsvmFields(line []byte) [][]byte {
	line, _, _ = bytes.Cut(line, []byte("#"))
	return bytes.Fields(line)
}

// isLIBSVM looks at the first row that is more than a label.
func isLIBSVM(head []byte) bool {
	for line := range bytes.Lines(head) {
		fields := libsvmFields(line[:min(len(line), 200)])
		if len(fields) == 0 {
			continue
		}
		if _, ok := value.Plain(fields[0], '.'); !ok {
			return false
		}
		if len(fields) > 1 {
			_, cell, err := libsvmPair(fields[1])
			_, ok := value.Plain(cell, '.')
			// 12:30 may be a time of day, but then no other pair follows it.
			return (err == nil && ok || bytes.HasPrefix(fields[1], []byte("qid:"))) &&
				(len(fields) == 2 || bytes.Contains(fields[2], []byte(":")))
		}
	}
	return false
}

func libsvmPair(field []byte) (index int, cell []byte, err error) {
	digits, cell, _ := bytes.Cut(field, []byte(":"))
	index, ok := value.Whole(string(digits))
	if !ok || len(cell) == 0 {
		return 0, nil, fmt.Errorf("%s is not a pair such as 3:0.5", Quote(string(field)))
	}
	return index, cell, nil
}

func (f *File) startLIBSVM(t *text, o Options) error {
	all, err := f.holdAll(t)
	if err != nil {
		return err
	}
	low, high, err := indexRange(all)
	if err != nil {
		return err
	}
	for _, name := range o.Names { // a column that the caller expects may be 0 in every row
		if index, ok := value.Whole(name); ok && index < MaxColumns {
			low, high = min(low, index), max(high, index)
		}
	}
	names := []string{"label"}
	f.Format, f.Columns = "LIBSVM", []Column{{Output: true}}
	for index := low; index <= high; index++ {
		names, f.Columns = append(names, strconv.Itoa(index)), append(f.Columns, Column{Type: Numeric})
	}
	zero := []byte("0")
	f.split = func(s *scanner) error {
		fields := libsvmFields(s.nextLine())
		if len(fields) == 0 {
			return nil
		}
		s.cells = append(s.cells, fields[0])
		for range high - low + 1 {
			s.cells = append(s.cells, zero)
		}
		for _, field := range fields[1:] {
			index, cell, _ := libsvmPair(field) // indexRange has checked it
			s.cells[1+index-low] = cell
		}
		return nil
	}
	return f.startDeclared(names, all)
}

// indexRange checks every pair. Indices count from 1 unless a 0 occurs.
func indexRange(all []Batch) (low, high int, err error) {
	low = 1
	for _, b := range all {
		for s := (scanner{text: b.text, line: b.line}); len(s.text) > 0; {
			line, previous := s.line, -1
			for i, field := range libsvmFields(s.nextLine()) {
				if i == 0 {
					if bytes.ContainsAny(field, ":,") {
						return 0, 0, errorAt(line, "the row starts with %s, and not with one label", Quote(string(field)))
					}
					continue
				}
				index, _, err := libsvmPair(field)
				switch {
				case err != nil:
					return 0, 0, lineError{line, err}
				case index >= MaxColumns:
					return 0, 0, errorAt(line, "index %d is past the limit of %d", index, MaxColumns-1)
				case index <= previous:
					return 0, 0, errorAt(line, "index %d follows %d; a row's indices must rise", index, previous)
				}
				low, high, previous = min(low, index), max(high, index), index
			}
		}
	}
	return low, high, nil
}
