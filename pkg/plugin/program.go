// Package plugin takes pruning scores from a program in any language.
//
// The program is started when it is first needed and then kept. It reads one JSON
// request per line from its standard input, and answers each with one line of scores.
// docs/methods.md describes the protocol.
package plugin

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/poda-mlp/poda/pkg/prune"
)

// DefaultTimeout is how long a program may take over one request.
const DefaultTimeout = time.Minute

// A Program is a prune.Criterion that asks a child process. It is safe for concurrent
// use: callers that overlap get a process each, and one that fails is not used again.
type Program struct {
	Name    string
	Timeout time.Duration // for one request; set it before the first

	words       []string
	files       []namedFile
	fingerprint string

	mu     sync.Mutex
	idle   []*process
	closed bool
}

var validName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// Parse reads NAME=COMMAND and finds the program, but does not start it.
// The command is split into words by a POSIX shell's quoting rules; no shell runs it.
func Parse(spec string) (*Program, error) {
	name, command, _ := strings.Cut(spec, "=")
	words, err := shellquote.Split(command)
	switch {
	case !validName.MatchString(name) || err == nil && len(words) == 0:
		return nil, fmt.Errorf(`plugin %q: write NAME=COMMAND, as in mine="python3 score.py"`, spec)
	case err != nil:
		return nil, fmt.Errorf("plugin %s: %w", name, err)
	}
	p := &Program{Name: name, Timeout: DefaultTimeout, words: words}
	executable, err := exec.LookPath(words[0])
	if err == nil {
		p.fingerprint, p.files, err = fingerprint(executable, words)
	}
	if err != nil {
		return nil, fmt.Errorf("plugin %s: %w", name, err)
	}
	return p, nil
}

// Fingerprint returns a hash of the command and of the files that it names.
// Results are reused only while it stays the same.
func (p *Program) Fingerprint() string { return p.fingerprint }

// Score implements prune.Criterion. An error holds the end of the program's error output.
func (p *Program) Score(dst []float64, v *prune.View) error {
	child, err := p.take(v)
	if err != nil {
		return fmt.Errorf("plugin %s: %w", p.Name, err)
	}
	if err := child.score(dst, v, p.Timeout); err != nil {
		return fmt.Errorf("plugin %s %w", p.Name, err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		child.stop(0)
	} else {
		p.idle = append(p.idle, child)
	}
	return nil
}

// take returns an idle process, if possible one that has the view's rows already, or starts one.
func (p *Program) take(v *prune.View) (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errors.New("it was closed")
	}
	p.idle = slices.DeleteFunc(p.idle, (*process).reap)
	if len(p.idle) > 0 {
		i := max(0, slices.IndexFunc(p.idle, func(child *process) bool { return child.has(v) }))
		child := p.idle[i]
		p.idle = slices.Delete(p.idle, i, i+1)
		return child, nil
	}
	for _, file := range p.files {
		if sum, err := hashFile(file.path); err != nil || sum != file.sum {
			return nil, fmt.Errorf("%s has changed since poda started; run it again", file.path)
		}
	}
	return start(p.words)
}

// Close ends the program's processes. Each sees the end of its input and has a moment to exit.
func (p *Program) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var stopping sync.WaitGroup
	for _, child := range p.idle {
		stopping.Go(func() { child.stop(grace) })
	}
	stopping.Wait()
	p.idle, p.closed = nil, true
	return nil
}
