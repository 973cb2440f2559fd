package document_test

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/report/document"
)

func tableOf(name string, texts ...string) *document.Table {
	t := &document.Table{Name: name, Caption: name, Columns: document.Columns("Name")}
	for _, text := range texts {
		t.Rows = append(t.Rows, []document.Cell{{Text: text}})
	}
	return t
}

func TestTextStaysText(t *testing.T) {
	table := tableOf("t", "=a|<b>\n\x1b[2J*")
	doc := document.Document{Sections: []document.Section{{Blocks: []document.Block{table}}}}
	for want, got := range map[string][]byte{
		"\"'=a|<b>\n":           table.CSV(),
		`| =a\|\<b\>  \[2J\* |`: table.Markdown(),
		`=a\textbar{}\textless{}b\textgreater{}  {[}2J{*}`: table.LaTeX(),
		"=a|&lt;b&gt;":     doc.HTML(),
		"  =a|<b>  [2J*\n": doc.Text(),
	} {
		if !strings.Contains(string(got), want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestCSVHoldsNumbersInFull(t *testing.T) {
	table := document.Table{Columns: document.Columns("Name", "Error"), Rows: [][]document.Cell{
		{{Text: "a"}, {Text: "−0.33 ± ∞", Values: []document.Value{{"mean", -1.0 / 3}, {"sd", math.Inf(1)}}}},
		{{Text: "b"}, document.Number("–", math.NaN())},
	}}
	if got, want := string(table.CSV()), "Name,Error: mean,Error: sd\na,-0.333333333333,inf\nb,,\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAlikeNamesKeepTheirOwnFiles(t *testing.T) {
	dir, section := t.TempDir(), document.Section{}
	names := []string{"a b", "a/b", "A-B", "a-b.2", "../..", strings.Repeat("𝐀", 300), strings.Repeat("𝐀", 301)}
	for _, name := range names {
		section.Add(tableOf(name, "x"))
	}
	if err := (&document.Document{Sections: []document.Section{section}}).Save(dir); err != nil {
		t.Fatal(err)
	}
	if paths, _ := filepath.Glob(filepath.Join(dir, "tables", "*.csv")); len(paths) != len(names) {
		t.Errorf("%d files for %d tables", len(paths), len(names))
	}
}

func TestLaTeXTakesAnyCharacter(t *testing.T) {
	var rows []string
	for _, span := range [][2]rune{{0, 0x500}, {0x2000, 0x2300}, {0x65e5, 0x6605}, {0x1f600, 0x1f620}} {
		for first := span[0]; first < span[1]; first += 32 {
			var row strings.Builder
			for r := range rune(32) {
				row.WriteRune(first + r)
			}
			rows = append(rows, row.String())
		}
	}
	dir := t.TempDir()
	source := `\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,graphicx}\begin{document}` + "\n" +
		string(tableOf("all", append(rows, "[1]", "*")...).LaTeX()) + `\end{document}`
	if err := os.WriteFile(filepath.Join(dir, "all.tex"), []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "all.tex")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out[max(0, len(out)-1000):])
	}
}

func ExampleTable_Markdown() {
	table := document.Table{Caption: "Sizes", Columns: document.Columns("Net", "Weights"), Rows: [][]document.Cell{
		{{Text: "full"}, document.Number("162", 162)},
		{{Text: "pruned", Strong: true}, document.Number("17", 17)},
	}}
	fmt.Printf("%s", table.Markdown())
	// Output:
	// Sizes
	//
	// | Net | Weights |
	// |:---|---:|
	// | full | 162 |
	// | **pruned** | 17 |
}
