package cli

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

// TestMain puts this binary on PATH as poda, for scripts and for tests of real processes.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"poda": Main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// TestScriptsOnRealData runs the scripts that read $PODA_DATA.
func TestScriptsOnRealData(t *testing.T) {
	data := testenv.Data(t)
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/realdata",
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error { env.Setenv("PODA_DATA", data); return nil },
	})
}

// exits is the script command "exits STATUS PROGRAM ARG...".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
