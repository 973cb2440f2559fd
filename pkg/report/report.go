// Package report lays an analysis out as a document: the answer first, then the tables and
// figures behind it, then what is needed to repeat it. It computes no test of its own.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/report/figure"
	"github.com/poda-mlp/poda/pkg/result"
)

const (
	// maxOpenDatasets is the most datasets whose sections start unfolded.
	maxOpenDatasets = 7
	// maxDetailedRows bounds datasets × methods. Past it, the page keeps only each dataset's main
	// table and figure, so that it opens at once; the rest is in figures/ and tables/.
	maxDetailedRows = 400
	// maxVerdictColumns is the most datasets whose verdicts the page sets side by side.
	maxVerdictColumns = 30
)

// Write puts analysis.json, report.html, figures/ and tables/ into dir. The table t is nil for a table of scores.
func Write(dir string, t *result.Table, a *analysis.Analysis) error {
	doc, err := Build(t, a)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(a, "", " ")
	if err == nil {
		err = doc.Save(dir)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "analysis.json"), append(text, '\n'), 0o666)
}

// Build returns the report of a study, or, if t is nil, of a table of scores.
func Build(t *result.Table, a *analysis.Analysis) (*document.Document, error) {
	doc := &document.Document{Title: a.Name, Subtitle: subtitle(a), Sections: []document.Section{answer(a)}}
	if a.Across != nil {
		doc.Sections = append(doc.Sections, newView(nil, a, analysis.None).acrossSection())
	}
	for i := range a.Datasets {
		doc.Sections = append(doc.Sections, newView(t, a, i).datasetSection())
	}
	if gaps := gapTable(a); gaps != nil {
		doc.Sections = append(doc.Sections, document.Section{Title: "Gaps", Blocks: []document.Block{gaps}})
	}
	repeat, err := repeatSection(t, a)
	doc.Sections = append(doc.Sections, repeat)
	return doc, err
}

// Text writes each dataset's table with its verdicts, and then the answer, for a terminal. The table t may be nil.
func Text(w io.Writer, t *result.Table, a *analysis.Analysis) error {
	var doc document.Document
	add := func(v *view) {
		doc.Sections = append(doc.Sections, document.Section{Title: v.Name, Note: v.note(), Blocks: []document.Block{v.mainTable()}})
	}
	for i := range a.Datasets {
		add(newView(t, a, i))
	}
	if a.Across != nil && len(a.Methods) > 1 {
		add(newView(nil, a, analysis.None))
	}
	doc.Sections = append(doc.Sections, answer(a))
	_, err := w.Write(doc.Text())
	return err
}

func subtitle(a *analysis.Analysis) string {
	most, first := 0, &a.Datasets[0]
	for i := range a.Datasets {
		most = max(most, a.Datasets[i].Blocks)
	}
	parts := []string{analysis.Count(len(a.Methods), "method"), analysis.Count(most, first.Block)}
	if a.Across != nil {
		parts = append([]string{analysis.Count(len(a.Datasets), "dataset")}, parts...)
	}
	return strings.Join(parts, " × ") + ", analysed by poda"
}

func answer(a *analysis.Analysis) document.Section {
	s := document.Section{Title: "The answer", Lead: true}
	if gaps := a.Answer.Gaps; len(gaps) > 0 {
		s.Add(document.Warning(gaps[0]), document.List(gaps[1:]))
	}
	for _, sentence := range a.Answer.Findings {
		s.Add(document.Paragraph(sentence))
	}
	s.Add(under("What the data cannot establish", document.List(a.Answer.Limits))...)
	s.Add(under("In reading the table, poda", document.List(a.Answer.Notes))...)
	return s
}

// A view is one comparison, with what is known beyond the analysis.
type view struct {
	*analysis.Dataset
	a     *analysis.Analysis
	main  *analysis.Measure // the error or score
	t     *result.Table     // nil across datasets, and for a table of scores
	index int               // in a.Datasets, or None across them
}

func newView(t *result.Table, a *analysis.Analysis, index int) *view {
	v := &view{Dataset: a.Across, a: a, t: t, index: index}
	if index != analysis.None {
		v.Dataset = &a.Datasets[index]
	}
	v.main = &v.Measures[0]
	return v
}

func (v *view) data() *result.Dataset { return &v.t.Datasets[v.index] }

func (v *view) method(j int) string { return v.a.Methods[j].Name }

// style gives the control the neutral style, and each method the same one in every figure.
func (v *view) style(j int) figure.Style {
	switch {
	case j == v.a.Control:
		return 0
	case j < v.a.Control || v.a.Control == analysis.None:
		return figure.Style(j + 1)
	}
	return figure.Style(j)
}

// file returns the name for one of the view's tables or figures.
func (v *view) file(what string) string {
	if v.index == analysis.None {
		return "across-" + what
	}
	return v.Name + "-" + what
}

// caption begins with the dataset's name, since tables and figures travel without the page.
func (v *view) caption(format string, args ...any) string {
	return v.Name + ": " + fmt.Sprintf(format, args...)
}

func (v *view) note() string {
	parts := []string{analysis.Count(v.Blocks, v.Block)}
	if v.TestRows > 0 {
		parts = append(parts, analysis.Count(v.TestRows, "test row"))
	}
	if v.main.Higher {
		parts = append(parts, "higher is better")
	} else if v.main.Metric != analysis.TestError {
		parts = append(parts, "lower is better")
	}
	if v.Margin > 0 && v.main.Versus != nil && v.Unit != analysis.Margins {
		parts = append(parts, "margin "+v.Amount(v.Margin))
	}
	if v.Measures[len(v.Measures)-1].Relative {
		parts = append(parts, "sizes and epochs in % of the control's")
	}
	return strings.Join(parts, ", ")
}

func (v *view) acrossSection() document.Section {
	s := document.Section{Title: v.Name, Note: v.note()}
	s.Add(overviewTable(v.a))
	if len(v.a.Methods) == 1 {
		return s
	}
	s.Add(v.mainTable(), v.tradeOff(), v.forest())
	s.Add(under("Verdicts by dataset", verdictTables(v.a, true)...)...)
	s.Add(under("Tests across datasets", v.tests()...)...)
	return s
}

func (v *view) datasetSection() document.Section {
	datasets := len(v.a.Datasets)
	s := document.Section{Title: v.Name, Note: v.note(), Folded: datasets > maxOpenDatasets}
	if datasets > 1 {
		s.Add(document.Paragraph(strings.Join(v.Findings, " ")))
	}
	s.Add(v.mainTable(), v.tradeOff())
	details := document.Section{}
	paths, pathTable := v.paths()
	details.Add(paths...)
	details.Add(v.forest(), pathTable)
	details.Add(under("Tests", v.tests()...)...)
	if datasets == 1 {
		details.Add(under("Size and epochs against the control", verdictTables(v.a, false)...)...)
	}
	details.Add(under("The nets", v.nets()...)...)
	if datasets == 1 || datasets*len(v.a.Methods) <= maxDetailedRows {
		s.Add(details.Blocks...)
		return s
	}
	for _, block := range details.Blocks {
		switch b := block.(type) {
		case *document.Table:
			b.FileOnly = true
			s.Add(b)
		case *document.Figure:
			b.FileOnly = true
			s.Add(b)
		}
	}
	s.Add(document.Paragraph("This dataset's other tables and figures are in the folders tables and figures."))
	return s
}

// under puts a heading over the blocks, unless none of them has anything to show.
func under(heading string, blocks ...document.Block) []document.Block {
	var s document.Section
	if s.Add(blocks...); len(s.Blocks) == 0 {
		return nil
	}
	return append([]document.Block{document.Heading(heading)}, s.Blocks...)
}
