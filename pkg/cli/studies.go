package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/study"
)

func (a *app) studiesCommand() *cobra.Command {
	var schema bool
	cmd := &cobra.Command{
		Use:       "studies [NAME]",
		Short:     "List the built-in studies, or print one as YAML to edit",
		Example:   "  poda studies showdown > mine.yaml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: study.Builtins(),
		RunE: func(_ *cobra.Command, args []string) error {
			if schema {
				return a.printJSON(study.Schema())
			}
			if len(args) == 0 {
				return a.listStudies()
			}
			text, err := study.Builtin(args[0])
			if err != nil {
				return badInput(err)
			}
			_, err = a.stdout.Write(text)
			return err
		},
	}
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of study files, for editors")
	return cmd
}

func (a *app) listStudies() error {
	w := newColumns(a.stdout)
	for _, name := range study.Builtins() {
		text, err := study.Builtin(name)
		if err != nil {
			return err
		}
		title, _, _ := strings.Cut(string(text), "\n")
		w.printf("%s\t%s\n", name, strings.TrimPrefix(title, "# "))
	}
	return w.Flush()
}
