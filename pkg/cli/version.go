package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/cell"
)

// Version is poda's release, as CHANGELOG.md names it.
const Version = "0.1.0"

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print poda's version and the code path in use",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(a.stdout, "poda %s (%s, %s/%s)\nnumerics version %d, arithmetic %s, code path %s\n",
				Version, runtime.Version(), runtime.GOOS, runtime.GOARCH, cell.Version, cell.Arithmetic(), cell.CodePath())
			return err
		},
	}
}
