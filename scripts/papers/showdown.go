package main

import "io"

func writeShowdown(w io.Writer, r *run) {}
