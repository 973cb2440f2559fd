package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/pkg/internal/rankcases"
)

func TestAnalyzeGivesEveryExpectedValue(t *testing.T) {
	cases, _ := rankcases.Load(t)
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			table := "block," + strings.Join(c.Methods, ",")
			for i, row := range c.Scores {
				table += fmt.Sprintf("\n%d", i+1)
				for _, score := range row {
					if table += ","; !math.IsNaN(float64(score)) {
						table += fmt.Sprint(score)
					}
				}
			}
			path := filepath.Join(t.TempDir(), "scores.csv")
			if err := os.WriteFile(path, []byte(table), 0o666); err != nil {
				t.Fatal(err)
			}
			var stdout, stderr bytes.Buffer
			a := &app{stdout: &stdout, stderr: &stderr, getenv: os.Getenv}
			status := a.main(t.Context(), []string{
				"analyze", path, "--json", "--control", c.Methods[c.Control], "--margin", fmt.Sprint(c.Margin), fmt.Sprintf("--higher-is-better=%t", c.Direction == "higher"),
			})
			var got struct{ Tests map[string]any }
			if err := json.Unmarshal(stdout.Bytes(), &got); status != 0 || err != nil {
				t.Fatalf("status %d, %v: %s", status, err, &stderr)
			}
			c.Check(t, got.Tests)
		})
	}
}
