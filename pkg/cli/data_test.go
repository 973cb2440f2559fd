package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/model"
)

// Two studies differ only in their test rows, which in the second have other values, levels and classes, and gaps.
func TestTestRowsChangeNoTrainedWeight(t *testing.T) {
	const study = "{name: s, replicates: 2, datasets: [{name: d, train: train.csv, test: test.csv}], network: {hidden: [two-thirds]}," +
		" methods: [brute-force, weighted-least-squares, magnitude]}"
	rng := rand.New(rand.NewPCG(1, 2))
	rows := func(n int) string {
		text := "x,z,same,site,class\n"
		for range n {
			x, z := rng.NormFloat64(), rng.NormFloat64()
			text += fmt.Sprintf("%.3f,%.3f,1,s%d,%t\n", x, z, rng.IntN(3), x*z > 0)
		}
		return text
	}
	train := rows(120)
	run := func(test string) (models []string, cells []byte) {
		dir := t.TempDir()
		for name, text := range map[string]string{"s.yaml": study, "train.csv": train, "test.csv": test} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		out := filepath.Join(dir, "out")
		if text, err := exec.CommandContext(t.Context(), "poda", "run", filepath.Join(dir, "s.yaml"), "--out", out).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		err := filepath.WalkDir(filepath.Join(out, "models"), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".json") {
				return err
			}
			m, err := model.Load(path)
			if err != nil {
				return err
			}
			text, err := json.Marshal([]any{m.Encoder, m.Net.Sizes, m.Net.W})
			models = append(models, string(text))
			return err
		})
		if err == nil {
			cells, err = os.ReadFile(filepath.Join(out, "cells.csv"))
		}
		if err != nil {
			t.Fatal(err)
		}
		return models, cells
	}
	models, cells := run(rows(40))
	otherModels, otherCells := run(rows(25) + "1e6,,7,a,maybe\n,-1e6,8,b,true\n0,0,9,c,false\n")
	if len(models) != 8 || !slices.Equal(models, otherModels) {
		t.Errorf("the test rows changed the %d models", len(models))
	}
	if bytes.Equal(cells, otherCells) {
		t.Error("the test rows changed no test error")
	}
}
