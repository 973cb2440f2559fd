// Package cli is poda's command line. A program that registers its own pruning
// methods calls Main to get all of it.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
)

// Exit statuses.
const (
	exitFailed   = 1
	exitBadInput = 2
)

// app is what a command may use of the world outside.
type app struct {
	stdout, stderr io.Writer
	getenv         func(string) string
}

// Main runs the command named by the process's arguments, and exits.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{stdout: os.Stdout, stderr: os.Stderr, getenv: os.Getenv}
	os.Exit(a.main(ctx, os.Args[1:]))
}

func (a *app) main(ctx context.Context, args []string) int {
	started := false // until then, any error is one of usage
	root := &cobra.Command{
		Use:           "poda",
		Short:         "Find out how small a neural network can be, and prove it",
		Version:       Version,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
				return err
			}
			started = true
			if err := kernel.Use(a.getenv("PODA_KERNEL")); err != nil {
				return badInput(fmt.Errorf("PODA_KERNEL: %w", err))
			}
			return nil
		},
	}
	addGroup(root, "Studies:", a.runCommand(), a.analyzeCommand(), a.methodsCommand(), a.studiesCommand())
	addGroup(root, "From data to a model:", a.shrinkCommand(), a.inspectCommand(), a.predictCommand(), a.exportCommand())
	addGroup(root, "Clusters:", a.coordinatorCommand(), a.workerCommand(), a.statusCommand(), a.resultsCommand(),
		a.cancelCommand(), a.deleteCommand(), a.voterCommand(), a.scaleCommand())
	root.AddCommand(a.versionCommand())
	root.SetArgs(args)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	a.notef("poda: %v", err)
	if !started {
		a.notef("Run '%s --help' for usage.", cmd.CommandPath())
		return exitBadInput
	}
	if errors.As(err, new(inputError)) {
		return exitBadInput
	}
	return exitFailed
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// asInUse accepts exactly the arguments that the command's Use line names.
func asInUse(cmd *cobra.Command, args []string) error {
	use, _, _ := strings.Cut(cmd.Use, " --")
	names := strings.Fields(use)[1:]
	switch {
	case len(args) < len(names):
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names[len(args):], " and "))
	case len(args) > len(names):
		return fmt.Errorf("%s takes only %s, and %q is one too many", cmd.Name(), strings.Join(names, " and "), args[len(names)])
	}
	return nil
}

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// badInput marks err as the user's to mend, which sets the exit status. It keeps nil.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// notef writes one line to standard error.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintf(a.stderr, format+"\n", args...)
}

func (a *app) printJSON(v any) error {
	enc := json.NewEncoder(a.stdout)
	enc.SetIndent("", "  ")
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
