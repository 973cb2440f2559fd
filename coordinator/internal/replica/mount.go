package replica

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// hostLocalLocks are the mount options with which NFS, Lustre and SMB grant a lock
// without asking the server, so that each host would get it.
var hostLocalLocks = []string{"nolock", "local_lock=all", "local_lock=flock", "localflock", "nobrl"}

// checkMount refuses a shared file system whose locks do not reach other hosts.
// Only Linux lists its mounts in this way.
func checkMount(dir string) error {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	path, err := filepath.Abs(dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return err
	}
	if option := hostLocalOption(string(mounts), path); option != "" {
		return unlockable(dir, fmt.Sprintf("is mounted with %s", option))
	}
	return nil
}

// hostLocalOption returns the offending option of the mount that holds path, if it has one.
func hostLocalOption(mounts, path string) string {
	var point string
	var options []string
	for line := range strings.Lines(mounts) {
		if fields := strings.Fields(line); len(fields) >= 4 { // device, mount point, type, options
			at := strings.TrimSuffix(strings.ReplaceAll(fields[1], `\040`, " "), "/") + "/"
			if strings.HasPrefix(path+"/", at) && len(at) >= len(point) {
				point, options = at, strings.Split(fields[3], ",")
			}
		}
	}
	for _, option := range hostLocalLocks {
		if slices.Contains(options, option) {
			return option
		}
	}
	return ""
}
