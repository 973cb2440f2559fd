// Package tabular finds the table in a data file and hands out its rows as text cells.
// It reads delimited text, xlsx, ARFF and LIBSVM, gzipped or not, and tells them apart by content.
package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// Limits on a file.
const (
	MaxColumns     = 100_001  // the most inputs, and a label
	maxRowBytes    = 16 << 20 // of one row of text
	maxSparseCells = 1 << 28  // rows × columns of a sparse file, as poda stores it densely
)

const (
	batchBytes = 256 << 10
	sampleRows = 200
)

// Options say what the user knows of the file.
type Options struct {
	Separator, Encoding, Sheet string
	Skip                       int
	Header, NoHeader           bool     // the user says that the first row is, or is not, a header
	Names                      []string // names that a header is likely to hold
	ExpectNoHeader             bool     // only text above a column of numbers makes a header
	Checksum                   bool
}

// A Type is what a format declares a column to hold.
type Type int

// The types.
const (
	Undeclared Type = iota
	Numeric
	Nominal
	Text    // any text, which may yet be all numbers or dates
	Ignored // neither an input nor an output
)

// A Column is what the file itself says about a column.
type Column struct {
	Name    string // unique and clean; the number from 1 if there is no header
	Unnamed bool   // its header cell is blank
	Type    Type
	Output  bool
}

// A Row is a row's cells, and the line on which it starts.
type Row struct {
	Line  int
	Cells []string
}

// A File is an open table.
type File struct {
	Name      string
	Format    string // for people to read
	Columns   []Column
	Header    bool
	Separator byte     // of delimited text, or 0
	Sample    []Row    // the first rows of data
	Notes     []string // what was passed over

	source *source
	shape  shape
	next   func(*Batch) error     // fills a batch, or returns io.EOF
	split  func(s *scanner) error // reads the next row of a text batch into s.cells
	closer io.Closer
}

// Open opens a file, or standard input for "-", and finds its table.
func Open(path string, o Options) (*File, error) {
	s, err := openSource(path, o.Checksum)
	if err != nil {
		return nil, err
	}
	f := &File{Name: s.name, source: s}
	if err := f.start(o); err != nil {
		f.Close()
		return nil, f.locate(err)
	}
	return f, nil
}

var (
	errOtherFormat = errors.New("poda reads delimited text, xlsx, ARFF and LIBSVM, and this is none of them; save it as .csv")
	jsonStart      = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
)

func (f *File) start(o Options) error {
	content, err := f.source.content()
	if err != nil {
		return err
	}
	switch magic, _ := content.Peek(4); string(magic) {
	case "PK\x03\x04":
		return f.startWorkbook(content, o)
	case "\xd0\xcf\x11\xe0":
		return errors.New("this is an old (.xls) or password-protected workbook; save it as .xlsx or .csv")
	case "BZh9", "\xfd7zX", "\x28\xb5\x2f\xfd", "7z\xbc\xaf":
		return errors.New("this file is compressed, but not with gzip; unpack it first")
	case "PAR1", "ARRO", "\x89HDF", "\x93NUM", "%PDF", "MATL", "SQLi":
		return errOtherFormat
	}
	text, err := newText(content, o)
	if err != nil {
		return err
	}
	switch head := text.head(); {
	case jsonStart.Match(head):
		return errOtherFormat
	case o.Separator == "" && isARFF(head):
		return f.startARFF(text)
	case o.Separator == "" && isLIBSVM(head):
		return f.startLIBSVM(text, o)
	}
	return f.startDelimited(text, o)
}

// Close releases the file.
func (f *File) Close() {
	if f.closer != nil {
		_ = f.closer.Close()
	}
	f.source.close()
}

// Checksum is the SHA-256 of the file's bytes in hex, once all rows are read.
func (f *File) Checksum() string { return fmt.Sprintf("%x", f.source.hash.Sum(nil)) }

// Progress is about the share of the file that has been handed out in batches, or 0 if that is unknown.
func (f *File) Progress() float64 {
	if f.source.size == 0 || f.source.read == f.source.size { // it may have been read far ahead
		return 0
	}
	return float64(f.source.read) / float64(f.source.size)
}

// Errorf returns an error that names the file, and the line unless it is 0.
func (f *File) Errorf(line int, format string, args ...any) error {
	return f.locate(errorAt(line, format, args...))
}

type lineError struct {
	line int
	error
}

func (e lineError) Unwrap() error { return e.error }

func errorAt(line int, format string, args ...any) error {
	return lineError{line, fmt.Errorf(format, args...)}
}

func (f *File) locate(err error) error {
	if at, ok := errors.AsType[lineError](err); ok && at.line > 0 {
		return fmt.Errorf("%s:%d: %w", f.Name, at.line, at.error)
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

func (f *File) notef(format string, args ...any) {
	f.Notes = append(f.Notes, fmt.Sprintf(format, args...))
}

// name gives the columns their names. A blank becomes "column 3", and a second "x" becomes "x (2)".
func (f *File) name(names []string) error {
	if len(names) > MaxColumns {
		return fmt.Errorf("the table has %d columns; the limit is %d", len(names), MaxColumns)
	}
	if f.Columns == nil {
		f.Columns = make([]Column, len(names))
	}
	uses := make(map[string]int, len(names))
	for j, name := range names {
		c := &f.Columns[j]
		if name = value.Clean(name); !f.Header {
			name = strconv.Itoa(j + 1)
		} else if name == "" {
			name, c.Unnamed = "column "+strconv.Itoa(j+1), true
		}
		for c.Name = name; uses[c.Name] > 0; {
			uses[name]++
			c.Name = fmt.Sprintf("%s (%d)", name, uses[name])
		}
		uses[c.Name]++
	}
	return nil
}

// A Batch is some consecutive rows. Its zero value is ready, and Next reuses its memory.
type Batch struct {
	text []byte // whole rows, which start on line
	line int
	rows []Row // in place of text

	// Breaks counts the line breaks inside a row, by the line on which it starts. Each fills it in.
	Breaks map[int]int
}

// Next fills b with the next rows, or returns io.EOF.
func (f *File) Next(b *Batch) error {
	err := f.next(b)
	if err != nil && !errors.Is(err, io.EOF) {
		return f.locate(err)
	}
	return err
}

// Each visits the rows of a batch, with one cell for each column, trimmed and valid during the call.
// It passes over empty rows. Different batches may be visited at the same time.
func (f *File) Each(b *Batch, visit func(line int, cells [][]byte)) error {
	err := f.scan(b, func(line int, cells [][]byte) error {
		if line < f.shape.firstLine {
			return nil
		}
		cells, err := f.shape.fit(line, cells)
		if err == nil {
			visit(line, cells)
		}
		return err
	})
	if err != nil {
		return f.locate(err)
	}
	return nil
}

// scan visits the rows that are not empty, whatever their width.
func (f *File) scan(b *Batch, visit func(line int, cells [][]byte) error) error {
	var cells [][]byte
	for _, row := range b.rows {
		cells = cells[:0]
		for _, cell := range row.Cells {
			cells = append(cells, []byte(cell))
		}
		if err := visit(row.Line, cells); err != nil {
			return err
		}
	}
	if err := b.checkEncoding(); err != nil {
		return err
	}
	s := scanner{text: b.text, line: b.line}
	b.Breaks = make(map[int]int)
	for len(s.text) > 0 {
		line := s.line
		s.cells, s.scratch = s.cells[:0], s.scratch[:0]
		if err := f.split(&s); err != nil {
			return lineError{line, err}
		}
		if breaks := s.line - line - 1; breaks > 0 {
			b.Breaks[line] = breaks
		}
		if !blank(s.cells) {
			if err := visit(line, s.cells); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Batch) checkEncoding() error {
	if utf8.Valid(b.text) {
		return nil
	}
	line := b.line
	for text := range bytes.Lines(b.text) {
		if !utf8.Valid(text) {
			break
		}
		line++
	}
	return errorAt(line, "this line is not UTF-8 text; name the file's encoding, such as windows-1252, with the encoding option")
}

func blank[T string | []byte](cells []T) bool {
	for _, cell := range cells {
		if len(cell) > 0 {
			return false
		}
	}
	return true
}

var errEnough = errors.New("enough rows")

// sample returns a batch's first rows as they stand, and the error, if any, that came before there were enough.
func (f *File) sample(b *Batch) ([]Row, error) {
	const enoughCells = 1 << 20
	var rows []Row
	total := 0
	err := f.scan(b, func(line int, cells [][]byte) error {
		row := Row{line, make([]string, len(cells))}
		for j, cell := range cells {
			row.Cells[j] = string(cell)
		}
		rows = append(rows, row)
		if total += len(cells); len(rows) == sampleRows || total > enoughCells {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return rows, err
}
