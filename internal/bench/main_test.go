package bench_test

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/drover-sched/drover/internal/cli"
)

// TestMain puts the real command on the PATH, for the workloads to start.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drover": func() { os.Exit(cli.Main()) }})
}
