// Package script runs behaviour tests that are written as text:
//
//	# A lost allocation is replaced.
//	silence n1
//	----
//	web[0] stop on n1: alloc is lost since its node is down
//	web[0] place on n2
//
// Blank lines separate blocks. A block's commands, which are the simulator's,
// must print what follows its "----"; one without it only sets the scene. A line
// of "====" starts again with a new cluster.
//
// "go test ./reconcile -rewrite" puts what is printed into the files.
package script

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/sim"
)

var rewrite = flag.Bool("rewrite", false, "replace the scripts' expected output with what they print")

// RunAll runs each testdata/*.txt as a subtest.
func RunAll(t *testing.T) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join("testdata", "*.txt"))
	must.NoError(t, err)
	must.SliceNotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) { runFile(t, path) })
	}
}

func runFile(t *testing.T, path string) {
	text, err := os.ReadFile(path)
	must.NoError(t, err)
	blocks := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(text), "\r\n", "\n")), "\n\n")
	player, line := sim.NewPlayer(sim.Config{}), 1
	for i, block := range blocks {
		commands, want, checked := strings.Cut(block, "\n----")
		var got strings.Builder
		for command := range strings.SplitSeq(commands, "\n") {
			if command == "====" {
				player = sim.NewPlayer(sim.Config{})
				continue
			}
			printed, err := player.Do(command)
			must.NoError(t, err, must.Sprintf("%s:%d: %s", path, line, command))
			got.WriteString(printed)
		}
		switch printed := strings.TrimSuffix("\n"+got.String(), "\n"); {
		case !checked && strings.Contains(printed, "\nrefused: "):
			t.Fatalf("%s:%d: setting the scene failed:%s", path, line, printed)
		case checked && *rewrite:
			blocks[i] = commands + "\n----" + printed
		case checked && printed != want:
			t.Fatalf("%s:%d:\n%s\n---- want%s\n---- got%s", path, line, commands, want, printed)
		}
		line += strings.Count(block, "\n") + 2
	}
	if *rewrite {
		must.NoError(t, os.WriteFile(path, []byte(strings.Join(blocks, "\n\n")+"\n"), 0o644))
	}
}
