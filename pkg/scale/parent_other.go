//go:build !linux

package scale

import "os/exec"

// dieWithParent does nothing: only Linux offers it for one process.
func dieWithParent(*exec.Cmd) {}
