package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
)

// Read reads a data file, and a file of test rows unless test is "". The path "-" is standard input.
// The test file has no say in what the columns are: it is matched to them by name, or by position.
// An error names the file and, where it can, the line.
func Read(o Options, train, test string) (*Table, error) {
	l, err := openLoader(train, o, tabular.Options{Names: o.expectedNames(), Checksum: true})
	if err != nil {
		return nil, err
	}
	defer l.file.Close()
	r := &reading{loader: l, task: Task(strings.ToLower(string(o.Task)))}
	if err := r.readTrainingFile(o); err != nil {
		return nil, err
	}
	if test != "" {
		if err := r.readTestFile(o, test); err != nil {
			return nil, err
		}
	}
	t := r.table
	for j, levels := range r.levels {
		if levels != nil {
			t.Columns[j].Levels = levels.names
		}
	}
	if r.classes != nil {
		t.Classes = r.classes.names
	}
	if err := t.finish(true); err != nil {
		return nil, l.file.Errorf(0, "%w", err)
	}
	r.noteClasses()
	r.noteRepeats()
	t.facts.Notes = r.sentences()
	return t, nil
}

// A reading builds a table from its training file.
type reading struct {
	*loader
	roles
	task            Task
	grid            *grid
	table           *Table
	levels          []*vocabulary // of each category
	classes, groups *vocabulary
}

// An origin is what reading found out about a column, beyond what the table needs.
type origin struct {
	missing  int
	dropped  string // why
	constant bool
}

// Why columns are left out.
const (
	droppedByOption = "by the drop option"
	droppedByFormat = "not among the file's @inputs"
	droppedGroup    = "the group"
	droppedEmpty    = "empty"
	droppedUnnamed  = "no name, like an index"
	droppedCounting = "row numbers"
	droppedFreeText = "free text"
)

func (r *reading) readTrainingFile(o Options) (err error) {
	if r.roles, err = r.loader.roles(o); err != nil {
		return err
	}
	for j := range r.modes {
		isClass := len(r.label) == 1 && j == r.label[0] && r.task != Regression && (r.task == Classification || r.wholeInSample(j))
		if isClass || r.categorical[j] || j == r.group {
			r.modes[j] = allText
		}
	}
	if r.grid, err = r.all(); err != nil {
		return err
	}
	if r.label == nil {
		return r.askForLabel()
	}
	t := &Table{layout: layout{Header: r.file.Header, Missing: o.Missing, Grouped: r.group >= 0}, origins: make([]origin, len(r.modes))}
	for j, c := range r.file.Columns {
		t.Columns = append(t.Columns, Column{Name: c.Name, Kind: Unused})
		t.origins[j].missing = r.grid.missing[j]
	}
	r.table, r.levels, r.groups = t, make([]*vocabulary, len(r.modes)), newVocabulary(nil)
	if err := r.readLabel(); err != nil {
		return err
	}
	for j := range t.Columns {
		if t.Columns[j].Kind != Label {
			if t.origins[j].dropped, err = r.readFeature(j); err != nil {
				return err
			}
		}
		if n := r.notations[j]; t.Columns[j].Kind != Unused {
			t.Columns[j].Spelling, t.Columns[j].Unit = n.spelling, n.unit
		}
	}
	if err := r.screenFeatures(); err != nil {
		return err
	}
	return r.appendRows(r.loader, r.grid, upTo(len(t.Columns)))
}

// readFeature types and converts column j, or says why it is left out.
func (r *reading) readFeature(j int) (dropped string, err error) {
	g, declared := r.grid, r.file.Columns[j]
	wanted := r.keep[j] || r.categorical[j]
	switch filled, _ := g.span(j); {
	case j == r.group:
		return droppedGroup, nil
	case r.drop[j]:
		return droppedByOption, nil
	case declared.Type == tabular.Ignored && !wanted:
		return droppedByFormat, nil
	case !filled:
		return droppedEmpty, nil
	case (declared.Unnamed || indexName.MatchString(declared.Name)) && !wanted:
		return droppedUnnamed, nil
	}
	kind, w, err := r.typeColumn(g, j, r.categorical[j])
	switch {
	case err != nil:
		return "", fmt.Errorf("%w (the column can also be listed in the drop or categorical option)", err)
	case kind == Number && !wanted && g.numbersRows(j, declared.Name):
		return droppedCounting, nil
	case kind == Category && !wanted && w.freeText():
		return droppedFreeText, nil
	case kind == Category && len(w.list) > MaxLevels:
		return "", r.file.Errorf(int(g.lines[w.list[MaxLevels].row]), "column %s passes the limit of %d levels here, and has %d in all", r.title(j), MaxLevels, len(w.list))
	case kind == Category:
		r.levels[j] = sortedVocabulary(w)
		r.noteLookalikes(j, r.levels[j])
		g.fill(j, w, r.levels[j].codes(w, 0))
	}
	_, varies := g.span(j)
	r.table.Columns[j].Kind, r.table.origins[j].constant = kind, !varies
	return "", nil
}

// screenFeatures tells the user what was left out, and refuses a column that gives the label away.
func (r *reading) screenFeatures() error {
	t, g := r.table, r.grid
	where := func(is func(origin) bool) []int {
		return slices.DeleteFunc(upTo(len(t.Columns)), func(j int) bool { return !is(t.origins[j]) })
	}
	for _, why := range []string{droppedUnnamed, droppedCounting, droppedFreeText} {
		if columns := where(func(o origin) bool { return o.dropped == why }); len(columns) > 0 {
			r.notef("left out %s (%s); the keep option brings a column back", r.titles(columns), why)
		}
	}
	if columns := where(func(o origin) bool { return o.dropped == droppedEmpty }); len(columns) > 0 {
		r.notef("left out %s (%s)", r.titles(columns), droppedEmpty)
	}
	used, constant := usedColumns(t.Columns), where(func(o origin) bool { return o.constant })
	if len(constant) > 0 {
		r.notef("a net can learn nothing from the constant %s", r.titles(constant))
	}
	if coarse := slices.DeleteFunc(slices.Clone(used), func(j int) bool { return t.origins[j].constant || !g.coarse(j) }); len(coarse) > 0 {
		r.notef("values keep seven digits, which gives under 100 steps over the range of %s; subtract an origin to keep more", r.titles(coarse))
	}
	if len(used) == len(constant) {
		return r.file.Errorf(0, "%s", strings.Join(append([]string{"no column is left to predict the label from"}, r.notes...), "; "))
	}
	leaks := slices.DeleteFunc(slices.Clone(used), func(j int) bool {
		if r.keep[j] || t.origins[j].constant {
			return true
		}
		if r.classes != nil {
			return !g.recodesClasses(j, r.label[0], len(r.classes.names))
		}
		// With one column, a straight line is the very thing to be learnt.
		return len(used) == 1 || !slices.ContainsFunc(r.label, func(target int) bool { return g.recodesTarget(j, target) })
	})
	if len(leaks) > 0 {
		return r.file.Errorf(0, "%s: a mere recoding of the label, which a net would simply read off; "+
			"add it to the drop option, or to keep if it is a true input", r.titles(leaks))
	}
	return nil
}

// appendRows moves a converted grid into the table. at gives the place in the grid of each of the table's columns.
func (r *reading) appendRows(l *loader, g *grid, at []int) error {
	t := r.table
	if t.Grouped {
		if err := r.appendGroups(l, g, at[r.group]); err != nil {
			return err
		}
	}
	t.Rows += g.left()
	if r.classes == nil {
		t.targets = g.gather(t.targets, pick(at, r.label))
	} else {
		t.class = slices.Grow(t.class, g.rows())
		for _, class := range g.column(at[r.label[0]]) {
			t.class = append(t.class, int32(class))
		}
	}
	if t.cells == nil {
		t.cells = g.values[:0]
	}
	t.cells = g.gather(t.cells, pick(at, usedColumns(t.Columns)))
	for _, j := range at {
		if j >= 0 {
			t.facts.Missing += g.missing[j]
		}
	}
	t.facts.Checksums = append(t.facts.Checksums, l.file.Checksum())
	return nil
}

func pick(from, indices []int) []int {
	picked := make([]int, len(indices))
	for i, index := range indices {
		picked[i] = from[index]
	}
	return picked
}

func (r *reading) appendGroups(l *loader, g *grid, j int) error {
	for row, v := range g.column(j) {
		if isMissing(v) {
			return l.file.Errorf(int(g.lines[row]), "the group, column %s, is missing", l.title(j))
		}
	}
	w, known, shared := g.wordsOf(j, false), len(r.groups.names), 0
	ids := make([]int32, len(w.list))
	for i, word := range w.list {
		if ids[i] = int32(r.groups.code(word.text, math.MaxInt)); int(ids[i]) < known {
			shared++
		}
	}
	for _, code := range w.codes {
		r.table.group = append(r.table.group, ids[code])
	}
	if shared > 0 {
		l.notef("it shares %s with the training file", tabular.Count(shared, "group"))
	}
	return nil
}

func (r *reading) noteRepeats() {
	f := r.table.facts
	if f.Repeats > 0 {
		r.notef("an earlier row is repeated by %d of the %d rows", f.Repeats, f.Rows)
	}
	if own := f.Rows - f.TestRows; 4*f.Distinct <= own && f.Groups == 0 {
		r.notef("the %d rows have only %d different inputs, and a random split tests on inputs that training never saw; "+
			"if they will repeat in use too, %s", own, f.Distinct, repeatsAdvice)
	}
	if f.SharedRows > 0 {
		r.notef("the training file also has the inputs of %d of the %d test rows, which flatters the test error", f.SharedRows, f.TestRows)
	}
}
