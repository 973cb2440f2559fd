package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/poda-mlp/poda/pkg/client"
)

// maxWorkersShown keeps the overview on one screen; --json lists them all.
const maxWorkersShown = 20

type statusFlags struct{ json, watch bool }

type overview struct {
	Studies []client.Progress `json:"studies"`
	client.Cluster
}

func (a *app) statusCommand() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [ID] --join FILE",
		Short: "Show a cluster's studies, workers and coordinators, or one study",
		Long: `Show a cluster's studies, workers and coordinators, or one study, by its id or name.

With an ID, --watch follows the study to its end, and fails unless every cell has an
outcome. Without one it prints the overview again whenever that changes.`,
		Args: cobra.MaximumNArgs(1),
	}
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&f.watch, "watch", false, "go on showing it, and wait out outages")
	return onCluster(cmd, func(c *client.Client, args []string) error {
		if f.watch {
			c.Patience, c.Waiting = 0, func(err error) { a.notef("waiting: %v", err) }
		}
		if len(args) == 1 {
			return a.studyStatus(cmd.Context(), c, args[0], f)
		}
		return a.clusterStatus(cmd.Context(), c, f)
	})
}

func (a *app) studyStatus(ctx context.Context, c *client.Client, id string, f statusFlags) error {
	p, err := c.Progress(ctx, id)
	if err != nil {
		return err
	}
	var ending error
	if f.watch {
		bar := newProgress(a.stderr, p.Name)
		ending = c.Follow(ctx, p.ID, func(now client.Progress) { p = now; bar.update(now) })
		bar.finish()
		if ctx.Err() != nil {
			ending = fmt.Errorf("interrupted; study %s goes on in the cluster", p.ID)
		} else if ending == nil && p.Failed > 0 {
			ending = fmt.Errorf("%d of the cells failed; `poda results` says why", p.Failed)
		}
	}
	if f.json {
		return cmp.Or(a.printJSON(p), ending)
	}
	return cmp.Or(printStudies(a.stdout, p), ending)
}

func (a *app) clusterStatus(ctx context.Context, c *client.Client, f statusFlags) (err error) {
	var shown []byte
	for {
		var o overview
		if o.Studies, err = c.Studies(ctx); err == nil {
			o.Cluster, err = c.Cluster(ctx)
		}
		var text bytes.Buffer
		if err == nil && f.json {
			err = (&app{stdout: &text}).printJSON(o)
		} else if err == nil {
			err = o.print(&text)
		}
		if err == nil && !bytes.Equal(text.Bytes(), shown) {
			if shown != nil && !f.json {
				_, _ = fmt.Fprintf(a.stdout, "\n-- %s\n", time.Now().Format(time.TimeOnly))
			}
			shown = text.Bytes()
			_, err = a.stdout.Write(shown)
		}
		if !f.watch || err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-time.After(2 * time.Second):
		case <-ctx.Done():
			return nil // the only way to end it
		}
	}
}

func printStudies(out io.Writer, studies ...client.Progress) error {
	w := newColumns(out)
	w.printf("STUDY\tNAME\tSTATE\tDONE\tFAILED\tRUNNING\tWORKERS\tTIME\n")
	for _, p := range studies {
		took := cmp.Or(p.Ended, time.Now()).Sub(p.Submitted)
		w.printf("%s\t%s\t%s\t%d/%d\t%d\t%d\t%d\t%v\n", p.ID, p.Name, p.State, p.Done, p.Total, p.Failed, p.Running, p.Workers, max(took, 0).Round(time.Second))
	}
	for _, p := range studies {
		if p.Waiting != "" {
			w.printf("%s: %s\n", p.Name, printable(p.Waiting))
		}
		for _, c := range p.Conflicts {
			w.printf("%s: %s and %s gave different results for cell %d; the first stands\n", p.Name, printable(c.First), printable(c.Second), c.Cell)
		}
	}
	return w.Flush()
}

func (o overview) print(out io.Writer) error {
	w := newColumns(out)
	if len(o.Studies) == 0 {
		w.printf("No studies.\n")
	} else if err := printStudies(out, o.Studies...); err != nil {
		return err
	}
	if len(o.Workers) == 0 {
		w.printf("\nNo workers.\n")
	} else {
		w.printf("\nWORKER\tJOBS\tCELLS\tCODE PATH\tOFFERS\n")
	}
	for _, k := range o.Workers[:min(len(o.Workers), maxWorkersShown)] {
		w.printf("%s\t%d\t%d\t%s\t%s\n", printable(k.Name), k.Jobs, k.Cells, printable(k.CodePath), printable(cmp.Or(strings.Join(k.Offers, " "), "-")))
	}
	if more := len(o.Workers) - maxWorkersShown; more > 0 {
		w.printf("and %d more, which --json lists\n", more)
	}
	w.printf("\nCOORDINATOR\tADDRESS\tROLE\n")
	for _, c := range o.Coordinators {
		role := "unreachable"
		if c.Leader {
			role = "leader"
		} else if c.Reachable {
			role = "follower"
		}
		w.printf("%s\t%s\t%s\n", c.ID, c.Address, role)
	}
	return w.Flush()
}

// printable keeps what others wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text)
}
