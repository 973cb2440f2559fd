package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/plugin"
)

type pluginFlags struct {
	values  []string
	timeout time.Duration
}

func (f *pluginFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.values, "plugin", nil, "let studies use this program as a pruning criterion, as `NAME=COMMAND`; may be repeated")
	cmd.Flags().DurationVar(&f.timeout, "plugin-timeout", plugin.DefaultTimeout, "fail a cell whose plugin takes longer than this to answer")
}

// parse starts nothing: a program runs when a cell first needs it.
func (f *pluginFlags) parse() ([]*plugin.Program, error) {
	if f.timeout <= 0 {
		return nil, badInput(fmt.Errorf("--plugin-timeout must be above 0, not %v", f.timeout))
	}
	var programs []*plugin.Program
	for _, value := range f.values {
		p, err := plugin.Parse(value)
		if err != nil {
			return nil, badInput(fmt.Errorf("--plugin: %w", err))
		}
		if slices.ContainsFunc(programs, func(other *plugin.Program) bool { return other.Name == p.Name }) {
			return nil, badInput(fmt.Errorf("--plugin: %q is given twice", p.Name))
		}
		p.Timeout = f.timeout
		programs = append(programs, p)
	}
	return programs, nil
}

func closePlugins(programs []*plugin.Program) {
	for _, p := range programs {
		p.Close()
	}
}
