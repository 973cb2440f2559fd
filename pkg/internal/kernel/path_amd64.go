//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func vectorPaths() []string {
	var paths []string
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		paths = append(paths, avx512)
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		paths = append(paths, avx2)
	}
	return paths
}
