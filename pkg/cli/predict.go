package cli

import (
	"bufio"
	"context"
	"encoding/csv"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/onnx"
	"github.com/poda-mlp/poda/pkg/result"
)

func (a *app) predictCommand() *cobra.Command {
	var o dataset.Options
	var scores bool
	cmd := &cobra.Command{
		Use:   "predict MODEL DATA",
		Short: "Write a model's prediction for each row of a data file, as CSV",
		Long: `Write a model's prediction for each row of a data file, as CSV. DATA may be - for
standard input. Columns are matched by name, and those that the model does not use
may be absent.

MODEL is a model.json, or an .onnx perceptron. That takes the columns in order, but
for those named by --label and --drop.`,
		Example: "  poda predict results/sensors/model.json new.csv > predictions.csv",
		Args:    asInUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			m, err := loadAnyModel(args[0], o.Task)
			if err != nil {
				return err
			}
			return a.predict(cmd.Context(), m, args[1], o, scores)
		},
	}
	addReaderFlags(cmd, &o)
	f := cmd.Flags()
	f.BoolVar(&scores, "scores", false, "add each class's score, which is its probability for a model from shrink")
	f.StringArrayVar(&o.Label, "label", nil, "the label's `column`, to set aside when columns are matched by position")
	f.StringArrayVar(&o.Drop, "drop", nil, "other `columns` to set aside when they are matched by position")
	f.StringVar((*string)(&o.Task), "task", "", "what an .onnx model's outputs are: `classification|regression`")
	return cmd
}

func isONNX(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

// loadAnyModel reads a model.json or an ONNX perceptron.
func loadAnyModel(path string, task dataset.Task) (*model.Model, error) {
	if !isONNX(path) {
		m, err := model.Load(path)
		return m, badInput(err)
	}
	p, err := onnx.Read(path)
	if err != nil {
		return nil, badInput(err)
	}
	m, err := p.Model(task)
	return m, badInput(err)
}

func (a *app) predict(ctx context.Context, m *model.Model, path string, o dataset.Options, scores bool) error {
	out := newPredictionWriter(a.stdout, m, scores)
	var stopped error // by anything but the data
	notes, err := m.PredictFile(path, o, func(p model.Prediction) error {
		if stopped = ctx.Err(); stopped == nil {
			stopped = out.write(p)
		}
		return stopped
	})
	if stopped != nil {
		return stopped
	}
	for _, note := range notes {
		a.notef("%s: %s", path, note)
	}
	if err != nil && out.rows == 0 {
		return badInput(err)
	}
	return errors.Join(badInput(err), out.Flush())
}

// A predictionWriter writes predictions as CSV. The labels are quoted once, not for each row.
type predictionWriter struct {
	*bufio.Writer
	labels []string
	values bool
	rows   int
}

func newPredictionWriter(w io.Writer, m *model.Model, scores bool) *predictionWriter {
	out := &predictionWriter{Writer: bufio.NewWriterSize(w, 1<<16), values: scores || m.Regression()}
	header := []string{"prediction"}
	for _, class := range m.Encoder.Classes {
		out.labels = append(out.labels, csvCells(labelCell(class)))
		if scores {
			header = append(header, "score_"+class)
		}
	}
	for k, target := range m.Encoder.Targets {
		if k > 0 {
			header = append(header, "prediction_"+target.Name)
		}
	}
	_, _ = out.WriteString(csvCells(header...) + "\n") // Flush reports any error
	return out
}

func (w *predictionWriter) write(p model.Prediction) error {
	w.rows++
	line := w.AvailableBuffer()
	if w.labels != nil {
		line = append(append(line, w.labels[p.Class]...), ',')
	}
	if w.values {
		for _, value := range p.Values {
			line = append(strconv.AppendFloat(line, float64(value), 'g', -1, 32), ',')
		}
	}
	line[len(line)-1] = '\n'
	_, err := w.Write(line)
	return err
}

func csvCells(cells ...string) string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // a Builder does not fail
	return strings.TrimSuffix(line.String(), "\n")
}

// labelCell keeps a spreadsheet from running a label as a formula. Labels such as -1, + or
// +ve can call nothing, and stay as the user wrote them.
func labelCell(label string) string {
	if strings.ContainsAny(label, "(|!") || len(label) > 1 && label[0] == '=' {
		return result.CSVText(label)
	}
	return label
}
