package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/analysis"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/report"
	"github.com/poda-mlp/poda/pkg/result"
)

type analyzeFlags struct {
	analysis.Options
	reader  dataset.Options
	margins []string
	out     string
	json    bool
}

func (a *app) analyzeCommand() *cobra.Command {
	var f analyzeFlags
	cmd := &cobra.Command{
		Use:   "analyze TABLE",
		Short: "Compare methods by anyone's table of scores",
		Long: `Compare methods by anyone's table of scores, with the tests and figures of a study.

A wide table has a row for each block (a dataset or a replicate), named in its first
column, and a column for each method. An empty cell is a missing score.

A long table has a row for each score, as cells.csv has, with the columns method,
dataset or replicate or both, and the score.

poda cannot know a table's units, so only with --margin does it call methods the same.`,
		Example: `  poda analyze accuracy.csv --higher-is-better --out report
  poda analyze errors.xlsx --control baseline --margin 0.5
  poda analyze results/mine/cells.csv --margin 1 --margin housing=5%`,
		Args: asInUse,
		RunE: func(_ *cobra.Command, args []string) error { return a.analyze(args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Control, "control", "", "the method to compare the others with (default: the one named control, if any)")
	flags.BoolVar(&f.HigherIsBetter, "higher-is-better", false, "the scores are accuracies or the like, and not errors")
	flags.StringArrayVar(&f.margins, "margin", nil, "the loss that still counts as the same: `X` in the scores' unit, or X% of the control's mean; DATASET=X for one dataset")
	flags.StringVar(&f.Score, "score", "", "the `column` of a long table to analyse (default: test_error, or the only one)")
	flags.BoolVar(&f.Paper, "paper", false, "give the rank-sum verdicts of Silvestre and Ling (2006)")
	flags.StringVar(&f.out, "out", "", "write report.html, analysis.json, figures and tables into this `folder`")
	flags.BoolVar(&f.json, "json", false, "print the analysis, with every test, as one JSON object")
	addReaderFlags(cmd, &f.reader)
	return cmd
}

func (f *analyzeFlags) parseMargins() error {
	f.Margins = map[string]analysis.Margin{}
	for _, text := range f.margins {
		equals := strings.LastIndex(text, "=")
		margin, err := analysis.ParseMargin(text[equals+1:])
		if err != nil {
			return err
		}
		if equals < 0 {
			f.Margin = margin
		} else {
			f.Margins[text[:equals]] = margin
		}
	}
	return nil
}

func (a *app) analyze(path string, f analyzeFlags) error {
	if err := f.parseMargins(); err != nil {
		return badInput(err)
	}
	f.reader.Header = cmp.Or(f.reader.Header, "yes") // methods may be named by numbers
	cells, err := dataset.ReadCells(path, f.reader)
	if err != nil {
		return badInput(err)
	}
	f.Catalogue = f.json || f.out != ""
	verdicts, err := analysis.Table(path, cells, f.Options)
	if err != nil {
		return badInput(err)
	}
	if f.out != "" {
		folder, err := result.OpenFolder(f.out, "poda analyze")
		if err != nil {
			return badInput(err)
		}
		if err := folder.Publish(func(dir string) error { return report.Write(dir, nil, verdicts) }); err != nil {
			return err
		}
		defer a.notef("The report is %s", filepath.Join(f.out, "report.html"))
	}
	if f.json {
		return a.printJSON(verdicts)
	}
	return report.Text(a.stdout, nil, verdicts)
}
