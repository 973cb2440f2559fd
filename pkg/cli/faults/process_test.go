//go:build linux

package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/poda-mlp/poda/pkg/internal/testenv"
)

// A process is a running poda. It is killed when its test ends, and its output shown if that failed.
type process struct {
	t      *testing.T
	name   string
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func start(t *testing.T, name string, env []string, args ...string) *process {
	t.Helper()
	dir := t.TempDir()
	p := &process{t: t, name: name, log: filepath.Join(dir, "output"), exited: make(chan struct{})}
	self, err := os.Executable()
	check(t, err)
	log, err := os.Create(p.log)
	check(t, err)
	defer log.Close()
	p.cmd = exec.Command(self, args...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, log, log
	p.cmd.Env = append(append(os.Environ(), nameVariable+"="+name), env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.exited) }()
	t.Cleanup(func() {
		p.kill()
		output := p.output()
		for _, words := range []string{"DATA RACE", "a call panicked"} {
			if i := strings.Index(output, words); i >= 0 {
				t.Errorf("%s: %.5000s", name, output[i:])
			}
		}
		if t.Failed() {
			t.Logf("%s (%s), %v:\n%s", name, strings.Join(args, " "), p.cmd.ProcessState, output[max(0, len(output)-3000):])
		}
	})
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) } // it may have ended

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

// exits waits for the process to end, which it must with this status and these words.
func (p *process) exits(status int, words ...string) {
	p.t.Helper()
	defer func() {
		if p.running() { // it hangs, so have it say where
			p.signal(syscall.SIGQUIT)
			p.signal(syscall.SIGCONT)
			<-p.exited
			p.t.Logf("%s:\n%s", p.name, p.output())
		}
	}()
	await(p.t, p.name+" to exit", func() bool { return !p.running() })
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%s ended with %v, want status %d", p.name, p.cmd.ProcessState, status)
	}
	for _, want := range words {
		if !strings.Contains(p.output(), want) {
			p.t.Errorf("%s did not say %q", p.name, want)
		}
	}
}

// killed is the status of a process that a signal ended.
const killed = -1

// stop asks the process to end, which it must do cleanly.
func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	p.exits(0)
}

// says waits until the process has written these words.
func (p *process) says(words string) {
	p.t.Helper()
	await(p.t, fmt.Sprintf("%s to say %q", p.name, words), func() bool {
		running := p.running()
		said := strings.Contains(p.output(), words)
		if !said && !running {
			p.t.Fatalf("%s ended without saying %q", p.name, words)
		}
		return said
	})
}

// Changes to a folder, as in fcntl's F_NOTIFY.
const (
	onCreate = 0x04
	onRename = 0x10
)

// killAt has the kernel kill the process within the very system call that next changes a folder.
func (p *process) killAt(dir string, change int) {
	p.t.Helper()
	f, err := os.Open(dir)
	check(p.t, err)
	p.t.Cleanup(func() { f.Close() })
	for _, call := range [][2]int{{unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETOWN, p.cmd.Process.Pid}, {unix.F_NOTIFY, change}} {
		if _, err := unix.FcntlInt(f.Fd(), call[0], call[1]); err != nil {
			testenv.Missing(p.t, "a kernel with dnotify: "+err.Error())
		}
	}
}

// peakMegabytes returns the most memory that the running process has had.
func (p *process) peakMegabytes() int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	check(p.t, err)
	kilobytes, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	check(p.t, err)
	return kilobytes * 1024 / 1e6
}
