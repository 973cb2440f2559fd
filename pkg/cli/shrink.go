package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/client"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/onnx"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/shrink"
	"github.com/poda-mlp/poda/pkg/study"
)

type shrinkFlags struct {
	placement
	reading    dataset.Options
	search     shrink.Options
	test, from string
}

func (a *app) shrinkCommand() *cobra.Command {
	var f shrinkFlags
	var tolerance float64
	cmd := &cobra.Command{
		Use:   "shrink DATA",
		Short: "Find the smallest net that keeps the accuracy",
		Long: `Find the smallest net that keeps the accuracy. DATA is a file, or uci:NAME.

It trains a reference net, races ways to make it small, and chooses by
cross-validation. The test rows, a quarter unless --test gives them, are used once,
to report the difference. It writes model.json, summary.json and report.html.
Running again into the same folder resumes.`,
		Example: "  poda shrink sensors.csv --label state\n  poda shrink train.csv --test test.csv --label y --from mine.onnx",
		Args:    asInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("tolerance") {
				f.search.Tolerance = &tolerance
			}
			return a.shrink(cmd.Context(), args[0], f)
		},
	}
	f.addFlags(cmd, "results/NAME, after the data file")
	addColumnFlags(cmd, &f.reading)
	addReaderFlags(cmd, &f.reading)
	cmd.Flags().StringVar(&f.test, "test", "", "take the test rows from this `FILE`")
	cmd.Flags().StringVar(&f.from, "from", "", "start from your own perceptron, in this ONNX `FILE`")
	cmd.Flags().Float64Var(&tolerance, "tolerance", 0, "error allowed above the reference's, in `POINTS` (default 1); for regression, in percent of its RMSE (default 5)")
	cmd.Flags().BoolVar(&f.search.TestLast, "test-last", false, "test on the last quarter of the rows, as for a time series")
	cmd.Flags().BoolVar(&f.search.SeparateRepeats, "separate-repeats", false, "let identical rows fall on both sides of a split")
	cmd.Flags().Uint64Var(&f.search.Seed, "seed", 1, "fixes the split and every other random choice")
	return cmd
}

func (a *app) shrink(ctx context.Context, data string, f shrinkFlags) error {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(strings.TrimPrefix(data, "uci:")), "."), ".")
	if f.search.Name = name; f.out == "" {
		f.out = filepath.Join("results", result.FileName(name))
	}
	search, err := a.planShrink(ctx, data, f)
	if err != nil {
		return badInput(err)
	}
	var folder *result.Folder
	found, err := search.Run(func(purpose string, s *study.Study, each func(int, result.Record) error) error {
		a.notef("%s", purpose)
		s.Poda = Version
		return a.execute(ctx, s, f.placement, func(c *client.Client, id string, opened *result.Folder) error {
			folder = opened
			return c.Records(ctx, id, each)
		})
	})
	if err != nil {
		return err
	}
	if err := folder.Publish(found.Write); err != nil {
		return err
	}
	_, err = a.stdout.Write(found.Text())
	a.notef("The model is %s, and the report %s", filepath.Join(f.out, "model.json"), filepath.Join(f.out, "report.html"))
	return err
}

func (a *app) planShrink(ctx context.Context, data string, f shrinkFlags) (_ *shrink.Search, err error) {
	if f.from != "" {
		if f.search.From, err = onnx.Read(f.from); err != nil {
			return nil, err
		}
		if f.search.From.Labels != nil && f.reading.Task == "" {
			f.reading.Task = dataset.Classification
		}
	}
	table, err := a.readData(ctx, f.reading, data, f.test)
	if err != nil {
		return nil, err
	}
	for _, note := range table.Facts().Notes {
		a.notef("%s: %s", data, note)
	}
	return shrink.Plan(table, f.search)
}
