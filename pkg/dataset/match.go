package dataset

import (
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
)

// This file fits a later file, of test rows or of rows to predict, to the columns of the training file.

// A match is an open file whose columns have been found.
type match struct {
	*loader
	columns []Column
	at      []int // each column's place in the file, or -1 if it is not needed
	unknown []unknownLevels
	filled  []bool // the columns in which a value has been met
}

// unknownLevels are the cells of one category that training never saw.
type unknownLevels struct {
	cells int
	first string
}

// openMatch opens a file and finds in it the needed ones of the columns. Those in o.Label and o.Drop take no part.
func openMatch(path string, o Options, columns []Column, header, checksum bool, needed func(j int) bool) (*match, error) {
	hints := tabular.Options{ExpectNoHeader: !header, Names: o.expectedNames(), Checksum: checksum}
	for _, c := range columns {
		if header {
			hints.Names = append(hints.Names, c.Name)
		}
	}
	l, err := openLoader(path, o, hints)
	if err != nil {
		return nil, err
	}
	n := len(columns)
	m := &match{loader: l, columns: columns, at: make([]int, n), unknown: make([]unknownLevels, n), filled: make([]bool, n)}
	if header && l.file.Header {
		err = m.byName(needed)
	} else {
		err = m.byPosition(o, needed)
	}
	if err != nil {
		l.file.Close()
		return nil, err
	}
	modes := slices.Repeat([]byte{passOver}, len(l.modes))
	for j, at := range m.at {
		if !needed(j) {
			m.at[j] = -1
			continue
		}
		if modes[at] = l.modes[at]; columns[j].Kind != Number {
			modes[at] = allText
		}
		l.notations[at].follow(&columns[j])
	}
	if l.modes = modes; modes[0] == passOver {
		modes[0] = allText // where a row of totals has its title
	}
	return m, nil
}

func (m *match) byName(needed func(j int) bool) error {
	names := newDirectory(m.file.Columns)
	taken := make(map[int]bool)
	for _, c := range m.columns {
		if at, ok := names.exact[c.Name]; ok {
			taken[at] = true
		}
	}
	var absent []string
	for j, c := range m.columns {
		found := names.find(c.Name)
		if _, exact := names.exact[c.Name]; exact || len(found) == 1 && !taken[found[0]] {
			m.at[j], taken[found[0]] = found[0], true
		} else if needed(j) {
			absent = append(absent, c.Name)
		}
	}
	if absent != nil {
		return m.file.Errorf(0, "the file lacks the training file's %s; it has %s",
			listOf("column", absent, tabular.Quote), m.titles(upTo(len(m.modes))))
	}
	return nil
}

// byPosition takes all of the training file's columns, or all but the label if that is not needed.
func (m *match) byPosition(o Options, needed func(j int) bool) error {
	aside, err := m.resolve("drop", slices.Concat(o.Label, o.Drop))
	if err != nil {
		return err
	}
	places := upTo(len(m.modes))
	for _, at := range aside {
		places[at] = -1
	}
	places = slices.DeleteFunc(places, func(at int) bool { return at < 0 })
	all := upTo(len(m.columns))
	least := slices.DeleteFunc(slices.Clone(all), func(j int) bool { return m.columns[j].Kind == Label && !needed(j) })
	switch len(places) {
	case len(all):
		last := places[len(places)-1]
		if len(least) == len(all)-1 && m.columns[len(all)-1].Kind != Label && !m.file.Header &&
			!slices.ContainsFunc(m.file.Sample, func(row tabular.Row) bool { return row.Cells[last] != "" }) {
			return m.file.Errorf(0, "the rows end in a separator, so they may have the label or not; write ? for a missing last value, or remove the separator")
		}
	case len(least):
		all = least
	default:
		want := fmt.Sprint(len(all))
		if len(least) < len(all) {
			want += fmt.Sprintf(", or %d without the label", len(least))
		}
		return m.file.Errorf(0, "the file has %s; with no names to match them by, it must have the training file's %s", tabular.Count(len(places), "column"), want)
	}
	for i, j := range all {
		m.at[j] = places[i]
	}
	if m.file.Header {
		m.notef("matched the columns by position, as the training file had no names for them")
	}
	return nil
}

// expectLevels keeps a last row whose level is called, say, average from being taken for a row of averages.
func (m *match) expectLevels(levels []*vocabulary) {
	m.levels = make(map[int]*vocabulary)
	for j, v := range levels {
		if v != nil {
			m.levels[m.at[j]] = v
		}
	}
}

// convertFeatures reads the used columns of a grid. A new level joins its vocabulary while that has fewer than room.
func (m *match) convertFeatures(g *grid, levels []*vocabulary, room int) error {
	for j, c := range m.columns {
		if m.at[j] < 0 || !c.Used() {
			continue
		}
		m.filled[j] = m.filled[j] || g.missing[m.at[j]] < g.rows()
		w := g.wordsOf(m.at[j], false)
		if c.Kind != Category {
			if err := m.convert(g, m.at[j], w, c.Kind, true); err != nil {
				return err
			}
			continue
		}
		known := len(levels[j].names)
		codes := levels[j].codes(w, room)
		for i, code := range codes {
			if u := &m.unknown[j]; !(code < float32(known)) {
				if u.cells == 0 {
					u.first = w.list[i].text
				}
				u.cells += w.list[i].count
			}
		}
		g.fill(m.at[j], w, codes)
	}
	return nil
}

// noteDifferences says where the file departs from the training file.
func (m *match) noteDifferences() {
	if empty := slices.DeleteFunc(usedColumns(m.columns), func(j int) bool { return m.filled[j] }); len(empty) > 0 {
		m.notef("every value is missing in %s", m.titles(pick(m.at, empty)))
	}
	for j, u := range m.unknown {
		if u.cells > 0 {
			m.notef("column %s has a level that the inputs do not cover, such as %s, in %s; it counts as none of the known levels",
				m.title(m.at[j]), tabular.Quote(u.first), tabular.Count(u.cells, "row"))
		}
		if c := m.columns[j]; m.at[j] >= 0 && c.Kind == Number && c.Unit == "%" && m.modes[m.at[j]] != allText {
			m.notef("column %s had percent signs in training and has none here, so 1 counts as 100%%", m.title(m.at[j]))
		}
	}
}

func (r *reading) readTestFile(o Options, path string) error {
	t := r.table
	o.Label, o.Drop = nil, nil // they describe the training file
	m, err := openMatch(path, o, t.Columns, t.Header, true, func(j int) bool { return t.Columns[j].Kind != Unused || j == r.group })
	if err != nil {
		return err
	}
	defer m.file.Close()
	known := slices.Clone(r.levels)
	known[r.label[0]] = r.classes
	m.expectLevels(known)
	g, err := m.all()
	if err != nil {
		return err
	}
	if err := m.leaveOutUnlabelled(g, pick(m.at, r.label)); err != nil {
		return err
	}
	if err := r.readTestLabel(m, g); err != nil {
		return err
	}
	if err := m.convertFeatures(g, r.levels, MaxLevels); err != nil {
		return err
	}
	own := t.Rows
	if err := r.appendRows(m.loader, g, m.at); err != nil {
		return err
	}
	t.TestRows = t.Rows - own
	m.noteDifferences()
	for _, note := range m.notes {
		r.notes = append(r.notes, "in the test file: "+note)
	}
	return nil
}

func (r *reading) readTestLabel(m *match, g *grid) error {
	label := pick(m.at, r.label)
	if r.classes != nil && len(label) == 1 {
		return r.readTestClasses(m, g, label[0])
	}
	for _, j := range label {
		if err := m.convert(g, j, g.wordsOf(j, false), Number, true); err != nil {
			return err
		}
	}
	if r.classes != nil {
		return m.foldOneHot(g, label)
	}
	return nil
}

// readTestClasses accepts a few rows of classes that training never saw. Many are a sign of another spelling.
func (r *reading) readTestClasses(m *match, g *grid, j int) error {
	w, known := g.wordsOf(j, false), slices.Clone(r.classes.names)
	codes := r.classes.codes(w, MaxClasses)
	var unseen []word
	rows := 0
	for i, word := range w.list {
		if isNaNWord(word) {
			return m.refuse(g, j, notValue(word, "a class"))
		}
		if !(codes[i] < float32(len(known))) {
			unseen, rows = append(unseen, word), rows+word.count
		}
	}
	if 4*rows > len(w.rows) || slices.ContainsFunc(codes, isMissing) {
		return m.refuse(g, j, &badWord{unseen[0], fmt.Sprintf("is not among the training file's %s; %d of the %d test rows have such a label",
			listOf("class", known, tabular.Quote), rows, len(w.rows))})
	}
	if unseen != nil {
		m.notef("the training file lacks %s, so every net gets %s wrong",
			listOf("class", unseen, func(w word) string { return tabular.Quote(w.text) }), tabular.Count(rows, "test row"))
	}
	g.fill(j, w, codes)
	return nil
}
