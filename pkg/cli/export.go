package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/export"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/train"
)

type exportFlags struct {
	to, out, name, data string
	int8                bool
	reading             dataset.Options
}

func (a *app) exportCommand() *cobra.Command {
	var f exportFlags
	cmd := &cobra.Command{
		Use:   "export MODEL --to c|onnx --out PATH",
		Short: "Write a model as C99 or ONNX, with its preprocessing and labels",
		Long: `Write a model as C99 or ONNX, with its preprocessing and labels. Both take raw rows.

The C file stands alone and needs only libm. A header for its callers is written
beside it; the comment at the top of both says how to call and test it.`,
		Example: "  poda export results/sensors/model.json --to c --out sensors.c\n  poda export results/sensors/model.json --to onnx --out sensors.onnx",
		Args:    asInUse,
		RunE:    func(_ *cobra.Command, args []string) error { return a.export(args[0], f) },
	}
	cmd.Flags().StringVar(&f.to, "to", "", "the format, `c|onnx` (default: as --out ends)")
	cmd.Flags().StringVar(&f.out, "out", "", "write this `PATH`")
	cmd.Flags().StringVar(&f.name, "name", "", "begin the public names of the C with this `PREFIX` (default: the file's name)")
	cmd.Flags().BoolVar(&f.int8, "int8", false, "give the C 8-bit weights and integer-only layers")
	cmd.Flags().StringVar(&f.data, "data", "", "measure what --int8 costs on the labelled rows of this `FILE`")
	addReaderFlags(cmd, &f.reading)
	_ = cmd.MarkFlagRequired("out") // the flag exists
	return cmd
}

func (a *app) export(path string, f exportFlags) error {
	to := strings.ToLower(cmp.Or(f.to, strings.TrimPrefix(filepath.Ext(f.out), ".")))
	switch {
	case to != "c" && to != "onnx":
		return badInput(fmt.Errorf("--to must be c or onnx, not %q", to))
	case to == "onnx" && (f.int8 || f.name != ""):
		return badInput(errors.New("--int8 and --name are for --to c"))
	case f.data != "" && !f.int8:
		return badInput(errors.New("--data is for --int8"))
	}
	m, err := model.Load(path)
	if err != nil {
		return badInput(err)
	}
	if info, err := os.Stat(f.out); err == nil && info.IsDir() || strings.HasSuffix(f.out, "/") {
		f.out = filepath.Join(f.out, "model."+to)
	}
	if err := os.MkdirAll(filepath.Dir(f.out), 0o777); err != nil {
		return err
	}
	if to == "c" {
		return a.exportC(m, f)
	}
	file, err := export.ONNX(m)
	if err != nil {
		return err
	}
	if err := checkExported(f.out, export.IsONNX); err != nil {
		return err
	}
	if err := os.WriteFile(f.out, file, 0o666); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s (%d bytes)\n", f.out, len(file))
	return err
}

// checkExported refuses to replace a file with content that is not an earlier export.
func checkExported(path string, exported func([]byte) bool) error {
	if info, err := os.Stat(path); err != nil || info.Size() == 0 {
		return nil //nolint:nilerr // writing reports what is wrong with the path
	}
	if old, err := os.ReadFile(path); err != nil || !exported(old) {
		return badInput(fmt.Errorf("%s exists and is not poda's export; remove it, or choose another --out", path))
	}
	return nil
}

func (a *app) exportC(m *model.Model, f exportFlags) error {
	stem := strings.TrimSuffix(f.out, filepath.Ext(f.out))
	header := stem + ".h"
	if header == f.out {
		f.out = stem + ".c"
	}
	p, accuracy, err := a.cProgram(m, cmp.Or(f.name, cPrefix(filepath.Base(stem))), f)
	if err != nil {
		return badInput(err)
	}
	if err := cmp.Or(checkExported(f.out, export.IsC), checkExported(header, export.IsC)); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(f.out, p.Source, 0o666), os.WriteFile(header, p.Header, 0o666)); err != nil {
		return err
	}
	_, err = fmt.Fprintf(a.stdout, "Wrote %s and %s\nFlash: %d bytes of tables, and the code\nRAM: %d bytes of buffers, on the stack\nMultiply-adds: %d for a row\n%s",
		f.out, header, p.Flash, p.RAM, p.MultiplyAdds, accuracy)
	return err
}

// cPrefix makes a C identifier of a file's name.
func cPrefix(file string) string {
	name := regexp.MustCompile(`[^A-Za-z0-9]+`).ReplaceAllString(file, "_")
	return cmp.Or(strings.TrimLeft(name, "_0123456789"), "model")
}

// cProgram also returns a line on the accuracy that integer layers cost.
func (a *app) cProgram(m *model.Model, name string, f exportFlags) (p *export.Program, accuracy string, err error) {
	if !f.int8 {
		p, err = export.C(m, name)
		return p, "", err
	}
	rows := new(dataset.Set)
	if f.data != "" {
		var notes []string
		if rows, notes, err = m.ReadRows(f.data, f.reading); err != nil {
			return nil, "", err
		}
		for _, note := range notes {
			a.notef("%s: %s", f.data, note)
		}
	}
	q, err := export.Quantize(m, rows.X)
	if err != nil {
		return nil, "", fmt.Errorf("%w; give typical rows with --data", err)
	}
	if p, err = q.C(name); err != nil {
		return nil, "", err
	}
	switch t := m.Test; {
	case rows.Rows > 0:
		ranked, _ := m.Ranking()
		accuracy = int8Cost(m, train.Error(new(mlp.Workspace), ranked, rows), q.Error(rows), fmt.Sprintf("the %d rows of %s", rows.Rows, f.data))
	case t != nil && t.Int8Error != nil:
		accuracy = int8Cost(m, t.Error, *t.Int8Error, fmt.Sprintf("the model's %d test rows", t.Rows))
	default:
		accuracy = "The cost in accuracy was not measured: give labelled rows with --data\n"
	}
	return p, accuracy, nil
}

func int8Cost(m *model.Model, before, after float64, rows string) string {
	if m.Regression() {
		return fmt.Sprintf("RMSE on %s: %.4g with integers, %.4g with floats\n", rows, after, before)
	}
	return fmt.Sprintf("Error on %s: %.2f%% with integers, %.2f%% with floats (%+.2f points)\n", rows, after, before, after-before)
}
