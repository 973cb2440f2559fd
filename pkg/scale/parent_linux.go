package scale

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps a killed sweep from leaving workers that wait for ever.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
