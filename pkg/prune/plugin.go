package prune

import (
	"errors"
	"fmt"
)

func init() {
	register("plugin", "scores from your own program", Neurons, Plugin{Remove: Neurons})
}

// Plugin takes its scores from one of Job.Plugins. A study names the plugin, and
// only the command line says what program that is.
type Plugin struct {
	Plugin string `json:"plugin" doc:"the NAME in the command line's --plugin NAME=COMMAND"`
	Remove Grain  `json:"remove" enum:"neurons,weights" doc:"what the plugin scores"`
}

func (p Plugin) grain() Grain { return p.Remove }

// Validate reports a missing name.
func (p Plugin) Validate() error {
	if p.Plugin == "" {
		return errors.New("plugin needs a name, as in {use: plugin, plugin: mine}")
	}
	return nil
}

// Score implements Criterion.
func (p Plugin) Score(dst []float64, v *View) error {
	criterion, ok := v.Plugins[p.Plugin]
	if !ok {
		return fmt.Errorf("no plugin is named %q; add --plugin %s=COMMAND to the command line", p.Plugin, p.Plugin)
	}
	return criterion.Score(dst, v)
}
