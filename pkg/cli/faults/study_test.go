//go:build linux

package faults

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/study"
)

// A workload is a study on a data file, so that blobs are at stake too. With no rows it is
// the tiniest cells there are, and none is gated.
type workload struct{ replicates, rows, columns int }

var usual = workload{replicates: 24, rows: 80, columns: 3}

func (w workload) write(t *testing.T, dir string) (path string) {
	path = filepath.Join(dir, "faults.yaml")
	if w.rows == 0 {
		const tiny = "replicates: %d\ndatasets: [{generate: xor}]\nnetwork: {hidden: [2]}\ntraining: {algorithm: rprop, max_epochs: 1}\nmethods: [control]\n"
		check(t, os.WriteFile(path, fmt.Appendf(nil, tiny, w.replicates), 0o666))
		return path
	}
	rng := rand.New(rand.NewPCG(1, 2))
	data := make([]byte, 0, w.rows*(2*w.columns+2))
	for range w.rows {
		start := len(data)
		for range w.columns {
			data = append(data, byte('0'+rng.IntN(10)), ',')
		}
		data = append(data, 'a'+(data[start]-'0')/5, '\n')
	}
	check(t, os.WriteFile(filepath.Join(dir, "rows.csv"), data, 0o666))
	check(t, os.WriteFile(path, fmt.Appendf(nil, `replicates: %d
datasets: [{file: rows.csv, label: last, header: no}]
split: {separate_repeats: true}
network: {hidden: [3]}
training: {algorithm: rprop, max_epochs: 3}
methods: [control, gated, unit-magnitude]
`, w.replicates), 0o666))
	return path
}

// A trial is a study, and the witness of whatever processes run it.
type trial struct {
	*witness
	workload       workload
	dir, file, out string
	study          *study.Study
	plan           *study.Plan
	started        int // processes
}

func newTrial(t *testing.T, w workload) *trial {
	r := &trial{workload: w, dir: t.TempDir()}
	r.file, r.out = w.write(t, r.dir), filepath.Join(r.dir, "out")
	var err error
	r.study, err = study.Load(t.Context(), r.file, study.Env{Offers: cell.Offers(nil)})
	check(t, err)
	r.plan, err = r.study.Plan()
	check(t, err)
	cells := map[uint64]int{}
	for i := range r.plan.Len() {
		if spec := r.plan.Spec(i); r.plan.Row(i).Method == "gated" {
			cells[cell.Seed(spec.Data.Seed+uint64(spec.Replicate), "pruning")] = i
		}
	}
	r.witness = newWitness(t, cells)
	return r
}

// start runs poda under the witness, with a name that begins with its command's.
func (r *trial) start(env []string, args ...string) *process {
	r.t.Helper()
	r.started++
	if r.url != "" {
		env = append(env, witnessVariable+"="+r.url, tapVariable)
	}
	return start(r.t, fmt.Sprint(args[0], "-", r.started), env, args...)
}

// files holds the content of a folder's files, by path within it.
type files map[string]string

func readFiles(t *testing.T, dir string) files {
	t.Helper()
	all := files{}
	check(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		all[path] = string(content)
		return err
	}))
	return all
}

// readResults returns the files of a results folder that no fault may change.
func readResults(t *testing.T, dir string) files {
	t.Helper()
	all := readFiles(t, dir)
	maps.DeleteFunc(all, func(path, _ string) bool {
		return !slices.Contains([]string{"cells.csv", "steps.csv", "analysis.json"}, path) && !strings.HasPrefix(path, "models/")
	})
	return all
}

var serialRuns = struct {
	sync.Mutex
	results map[workload]files
}{results: map[workload]files{}}

// serial returns the results of an undisturbed `poda run --jobs 1`.
func (r *trial) serial() files {
	serialRuns.Lock()
	defer serialRuns.Unlock()
	if serialRuns.results[r.workload] == nil {
		out := filepath.Join(r.dir, "serial")
		start(r.t, "serial", nil, "run", r.file, "--jobs", "1", "--out", out).exits(0)
		results := readResults(r.t, out)
		if n := strings.Count(results["cells.csv"], ",ok,"); n != r.plan.Len() {
			r.t.Fatalf("the serial run has %d cells that are ok, want %d", n, r.plan.Len())
		}
		serialRuns.results[r.workload] = results
	}
	return serialRuns.results[r.workload]
}

// verify checks the results folder: it is the serial run's, and every acknowledged result was kept.
func (r *trial) verify() {
	r.t.Helper()
	sameFiles(r.t, readResults(r.t, r.out), r.serial())
	r.verifyKept()
}

func sameFiles(t *testing.T, got, want files) {
	t.Helper()
	for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
		if got[path] != want[path] {
			t.Fatalf("%s is\n%.2000q\nwant\n%.2000q", path, got[path], want[path])
		}
	}
}

// verifyKept fails if a cell's record is not one that a coordinator had when it first acknowledged
// the cell. A result that was lost and computed again would show nowhere else.
func (r *trial) verifyKept() {
	r.t.Helper()
	acknowledged, timings := r.acknowledged(), r.timings()
	if len(acknowledged) == 0 {
		r.t.Fatal("the witness heard of no acknowledgement")
	}
	for i, attempts := range acknowledged {
		if !slices.Contains(attempts, timings[i].seconds) {
			r.t.Errorf("cell %d was acknowledged with the times %v, and its record has %v", i, attempts, timings[i].seconds)
		}
	}
}

type timing struct {
	worker  string
	seconds float64
}

// timings returns timings.csv by cell.
func (r *trial) timings() map[int]timing {
	text, err := os.ReadFile(filepath.Join(r.out, "timings.csv"))
	check(r.t, err)
	lines, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	check(r.t, err)
	timings := map[int]timing{}
	for _, line := range lines[1:] { // dataset, method, replicate, worker, code path, seconds
		replicate, err := strconv.Atoi(line[2])
		check(r.t, err)
		seconds, err := strconv.ParseFloat(line[5], 64)
		check(r.t, err)
		column := slices.IndexFunc(r.study.Methods, func(m study.Method) bool { return m.Name == line[1] })
		timings[(replicate-1)*r.plan.Width()+column] = timing{line[3], seconds}
	}
	return timings
}

// changedRows returns the lines of cells.csv that the serial run does not have.
func (r *trial) changedRows() (rows []string) {
	for line := range strings.Lines(readResults(r.t, r.out)["cells.csv"]) {
		if !strings.Contains(r.serial()["cells.csv"], line) {
			rows = append(rows, line)
		}
	}
	return rows
}
