package result

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/study"
)

// write runs a study on XOR into a new folder. Change may alter a record, or return false to withhold it.
func write(t *testing.T, replicates int, change func(index int, r *Record) bool) (string, *Table) {
	t.Helper()
	s, err := study.Parse("s.yaml", fmt.Appendf(nil, `
replicates: %d
datasets: [{generate: xor}]
network: {hidden: [2]}
training: {algorithm: rprop, max_epochs: 3}
methods: [random]`, replicates))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	dir, runner := t.TempDir(), cell.NewRunner(cell.Options{})
	table, err := Write(dir, s, func(each func(int, Record) error) error {
		var previous cell.Result
		for i := range plan.Len() {
			if plan.Parent(i) < 0 {
				previous = cell.Result{}
			}
			if previous, err = runner.Run(t.Context(), plan.Spec(i), previous); err != nil {
				return err
			}
			if r := (Record{Result: previous, Worker: "=w"}); change(i, &r) {
				if err := each(i, r); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return dir, table
}

func lines(t *testing.T, dir, name string) []string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func TestPartialResults(t *testing.T) {
	dir, table := write(t, 3, func(index int, r *Record) bool {
		if index == 1 {
			r.Result = cell.Failure("out of luck")
		}
		return index != 5
	})
	cells := lines(t, dir, "cells.csv")
	if len(cells) != 6 || cells[4] != "xor,random,1,failed,,,,,," || !strings.HasPrefix(cells[3], "xor,control,3,ok,") {
		t.Errorf("cells.csv:\n%s", strings.Join(cells, "\n"))
	}
	if steps := lines(t, dir, "steps.csv"); len(steps) != 1+3+2 {
		t.Errorf("steps.csv should hold three controls and one path of two sizes:\n%s", strings.Join(steps, "\n"))
	}
	if timing := lines(t, dir, "timings.csv")[1]; timing != "xor,control,1,'=w,,0" {
		t.Errorf("timings.csv has %s", timing)
	}
	if table.Count(Missing) != 1 || table.Count(cell.Failed) != 1 {
		t.Errorf("%d missing and %d failed", table.Count(Missing), table.Count(cell.Failed))
	}
	m, err := model.Load(filepath.Join(dir, "models", "xor", "random-2.json"))
	if err != nil || m.Net.Weights() != table.Cells(0, 1)[1].Weights {
		t.Errorf("the saved model is not the cell's: %v", err)
	}
}

func TestNoModelGetsAnotherReplicatesEncoder(t *testing.T) {
	dir, table := write(t, 3, func(index int, _ *Record) bool { return index != 0 && index != 4 })
	models, err := listFiles(filepath.Join(dir, "models"), false)
	if got := strings.Join(models, " "); err != nil || got != "xor/control-2.json xor/random-2.json" || table.Count(cell.OK) != 4 {
		t.Errorf("%d cells, and the models %s: %v", table.Count(cell.OK), got, err)
	}
}

func TestManyModelsArePacked(t *testing.T) {
	dir, _ := write(t, maxLooseModels/2+1, func(int, *Record) bool { return true })
	pack, err := zip.OpenReader(filepath.Join(dir, "models", "xor", "replicates-1-1001.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer pack.Close()
	text, err := fs.ReadFile(pack, "random-1001.json")
	if err == nil {
		_, err = model.Decode(text)
	}
	if err != nil || len(pack.File) != maxLooseModels+2 {
		t.Errorf("%d files: %v", len(pack.File), err)
	}
}
