package dataset

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Read reads a data file, and a file of test rows unless test is "".
func Read(o Options, train, test string) (*Table, error) {
	t := new(Table)
	var labels []string
	for _, path := range []string{train, test} {
		if path == "" {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		t.facts.Checksums = append(t.facts.Checksums, fmt.Sprintf("%x", sha256.Sum256(text)))
		before := len(labels)
		for n, line := range strings.Split(string(text), "\n") {
			cells := strings.Fields(strings.ReplaceAll(line, ",", " "))
			if len(cells) == 0 {
				continue
			}
			if t.Columns == nil {
				t.Columns = Identity(len(cells)).Columns
				_, err := strconv.ParseFloat(cells[1%len(cells)], 32)
				t.Header = err != nil
				at := slices.Index(cells, strings.Join(o.Label, ""))
				if slices.Equal(o.Label, []string{"last"}) {
					at = len(cells) - 1
				} else if slices.Equal(o.Label, []string{"first"}) {
					at = 0
				} else if at < 0 || !t.Header {
					return nil, fmt.Errorf("%s: label must be first, last or a column's name", path)
				}
				t.Columns[at].Kind = Label
			}
			if t.Header && n == 0 {
				continue
			}
			if len(cells) != len(t.Columns) {
				return nil, fmt.Errorf("%s:%d: %d cells, where the table has %d", path, n+1, len(cells), len(t.Columns))
			}
			for j, cell := range cells {
				if t.Columns[j].Kind == Label {
					labels = append(labels, cell)
					continue
				}
				v, err := strconv.ParseFloat(cell, 32)
				if err != nil || !finite(float32(v)) {
					return nil, fmt.Errorf("%s:%d: %q is not a number", path, n+1, cell)
				}
				t.cells = append(t.cells, float32(v))
			}
		}
		if before > 0 {
			t.TestRows = len(labels) - before
		}
	}
	t.Rows, t.Classes = len(labels), slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(t.Classes) < 2 {
		return nil, fmt.Errorf("%s: the label has only one class", train)
	}
	for _, label := range labels {
		t.class = append(t.class, int32(slices.Index(t.Classes, label)))
	}
	return t, t.finish(true)
}
