package cli

import (
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// availableMemory returns the least of the limits that this process is under: the
// machine's, its control groups' and Slurm's. It knows those of Linux, and is 0 elsewhere.
func (a *app) availableMemory() (least int64) {
	limit := func(text string, unit int64) {
		if n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64); err == nil && n > 0 && (least == 0 || n*unit < least) {
			least = n * unit
		}
	}
	read := func(file string) string {
		text, _ := os.ReadFile(file) // a file that is not there sets no limit
		return string(text)
	}
	if total := regexp.MustCompile(`MemTotal: *(\d+) kB`).FindStringSubmatch(read("/proc/meminfo")); total != nil {
		limit(total[1], 1<<10)
	}
	limit(a.getenv("SLURM_MEM_PER_NODE"), 1<<20)
	limit(read("/sys/fs/cgroup/memory/memory.limit_in_bytes"), 1)
	if group := regexp.MustCompile(`(?m)^0::(/.*)$`).FindStringSubmatch(read("/proc/self/cgroup")); group != nil {
		for dir := path.Join("/sys/fs/cgroup", group[1]); strings.HasPrefix(dir, "/sys/fs/cgroup"); dir = path.Dir(dir) {
			limit(read(dir+"/memory.max"), 1)
		}
	}
	return least
}
