package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

var lastLabel = Options{Label: []string{"last"}}

func TestSavedFormsReadAlike(t *testing.T) {
	const (
		header = "city,amount,share,class\n"
		body   = "São Paulo,1234.5,0.25,good\nLima,-7.5,0.5,very bad\nLima,22000,0.125,good\nSão Paulo,,0.75,very bad\n"
		clean  = header + body
		want   = "São Paulo 1234.5 0.25 > good; Lima -7.5 0.5 > very bad; Lima 22000 0.125 > good; São Paulo ? 0.75 > very bad"
	)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	for name, text := range map[string]string{
		"clean":               clean,
		"BOM and CRLF":        "\ufeff" + swap("\n", "\r\n"),
		"old Mac":             swap("\n", "\r"),
		"Excel's UTF-16":      utf16,
		"gzip":                gzipped(t, clean),
		"two gzip members":    gzipped(t, header) + gzipped(t, body),
		"no last line end":    strings.TrimSpace(clean),
		"sep line":            "sep=;\r\n" + swap(",", ";"),
		"decimal commas":      swap(",", ";", ".", ","),
		"quoted commas":       swap("1234.5", `"1234,5"`, "-7.5", `"-7,5"`, "0.25", `"0,25"`, "0.5", `"0,5"`, "0.125", `"0,125"`, "0.75", `"0,75"`),
		"thousands points":    swap("1234.5", "1.234,5", "22000", "22.000", ",", ";", ".", ","),
		"thousands commas":    swap("1234.5", `"1,234.5"`, "22000", `"22,000"`),
		"thousands spaces":    swap("1234.5", "1\u202f234.5", "22000", "22\u00a0000"),
		"accounting":          swap("1234.5", `"$1,234.50"`, "-7.5", "($7.50)", "22000", "$22000"),
		"percent":             swap("0.25", "25%", "0.5", "50 %", "0.125", "12.5%", "0.75", "75%"),
		"units":               swap("1234.5", "1234.5 kg", "-7.5", "-7.5 kg", "22000", "22000kg"),
		"exponents":           swap("22000", "2.2E+04", "0.25", "2.5e-1"),
		"decomposed accents":  swap("São Paulo,1", "Sa\u0303o\u00a0Paulo,1"),
		"padding":             swap(",", " , "),
		"all quoted":          `"` + strings.TrimSuffix(swap(",", `","`, "\n", "\"\n\""), `"`),
		"NA":                  swap(",,", ",NA,"),
		"question mark":       swap(",,", ",?,"),
		"trailing separators": swap("\n", ",\n"),
		"offset":              ",,,,\n," + swap("\n", "\n,"),
		"empty rows":          header + "\n  \n" + body + ",,,\n\n",
		"title":               "Sales, by city\n\n" + clean,
		"padded title":        "Sales report,,,\n,,,\n" + clean,
		"export details":      "Exported by:,Accounts,,\nRows:,4,,\n" + clean,
		"comments":            "# made by a script\n# version 2\n" + clean,
		"numpy's header":      "# " + clean,
		"group names":         "Place,Figures,Figures,\n" + clean,
		"row of units":        header + ",EUR,of 1,\n" + body,
		"totals":              clean + "Total,23227,1.625,\n",
		"totals and mean":     clean + "Total,23227,1.625,4\nAverage:,7742.33,0.4,1\n",
		"bare sums":           clean + ",23227,1.625,\n",
		"pandas' index":       "," + header + lines("", 4, func(i int) string { return fmt.Sprint(7*i%5, ",", strings.Split(body, "\n")[i]) }),
		"unlabelled row":      clean + "Quito,3,0.5,\n",
	} {
		table, err := readText(t, Options{}, text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := dump(table); got != want {
			t.Errorf("%s: read as %s", name, got)
		}
	}
	windows, _ := charmap.Windows1252.NewEncoder().String(clean)
	_, err := readText(t, Options{}, windows)
	wantError(t, err, "data.csv:2:", "encoding option")
	if got := dump(mustRead(t, Options{Encoding: "windows-1252"}, windows)); got != want {
		t.Errorf("windows-1252: read as %s", got)
	}
}

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		name, text string
		options    Options
		want, note string
	}{
		{"no header", "1 2 a\n3 5 b\n", lastLabel, "1 2 > a; 3 5 > b", ""},
		{"R's row names", "\"x\" \"y\"\n\"1\" 2.5 a\n\"2\" 3 b\n\"7\" 4 a\n", Options{}, "2.5 > a; 3 > b; 4 > a", "row names"},
		{"tabs that end the rows", "x\ty\n1\ta\t\n5\tb\t\n3\ta\t\n", Options{}, "1 > a; 5 > b; 3 > a", ""},
		{"seconds of one hour", "t,y\n1700000000,a\n1700002560,b\n", Options{}, "1700000000 > a; 1700002600 > b", `steps over the range of column "t"`},
		{"declared strings", "@relation r\n@attribute s string\n@attribute y {a,b}\n@data\n1,a\n2,b\n3,a\nD,b\n", Options{}, "1 > a; 2 > b; 3 > a; D > b", ""},
		{"only categories, no header", "x,u,a\nx,v,b\nz,v,a\n", lastLabel, "x u > a; x v > b; z v > a", ""},
		{"only categories, a header", "p,q,r\nx,u,a\nz,u,b\n", lastLabel, "x u > a; z u > b", ""},
		{"numbers as names", "400,410,kind\n1,2,a\n3,5,b\n", Options{Label: []string{"KIND"}}, "1 2 > a; 3 5 > b", ""},
		{"pandas' numbers as names", "0,1,2,3\n1,2,7,0\n3,5,8,1\n", lastLabel, "1 2 7 > 0; 3 5 8 > 1", ""},
		{"header denied", "0,1,2,3\n1,2,7,0\n", Options{Label: []string{"4"}, Header: "no"}, "0 1 2 > 3; 1 2 7 > 0", ""},
		{"skip", "1,2,3\nx,y\n1,a\n2,b\n", Options{Skip: 1}, "1 > a; 2 > b", ""},
		{"twice the same name", "x,x,y\n1,2,a\n3,5,b\n", Options{Drop: []string{"x (2)"}}, "1 > a; 3 > b", ""},
		{"a list in one entry", "p,q,\"r,s\",t,y\n1,2,3,4,a\n3,5,4,6,b\n", Options{Drop: []string{"p, q", "r,s"}}, "4 > a; 6 > b", ""},
		{"NaN declared", "x,y\n1,a\nnan,b\n2,b\n", Options{Missing: []string{"NaN"}}, "1 > a; ? > b; 2 > b", ""},
		{"-999 declared", "x,y\n1,a\n-999.0,b\n2,b\n4,-999\n", Options{Missing: []string{"-999"}}, "1 > a; ? > b; 2 > b", "line 5"},
		{"booleans", "x,y\nTRUE,True\nfalse,False\nTrue,true\n", Options{}, "1 > True; 0 > False; 1 > True", ""},
		{"one class, two spellings", "x,y\n1,1\n2,1.0\n4,-1\n", Options{}, "1 > 1; 2 > 1; 4 > -1", ""},
		{"classes past float32", "x,y\n1,16777216\n2,16777217\n", Options{}, "1 > 16777216; 2 > 16777217", ""},
		{"letter case", "x,y\n1,hid\n2,hId\n", Options{}, "1 > hid; 2 > hId", "count as two"},
		{"whole quantities", "x,y\n1,120\n2,95\n4,310\n", Options{}, "1 > 120; 2 > 95; 4 > 310", "as quantities"},
		{"few quantities", "x,y\n1,1.1\n2,1.2\n4,1.1\n3,1.2\n", Options{}, "1 > 1.1; 2 > 1.2; 4 > 1.1; 3 > 1.2", "as quantities"},
		{"a label by name, inside", "x,y,z\n1,0.5,3\n2,1,4\n", Options{}, "1 3 > 0.5; 2 4 > 1", "because of its name"},
		{"few different rows", "x,y\n" + strings.Repeat("1,a\n2,b\n1,b\n2,b\n", 2), Options{}, "1 > a; 2 > b; 1 > b; 2 > b; 1 > a; 2 > b; 1 > b; 2 > b", "only 2 different"},
		{"whole classes", "x,y\n1,0\n2,2\n4,7\n3,0\n9,2\n8,7\n", Options{}, "1 > 0; 2 > 2; 4 > 7; 3 > 0; 9 > 2; 8 > 7", "as classes"},
		{"one-hot label", "x,cat,dog\n1,0,1\n2,1,0\n", Options{Label: []string{"2-3"}}, "1 > dog; 2 > cat", ""},
		{"two targets", "x,u,v\n1,0.5,1\n2,1,3\n", Options{Label: []string{"v", "u"}}, "1 > 1 0.5; 2 > 3 1", ""},
		{"codes as categories", "zip,y\n007,a\n7,b\n", Options{Categorical: []string{"zip"}}, "007 > a; 7 > b", ""},
		{"levels such as 3+", "n,y\n1,a\n3+,b\n3+,a\n2,b\n3+,b\n1,a\n", Options{}, "1 > a; 3+ > b; 3+ > a; 2 > b; 3+ > b; 1 > a", "mixes"},
		{"dates", "on,y\n31/01/2024,a\n01/02/2024,b\n", Options{}, "19753 > a; 19754 > b", ""},
		{"dates by option", "on,y\n01/02/2024,a\n01/03/2024,b\n", Options{Dates: "mdy"}, "19724 > a; 19725 > b", ""},
		{"mark from another column", "p;q;y\n1.234;0,5;a\n2.345;1,5;b\n", Options{}, "1234 0.5 > a; 2345 1.5 > b", `took "1.234" as 1234`},
		{"three decimals throughout", "p;q;y\n1.234;3,500;a\n2.345;4,250;b\n", Options{}, "1.234 3.5 > a; 2.345 4.25 > b", `took "3,500" as 3.500`},
		{"thousands spaces and commas", "p;q;y\n1\u00a0234,5;2\u00a0000,5;a\n2\u00a0345,5;3\u00a0000,5;b\n", Options{}, "1234.5 2000.5 > a; 2345.5 3000.5 > b", ""},
		{"mark by option", "p;y\n1,234;a\n2,345;b\n", Options{Decimal: "comma"}, "1.234 > a; 2.345 > b", ""},
		{"an id", "userId,x,y\n907,1,a\n13,2,b\n55,2,a\n", Options{}, "1 > a; 2 > b; 2 > a", "row numbers"},
		{"an id kept", "id,y\n907,a\n13,b\n55,a\n", Options{Keep: []string{"id"}}, "907 > a; 13 > b; 55 > a", ""},
		{"empty and constant", "e,c,x,y\n,5,1,a\n,5,2,b\n", Options{}, "5 1 > a; 5 2 > b", `constant column "c"`},
		{"a level called average", "grade,y\naverage,a\ngood,b\naverage,b\n", Options{}, "average > a; good > b; average > b", ""},
		{"LIBSVM", "# note\n+1 1:0.5 3:2 \n-1\n-1 2:1e1 # why\n", Options{}, "0.5 0 2 > +1; 0 0 0 > -1; 0 10 0 > -1", ""},
		{"LIBSVM from 0", "1.5 0:1\n2.5 1:3\n", Options{}, "1 0 > 1.5; 0 3 > 2.5", ""},
		{"ARFF", denseARFF, Options{}, "1.5 it's, so > NA; ? 50% > 2.0; 3 ? > NA", ""},
		{"sparse ARFF", sparseARFF, Options{}, "0 u > a; 2.5 v w > b; ? u > a", ""},
		{"KEEL", keel, Options{}, "1 > p; ? > n; 3 > n", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := mustRead(t, c.options, c.text)
			if got := dump(table); got != c.want {
				t.Errorf("read as %s\nwant    %s", got, c.want)
			}
			wantNote(t, table.Facts().Notes, c.note)
		})
	}
}

const (
	denseARFF = "% caf\xe9\n@RELATION r\n@attribute 'a b'\tREAL\n@attribute c {'it\\'s, so', 50%}\n@attribute class {NA,2}\n@DATA\n" +
		"1.5, \"it's, so\", NA % note\n?,50%,2.0\n% end\n3\t?\tNA\n"
	sparseARFF = "@relation r\n@attribute x numeric\n@attribute c {u,'v w'}\n@attribute y {a,b}\n@data\n{}\n{0 2.5, 1 'v w',2 b}\n{0 ?}\n"
	keel       = "@relation r\n@attribute Out{p, n}\n@attribute x real[0, 5]\n@attribute z integer [1, 9]\n@input x\n@output Out\n@data\np, 1, 4\nn, <null>, 5\nn, 3, 9\n"
)

func TestRefusals(t *testing.T) {
	// late spoils a row far below those that the first look at the file covers.
	late := func(row string) string {
		return lines("x;y\n", 70_000, func(i int) string { return fmt.Sprintf("%d.5;%d", i%97, i%2) }) + row + "\n1;1\n"
	}
	recoded := lines("x,code,y\n", 12, func(i int) string { return fmt.Sprintf("%d,%d,c%d", i*i%7, 10-i%3, i%3) })
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"", Options{}, "data.csv: the file has no rows"},
		{"\xfd7zXZ\x00", Options{}, "unpack it first"},
		{`[{"x":1,"y":2},{"x":3,"y":4}]`, Options{}, "save it as .csv"},
		{"x y\n1 2 a\n1 3 b\n2 4 a\n", Options{}, "data.csv:2: ragged"},
		{"x,y\n1,2,a\n2,3,b\n3,4,a\n", Options{}, "data.csv:2: ragged"},
		{"x,y\n", Options{}, "no rows of data"},
		{"x,z,y\n1,2,a\n3,b\n4,5,a\n", Options{}, "data.csv:3: ragged row: it has 2 cells, and the header on line 1 has 3"},
		{"x,y\n1,5,a\n3,5,b\n4,a\n", Options{}, "data.csv:2: ragged row: it has 3 cells"},
		{"x,z,y\n1,2,a\n3,5,b,\n4,5,a\n", Options{}, "data.csv:3: ragged"},
		{"1 2\n3 4 0\n5 6 1\n7 8 0\n", lastLabel, "data.csv:1: ragged"},
		{"x,y\n1,a\nNaN,b\n", Options{}, `data.csv:3: in column "x", "NaN" is not a finite number; if it stands for a missing value, set the missing option to NaN`},
		{"nan 0\n2 1\n3 0\n", lastLabel, `data.csv:1: in column 1, "nan" is not a finite`},
		{"x,y\n1,a\n-inf,b\n", Options{Missing: []string{"NaN"}}, `data.csv:3: in column "x", "-inf" is not a finite`},
		{"x,y\n1,0\n2,NaN\n3,1\n", Options{}, `data.csv:3: in column "y", "NaN"`},
		{"x,y\n1,a\n2,nan\n3,b\n", Options{}, `data.csv:3: in column "y", "nan"`},
		{"x,y\n1,a\n1e39,b\n", Options{}, `data.csv:3: in column "x", "1e39" is past the limit`},
		{"x,y\n1,a\n2,a\n", Options{}, `data.csv:2: the label in column "y" has only one class, "a"`},
		{"x,y\n1,2.5\n2,2.5\n", Options{}, "same value in every row"},
		{"x,y\n1,a\n2,b\n1O,b\n4,a\n", Options{}, `data.csv:4: in column "x", "1O" is not a number`},
		{"x,y\n1,0\n2,1\n3,l\n4,0\n", Options{}, `data.csv:4: in column "y", "l" is not a number`},
		{"x,y\n1,a\n2,b\nx,y\n4,a\n", Options{}, "data.csv:4: in column \"x\", \"x\" repeats the header"},
		{"x,y\n5%,a\n7,b\n9%,b\n", Options{}, `data.csv:3: in column "x", "7" stands among numbers with and without a percent sign`},
		{"x,y\n$5,a\n€7,b\n$9,b\n", Options{}, `data.csv:3: in column "x", "€7" is not in $`},
		{"x,y\n5 kg,a\n6 kg,a\n700 g,b\n9 kg,b\n", Options{}, `data.csv:4: in column "x", "700 g" is not in kg`},
		{"x;y\n1,234;a\n345;b\n", Options{}, `data.csv:2: in column "x", "1,234" may be 1234 or 1.234; set the decimal option`},
		{"x;y\n1,5;a\n2.5;b\n3,5;b\n", Options{}, `data.csv:3: in column "x", "2.5" is not a number with ','`},
		{"x,y\n01/02/2024,a\n03/04/2024,b\n", Options{}, "data.csv:2: in column \"x\", \"01/02/2024\" may have its day or its month first"},
		{"x,y\n13/02/2024,a\n02/13/2024,b\n", Options{}, "data.csv:3: in column \"x\", \"02/13/2024\" is not a date in the order dmy"},
		{"x,y\n2024-01-02,a\n45000,b\n2024-01-03,b\n", Options{}, `data.csv:3: in column "x", "45000" is not a date`},
		{late("2,5;1"), Options{}, `data.csv:70002: in column "x", "2,5"`},
		{late("oops;1"), Options{}, `data.csv:70002: in column "x", "oops"`},
		{late("1;1;1"), Options{}, "data.csv:70002: ragged"},
		{late("1;\xff"), Options{}, "data.csv:70002: this line is not UTF-8"},
		{late("1;\"1"), Options{}, "data.csv:70002: a quote opens here"},
		{gzipped(t, late("1;1"))[:900], Options{}, "damaged or cut short"},
		{lines("x,y\n", 200, func(i int) string { return []string{fmt.Sprint(i), "-", "-", "-", "-", "-"}[i%6] + ",a" }) + "1,b\n", Options{}, `"-" is not a number`},
		{"n,x,y\n\"a,1,p\nb,2,q\n\"c,3,p\n", Options{}, "data.csv:2: a quote opens here"},
		{"x\x00,\x00y\x00\n\x00", Options{}, "utf-16le"},
		{"\xd0\xcf\x11\xe0rest", Options{}, "save it as .xlsx"},
		{"oops,2,3,0\n1,2,4,1\n5,6,7,0\n", lastLabel, "data.csv:1: this row may be a header or data"},
		{"p,q\n1,a\n2,b\n3,a\n", Options{}, `Likely for classes: column "q" (2 values)`},
		{"x,y,class\n1,2,a\n2,3,b\n", Options{}, "say which column to predict"},
		{"x,y,y\n1,2,a\n2,3,b\n", Options{Label: []string{"y"}}, "more than one column"},
		{"x,y\n1,a\n2,b\n", Options{Label: []string{"z"}}, `label: there is no column "z"; the file has columns "x", "y"`},
		{"x,y\n1,a\n2,b\n", Options{Drop: []string{"3"}}, "they count from 1 to 2"},
		{"x,y\n1,a\n2,b\n", Options{Drop: []string{"x"}}, "no column is left"},
		{"x,y\n1,a\n2,b\n", Options{Task: Regression}, `data.csv:2: in column "y", "a" is not a number`},
		{"x,y\n1,a\n2,b\n", Options{Task: "clustering"}, "classification, regression"},
		{"x,g,y\n1,u,a\n2,,b\n", Options{Group: "g"}, "data.csv:3: the group"},
		{"x,p,q\n1,0,1\n2,1,1\n", Options{Label: []string{"p", "q"}}, "data.csv:3: the label's 2 columns must hold one 1"},
		{recoded, Options{}, `column "code": a mere recoding of the label`},
		{lines("x,F,y\n", 9, func(i int) string { return fmt.Sprintf("%d,%g,%d.5", i%4, (float64(i*i)+0.5)*1.8+32, i*i) }), Options{}, `column "F": a mere recoding`},
		{"1 1:1 1:2\n", Options{}, "data.csv:1: index 1 follows 1"},
		{"1 1:1\n0 1:2 3\n", Options{}, `data.csv:2: "3" is not a pair`},
		{"1 1:1\n0 1:x\n", Options{}, `data.csv:2: in column "1", "x" is not a number`},
		{keel + "q, 1, 2\n", Options{}, `data.csv:11: "q" is not among the values`},
		{keel + "p, 1\n", Options{}, "data.csv:11: ragged"},
		{sparseARFF + "{3 1}\n", Options{}, `data.csv:9: the index "3"`},
		{sparseARFF + "{0 1}, {5}\n", Options{}, "weights"},
		{"@relation r\n@attribute bag relational\n", Options{}, "data.csv:2: attribute \"bag\""},
	} {
		_, err := readText(t, c.options, c.text)
		wantError(t, err, c.want)
	}
	if _, err := readText(t, Options{Keep: []string{"code"}}, recoded); err != nil {
		t.Errorf("a recoding that is kept: %v", err)
	}
	_, err := Read(Options{}, filepath.Join(t.TempDir(), "absent.csv"), "")
	wantError(t, err, "absent.csv: ")
}

// A column's first rows choose how it is parsed, and must not change what it is.
func TestLateRowsSettleAColumn(t *testing.T) {
	const rows = 3000
	table := mustRead(t, Options{}, lines("amount;doors;y\n", rows, func(i int) string {
		if i < rows/2 {
			return fmt.Sprintf("%d;%d;%d", i%9, 2+i%3, i%2)
		}
		return fmt.Sprintf("%d,25;5more;%d", i%9, i%2)
	}))
	if got := table.rawRow(rows - 1); !slices.Equal(got, []string{"2.25", "5more", ""}) {
		t.Errorf("the last row is %q", got)
	}
	if got := table.Columns[1].Levels; !slices.Equal(got, []string{"2", "3", "4", "5more"}) {
		t.Errorf("the levels are %q", got)
	}
}

func TestTestFiles(t *testing.T) {
	const train = "note,x,c,y\n,1.5,u,a\n,2,v,b\n,3,u,a\n"
	const start = "1.5 u > a; 2 v > b; 3 u > a; "
	for test, want := range map[string]string{
		"note,x,c,y\n,4,v,b\n":                   "4 v > b",
		"Y;extra;C;X\nb;?;v;4,5\n":               "4.5 v > b",
		",4,v,b\n":                               "4 v > b",
		"x,c,y\n4,new,a\n5,u,\n":                 "4 new > a",
		"x,c,y\n4,u,a\n5,u,a\n6,u,a\n7,u,rare\n": "4 u > a; 5 u > a; 6 u > a; 7 u > rare",
	} {
		table := mustRead(t, Options{}, train, test)
		if got, f := dump(table), table.Facts(); got != start+want || f.Inputs != 3 || f.Outputs != 2 {
			t.Errorf("%q: read as %s, with %d inputs and %d outputs", test, got, f.Inputs, f.Outputs)
		}
	}
	for test, want := range map[string]string{
		"x,y\n4,b\n":              `test.csv: the file lacks the training file's column "c"`,
		"x,c\n4,u\n":              `lacks the training file's column "y"`,
		"4,v,b\n5,v,a\n":          "it must have the training file's 4",
		"x,c,y\nlow,u,a\n":        `test.csv:2: in column "x", "low" is not a number`,
		"x,c,y\n4,u,a.\n5,u,b.\n": `test.csv:2: in column "y", "a." is not among the training file's classes "a", "b"`,
	} {
		_, err := readText(t, Options{}, train, test)
		wantError(t, err, want)
	}
	f := mustRead(t, Options{}, train+",3,u,a\n", "x,c,y\n2,v,a\n9,v,a\n").Facts()
	if f.Repeats != 1 || f.SharedRows != 1 || f.TestRows != 2 || f.Distinct != 3 {
		t.Errorf("the facts are %+v", f)
	}
	if got := dump(mustRead(t, Options{}, "1 1:1 3:3\n0 2:2\n", "0 1:5\n1 4:9\n")); !strings.HasSuffix(got, "5 0 0 > 0; 0 0 0 > 1") {
		t.Errorf("LIBSVM files of different widths read as %s", got)
	}
}

func TestReadCells(t *testing.T) {
	c, err := ReadCells(save(t, "scores.csv", "Scores\n\ndata;A;B\n1.10 beta;0,10;1.234,50\n\nx;NaN;?\nz;7%;0,12345678901234567890\nMean;1;2\n"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `["data" "A" "B"] [["1.10 beta" "0.10" "1234.50"] ["x" "NaN" ""] ["z" "0.07" "0.12345678901234567890"]] [4 6 7]`
	if got := fmt.Sprintf("%q %q %v", c.Names, c.Rows, c.Lines); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	wantNote(t, c.Notes, `line 8, which is headed "Mean"`)

	// The first rows choose the quick way with plain numbers, and later cells may still be written otherwise.
	c, err = ReadCells(save(t, "scores.csv", lines(";A;B\n", 300, func(i int) string { return fmt.Sprint(i, ";+0,50;7") })+"x;1.000,5;2,5%\n"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(c.Rows[299:], c.Index, c.Percents); got != "[[299 0.50 7] [x 1000.5 0.025]] true true" {
		t.Errorf("got %s", got)
	}
}
