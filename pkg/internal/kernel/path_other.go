//go:build purego || !(amd64 || arm64)

package kernel

func vectorPaths() []string { return nil }
