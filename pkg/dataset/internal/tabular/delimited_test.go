package tabular

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func readRows(t *testing.T, content []byte, o Options) ([]Row, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path, o)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var rows []Row
	for b := new(Batch); err == nil; {
		if err = f.Next(b); err == nil {
			err = f.Each(b, func(line int, cells [][]byte) {
				row := Row{Line: line}
				for _, cell := range cells {
					row.Cells = append(row.Cells, string(cell))
				}
				rows = append(rows, row)
			})
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

// The file spans several batches, so quotes and line ends fall across their edges.
func TestCellsAndLinesAgreeWithEncodingCSV(t *testing.T) {
	pieces := []string{"a", "1", `"`, `""`, ",", ";", "\t", "\n", " ", "é", "5'3\""}
	for i, sep := range ",;\t" {
		rng := rand.New(rand.NewPCG(1, uint64(i)))
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = sep, i == 1
		for file.Len() < 5*batchBytes {
			row := []string{"1", "", "", ""}
			for j := 1; j < len(row); j++ {
				for range rng.IntN(6) {
					row[j] += pieces[rng.IntN(len(pieces))]
				}
			}
			if err := w.Write(row); err != nil {
				t.Fatal(err)
			}
			w.Flush()
		}
		got, err := readRows(t, file.Bytes(), Options{NoHeader: true})
		if err != nil {
			t.Fatal(err)
		}
		r := csv.NewReader(&file)
		r.Comma = sep
		for n := 0; ; n++ {
			want, err := r.Read()
			if err != nil {
				if n != len(got) || !errors.Is(err, io.EOF) {
					t.Fatalf("%d rows, want %d (%v)", len(got), n, err)
				}
				break
			}
			line, _ := r.FieldPos(0)
			for j := range want {
				if strings.TrimSpace(want[j]) != strings.ReplaceAll(got[n].Cells[j], "\r\n", "\n") || got[n].Line != line {
					t.Fatalf("separator %q: %s", sep, cmp.Diff(Row{line, want}, got[n]))
				}
			}
		}
	}
}

func TestSeparators(t *testing.T) {
	for text, want := range map[string][]string{
		"1,5;2,5\n3,5;4,5\n":                         {"1,5", "2,5"},
		"1,5 2,5\n3,5 4,5\n":                         {"1,5", "2,5"},
		"1,5\t2\n3,5\t4\n":                           {"1,5", "2"},
		" 47,100, 27\n  0, 89, 27\n":                 {"47", "100", "27"},
		"18.0  8  1\t\"a b\"\n15.0  8  1\t\"c\"\n":   {"18.0", "8", "1", "a b"},
		"Room 1\t2\nRoom 2\t3\n":                     {"Room 1", "2"},
		"1,a;b,2\n3,c;d,4\n":                         {"1", "a;b", "2"},
		"1|x y|2\n3|z|4\n":                           {"1", "x y", "2"},
		"2024-01-01 12:00,5\n2024-01-02 13:00,6\n":   {"2024-01-01 12:00", "5"},
		"5'3\",1\n6'1\",2\n":                         {`5'3"`, "1"},
		"\"Heroes\" by Bowie\t1\nLow by Bowie\t2\n":  {`"Heroes" by Bowie`, "1"},
		"1\t\t3\n4\t5\t6\n":                          {"1", "", "3"},
		"1 12:30 5\n2 13:30 6\n":                     {"1", "12:30", "5"},
		"sep=:\n1:2\n3:4\n":                          {"1", "2"},
		"1 234,5;7\n2 345,5;8\n":                     {"1 234,5", "7"},
		"1.5\n2.5\n":                                 {"1.5"},
		"1, \"a, b\" , 2\r\r\n3, \"c, d\" , 4\r\r\n": {"1", "a, b", "2"},
	} {
		rows, err := readRows(t, []byte(text), Options{})
		if err != nil || len(rows) != 2 || !cmp.Equal(rows[0].Cells, want) {
			t.Errorf("%q gives %#v, %v; want two rows, from %q", text, rows, err, want)
		}
	}
}
