package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset/internal/tabular"
	"github.com/poda-mlp/poda/pkg/dataset/internal/value"
)

// roles are the columns that the options name, by position.
type roles struct {
	label                   []int
	group                   int // or -1
	drop, keep, categorical []bool
}

// expectedNames are the columns that the options give by name.
func (o Options) expectedNames() []string {
	entries := slices.Concat(o.Label, o.Drop, o.Keep, o.Categorical, []string{o.Group})
	return slices.DeleteFunc(splitLists(entries, func(string) bool { return false }), func(name string) bool {
		_, _, numbered := parseRange(name)
		return name == "" || numbered || strings.EqualFold(name, "first") || strings.EqualFold(name, "last")
	})
}

// splitLists cleans an option's entries, and takes apart those like "a,b" that are not themselves a name.
func splitLists(entries []string, isName func(string) bool) []string {
	var names []string
	for _, entry := range entries {
		if entry = value.Clean(entry); isName(entry) {
			names = append(names, entry)
			continue
		}
		for name := range strings.SplitSeq(entry, ",") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// parseRange reads "3" or "3-7".
func parseRange(text string) (from, to int, ok bool) {
	first, last, ranged := strings.Cut(text, "-")
	if !ranged {
		last = first
	}
	from, fromOK := value.Whole(first)
	to, toOK := value.Whole(last)
	return from, to, fromOK && toOK
}

// A directory finds columns by name.
type directory struct {
	exact  map[string]int
	folded map[string][]int
}

func newDirectory(columns []tabular.Column) directory {
	d := directory{make(map[string]int), make(map[string][]int)}
	for j, c := range columns {
		d.exact[c.Name] = j
		d.folded[strings.ToLower(c.Name)] = append(d.folded[strings.ToLower(c.Name)], j)
	}
	return d
}

// find returns the column of that name, or else those that have it in another letter case.
func (d directory) find(name string) []int {
	if j, ok := d.exact[name]; ok {
		return []int{j}
	}
	return d.folded[strings.ToLower(name)]
}

// resolve finds the columns that an option lists. A name counts before a number.
func (l *loader) resolve(option string, entries []string) ([]int, error) {
	f := l.file
	var columns []int
	names, width := newDirectory(f.Columns), len(f.Columns)
	for _, entry := range splitLists(entries, func(name string) bool { return names.find(name) != nil }) {
		found := names.find(entry)
		from, to, numbered := parseRange(entry)
		switch {
		case len(found) > 1, len(found) == 1 && option == "label" && names.find(entry+" (2)") != nil:
			return nil, f.Errorf(0, "%s: more than one column is called %q; give its number from 1", option, entry)
		case len(found) == 1:
			columns = append(columns, found[0])
		case strings.EqualFold(entry, "first"):
			columns = append(columns, 0)
		case strings.EqualFold(entry, "last"):
			columns = append(columns, width-1)
		case numbered && 1 <= from && from <= to && to <= width:
			for j := from - 1; j < to; j++ {
				columns = append(columns, j)
			}
		case numbered:
			return nil, f.Errorf(0, "%s: there is no column %s; they count from 1 to %d", option, entry, width)
		case !f.Header:
			return nil, f.Errorf(0, "%s: there is no column %q, as the file has no header; give a number from 1 to %d, first or last", option, entry, width)
		default:
			return nil, f.Errorf(0, "%s: there is no column %q; the file has %s", option, entry, l.titles(upTo(width)))
		}
	}
	return columns, nil
}

func upTo(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

func (l *loader) roles(o Options) (roles, error) {
	r := roles{group: -1}
	var err error
	set := func(option string, entries []string) []bool {
		in := make([]bool, len(l.modes))
		if err == nil {
			var columns []int
			columns, err = l.resolve(option, entries)
			for _, j := range columns {
				in[j] = true
			}
		}
		return in
	}
	r.drop, r.keep, r.categorical = set("drop", o.Drop), set("keep", o.Keep), set("categorical", o.Categorical)
	if o.Group != "" {
		in := set("group", []string{o.Group})
		if r.group = slices.Index(in, true); err == nil && slices.Contains(in[r.group+1:], true) {
			err = l.file.Errorf(0, "group: %s is more than one column", o.Group)
		}
	}
	if err != nil {
		return r, err
	}
	if r.label, err = l.resolve("label", o.Label); err != nil {
		return r, err
	}
	if len(r.label) == 0 {
		r.label = l.declaredLabel(r.drop)
	}
	return r, l.checkRoles(r)
}

// declaredLabel is what the format declares as outputs, or the one column with a label's name, or nil.
func (l *loader) declaredLabel(drop []bool) []int {
	var outputs, named []int
	for j, c := range l.file.Columns {
		if c.Output {
			outputs = append(outputs, j)
		} else if !drop[j] && slices.Contains(tabular.LabelNames, strings.TrimSuffix(strings.ToLower(c.Name), " (2)")) {
			named = append(named, j)
		}
	}
	if outputs != nil || len(named) != 1 {
		return outputs
	}
	if j := named[0]; j > 0 && j < len(drop)-1 { // as in x, y, z
		l.notef("took column %s as the label because of its name; the label option picks another", l.title(j))
	}
	return named
}

func (l *loader) checkRoles(r roles) error {
	conflict := func(j int, roles string) error {
		return l.file.Errorf(0, "column %s cannot be %s", l.title(j), roles)
	}
	for i, j := range r.label {
		switch {
		case r.drop[j]:
			return conflict(j, "both the label and dropped")
		case j == r.group:
			return conflict(j, "both the label and the group")
		case i >= MaxClasses:
			return fmt.Errorf("the label is more than the limit of %d columns", MaxClasses)
		case slices.Contains(r.label[:i], j):
			return conflict(j, "the label twice")
		}
	}
	for j := range r.drop {
		if r.drop[j] && r.keep[j] {
			return conflict(j, "both dropped and kept")
		}
	}
	return nil
}
