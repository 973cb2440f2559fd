package report

import (
	"fmt"
	"strings"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/rank"
	"github.com/poda-mlp/poda/pkg/report/document"
	"github.com/poda-mlp/poda/pkg/result"
)

// repeatSection says how the verdicts were reached, and holds what it takes to reach them again.
func repeatSection(t *result.Table, a *analysis.Analysis) (document.Section, error) {
	s := document.Section{Title: "To repeat this"}
	s.Add(document.Paragraph(procedure(a)))
	if t == nil {
		s.Add(document.Paragraph("Run poda analyze on the same table with the same control, margin and direction. The order of its rows and columns changes no verdict."))
		return s, nil
	}
	data := &document.Table{Name: "datasets", Caption: "The data", Columns: append(
		document.Columns("Dataset", "Rows", "Features", "Classes", "Training rows", "Validation rows", "Test rows"), document.Column{Title: "Each replicate has"})}
	var notes document.List
	for i, d := range t.Datasets {
		classes := whole(len(d.Facts.Classes))
		if a.Datasets[i].Unit == analysis.RMSE {
			classes = text("–")
		}
		sampling := map[analysis.Sampling]string{analysis.FreshRows: "new rows", analysis.Resplit: "a new split", analysis.SameTest: "the same test rows"}
		data.Rows = append(data.Rows, []document.Cell{
			text(d.Name), whole(d.Facts.Rows), whole(d.Facts.Features), classes,
			whole(d.Sizes.Train), whole(d.Sizes.Validation), whole(d.Sizes.Test), text(sampling[a.Datasets[i].Sampling]),
		})
		if about := strings.TrimSpace(strings.Join(append([]string{d.Facts.Credit}, d.Facts.Notes...), " ")); about != "" {
			notes = append(notes, d.Name+": "+about)
		}
	}
	yaml, err := t.Study.YAML()
	s.Add(data, notes,
		document.Paragraph("This is the study with every default filled in and the checksums of its data. It is also beside this report, so that poda run study.yaml repeats it."),
		document.Code(yaml))
	return s, err
}

func procedure(a *analysis.Analysis) string {
	if !a.Overall().Measures[0].Tested() && !a.Datasets[0].Measures[0].Tested() {
		return ""
	}
	text := "Signed-rank tests are exact given the ties, rank zeros as Pratt (1959) does, and have Holm's adjustment within each dataset and measure. "
	if a.Paper {
		text = "Within a dataset the verdicts follow Silvestre and Ling (2006): Friedman's test and, if it rejects, rank sums against the control by permutation, " +
			"two-sided for the error and one-sided for size and epochs. Where cells are missing, signed-rank tests take their place. " + text
	}
	if a.Across != nil {
		text += "Replicates are never pooled: across datasets, each is one block, scored by its mean. "
	}
	return text + fmt.Sprintf("Simulations start from seed %d. Every number behind this report is in analysis.json.", rank.Seed)
}
