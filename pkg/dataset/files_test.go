package dataset

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// save writes a file into a new folder.
func save[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// readText reads a training file's content, and then a test file's if there is one.
func readText(t testing.TB, o Options, content ...string) (*Table, error) {
	t.Helper()
	test := ""
	if len(content) > 1 {
		test = save(t, "test.csv", content[1])
	}
	return Read(o, save(t, "data.csv", content[0]), test)
}

func mustRead(t testing.TB, o Options, content ...string) *Table {
	t.Helper()
	table, err := readText(t, o, content...)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// dump writes a table's used values and labels, as in "1 a > yes; 2 ? > no".
func dump(t *Table) string {
	rows := make([]string, t.Rows)
	for i := range rows {
		var cells []string
		for j, cell := range t.rawRow(i) {
			if t.Columns[j].Used() {
				cells = append(cells, cmp.Or(cell, "?"))
			}
		}
		cells = append(cells, ">")
		if t.class != nil {
			cells = append(cells, t.Classes[t.class[i]])
		}
		for _, v := range t.target(i) {
			cells = append(cells, value.Format(v))
		}
		rows[i] = strings.Join(cells, " ")
	}
	return strings.Join(rows, "; ")
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v; want %q in it", err, part)
		}
	}
}

func wantNote(t testing.TB, notes []string, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(notes, "\n"), part) {
		t.Errorf("the notes are %q; want %q in them", notes, part)
	}
}

// lines joins row(0) to row(n-1) under a header.
func lines(header string, n int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range n {
		text.WriteString(row(i) + "\n")
	}
	return text.String()
}

func gzipped(t testing.TB, content string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.WriteString(w, content); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// workbook packs one sheet's rows and the styles, given as XML, into the least that is an xlsx file.
func workbook(t testing.TB, rows, styles string) string {
	t.Helper()
	const (
		main      = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		relation  = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		relations = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	)
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`},
		{"_rels/.rels", relations + `<Relationship Id="a" Type="` + relation + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/_rels/workbook.xml.rels", relations + `<Relationship Id="b" Type="` + relation + `/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook ` + main + ` xmlns:r="` + relation + `"><sheets><sheet name="Data" sheetId="1" r:id="b"/></sheets></workbook>`},
		{"xl/styles.xml", `<styleSheet ` + main + `>` + styles + `</styleSheet>`},
		{"xl/sharedStrings.xml", `<sst ` + main + `><si><t>x</t></si><si><t>class</t></si></sst>`},
		{"xl/worksheets/sheet1.xml", `<worksheet ` + main + `><sheetData>` + rows + `</sheetData></worksheet>`},
	} {
		header := &zip.FileHeader{Name: part[0]}
		if len(part[1]) > 1<<20 { // setting up compression would slow fuzzing down
			header.Method = zip.Deflate
		}
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = io.WriteString(w, part[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

const (
	sheetRows = `<row r="1"><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>` +
		`<row r="2"><c r="A2" s="1"><v>45323.5</v></c><c r="B2" t="b"><v>1</v></c></row>` +
		`<row r="4"><c r="A4" s="1"><v>45324</v></c><c r="B4" t="inlineStr"><is><t>false</t></is></c></row>`
	sheetStyles = `<numFmts><numFmt numFmtId="164" formatCode="d/m"/></numFmts><cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs>`
)

// rawRow gives row i as text, with one cell for each column of the file. A date is days since 1970.
// Missing values, the label and unused columns are "".
func (t *Table) rawRow(i int) []string {
	cells := make([]string, len(t.Columns))
	for k, v := range t.row(i) {
		switch j := t.features[k]; {
		case isMissing(v):
		case t.Columns[j].Kind == Category:
			cells[j] = t.Columns[j].Levels[int(v)]
		default:
			cells[j] = value.Format(v)
		}
	}
	return cells
}
