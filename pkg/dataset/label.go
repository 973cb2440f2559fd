package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// leaveOutUnlabelled drops the rows that lack a label, and fails if that is all of them.
func (l *loader) leaveOutUnlabelled(g *grid, label []int) error {
	var lines []int32
	for row := range g.column(0) {
		if slices.ContainsFunc(label, func(j int) bool { return isMissing(*g.at(row, j)) }) {
			g.leaveOut(row)
			lines = append(lines, g.lines[row])
		}
	}
	if g.left() == 0 {
		return l.file.Errorf(0, "no row has a label in %s", l.titles(label))
	}
	if lines != nil {
		l.notef("left out %s with no label, on %s", tabular.Count(len(lines), "row"), listOf("line", lines, func(n int32) string { return fmt.Sprint(n) }))
	}
	return nil
}

// readLabel settles the task, and leaves each row's class in the first label column, or its targets in all of them.
func (r *reading) readLabel() error {
	if err := r.leaveOutUnlabelled(r.grid, r.label); err != nil {
		return err
	}
	var err error
	if len(r.label) == 1 {
		err = r.readOneLabel(r.label[0])
	} else {
		err = r.readManyLabels()
	}
	if err != nil {
		return err
	}
	t := r.table
	for _, j := range r.label {
		t.Columns[j].Kind = Label
		if r.classes != nil {
			continue
		}
		if _, varies := r.grid.span(j); !varies {
			return r.file.Errorf(0, "the label, column %s, has the same value in every row", r.title(j))
		}
		t.Targets = append(t.Targets, t.Columns[j].Name)
	}
	if _, varies := r.grid.span(r.label[0]); !varies {
		for row, class := range r.grid.column(r.label[0]) {
			return r.file.Errorf(int(r.grid.lines[row]), "the label in %s has only one class, %s, from here to the end; there must be at least two",
				r.titles(r.label), tabular.Quote(r.classes.names[int(class)]))
		}
	}
	return nil
}

func (r *reading) readOneLabel(j int) error {
	g, task := r.grid, r.task
	if r.categorical[j] || r.file.Columns[j].Type == tabular.Nominal {
		task = cmp.Or(task, Classification)
	}
	if task == Regression {
		return r.readNumbers(g, j)
	}
	kind, w, err := r.typeColumn(g, j, task == Classification)
	switch {
	case err != nil:
		return fmt.Errorf("%w (to take every value as a class, set the task option to classification)", err)
	case kind == Date:
		return r.file.Errorf(0, "the label, column %s, holds dates; to take them as classes, set the task option to classification", r.title(j))
	case kind == Number && !r.looksLikeClasses(j):
		return nil
	case kind == Number && r.modes[j] != allText:
		w = g.wordsOf(j, true)
	}
	if at := slices.IndexFunc(w.list, isNaNWord); at >= 0 {
		return r.refuse(g, j, notValue(w.list[at], "a class"))
	}
	if len(w.list) > MaxClasses || task == "" && w.freeText() {
		return r.file.Errorf(0, "the label, column %s, has %d different values in %d rows; classes must repeat, and the limit is %d",
			r.title(j), len(w.list), len(w.rows), MaxClasses)
	}
	r.classes = sortedVocabulary(w)
	r.noteLookalikes(j, r.classes)
	g.fill(j, w, r.classes.codes(w, 0))
	return nil
}

// isNaNWord spares Nan, which is a name.
func isNaNWord(w word) bool { return w.text == "NaN" || w.text == "nan" }

// readNumbers converts a column that must hold numbers.
func (l *loader) readNumbers(g *grid, j int) error {
	w := g.wordsOf(j, false)
	l.notations[j].unit = takeCensus(w).unit
	return l.convert(g, j, w, Number, false)
}

// looksLikeClasses decides the task for a label of numbers, and says so wherever it could be either.
func (r *reading) looksLikeClasses(j int) bool {
	counts, rows := make(map[float32]int), 0
	low, high, whole := unread, -unread, true
	for _, v := range r.grid.column(j) {
		if whole = whole && v == float32(math.Trunc(float64(v))); !whole && len(counts) > manyLevels {
			return false
		}
		if len(counts) <= MaxClasses {
			counts[v]++
		}
		rows, low, high = rows+1, min(low, v), max(high, v)
	}
	rarest, commonest := rows, 0
	for _, n := range counts {
		rarest, commonest = min(rarest, n), max(commonest, n)
	}
	n := len(counts)
	numbered := (low == 0 || low == 1) && high-low == float32(n-1)
	switch {
	case !whole && 2*n > rows:
		return false
	case !whole:
	case n <= 2:
		return true
	case n <= manyLevels && (2*n <= rows || numbered && n < rows), n <= MaxClasses && numbered && rarest >= 5 && commonest <= 3*rarest:
		r.notef("took the label's %d whole numbers as classes; if they are quantities, set the task option to regression", n)
		return true
	}
	r.notef("took the label's numbers as quantities; if they are classes, set the task option to classification")
	return false
}

// readManyLabels reads one-hot classes, or several targets.
func (r *reading) readManyLabels() error {
	g, binary := r.grid, true
	for _, j := range r.label {
		if err := r.readNumbers(g, j); err != nil {
			return err
		}
		for _, v := range g.column(j) {
			binary = binary && (v == 0 || v == 1)
		}
	}
	if r.task == Regression || r.task == "" && !binary {
		return nil
	}
	names := make([]string, len(r.label))
	for class, j := range r.label {
		if names[class] = r.file.Columns[j].Name; !r.file.Header {
			names[class] = strconv.Itoa(class)
		}
	}
	r.classes = newVocabulary(names)
	return r.foldOneHot(g, r.label)
}

// foldOneHot writes each row's class into the first of its one-hot columns.
func (l *loader) foldOneHot(g *grid, label []int) error {
	for row := range g.column(0) {
		class, ones, zeros := 0, 0, 0
		for k, j := range label {
			switch *g.at(row, j) {
			case 0:
				zeros++
			case 1:
				class, ones = k, ones+1
			}
		}
		if ones != 1 || zeros != len(label)-1 {
			return l.file.Errorf(int(g.lines[row]), "the label's %d columns must hold one 1 and otherwise 0; "+
				"if they are separate targets, set the task option to regression", len(label))
		}
		*g.at(row, label[0]) = float32(class)
	}
	return nil
}

// askForLabel is the error for a file whose label is not known. It lists the columns that could hold classes.
func (r *reading) askForLabel() error {
	g := r.grid
	type candidate struct{ column, values int }
	var likely []candidate
	for j := range g.width {
		if values := g.countValues(j, 2*manyLevels); !r.drop[j] && values >= 2 && values <= 2*manyLevels && 2*values <= g.rows()+2 {
			likely = append(likely, candidate{j, values})
		}
	}
	// A label is seldom missing, and usually stands at one end.
	inner := func(j int) int { return min(j, g.width-1-j, 2) }
	slices.SortStableFunc(likely, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(min(g.missing[a.column], 1), min(g.missing[b.column], 1)), cmp.Compare(inner(a.column), inner(b.column)))
	})
	text := "say which column to predict with the label option: its name, its number from 1, first or last"
	if likely != nil {
		text += "\nLikely for classes: " + listOf("column", likely, func(c candidate) string {
			return fmt.Sprintf("%s (%d values)", r.title(c.column), c.values)
		})
	}
	if r.file.Header {
		return r.file.Errorf(0, "%s\nThe file has %s; the last is %s", text, r.titles(upTo(g.width)), r.title(g.width-1))
	}
	return r.file.Errorf(0, "%s\nThe file has %s and no header", text, tabular.Count(g.width, "column"))
}

// countValues counts the different values of column j, and stops once they are more than most.
func (g *grid) countValues(j, most int) int {
	numbers, texts := make(map[float32]bool), make(map[string]bool)
	for _, v := range g.column(j) {
		if v != unread && !isMissing(v) {
			if numbers[v] = true; len(numbers) > most {
				break
			}
		}
	}
	for _, text := range g.textsOf(j) {
		if texts[string(text)] = true; len(texts) > most {
			break
		}
	}
	return len(numbers) + len(texts)
}

// noteClasses names the classes that are too rare to stratify.
func (r *reading) noteClasses() {
	const rare = 5
	f := r.table.facts
	var few []int
	for class, rows := range f.ClassCounts {
		if rows < rare {
			few = append(few, class)
		}
	}
	if few != nil {
		r.notef("there are too few rows of %s for every part of a split; training gets them first", listOf("class", few, func(class int) string {
			return fmt.Sprintf("%s (%s)", tabular.Quote(f.Classes[class]), tabular.Count(f.ClassCounts[class], "row"))
		}))
	}
}

// noteLookalikes points out a pair of classes or levels that may be one, spelt twice. Real data has both hid and hId.
func (l *loader) noteLookalikes(j int, v *vocabulary) {
	seen := make(map[string]string)
	for _, name := range v.names {
		bare := strings.ToLower(strings.TrimRight(name, ".,;"))
		if other, ok := seen[bare]; ok {
			l.notef("in column %s, %s and %s are spelt differently, and so count as two", l.title(j), tabular.Quote(other), tabular.Quote(name))
			return
		}
		seen[bare] = name
	}
}

// wholeInSample reports whether the first cells of column j could be classes, whose spelling must then be kept.
func (l *loader) wholeInSample(j int) bool {
	return !slices.ContainsFunc(l.file.Sample, func(row tabular.Row) bool {
		v, ok := value.Plain(row.Cells[j], l.modes[j])
		return ok && v != math.Trunc(v)
	})
}
