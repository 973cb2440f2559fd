package dataset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

var near = cmpopts.EquateApprox(0, 1e-6)

// encodeAll streams a file's content through an encoder.
func encodeAll(t testing.TB, e *Encoder, o Options, content string) (all []float32, notes []string, err error) {
	t.Helper()
	notes, err = e.Stream(save(t, "new.csv", content), o, func(x []float32, rows int) error {
		all = append(all, x[:rows*e.Inputs()]...)
		return nil
	})
	return all, notes, err
}

func TestScalings(t *testing.T) {
	table := mustRead(t, Options{}, "x,same,c,y\n1,5,u,10.5\n,5,v,20.5\n3,5,,10.5\n8,5,u,20.5\n", "x,same,c,y\n11,6,new,25.5\n,5,v,15.5\n")
	sd := float32(math.Sqrt(26.0 / 3))
	for sc, want := range map[Scaling]*Set{
		ZScore:    {X: []float32{7 / sd, 0, 0, 0, 0, 0, 0, 1}, Y: []float32{2, 0}, Unit: []float64{5}},
		MinMax:    {X: []float32{6.5 / 3.5, 0, 0, 0, -0.5 / 3.5, 0, 0, 1}, Y: []float32{2, 0}, Unit: []float64{5}},
		NoScaling: {X: []float32{11, 6, 0, 0, 4, 5, 0, 1}, Y: []float32{25.5, 15.5}, Unit: []float64{1}},
	} {
		want.Rows, want.In, want.Out = 2, 4, 1
		if diff := cmp.Diff(want, mustPrepare(t, table, Split{}, sc, 0).Test, near); diff != "" {
			t.Errorf("%s: %s", sc, diff)
		}
	}
}

func TestLargeMeanKeepsItsSpread(t *testing.T) {
	table := mustRead(t, Options{}, lines("x,y\n", 1000, func(i int) string { return fmt.Sprint(16_000_000+2*(i%2), ",", i%3) }))
	if c := mustPrepare(t, table, Split{}, ZScore, 0).Encoder.Columns[0]; c.Offset != 16_000_001 || c.Scale != 1 {
		t.Errorf("the column is %+v", c)
	}
}

// Whatever the test rows hold, training sees the same bits.
func TestTestRowsSteerNothing(t *testing.T) {
	const header, rows = "x,same,c,y\n", 60
	usual := func(i int) string { return fmt.Sprintf("%d.5,1,level%d,class%d", i*i%61, i%4, i%3) }
	odd := func(i int) string { return fmt.Sprintf("%s,%d,a%d,class%d", []string{"", "1e9"}[i%2], i, i%2, i%3) }
	same := func(name string, s Split, a, b *Table) {
		t.Helper()
		p, q := mustPrepare(t, a, s, ZScore, 2), mustPrepare(t, b, s, ZScore, 2)
		if cmp.Equal(p.Test, q.Test) {
			t.Errorf("%s: the test rows did not change", name)
		}
		if diff := cmp.Diff(p, q, cmpopts.IgnoreFields(Parts{}, "Test")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	train := lines(header, rows, usual)
	other := mustRead(t, Options{}, train, lines(header, 9, odd)+"0,0,level0,class-new\n"+usual(1))
	same("given", DefaultSplit(), mustRead(t, Options{}, train, lines(header, 5, usual)), other)
	if got := mustPrepare(t, other, DefaultSplit(), ZScore, 0).Test; got.Class[9] != Unseen || slices.Max(got.Y[27:30]) != 0 {
		t.Errorf("a class that training lacks is %d, %v", got.Class[9], got.Y[27:30])
	}
	for name, s := range map[string]Split{
		"random": {Test: 0.25, Validation: 0.2, Stratify: true}, "folds": {Folds: 4, Validation: 0.2}, "file order": {Test: 0.25, Order: FileOrder},
	} {
		table := mustRead(t, Options{}, train)
		test := table.mustDivide(t, s, 2).test
		same(name, s, table, mustRead(t, Options{}, lines(header, rows, func(i int) string {
			if slices.Contains(test, int32(i)) {
				return odd(i)
			}
			return usual(i)
		})))
	}
}

func TestStoredTables(t *testing.T) {
	o, text := Options{Group: "g"}, lines("x,c,g,y\n", 40, func(i int) string { return fmt.Sprintf("%d,v%d,%d,%d", i*i%13, i%3, i/4, i%2) })+",,0,1\n"
	table := mustRead(t, o, text)
	if diff := cmp.Diff(mustPrepare(t, table, DefaultSplit(), ZScore, 1), mustPrepare(t, roundTrip(t, table), DefaultSplit(), ZScore, 1)); diff != "" {
		t.Error(diff)
	}
	var blob, resaved bytes.Buffer
	_, _ = table.WriteTo(&blob)
	_, _ = mustRead(t, o, strings.NewReplacer(",", "\t", "\n", "\r\n").Replace(text)).WriteTo(&resaved)
	if !bytes.Equal(blob.Bytes(), resaved.Bytes()) {
		t.Error("the bytes depend on how the file was saved")
	}
	for n := range blob.Len() {
		if _, err := Decode(bytes.NewReader(blob.Bytes()[:n])); err == nil {
			t.Fatalf("its first %d bytes passed for the table", n)
		}
	}
	blob.Bytes()[len(blobMagic)]++
	_, err := Decode(&blob)
	wantError(t, err, "format 2", "upgrade")
}

func TestStream(t *testing.T) {
	const train = "id;x;c;y;on\n7;1.000,5;u;a;13/01/1970\n9;2,5;v;b;15/01/1970\n3;-;v;a;\n"
	fitted, e := mustPrepare(t, mustRead(t, Options{Missing: []string{"-"}}, train), Split{}, NoScaling, 0).Encoder, new(Encoder)
	if text, err := json.Marshal(fitted); err != nil || json.Unmarshal(text, e) != nil || !cmp.Equal(e, fitted) {
		t.Fatalf("the encoder came back from JSON as %+v (%v)", e, err)
	}
	if got := e.InputNames(); !slices.Equal(got, []string{"x", "c=u", "c=v", "on"}) {
		t.Errorf("the inputs are %q", got)
	}
	for text, want := range map[string][]float32{
		"ON,extra,C,X\n1970-01-03,?,v,2.5\n":     {2.5, 0, 1, 2},
		"x;c;on\n1,234;new;01/02/1970\n-;;":      {1.234, 0, 0, 31, 501.5, 0, 0, 13},
		"1,2.5,u,b,1970-01-03\n":                 {2.5, 1, 0, 2},
		"1,2.5,u,1970-01-03\n":                   {2.5, 1, 0, 2},
		"id,x,c,on\n1,2,u,\n2,3,v,\nTotal,5,,\n": {2, 1, 0, 13, 3, 0, 1, 13},
		"x,c,on\n":                               nil,
	} {
		if got, _, err := encodeAll(t, e, Options{}, text); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"x,on\n1,1970-01-03\n":       `new.csv: the file lacks the training file's column "c"`,
		"2.5,u,1970-01-03\n":         "5, or 4 without the label",
		"x,c,on\nNaN,u,1970-01-03\n": `new.csv:2: in column "x", "NaN"`,
		"x,c,on\n1,u,45000\n":        `new.csv:2: in column "on", "45000" is not a date`,
	} {
		_, _, err := encodeAll(t, e, Options{}, text)
		wantError(t, err, want)
	}
	_, notes, _ := encodeAll(t, e, Options{}, "x,c,on\n1,U,\n1,U,\n")
	wantNote(t, notes, `such as "U", in 2 rows`)
	wantNote(t, notes, `Every value is missing in column "on"`)
	_, notes, _ = encodeAll(t, e, Options{}, "x,c,on,remark\n\n1,u,,\"two\nlines\"\n2,u,,\n,,,\n3,v,,\n\n4,v,,\n\n")
	wantNote(t, notes, "2 empty lines between the rows, from line 6")
	graded := mustPrepare(t, mustRead(t, Options{}, "g,y\naverage,a\ngood,b\n"), Split{}, NoScaling, 0).Encoder
	if got, _, err := encodeAll(t, graded, Options{}, "g\ngood\ngood\naverage\n"); err != nil || !slices.Equal(got, []float32{0, 1, 0, 1, 1, 0}) {
		t.Errorf("a last row of the level average: %v, %v", got, err)
	}

	small := e.KeepInputs([]bool{false, false, true, true})
	if got, _, err := encodeAll(t, small, Options{}, "on,c\n1970-01-03,v\n,u\n"); err != nil || !slices.Equal(got, []float32{1, 2, 0, 13}) || e.Inputs() != 4 {
		t.Errorf("with inputs dropped: %v, %v", got, err)
	}
	if got, _, err := encodeAll(t, Identity(2), Options{Drop: []string{"name"}}, "p,name,q\n1,a,2\n"); err != nil || !slices.Equal(got, []float32{1, 2}) {
		t.Errorf("identity: %v, %v", got, err)
	}

	labelFirst := mustPrepare(t, mustRead(t, Options{Label: []string{"1"}}, "0,1,5\n1,2,3\n"), Split{}, NoScaling, 0).Encoder
	_, _, err := encodeAll(t, labelFirst, Options{}, "1,5,\n")
	wantError(t, err, "may have the label or not")

	x := []float32{9, 9, 9, 9}
	if err := e.EncodeRow(x, map[string]string{"x": "-", "c": "v", "on": "01/02/1970"}); err != nil || !slices.Equal(x, []float32{501.5, 0, 1, 31}) {
		t.Errorf("EncodeRow gives %v, %v", x, err)
	}
	wantError(t, e.EncodeRow(x, map[string]string{"x": "1"}), `lacks column "c"`)
	wantError(t, e.EncodeRow(x, map[string]string{"x": "one", "c": "", "on": ""}), `"one" is not a number`)
}

// A model must see in use exactly what it saw in testing, across many batches.
func TestStreamMatchesPrepare(t *testing.T) {
	text := lines("x,c,p,y\n", 60_000, func(i int) string { return fmt.Sprintf("%d.25,v%d,%d%%,%d", i*i%1013, i%5, i%89, i%2) })
	p := mustPrepare(t, mustRead(t, Options{}, text, text), Split{}, ZScore, 0)
	if got, _, err := encodeAll(t, p.Encoder, Options{}, text); err != nil || !slices.Equal(got, p.Test.X) {
		t.Errorf("the inputs differ (%v)", err)
	}
}

func BenchmarkPrepare(b *testing.B) {
	for _, g := range []Generator{{Name: "xor"}, {Name: "gaussian-1", Rows: 40}, {Name: "gaussian-1"}, {Name: "gaussian-5", Rows: 1_000_000}} {
		b.Run(fmt.Sprint(g.Name, "/", g.Facts().Rows), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := g.Table(1).Prepare(DefaultSplit(), ZScore, 0, 1); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
