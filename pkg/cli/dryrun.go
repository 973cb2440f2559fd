package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/study"
)

// printPlan writes what running the study would do.
func printPlan(out io.Writer, s *study.Study, plan *study.Plan, folder string) error {
	w := newColumns(out)
	rows := len(s.Datasets) * s.Replicates * len(s.Methods)
	w.printf("%s: %d datasets × %d replicates × %d methods = %d cells", s.Name, len(s.Datasets), s.Replicates, len(s.Methods), rows)
	if bases := plan.Len() - rows; bases > 0 {
		w.printf(", and %d base nets for methods with their own training", bases)
	}
	w.printf("\n\ndataset\ttask\ttrain\tvalidation\ttest\tcontrol net\tweights\n")
	for i := range s.Datasets {
		control, sizes := plan.Control(i)
		facts, task := s.Datasets[i].Facts(), "regression"
		if facts.Task == dataset.Classification {
			task = fmt.Sprintf("%d classes", len(facts.Classes))
		}
		net := control.Network
		shape := strings.ReplaceAll(strings.Trim(fmt.Sprint(net.Sizes), "[]"), " ", "-")
		w.printf("%s\t%s\t%d\t%d\t%d\t%s %s/%s\t%d\n", s.Datasets[i].Name, task,
			sizes.Train, sizes.Validation, sizes.Test, shape, net.Hidden, net.Output, mlp.Parameters(net.Sizes))
	}
	w.printf("\nmethod\tuses\ttrained by\n")
	for _, m := range s.Methods {
		algorithm := s.Training.Algorithm
		if m.Training != nil {
			algorithm = m.Training.Algorithm
		}
		w.printf("%s\t%s\t%s\n", m.Name, m.Use, algorithm)
	}
	w.printf("\nThe results would go to %s\n", folder)
	return w.Flush()
}

// columns aligns tab-separated text. Errors wait for Flush.
type columns struct{ *tabwriter.Writer }

func newColumns(w io.Writer) columns { return columns{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (c columns) printf(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }
