package cli

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/model"
)

func (a *app) inspectCommand() *cobra.Command {
	var (
		options dataset.Options
		test    string
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show how a data file is read, or what a model holds",
		Long: "Show how a data file is read, or what a model holds.\n\n" +
			"FILE is delimited text, xlsx, ARFF or LIBSVM, gzipped or not; - for standard input;\n" +
			"uci:NAME for a built-in data set; or a model.json.",
		Example: "  poda inspect sensors.csv --label state --drop serial\n  poda inspect uci:thyroid\n  poda inspect results/sensors/model.json",
		Args:    asInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			var report interface{ print(columns) }
			if startsLikeJSON(args[0]) {
				m, err := model.Load(args[0])
				if err != nil {
					return badInput(err)
				}
				report = inspectModel(m)
			} else {
				t, err := a.readData(cmd.Context(), options, args[0], test)
				if err != nil {
					return err
				}
				if report = inspectData(t); asJSON { // a person should see them even if a program reads the rest
					for _, note := range t.Facts().Notes {
						a.notef("Note: %s", note)
					}
				}
			}
			if asJSON {
				return a.printJSON(report)
			}
			w := newColumns(a.stdout)
			report.print(w)
			return w.Flush()
		},
	}
	addColumnFlags(cmd, &options)
	addReaderFlags(cmd, &options)
	cmd.Flags().StringVar(&test, "test", "", "a `file` of test rows")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// startsLikeJSON leaves pipes unread, as they can be read only once.
func startsLikeJSON(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 64)
	n, _ := file.Read(start)
	return bytes.HasPrefix(bytes.TrimLeft(start[:n], "\ufeff \t\r\n"), []byte("{"))
}

// A dataReport is what inspect says of a data file.
type dataReport struct {
	Rows       int                   `json:"rows"`
	TestRows   int                   `json:"test_rows,omitempty"`
	Features   int                   `json:"features"`
	Inputs     int                   `json:"inputs"`
	Label      string                `json:"label"`
	Task       dataset.Task          `json:"task"`
	Classes    map[string]int        `json:"classes"`
	Missing    int                   `json:"missing"`
	Dropped    []string              `json:"dropped"`
	Repeats    int                   `json:"repeats"`
	SharedRows int                   `json:"shared_rows,omitempty"`
	Groups     int                   `json:"groups,omitempty"`
	Columns    []dataset.Description `json:"columns"`
	Notes      []string              `json:"notes"`
	Credit     string                `json:"credit,omitempty"`

	classOrder []string
}

func inspectData(t *dataset.Table) *dataReport {
	f := t.Facts()
	r := &dataReport{
		Rows: f.Rows, TestRows: f.TestRows, Features: f.Features, Inputs: f.Inputs, Task: f.Task, Missing: f.Missing,
		Repeats: f.Repeats, SharedRows: f.SharedRows, Groups: f.Groups, Credit: f.Credit, Columns: t.Describe(),
		Classes: make(map[string]int), classOrder: f.Classes, Dropped: []string{}, Notes: append([]string{}, f.Notes...),
	}
	for i, class := range f.Classes {
		r.Classes[class] = f.ClassCounts[i]
	}
	var label []string
	for _, c := range r.Columns {
		switch c.Kind {
		case dataset.Label:
			label = append(label, c.Name)
		case dataset.Unused:
			r.Dropped = append(r.Dropped, c.Name)
		}
	}
	r.Label = strings.Join(label, ",")
	return r
}

func (r *dataReport) print(w columns) {
	w.printf("Rows\t%d", r.Rows)
	if r.TestRows > 0 {
		w.printf(" (%d to train, %d to test)", r.Rows-r.TestRows, r.TestRows)
	}
	if r.Groups > 0 {
		w.printf(" in %d groups", r.Groups)
	}
	w.printf("\nFeatures\t%d (inputs to a net: %d)\n", r.Features, r.Inputs)
	w.printf("Label\t%s (%s)\nMissing cells\t%d\n", inspectText(r.Label), r.Task, r.Missing)
	if r.Credit != "" {
		w.printf("Credit\t%s\n", r.Credit)
	}
	w.printf("\nColumn\tName\tRead as\tMissing\tValues\n")
	for j, c := range r.Columns {
		w.printf("%d\t%s\t%s\t%d\t%s\n", j+1, inspectText(c.Name), c.Kind, c.Missing, r.values(c))
	}
	if len(r.classOrder) > 0 {
		w.printf("\nClass\tRows\tShare\n")
	}
	for _, class := range r.classOrder {
		w.printf("%s\t%d\t%.1f%%\n", inspectText(class), r.Classes[class], 100*float64(r.Classes[class])/float64(r.Rows))
	}
	if len(r.Notes) > 0 {
		w.printf("\nNotes\n- %s\n", strings.Join(r.Notes, "\n- "))
	}
}

func (r *dataReport) values(c dataset.Description) string {
	switch {
	case c.Kind == dataset.Unused:
		return "left out: " + c.Dropped
	case c.Kind == dataset.Category:
		return inspectList(c.Levels)
	case c.Kind == dataset.Date:
		return inspectDate(c.Range[0]) + " to " + inspectDate(c.Range[1])
	case c.Range == nil:
		return "the class"
	case c.Range[0] == c.Range[1]:
		return fmt.Sprintf("always %.7g", c.Range[0])
	}
	return fmt.Sprintf("%.7g to %.7g, mean %.6g", c.Range[0], c.Range[1], *c.Mean)
}

func inspectDate(days float32) string {
	at := time.Unix(int64(float64(days)*24*60*60), 0).UTC().Round(time.Minute)
	return strings.TrimSuffix(strings.TrimPrefix(at.Format("2006-01-02 15:04"), "1970-01-01 "), " 00:00")
}

// inspectText keeps a user's text from steering the terminal.
func inspectText(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func inspectList(items []string) string {
	const most = 8
	text := inspectText(strings.Join(items[:min(len(items), most)], ", "))
	if len(items) > most {
		text += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return text
}
