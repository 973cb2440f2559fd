package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/dataset"
)

// addReaderFlags adds the options for how a table is written.
func addReaderFlags(cmd *cobra.Command, o *dataset.Options) {
	f := cmd.Flags()
	f.StringVar(&o.Separator, "separator", "", "what stands between cells: comma, semicolon, tab, space or any one `character`")
	f.StringVar(&o.Decimal, "decimal", "", "the decimal `mark`: point or comma")
	f.StringVar(&o.Dates, "dates", "", "the `order` of dates such as 01/02/2024: dmy or mdy")
	f.StringVar(&o.Header, "header", "", "whether the first row names the columns: `yes|no`")
	f.IntVar(&o.Skip, "skip", 0, "`lines` to pass over before the table")
	f.StringArrayVar(&o.Missing, "missing", nil, "a further `spelling` of a missing value, such as NaN or -999; may be repeated")
	f.StringVar(&o.Sheet, "sheet", "", "the workbook's `sheet`, by name or number from 1")
	f.StringVar(&o.Encoding, "encoding", "", "the text's `encoding`, such as windows-1252, if it is not UTF-8")
}

// addColumnFlags adds the options for what each column is for.
func addColumnFlags(cmd *cobra.Command, o *dataset.Options) {
	f := cmd.Flags()
	f.StringArrayVar(&o.Label, "label", nil, "the `column` to predict: its name, its number from 1, first or last; several for one-hot classes or several targets")
	f.StringVar((*string)(&o.Task), "task", "", "what the label holds: `classification|regression`")
	f.StringArrayVar(&o.Drop, "drop", nil, "`columns` to leave out, such as id,name or 2-5")
	f.StringArrayVar(&o.Keep, "keep", nil, "`columns` to use although they look like row numbers, free text or a copy of the label")
	f.StringArrayVar(&o.Categorical, "categorical", nil, "`columns` whose values are categories even where they look like numbers")
	f.StringVar(&o.Group, "group", "", "a `column`; rows that share its value stay on one side of every split")
}

// dataSources are where the UCI data sets are looked for.
func (a *app) dataSources() dataset.Sources {
	sources := dataset.Sources{DataDir: a.getenv("PODA_DATA")}
	if cache, err := os.UserCacheDir(); err == nil {
		sources.CacheDir = filepath.Join(cache, "poda")
	}
	return sources
}

// readData reads the data that a command names: a file, with a test file unless that is "", or uci:NAME.
func (a *app) readData(ctx context.Context, o dataset.Options, data, test string) (t *dataset.Table, err error) {
	switch name, uci := strings.CutPrefix(data, "uci:"); {
	case uci && test != "":
		err = errors.New("--test cannot be given with a UCI data set, which has its own split")
	case uci:
		t, err = dataset.ReadUCI(ctx, name, o, a.dataSources())
	default:
		t, err = dataset.Read(o, data, test)
	}
	return t, badInput(err)
}
