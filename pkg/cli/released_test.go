package cli

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/poda-mlp/poda/coordinator"
	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/client"
)

// TestReleasedFormatsOpen reads what each release stored. scripts/fixtures.sh makes the archives.
func TestReleasedFormatsOpen(t *testing.T) {
	archives, _ := filepath.Glob("testdata/released/*.zip")
	if len(archives) == 0 {
		t.Fatal("no release has been kept")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			r := unpackRelease(t, archive)
			t.Run("model", r.checkModel)
			t.Run("state", r.checkState)
			t.Run("results", r.checkResults)
		})
	}
}

// A release is a folder of what one version stored.
type release struct {
	dir   string
	files *zip.ReadCloser // as they were
}

func unpackRelease(t *testing.T, archive string) release {
	files, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { files.Close() })
	r := release{t.TempDir(), files}
	if err := os.CopyFS(r.dir, files); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r release) path(name string) string { return filepath.Join(r.dir, name) }

func (r release) stored(t *testing.T, name string) []byte {
	t.Helper()
	f, err := r.files.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	text, err := io.ReadAll(f)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func (r release) poda(t *testing.T, args ...string) []byte {
	t.Helper()
	var stdout, stderr bytes.Buffer
	a := &app{stdout: &stdout, stderr: &stderr, getenv: func(string) string { return "" }}
	if status := a.main(t.Context(), args); status != 0 {
		t.Fatalf("poda %s: status %d\n%s", strings.Join(args, " "), status, &stderr)
	}
	return stdout.Bytes()
}

// checkModel compares labels, since other arithmetic may round a probability otherwise.
func (r release) checkModel(t *testing.T) {
	labels := func(text []byte) (column string) {
		rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			column += row[0] + " "
		}
		return column
	}
	got := labels(r.poda(t, "predict", r.path("model.json"), r.path("pumps.csv")))
	if want := labels(r.stored(t, "predictions.csv")); got != want {
		t.Errorf("predictions are\n%s\nand were\n%s", got, want)
	}
}

func (r release) checkState(t *testing.T) {
	c, err := coordinator.Start(t.Context(), coordinator.Options{Dir: r.path("state"), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	cluster, err := client.Dial(r.path("state/join.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	r.checkFetch(t, cluster, r.path("fetched"))
}

func (r release) checkResults(t *testing.T) {
	r.poda(t, "run", r.path("results/study.yaml"), "--out", r.path("results"), "--dry-run")
	a := &app{getenv: func(string) string { return "" }}
	c, stop, err := a.startLocal(t.Context(), r.path("results/store"), cell.Options{Jobs: 1})
	if err != nil {
		t.Fatal(err)
	}
	r.checkFetch(t, c, r.path("results"))
	if err := stop(); err != nil {
		t.Error(err)
	}
}

// checkFetch writes the kept study's results from a store, and compares them with those of its release.
func (r release) checkFetch(t *testing.T, c *client.Client, dir string) {
	a := &app{stdout: io.Discard, stderr: io.Discard}
	if err := a.fetch(t.Context(), c, "kept", dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"cells.csv", "steps.csv", "models/pumps/magnitude-2.json"} {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, r.stored(t, "results/"+name)) {
			t.Errorf("%s is not as it was: %v", name, err)
		}
	}
}
