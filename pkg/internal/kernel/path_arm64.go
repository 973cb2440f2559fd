//go:build !purego

package kernel

// Go requires NEON of every arm64 processor.
func vectorPaths() []string { return []string{neon} }
