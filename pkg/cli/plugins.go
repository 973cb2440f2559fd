package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/plugin"
)

func addPluginFlag(cmd *cobra.Command, values *[]string) {
	cmd.Flags().StringArrayVar(values, "plugin", nil, "let studies use this program as a pruning criterion, as `NAME=COMMAND`; may be repeated")
}

// parsePlugins starts nothing: a program runs when a cell first needs it.
func parsePlugins(values []string) ([]*plugin.Program, error) {
	var programs []*plugin.Program
	for _, value := range values {
		p, err := plugin.Parse(value)
		if err != nil {
			return nil, badInput(fmt.Errorf("--plugin: %w", err))
		}
		if slices.ContainsFunc(programs, func(other *plugin.Program) bool { return other.Name == p.Name }) {
			return nil, badInput(fmt.Errorf("--plugin: %q is given twice", p.Name))
		}
		programs = append(programs, p)
	}
	return programs, nil
}

func closePlugins(programs []*plugin.Program) {
	for _, p := range programs {
		p.Close()
	}
}
