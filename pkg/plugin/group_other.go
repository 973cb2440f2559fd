//go:build !unix

package plugin

import (
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

// killGroup fails only if nothing is left to kill.
func killGroup(leader *os.Process) { _ = leader.Kill() }
