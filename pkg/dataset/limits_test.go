package dataset

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

func TestLimits(t *testing.T) {
	levels := lines("c,x,y\n", 50_000, func(i int) string { return fmt.Sprintf("v%d,%d,%d", i, i%7, i%2) })
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"1 1:1\n0 2000000000:1\n", Options{}, "data.csv:2: index 2000000000 is past the limit of 100000"},
		{strings.Repeat("1 100000:1\n", 3000), Options{}, "past the limit of 268435456 values"},
		{strings.Repeat(gzipped(t, "1,a"+strings.Repeat(" ", 1<<20)+"\n"), 2000), lastLabel, "expands more than 500 times"},
		{strings.Repeat(gzipped(t, strings.Repeat("0", 1<<20)), 2000), Options{}, "longer than the limit of 16 MiB"},
		{workbook(t, strings.Repeat(" ", 65<<20), ""), Options{}, "expands past the limit of 64 MiB"},
		{strings.Repeat("1,", 300_000) + "1\n", lastLabel, "columns"},
		{levels, Options{Categorical: []string{"c"}}, "data.csv:1002: column \"c\" passes the limit of 1000 levels"},
		{levels, Options{Label: []string{"c"}}, "the limit is 1000"},
	} {
		_, err := readText(t, c.options, c.text)
		wantError(t, err, c.want)
	}
	wantNote(t, mustRead(t, Options{}, levels).Facts().Notes, `column "c" (free text)`)
}

// fuzzFile checks that whatever reads can be stored, split, and streamed through its own encoder.
func fuzzFile(t *testing.T, path, content string, o Options) {
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	_, _ = ReadCells(path, o)
	table, err := Read(o, path, "")
	if err != nil {
		if !strings.HasPrefix(err.Error(), path+":") {
			t.Fatalf("the error names no file: %v", err)
		}
		return
	}
	table.Describe()
	if got := dump(roundTrip(t, table)); got != dump(table) {
		t.Fatalf("%s came back as %s", dump(table), got)
	}
	_, _ = Read(o, path, path)
	parts, err := table.Prepare(Split{}, ZScore, 0, 1)
	if err != nil {
		return
	}
	if err := parts.Encoder.Validate(); err != nil || !finite(parts.Train.X...) || !finite(parts.Train.Y...) {
		t.Fatalf("the parts are unsound (%v): %+v", err, parts.Train)
	}
	_, _ = parts.Encoder.Stream(path, Options{}, func([]float32, int) error { return nil })
}

func roundTrip(t testing.TB, table *Table) *Table {
	t.Helper()
	var blob bytes.Buffer
	if n, err := table.WriteTo(&blob); err != nil || n != int64(blob.Len()) {
		t.Fatalf("WriteTo gives %d, %v for %d bytes", n, err, blob.Len())
	}
	decoded, err := Decode(&blob)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func fuzzText(f *testing.F, o Options, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	path := save(f, "data", "")
	f.Fuzz(func(t *testing.T, content string) { fuzzFile(t, path, content, o) })
}

func FuzzDelimited(f *testing.F) {
	fuzzText(f, lastLabel, "Title\n\nx;\"a \"\"b\"\"\";y\nkg;m;\n1,5;u;a\r\n2.000,5;\"v\nw\";b\nTotal;;\n", "1 2\t3\n4 ? 5\n1 1 3\n",
		"sep=|\n# on|p|y\n1/2/2024|5%|1\n13/2/2024|7%|0\n", ",id,y\n0,1,0.5\n1,2,NaN\n2,3,1\n", "\xff\xfex\x00\t\x00y\x00\n\x00")
}

func FuzzARFF(f *testing.F) { fuzzText(f, Options{}, denseARFF, sparseARFF, keel) }

func FuzzLIBSVM(f *testing.F) {
	fuzzText(f, Options{}, "+1 1:0.5 3:2 # c\n-1\n-1 2:1e1\n", "1.5 0:1\n2.5 1:3\n")
}

func FuzzWorkbook(f *testing.F) {
	f.Add(sheetRows, sheetStyles)
	f.Add(sheetRows, `<fonts><font><b/></font></fonts><fills><fill/></fills><cellXfs><xf fontId="0" fillId="0" applyFont="1"/><xf numFmtId="14"/></cellXfs>`)
	path := save(f, "data", "")
	f.Fuzz(func(t *testing.T, rows, styles string) { fuzzFile(t, path, workbook(t, rows, styles), Options{}) })
}

func FuzzDecode(f *testing.F) {
	for _, table := range []*Table{mustRead(f, Options{Group: "g"}, "x,c,g,y\n1,u,1,a\n2,v,2,b\n,,3,a\n"), mustRead(f, Options{}, "x,y\n1,.5\n2,3\n", "x,y\n1,2\n")} {
		var blob bytes.Buffer
		_, _ = table.WriteTo(&blob)
		f.Add(blob.Bytes())
	}
	f.Fuzz(func(t *testing.T, blob []byte) {
		table, err := Decode(bytes.NewReader(blob))
		if err != nil {
			return
		}
		if _, err := table.WriteTo(io.Discard); err != nil {
			t.Fatal(err)
		}
		for _, s := range []Split{{}, {Test: 0.3, Stratify: true, Rejoin: true}, {Folds: 2}} {
			_, _ = table.Prepare(s, MinMax, 1, 1)
		}
	})
}
