package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/poda-mlp/poda/pkg/client"
)

func TestProgress(t *testing.T) {
	show := func(columns int) string {
		var out strings.Builder
		clock := time.Unix(0, 0)
		p := &progress{w: &out, name: "s", columns: columns, now: func() time.Time { return clock }}
		for second, done := range []int{40, 41, 42, 43, 44, 50, 100} {
			clock = time.Unix(int64(second), 0)
			p.update(client.Progress{Total: 100, Done: done, Reused: 40, Workers: 1})
		}
		p.finish()
		return out.String()
	}
	// Ten new cells took five seconds, and fifty are left.
	want := "s: 40 of 100 cells are already recorded\ns: 50/100 cells, about 25s left\ns: 100/100 cells, 6.0 s\n"
	if got := show(0); got != want {
		t.Errorf("piped:\n%s", got)
	}
	if got := show(60); !strings.Contains(got, "\r[============            ] 50/100 cells, about 25s left    \r") {
		t.Errorf("on a terminal: %q", got)
	}
}
