package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/study"
)

// Options say how to analyse a table of scores. The zero value suits errors without a margin.
type Options struct {
	Control        string // by default the method named control, if there is one
	Score          string // the column of a long table; by default test_error, or its only other one
	HigherIsBetter bool
	Margin         Margin
	Margins        map[string]Margin // by dataset, in place of Margin
	Paper          bool              // the verdicts of Silvestre and Ling (2006)
	Catalogue      bool              // fill in Analysis.Tests
}

// ParseMargin reads a margin in the scores' unit, such as 0.5, or in percent of the control's mean, such as 5%.
func ParseMargin(text string) (Margin, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value > 0 && value <= rank.MaxScore) {
		return Margin{}, fmt.Errorf("the margin %q must be a positive number, such as 0.5, or a percentage of the control's mean, such as 5%%", text)
	}
	return Margin{value, percent}, nil
}

// Table analyses the scores read from a file. A wide table has a row for each block, named in the first
// column, and a column for each method. A long one has a row for each score, as cells.csv has.
func Table(file string, cells *dataset.Cells, o Options) (*Analysis, error) {
	name, _, _ := strings.Cut(filepath.Base(file), ".")
	r := reader{file: file, Cells: cells, scores: &scores{name: cmp.Or(strings.TrimPrefix(name, "-"), Score), higher: o.HigherIsBetter, paper: o.Paper}}
	if err := r.read(o.Score); err != nil {
		return nil, err
	}
	if err := r.apply(o); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	a, table, err := r.analyse()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if table == nil {
		return nil, fmt.Errorf("%s: a comparison needs at least 2 methods with scores in at least 2 %ss, and this has %s and %s",
			file, a.Overall().Block, Count(len(a.Methods), "method"), Count(a.Overall().Blocks, a.Overall().Block))
	}
	if err := r.checkMargins(a); err != nil {
		return nil, err
	}
	if named := r.name + " " + r.metrics[0]; !o.HigherIsBetter && gainName.MatchString(named) && !lossName.MatchString(named) {
		r.doubt("took lower scores to be better, although they are named like ones that should be high; if so, pass --higher-is-better")
	}
	if o.Catalogue {
		a.Tests = table.Catalogue(a.Control, a.Overall().Margin, Alpha, affordableDraws(table.Blocks()*len(a.Methods)))
	}
	a.conclude()
	a.Answer.Notes = slices.Concat(cells.Notes, r.doubts)
	return a, nil
}

var (
	gainName = regexp.MustCompile(`(?i)(^|[^a-z])(acc|accuracy|accuracies|auc|auroc|f1|precision|recall|r2|mcc|kappa)($|[^a-z0-9])`)
	lossName = regexp.MustCompile(`(?i)err|loss|neurons|weights|epochs|time`)
)

// checkMargins catches a margin in points for scores that are fractions, by which every method would be the same.
func (r *reader) checkMargins(a *Analysis) error {
	for i, d := range a.Datasets {
		largest := 0.0
		for _, s := range d.Measures[0].Summaries {
			if s.N > 0 {
				largest = max(largest, math.Abs(float64(s.Min)), math.Abs(float64(s.Max)))
			}
		}
		if d.Margin <= largest || r.sheets[i].margin.Percent {
			return nil
		}
	}
	if r.higher || r.Percents { // small errors may well be in points
		return fmt.Errorf("%s: the margin is larger than every score, so no method could fail it. It is in the scores' unit, in which 1%% is 0.01", r.file)
	}
	r.doubt("found the margin larger than every score, so no method could fail it; check that it is in the scores' unit")
	return nil
}

// apply sets the control and the margins.
func (s *scores) apply(o Options) error {
	var methods, datasets []string
	for _, m := range s.methods {
		methods = append(methods, m.Name)
	}
	if s.control = find(methods, cmp.Or(o.Control, study.Control)); s.control == None {
		if o.Control != "" {
			return fmt.Errorf("the control %q is not among the methods, which are %s", o.Control, List(methods))
		}
		if o.Margin.Value > 0 || len(o.Margins) > 0 || o.Paper {
			return errors.New("a margin and the paper's tests need a control: name one of " + List(methods) + " with --control")
		}
	}
	for _, sheet := range s.sheets {
		datasets, sheet.margin = append(datasets, sheet.Name), cmp.Or(o.Margins[sheet.Name], o.Margin)
	}
	for _, name := range slices.Sorted(maps.Keys(o.Margins)) {
		if !slices.Contains(datasets, name) {
			return fmt.Errorf("a margin is given for %q, but the datasets are %s", name, List(datasets))
		}
	}
	if at := slices.IndexFunc(s.sheets, func(s *sheet) bool { return s.margin.Value == 0 }); at >= 0 && len(o.Margins) > 0 {
		return fmt.Errorf("the dataset %q has no margin, and others have", datasets[at])
	}
	return nil
}

// find returns the place of a name, or of the only one that is alike, or None.
func find(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	same := func(other string) bool { return alike(other, name) }
	if at := slices.IndexFunc(names, same); at >= 0 && !slices.ContainsFunc(names[at+1:], same) {
		return at
	}
	return None
}

// alike reports whether two names differ only in case, or in spaces for underscores.
func alike(a, b string) bool {
	return strings.EqualFold(strings.ReplaceAll(a, " ", "_"), strings.ReplaceAll(b, " ", "_"))
}
