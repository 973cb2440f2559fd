package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

func TestPlugins(t *testing.T) {
	testenv.Python(t)
	example, err := filepath.Abs("../../examples/plugin")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/plugins",
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error { env.Setenv("EXAMPLE", example); return nil },
	})
}
