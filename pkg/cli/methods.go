package cli

import (
	"reflect"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/study"
)

func (a *app) methodsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "methods",
		Short: "List the pruning methods and their options",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			w := newColumns(a.stdout)
			w.printf("%s\t%s\n", study.Control, study.ControlDoc)
			for _, entry := range prune.Entries() {
				w.printf("%s\t%s\n", entry.Name, entry.Doc)
				for _, key := range keys.Describe(reflect.ValueOf(entry.New())) {
					w.printf("\t  %s: %s\n", key.Path, key.Help())
				}
			}
			return w.Flush()
		},
	}
}
