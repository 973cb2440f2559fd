// Poda finds out how small a neural network can be, and proves it.
package main

import "github.com/poda-mlp/poda/pkg/cli"

func main() { cli.Main() }
