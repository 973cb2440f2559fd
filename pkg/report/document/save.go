package document

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"
)

// Save writes report.html into dir, each named figure into figures/ as SVG and PDF, and each
// named table into tables/ as CSV, Markdown and LaTeX.
func (d *Document) Save(dir string) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range d.files() {
		group.Go(func() error { return f.save(dir) })
	}
	return group.Wait()
}

type file struct {
	path    string // with slashes
	content func() ([]byte, error)
}

func (f file) save(dir string) error {
	path := filepath.Join(dir, filepath.FromSlash(f.path))
	content, err := f.content()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

func (d *Document) files() []file {
	sure := func(content func() []byte) func() ([]byte, error) {
		return func() ([]byte, error) { return content(), nil }
	}
	files, taken := []file{{"report.html", sure(d.HTML)}}, map[string]int{}
	unique := func(folder, name string) string {
		stem := folder + "/" + fileName(name)
		key := strings.ToLower(stem) // some file systems ignore case
		if taken[key]++; taken[key] > 1 {
			return fmt.Sprintf("%s.%d", stem, taken[key]) // no other name holds a dot
		}
		return stem
	}
	for _, s := range d.Sections {
		for _, block := range s.Blocks {
			if t, ok := block.(*Table); ok && t.Name != "" {
				stem := unique("tables", t.Name)
				files = append(files, file{stem + ".csv", sure(t.CSV)}, file{stem + ".md", sure(t.Markdown)}, file{stem + ".tex", sure(t.LaTeX)})
			}
			if f, ok := block.(*Figure); ok && f.Name != "" {
				stem := unique("figures", f.Name)
				files = append(files, file{stem + ".svg", sure(func() []byte { return f.Drawing.SVG(f.Caption) })}, file{stem + ".pdf", f.Drawing.PDF})
			}
		}
	}
	return files
}

// fileName keeps a name's letters and digits, in any script, with hyphens between their runs.
// Escapes such as %25 would keep names apart, but LaTeX could not include the file.
func fileName(name string) string {
	const maxRunes = 56 // at most 224 bytes
	words := strings.FieldsFunc(norm.NFC.String(name), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	runes := []rune(strings.Join(words, "-"))
	if len(runes) == 0 {
		return "unnamed"
	}
	if len(runes) > maxRunes {
		runes = append(runes[:maxRunes/2], runes[len(runes)-maxRunes/2:]...)
	}
	return string(runes)
}
