package plugin

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/prune"
)

// grace is how long a process has to exit after its input ends, and to close its pipes after that.
const grace = 2 * time.Second

// A process is one running copy of a program. One goroutine uses it at a time.
type process struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *io.PipeReader
	lines  *bufio.Reader
	stderr tail
	exited chan struct{}

	requests          int
	train, validation *dataset.Set // the rows that it was last sent
}

func start(words []string) (p *process, err error) {
	p = &process{cmd: exec.Command(words[0], words[1:]...), exited: make(chan struct{})}
	output, stdout := io.Pipe()
	p.output, p.lines = output, bufio.NewReader(output)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = stdout, &p.stderr, grace
	ownGroup(p.cmd)
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState says how it ended
		close(p.exited)
		stdout.Close()
	}()
	return p, nil
}

func (p *process) has(v *prune.View) bool { return p.train == v.Train && p.validation == v.Validation }

// score asks for one net's scores. After an error the process is gone.
func (p *process) score(dst []float64, v *prune.View, timeout time.Duration) error {
	p.requests++
	r := newRequest(p.requests, len(dst), v)
	if !p.has(v) {
		r.Data, p.train, p.validation = newData(v), v.Train, v.Validation
	}
	line, err := p.ask(v.Context(), r, timeout)
	if err == nil {
		err = readAnswer(dst, r.ID, line)
	}
	if err == nil {
		p.stderr.take() // it is no other cell's business
		return nil
	}
	p.stop(0)
	if text := p.stderr.take(); text != "" {
		return fmt.Errorf("%w; its error output:\n%s", err, text)
	}
	return err
}

// ask sends a request and returns the next line of output.
func (p *process) ask(ctx context.Context, r request, timeout time.Duration) ([]byte, error) {
	text, err := json.Marshal(r)
	if err != nil {
		return nil, fmt.Errorf("cannot be sent the net: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fmt.Errorf("gave no answer in %v (does it flush its output after each line?)", timeout))
	defer cancel()
	keep := context.AfterFunc(ctx, func() { p.output.CloseWithError(ctx.Err()) })

	// A write fails only if the process has ended, which the read reports.
	go func() { _, _ = p.input.Write(append(text, '\n')) }()
	line, err := readLine(p.lines, 1<<16+64*r.Count)
	switch {
	case !keep():
		return nil, context.Cause(ctx)
	case errors.Is(err, io.EOF):
		return nil, fmt.Errorf("ended without an answer (%v)", p.cmd.ProcessState)
	}
	return line, err
}

// readLine returns the next line without its end, or the last even if it has none.
func readLine(r *bufio.Reader, limit int) (line []byte, err error) {
	for more := true; more; {
		var part []byte
		if part, more, err = r.ReadLine(); err != nil {
			return nil, err
		}
		if line = append(line, part...); len(line) > limit {
			return nil, fmt.Errorf("wrote a line of more than %d bytes", limit)
		}
	}
	return line, nil
}

// stop ends the process's input, and after the wait kills it and all that it started.
func (p *process) stop(wait time.Duration) {
	p.input.Close()
	p.output.Close()
	select {
	case <-p.exited:
	case <-time.After(wait):
	}
	killGroup(p.cmd.Process)
	<-p.exited
}

// reap reports whether the process has ended on its own, and if so cleans up after it.
func (p *process) reap() bool {
	select {
	case <-p.exited:
		p.stop(0)
		return true
	default:
		return false
	}
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(text []byte) (int, error) {
	const kept = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(text), nil
}

// take returns the text so far and forgets it.
func (t *tail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ToValidUTF8(strings.TrimSpace(string(t.text)), "?")
	t.text = nil
	return text
}
