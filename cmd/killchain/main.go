// Command killchain shows where a prompt injection stops in an agent pipeline.
package main

import (
	"os"

	"killchain/internal/cli"
	_ "killchain/internal/heapfloor"
)

func main() { os.Exit(cli.Main()) }
