package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// An arff is the header of a file in Weka's format, or in KEEL's dialect, which adds @inputs and @outputs.
type arff struct {
	names           []string
	columns         []Column
	levels          []map[string]bool // of each nominal attribute
	absent          [][]byte          // what a sparse row means by leaving each attribute out
	inputs, outputs []string
}

func isARFF(head []byte) bool {
	for line := range bytes.Lines(head) {
		if line = trim(line); len(line) > 0 && line[0] != '%' {
			keyword, _ := cutKeyword(line)
			return keyword == "@relation" || keyword == "@attribute"
		}
	}
	return false
}

func cutKeyword(line []byte) (keyword string, rest []byte) {
	end := bytes.IndexAny(line, " \t")
	if end < 0 {
		end = len(line)
	}
	return strings.ToLower(string(line[:end])), trim(line[end:])
}

func (f *File) startARFF(t *text) error {
	all, err := f.holdAll(t)
	if err != nil {
		return err
	}
	var a arff
	for i := range all {
		b := &all[i]
		s := scanner{text: b.text, line: b.line}
		done, err := a.readHeader(&s)
		if err != nil {
			return lineError{s.line - 1, err}
		}
		if b.text, b.line = s.text, s.line; done {
			f.Format, f.Columns, f.split = "ARFF", a.columns, a.split
			return errors.Join(a.markRoles(), f.startDeclared(a.names, all[i:]))
		}
	}
	return errors.New("the ARFF header has no @data line")
}

// readHeader reads lines up to @data, and reports whether it got there.
func (a *arff) readHeader(s *scanner) (done bool, err error) {
	for len(s.text) > 0 && err == nil {
		line := trim(s.nextLine())
		if len(line) == 0 || line[0] == '%' {
			continue
		}
		if err := (&Batch{text: line}).checkEncoding(); err != nil { // comments may be in any encoding
			return false, err
		}
		switch keyword, rest := cutKeyword(line); keyword {
		case "@relation":
		case "@attribute":
			err = a.declare(s, rest)
		case "@inputs", "@input":
			a.inputs, err = s.arffList(rest)
		case "@outputs", "@output":
			a.outputs, err = s.arffList(rest)
		case "@data":
			if len(a.names) == 0 {
				return false, errors.New("no @attribute comes before @data")
			}
			return true, nil
		default:
			err = fmt.Errorf("%s is not an ARFF keyword such as @attribute or @data", Quote(keyword))
		}
	}
	return false, err
}

func (a *arff) declare(s *scanner, line []byte) error {
	name, kind, err := s.arffWord(line, " \t{")
	if err != nil {
		return err
	}
	if len(a.names) == MaxColumns {
		return fmt.Errorf("there are more attributes than the limit of %d", MaxColumns)
	}
	column, absent := Column{}, "0"
	var declared map[string]bool
	word, _ := cutKeyword(kind)
	switch word, _, _ = strings.Cut(word, "["); {
	case strings.HasPrefix(word, "{") && bytes.Contains(kind, []byte("}")):
		levels, err := s.arffList(kind[1:bytes.LastIndexByte(kind, '}')])
		if err != nil {
			return err
		}
		column.Type, absent, declared = Nominal, levels[0], make(map[string]bool)
		for _, level := range levels {
			declared[level], declared[value.Key(level)] = true, true
		}
	case word == "numeric" || word == "real" || word == "integer":
		column.Type = Numeric
	case word == "string":
		column.Type, absent = Text, ""
	case word == "date":
		absent = ""
	default:
		return fmt.Errorf("attribute %s has the type %s; poda reads numeric, real, integer, string, date and {a, b}", Quote(string(name)), Quote(string(kind)))
	}
	a.names, a.columns = append(a.names, string(name)), append(a.columns, column)
	a.levels, a.absent = append(a.levels, declared), append(a.absent, []byte(absent))
	return nil
}

func (a *arff) markRoles() error {
	index := make(map[string]int, len(a.names))
	for j, name := range a.names {
		index[strings.ToLower(name)] = j
	}
	listed := make([]bool, len(a.names))
	for i, name := range append(a.inputs, a.outputs...) {
		j, ok := index[strings.ToLower(name)]
		if !ok {
			return fmt.Errorf("@inputs or @outputs names %s, which is not an attribute", Quote(name))
		}
		listed[j], a.columns[j].Output = true, i >= len(a.inputs)
	}
	for j := range a.columns {
		if !listed[j] && a.inputs != nil && a.outputs != nil {
			a.columns[j].Type = Ignored
		}
	}
	return nil
}

func (a *arff) split(s *scanner) error {
	line := trim(s.nextLine())
	if len(line) == 0 || line[0] == '%' {
		return nil
	}
	var err error
	if line[0] == '{' {
		err = a.splitSparse(s, line)
	} else if err = s.arffCells(line, ",%"); len(s.cells) < len(a.names) && !bytes.Contains(line, []byte(",")) {
		s.cells = s.cells[:0]
		err = s.arffCells(line, " \t%")
	}
	if err != nil || len(s.cells) != len(a.names) {
		return err
	}
	for j, cell := range s.cells {
		if len(cell) == 0 || string(cell) == "?" || string(cell) == "<null>" {
			s.cells[j] = nil
		} else if a.levels[j] != nil && !a.levels[j][string(cell)] && !a.levels[j][value.Key(string(cell))] {
			return fmt.Errorf("%s is not among the values that the header declares for %s", Quote(string(cell)), Quote(a.names[j]))
		}
	}
	return nil
}

// splitSparse reads a row such as {0 1.5, 3 'a b'}.
func (a *arff) splitSparse(s *scanner, line []byte) error {
	s.cells = append(s.cells, a.absent...)
	previous := -1
	for line = trim(line[1:]); len(line) > 0 && line[0] != '}'; line = trim(bytes.TrimPrefix(line, []byte(","))) {
		digits, rest, _ := s.arffWord(line, " \t,}")
		index, ok := value.Whole(string(digits))
		if !ok || index <= previous || index >= len(a.names) {
			return fmt.Errorf("the index %s is not one that rises along the row from 0 to at most %d", Quote(string(digits)), len(a.names)-1)
		}
		var err error
		if s.cells[index], line, err = s.arffWord(rest, ",}"); err != nil {
			return err
		}
		previous = index
	}
	if len(line) == 0 {
		return errors.New("the sparse row has no closing brace")
	}
	if rest := trim(line[1:]); len(rest) > 0 && rest[0] != '%' {
		return fmt.Errorf("%s follows the row; poda does not read weights", Quote(string(rest)))
	}
	return nil
}

func (s *scanner) arffList(text []byte) ([]string, error) {
	s.cells = s.cells[:0]
	err := s.arffCells(text, ",")
	list := make([]string, len(s.cells))
	for i, cell := range s.cells {
		list[i] = string(cell)
	}
	return list, err
}

// arffCells reads at least one cell, and goes on to the end or a comment.
func (s *scanner) arffCells(line []byte, stops string) error {
	for {
		cell, rest, err := s.arffWord(line, stops)
		if err != nil {
			return err
		}
		s.cells = append(s.cells, cell)
		switch {
		case len(rest) == 0 || rest[0] == '%':
			return nil
		case rest[0] == ',':
			rest = rest[1:]
		case stops[0] == ',':
			return fmt.Errorf("a comma is missing before %s", Quote(string(rest)))
		}
		line = rest
	}
}

// arffWord reads a word in quotes, or else up to one of the stops. A % stops it only after a space.
func (s *scanner) arffWord(text []byte, stops string) (word, rest []byte, err error) {
	if text = trim(text); len(text) == 0 || text[0] != '\'' && text[0] != '"' {
		end := 0
		for end < len(text) && (strings.IndexByte(stops, text[end]) < 0 || text[end] == '%' && end > 0 && text[end-1] > ' ') {
			end++
		}
		return trim(text[:end]), trim(text[end:]), nil
	}
	start := len(s.scratch)
	for at := 1; at < len(text); at++ {
		c := text[at]
		if c == text[0] {
			return trim(s.scratch[start:]), trim(text[at+1:]), nil
		}
		if c == '\\' && at+1 < len(text) {
			if at++; strings.IndexByte("tnr", text[at]) >= 0 {
				c = ' '
			} else {
				c = text[at]
			}
		}
		s.scratch = append(s.scratch, c)
	}
	return nil, nil, errors.New("a quote opens here and is never closed")
}
