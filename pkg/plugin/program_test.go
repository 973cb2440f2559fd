package plugin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/testenv"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
)

// TestMain lets the test's own executable play the plugin.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2])
		return
	}
	os.Exit(m.Run())
}

// play answers with its process id, the requests and data sets it has seen, and
// the first input and weight. At step 2 it shows the fault.
func play(fault string) {
	if fault == "deaf" {
		time.Sleep(time.Minute)
	}
	var sets, input float32
	for lines := bufio.NewReader(os.Stdin); ; {
		var r request
		if line, err := lines.ReadBytes('\n'); err != nil || json.Unmarshal(line, &r) != nil {
			return
		}
		if r.Data != nil {
			sets, input = sets+1, r.Data.Train.X[0][0]
		}
		scores := fmt.Sprintf("%d, %d, %v, %v, %v", os.Getpid(), r.ID, sets, input, r.Layers[0].Weights[0][0])
		fmt.Fprintln(os.Stderr, "working on step", r.Step)
		if r.Step == 2 {
			scores = misbehave(fault, scores)
		}
		fmt.Printf("{\"id\": %d, \"scores\": [%s]}\r\n", r.ID, scores)
	}
}

func misbehave(fault, scores string) string {
	switch fault {
	case "crash":
		os.Exit(3)
	case "hang":
		time.Sleep(time.Minute)
	case "wrapper":
		child := exec.Command(os.Args[0], "play", "deaf")
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		_ = child.Run()
	case "chatter":
		fmt.Println("debugging")
	case "stale":
		fmt.Printf("{\"id\": 99, \"scores\": [%s]}\n", scores)
	case "flood":
		for {
			fmt.Print(strings.Repeat("1", 1000))
		}
	default:
		return fault
	}
	return scores
}

func parse(t *testing.T, words ...string) *Program {
	t.Helper()
	p, err := Parse("mine=" + shellquote.Join(words...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

func view(ctx context.Context, input float32, rows int) *prune.View {
	n := mlp.New([]int{1, 5, 1}, []mlp.Activation{mlp.Tanh, mlp.Linear})
	n.W[0] = 0.25
	x := slices.Repeat([]float32{input}, rows)
	return prune.NewView(ctx, &prune.Job{Net: n, Train: &dataset.Set{X: x, Y: x, Rows: rows, In: 1, Out: 1}})
}

func TestOneProcessServesManyRequestsAndGetsRowsOnce(t *testing.T) {
	p, first, second := parse(t, os.Args[0], "play", "none"), view(t.Context(), 7, 3), view(t.Context(), 8, 3)
	var pid float64
	for i, c := range []struct {
		*prune.View
		sets, input float64
	}{{first, 1, 7}, {first, 1, 7}, {second, 2, 8}, {first, 3, 7}} {
		got, err := c.Scores(p, prune.Neurons)
		if err != nil {
			t.Fatal(err)
		}
		if i == 0 {
			pid = got[0]
		}
		if want := []float64{pid, float64(i + 1), c.sets, c.input, 0.25}; !slices.Equal(got, want) {
			t.Errorf("request %d: got %v, want %v", i+1, got, want)
		}
	}
}

func TestAFaultFailsOnlyItsOwnRequest(t *testing.T) {
	for fault, want := range map[string]string{
		"crash": "exit status 3", "hang": "no answer in", "wrapper": "no answer in", "chatter": `wrote "debugging"`,
		"stale": `"id" 99`, "flood": "more than", "1, 2": "2 scores, not 5",
		"1, 2, NaN, 4, 5": "finite numbers", "1, 2, null, 4, 5": "finite numbers", `1, 2, "3", 4, 5`: "finite numbers", "1, 2, 1e999, 4, 5": "finite numbers",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			p, v := parse(t, os.Args[0], "play", fault), view(t.Context(), 7, 3)
			if _, err := v.Scores(p, prune.Neurons); err != nil {
				t.Fatal(err)
			}
			if v.Step = 2; want == "no answer in" {
				p.Timeout = time.Second
			}
			_, err := v.Scores(p, prune.Neurons)
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "working on step 2") {
				t.Errorf("got %v, want %q and the error output", err, want)
			}
			v.Step, p.Timeout = 3, DefaultTimeout
			if got, err := v.Scores(p, prune.Neurons); err != nil || got[1] != 1 || got[3] != 7 {
				t.Errorf("a new process with the rows should answer: got %v, %v", got, err)
			}
		})
	}
}

func TestAProgramThatNeverReadsCannotBlockALargeRequest(t *testing.T) {
	p := parse(t, os.Args[0], "play", "deaf")
	p.Timeout = 100 * time.Millisecond
	if _, err := view(t.Context(), 7, 100000).Scores(p, prune.Neurons); err == nil || !strings.Contains(err.Error(), "no answer in") {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	p.Timeout = DefaultTimeout
	time.AfterFunc(50*time.Millisecond, cancel)
	if _, err := view(ctx, 7, 3).Scores(p, prune.Neurons); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	p := parse(t, os.Args[0], "play", "none")
	var callers sync.WaitGroup
	for caller := range 3 {
		callers.Go(func() {
			v := view(t.Context(), float32(caller), 3)
			for range 20 {
				if got, err := v.Scores(p, prune.Neurons); err != nil || got[3] != float64(caller) {
					t.Errorf("caller %d got %v, %v", caller, got, err)
				}
			}
		})
	}
	callers.Wait()
	children := p.idle
	p.Close()
	if len(children) == 0 || len(children) > 3 || slices.ContainsFunc(children, func(c *process) bool { return !c.reap() }) {
		t.Errorf("%d processes for 3 callers, or one outlived Close", len(children))
	}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFingerprintFollowsContentAndNotPlace(t *testing.T) {
	dir := t.TempDir()
	a, same, other := write(t, filepath.Join(dir, "a b.py"), "1"), write(t, filepath.Join(dir, "same.py"), "1"), write(t, filepath.Join(dir, "other.py"), "2")
	sum := func(words ...string) string { return parse(t, append([]string{os.Args[0]}, words...)...).Fingerprint() }
	if sum(a) != sum(same) || sum("--model="+a) != sum("--model="+same) {
		t.Error("a moved file changed the fingerprint")
	}
	if sums := []string{sum(a), sum(other), sum(a, "1"), sum(a, "2"), sum("--model=" + a), sum("--model=" + other), sum("x y"), sum("x", "y")}; len(slices.Compact(slices.Sorted(slices.Values(sums)))) != len(sums) {
		t.Errorf("different commands share a fingerprint: %v", sums)
	}
	p := parse(t, os.Args[0], "play", "none", a)
	write(t, a, "3")
	if _, err := view(t.Context(), 7, 3).Scores(p, prune.Neurons); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("an edited file ran under its old fingerprint: %v", err)
	}
}

func TestFingerprintCoversAProgramButNotAnInterpreter(t *testing.T) {
	suffix := map[string]string{"windows": ".exe"}[runtime.GOOS]
	for name, changes := range map[string]bool{"scorer": true, "python3.13": false} {
		path := filepath.Join(t.TempDir(), name+suffix)
		before := parse(t, write(t, path, "1")).Fingerprint()
		if after := parse(t, write(t, path, "2")).Fingerprint(); (before != after) != changes {
			t.Errorf("%s: changed %v", name, !changes)
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	for spec, want := range map[string]string{
		"python3 score.py": "NAME=COMMAND", "mine=": "NAME=COMMAND", "=sh": "NAME=COMMAND",
		"mine=sh 'a": "Unterminated", "mine=no-such-program x": "no-such-program",
	} {
		if _, err := Parse(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func TestPythonExample(t *testing.T) {
	p := parse(t, testenv.Python(t), filepath.Join("..", "..", "examples", "plugin", "score.py"))
	// The hidden outputs are 1 and 5, and 3 and 3; the outgoing weights (3, 4) and (1, 1).
	n := &mlp.Net{Sizes: []int{1, 2, 2}, Acts: []mlp.Activation{mlp.ReLU, mlp.Linear}, W: []float32{2, 1, 0, 3, 3, 1, 0, 4, 1, 0}}
	v := prune.NewView(t.Context(), &prune.Job{Net: n, Train: &dataset.Set{X: []float32{0, 2}, Y: make([]float32, 4), Rows: 2, In: 1, Out: 2}})
	for range 2 {
		if got, err := v.Scores(p, prune.Neurons); err != nil || !slices.Equal(got, []float64{10, 0}) {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
