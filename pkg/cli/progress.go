package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/poda-mlp/poda/pkg/client"
)

const (
	barWidth     = 24
	barInterval  = 100 * time.Millisecond
	lineInterval = 5 * time.Second
)

// progress shows how far a study is: as a bar on a terminal, and otherwise as a line now and then.
type progress struct {
	w       io.Writer
	name    string
	columns int // of the terminal; 0 if there is none
	now     func() time.Time

	start, shown time.Time
	atStart      int // cells that were done at the first update
	last         client.Progress
}

func newProgress(w io.Writer, name string) *progress {
	p := &progress{w: w, name: name, now: time.Now}
	if f, ok := w.(*os.File); ok {
		p.columns, _, _ = term.GetSize(int(f.Fd())) // fails, with 0, for a pipe or a file
	}
	return p
}

func (p *progress) update(state client.Progress) {
	now, interval := p.now(), lineInterval
	if p.start.IsZero() {
		p.start, p.shown, p.atStart = now, now, state.Done
		if state.Reused > 0 {
			_, _ = fmt.Fprintf(p.w, "%s: %d of %d cells are already recorded\n", p.name, state.Reused, state.Total)
		}
	}
	if p.last = state; p.columns > 0 {
		interval = barInterval
	}
	if now.Sub(p.shown) >= interval && state.Done+state.Failed < state.Total {
		p.shown = now
		p.show(p.outlook(now.Sub(p.start)))
	}
}

func (p *progress) outlook(elapsed time.Duration) string {
	s := p.last
	switch fresh := s.Done - p.atStart; {
	case s.Waiting != "":
		return s.Waiting
	case s.Workers == 0:
		return "waiting for a worker"
	case fresh <= 0:
		return fmt.Sprintf("%d running", s.Running)
	default:
		left := time.Duration(float64(elapsed) * float64(s.Total-s.Done-s.Failed) / float64(fresh))
		return fmt.Sprintf("about %v left", max(left, time.Second).Round(time.Second))
	}
}

func (p *progress) show(outlook string) {
	s := p.last
	text := fmt.Sprintf("%d/%d cells, %s", s.Done, s.Total, outlook)
	if s.Failed > 0 {
		text += fmt.Sprintf(", %d failed", s.Failed)
	}
	if p.columns == 0 {
		_, _ = fmt.Fprintf(p.w, "%s: %s\n", p.name, text)
		return
	}
	filled := barWidth * (s.Done + s.Failed) / max(s.Total, 1)
	line := "[" + strings.Repeat("=", filled) + strings.Repeat(" ", barWidth-filled) + "] " + text
	_, _ = fmt.Fprintf(p.w, "\r%-*.*s", p.columns-1, p.columns-1, line) // a line that wrapped could not be overwritten
}

func (p *progress) finish() {
	if p.start.IsZero() {
		return
	}
	p.show(fmt.Sprintf("%.1f s", p.now().Sub(p.start).Seconds()))
	if p.columns > 0 {
		_, _ = fmt.Fprintln(p.w)
	}
}
