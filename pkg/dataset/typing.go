package dataset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

const (
	fewLevels  = 12 // the most in a category that mixes numbers and text, such as 0, 1, 2, 3+
	manyLevels = 20 // beyond which texts that seldom repeat are free text
)

// A tally counts cells, and the words among them.
type tally struct{ cells, words int }

func (t *tally) add(w word) { t.cells, t.words = t.cells+w.count, t.words+1 }

// A census sorts a column's cells by what they could be.
type census struct {
	all, numbers, dates tally
	unit                string // that most numbers carry
}

func takeCensus(w *words) census {
	c := census{all: tally{cells: w.parsed}}
	units := map[string]*tally{"": {cells: w.parsed}}
	worded := make(map[string]bool)
	for _, word := range w.list {
		if value.NotFinite(word.text) { // it turns up in columns of every kind
			continue
		}
		c.all.add(word)
		n, ok := value.ScanNumber(word.text)
		switch {
		case ok:
			if units[n.Unit] == nil {
				units[n.Unit], worded[n.Unit] = new(tally), n.Worded()
			}
			if units[n.Unit].add(word); units[n.Unit].cells > units[c.unit].cells {
				c.unit = n.Unit
			}
		case value.ScanDate(word.text).Valid():
			c.dates.add(word)
		}
	}
	if worded[c.unit] && 4*units[c.unit].cells < 3*c.all.cells { // a word is a unit only if most cells have it
		c.unit = ""
	}
	for unit, t := range units {
		if unit == c.unit || !worded[unit] {
			c.numbers = tally{c.numbers.cells + t.cells, c.numbers.words + t.words}
		}
	}
	return c
}

// kind says what a column holds. Numbers or dates with stray text keep their kind, so that the text is refused:
// one bad cell must never turn a measurement into a category.
func (c census) kind() (kind Kind, mixed bool) {
	kind, major := Number, c.numbers
	if c.dates.cells > c.numbers.cells {
		kind, major = Date, c.dates
	}
	minor := tally{c.all.cells - major.cells, c.all.words - major.words}
	switch {
	case minor.cells == 0, major.words > fewLevels && minor.words <= 3:
		return kind, false
	case 5*major.cells < c.all.cells:
		return Category, false
	case minor.cells < min(3, major.cells+1) || 10*minor.cells < c.all.cells:
		return kind, false
	case c.all.words <= fewLevels && (2*c.all.words <= c.all.cells || minor.cells > major.cells), minor.words > manyLevels:
		return Category, true
	}
	return kind, false
}

// typeColumn decides what column j holds, unless it is to be a category, and converts it if that is numbers or dates.
// It returns the column's words.
func (l *loader) typeColumn(g *grid, j int, category bool) (kind Kind, w *words, err error) {
	declared := l.file.Columns[j].Type
	if category || declared == tabular.Nominal {
		return Category, g.wordsOf(j, true), nil
	}
	w = g.wordsOf(j, false)
	c := takeCensus(w)
	if w.parsed > 0 && 10*(c.all.cells-c.numbers.cells) >= c.all.cells { // the verdict turns on how many numbers differ
		c = takeCensus(g.wordsOf(j, true))
	}
	kind, mixed := c.kind()
	if declared == tabular.Numeric {
		kind = Number
	} else if declared == tabular.Text && max(c.numbers.cells, c.dates.cells) < c.all.cells {
		kind, mixed = Category, false
	}
	if kind != Category {
		l.notations[j].unit = c.unit
		return kind, w, l.convert(g, j, w, kind, false)
	}
	if w.parsed > 0 {
		w = g.wordsOf(j, true)
	}
	if mixed && !w.freeText() {
		l.notef("column %s mixes numbers and text, and was read as a category; if a text stands for no value, add it to the missing option", l.title(j))
	}
	return Category, w, nil
}

// freeText reports whether the words are names or sentences, and not a category's levels.
func (w *words) freeText() bool {
	distinct, cells := len(w.list), len(w.rows)
	return distinct > MaxLevels || 2*distinct > cells && distinct > manyLevels || distinct == cells && distinct >= 8
}

// A vocabulary numbers the levels of a category, the classes or the groups.
type vocabulary struct {
	names []string
	index map[string]int // by value.Key
}

func newVocabulary(names []string) *vocabulary {
	v := &vocabulary{index: make(map[string]int, len(names))}
	for _, name := range names {
		v.index[value.Key(name)] = len(v.names)
		v.names = append(v.names, name)
	}
	return v
}

// sortedVocabulary numbers the words in an order that does not depend on the rows': numbers by size, then texts.
func sortedVocabulary(w *words) *vocabulary {
	texts := make([]string, len(w.list))
	for i, word := range w.list {
		texts[i] = word.text
	}
	slices.SortFunc(texts, func(a, b string) int {
		x, aNumber := value.Plain(a, '.')
		y, bNumber := value.Plain(b, '.')
		switch {
		case aNumber && bNumber:
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
		case aNumber:
			return -1
		case bNumber:
			return 1
		}
		return strings.Compare(a, b)
	})
	v := newVocabulary(nil)
	for _, text := range texts {
		v.code(text, len(texts))
	}
	return v
}

// has is false for a nil vocabulary.
func (v *vocabulary) has(text string) bool { return v != nil && v.code(text, 0) >= 0 }

// code is a text's number. A new text gets the next one while there are fewer than room, and otherwise -1.
func (v *vocabulary) code(text string, room int) int {
	key := value.Key(text)
	code, ok := v.index[key]
	if !ok {
		if code = len(v.names); code >= room {
			return -1
		}
		v.index[key], v.names = code, append(v.names, text)
	}
	return code
}

// codes numbers the words as cells of a grid, with missing where there is no room.
func (v *vocabulary) codes(w *words, room int) []float32 {
	values := make([]float32, len(w.list))
	for i, word := range w.list {
		if values[i] = float32(v.code(word.text, room)); values[i] < 0 {
			values[i] = missing
		}
	}
	return values
}
