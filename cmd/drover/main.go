// Drover is a workload scheduler that reads Nomad's job files and serves its API.
package main

import (
	"os"

	"github.com/drover-sched/drover/internal/cli"
)

func main() { os.Exit(cli.Main()) }
