package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A text cuts a stream into batches of whole rows, as UTF-8 with \n or \r\n line ends.
type text struct {
	from    io.Reader
	pending []byte // read, but not yet handed out
	line    int    // on which pending starts
	ended   bool
}

func newText(content io.Reader, o Options) (*text, error) {
	const headLines = 50
	decoder := encoding.Nop.NewDecoder() // leaves invalid UTF-8 to be found, with its line
	if o.Encoding != "" {
		named, err := htmlindex.Get(o.Encoding)
		if err != nil {
			return nil, fmt.Errorf("there is no encoding %q; try windows-1252, latin1, utf-16le or shift_jis", o.Encoding)
		}
		if named != unicode.UTF8 {
			decoder = named.NewDecoder()
		}
	}
	t := &text{from: transform.NewReader(content, unicode.BOMOverride(decoder)), line: 1}
	for t.line <= o.Skip && (!t.ended || len(t.pending) > 0) {
		if end := bytes.IndexByte(t.pending, '\n'); end >= 0 {
			t.advance(end + 1)
		} else if t.ended {
			t.advance(len(t.pending))
		} else if err := t.readMore(); err != nil {
			return nil, err
		}
	}
	for !t.ended && (len(t.pending) < batchBytes || bytes.Count(t.pending, newline) < headLines && len(t.pending) < maxRowBytes/2) {
		if err := t.readMore(); err != nil {
			return nil, err
		}
	}
	if bytes.IndexByte(t.pending[:min(2, len(t.pending))], 0) >= 0 {
		return nil, errorAt(t.line, "this line is not UTF-8 text; if it is UTF-16, set the encoding option to utf-16le or utf-16be")
	}
	return t, nil
}

var newline = []byte{'\n'}

// head is the whole lines at the start of what is pending.
func (t *text) head() []byte {
	if t.ended {
		return t.pending
	}
	return t.pending[:wholeLines(t.pending)]
}

func wholeLines(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

func (t *text) advance(n int) {
	t.line += bytes.Count(t.pending[:n], newline)
	t.pending = t.pending[n:]
}

func (t *text) readMore() error {
	old := len(t.pending)
	if old > maxRowBytes {
		return errorAt(t.line, "this row is longer than the limit of %d MiB; is a quote left open?", maxRowBytes>>20)
	}
	more := max(min(batchBytes, 16*cap(t.pending)+4096), old/2) // a small file needs no large buffer
	t.pending = slices.Grow(t.pending, more)
	n, err := io.ReadFull(t.from, t.pending[old:old+more])
	t.pending = t.pending[:old+n]
	t.ended = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !t.ended {
		return err
	}
	mendReturns(t.pending[max(old-2, 0):])
	return nil
}

// mendReturns turns the lone \r of old Macs into \n. A \r at the very end waits for what follows it.
func mendReturns(text []byte) {
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 || at == len(text)-1 {
			return
		}
		if rest := text[at+1:]; rest[0] != '\n' && !bytes.HasPrefix(rest, []byte("\r\n")) {
			text[at] = '\n'
		}
		text = text[at+1:]
	}
}

// next fills b with as much text as whole says is whole rows.
func (t *text) next(b *Batch, whole func([]byte) int) error {
	t.pending = append(b.text[:0], t.pending...)
	end := 0
	for end == 0 && !t.ended {
		if err := t.readMore(); err != nil {
			return err
		}
		end = whole(t.pending)
	}
	if t.ended {
		end = len(t.pending)
	}
	b.text, b.line = t.pending[:end], t.line
	t.advance(end)
	t.pending = slices.Clone(t.pending)
	if end == 0 {
		return io.EOF
	}
	return nil
}

// A scanner splits the text of a batch into rows of cells.
type scanner struct {
	text    []byte // what is left
	line    int    // on which text starts
	cells   [][]byte
	scratch []byte // holds the cells that had to be rewritten
}

// nextLine takes a line, without its \n.
func (s *scanner) nextLine() []byte {
	line, rest, _ := bytes.Cut(s.text, newline)
	s.text = rest
	s.line++
	return line
}

// trim takes spaces and control characters off both ends.
func trim(cell []byte) []byte {
	for len(cell) > 0 && cell[0] <= ' ' {
		cell = cell[1:]
	}
	for len(cell) > 0 && cell[len(cell)-1] <= ' ' {
		cell = cell[:len(cell)-1]
	}
	return cell
}

// holdAll reads the rest of a text into memory and serves it from there, so that it can be checked first.
func (f *File) holdAll(t *text) ([]Batch, error) {
	var all []Batch
	for {
		var b Batch
		if err := t.next(&b, wholeLines); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		all = append(all, b)
	}
	left := all
	f.next = func(b *Batch) error {
		if len(left) == 0 {
			return io.EOF
		}
		*b, left = left[0], left[1:]
		return nil
	}
	return all, nil
}

// startDeclared ends the opening of a format that lists its columns, and whose rows may be sparse.
func (f *File) startDeclared(names []string, all []Batch) error {
	rows, size := 0, 0
	for _, b := range all {
		rows, size = rows+bytes.Count(b.text, newline), size+len(b.text)
	}
	if rows*len(names) > max(maxSparseCells, size) {
		return fmt.Errorf("%d rows of %d columns are past the limit of %d values for a sparse file", rows, len(names), maxSparseCells)
	}
	f.Header, f.shape = true, shape{width: len(names), widest: len(names), from: "the header has"}
	if err := f.name(names); err != nil || len(all) == 0 {
		return err
	}
	sample, err := f.sample(&all[0])
	f.Sample = f.shape.fitSample(sample)
	return err
}
