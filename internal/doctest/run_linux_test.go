package doctest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shoenig/test"
	"github.com/shoenig/test/must"
	"golang.org/x/sync/errgroup"

	"github.com/drover-sched/drover/internal/cli"
	"github.com/drover-sched/drover/internal/testutil"
)

// patience only ends a test that has already failed.
const patience = 2 * time.Minute

// pagesAtOnce is more than t.Parallel would allow, as pages spend much of their time
// waiting, but too few to starve their agents, or the tests of other packages.
var pagesAtOnce = 4 * runtime.NumCPU()

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drover": func() { os.Exit(cli.Main()) }})
}

// sandboxed returns a command that has network and PID namespaces of its own.
func sandboxed(ctx context.Context, script string) *exec.Cmd {
	return exec.CommandContext(ctx, "unshare", "--net", "--pid", "--kill-child", "--mount-proc", "bash", "-c", script)
}

// needSandbox tries one, as root in a container may not make namespaces.
func needSandbox(t *testing.T) {
	err := sandboxed(t.Context(), "ip link set lo up && command -v curl").Run()
	testutil.Need(t, err == nil, "root that may make namespaces, iproute2 and curl")
}

func TestCommandsWork(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	var running errgroup.Group
	running.SetLimit(pagesAtOnce)
	for _, p := range manual(t) {
		if slices.ContainsFunc(p.blocks, block.isRun) {
			running.Go(func() error {
				t.Run(filepath.Base(p.path), func(t *testing.T) {
					output, err := runPage(t, p)
					t.Log(output)
					must.NoError(t, err)
				})
				return nil
			})
		}
	}
	_ = running.Wait() // Each page reports for itself.
}

func TestFailingCommandsAreCaught(t *testing.T) {
	t.Parallel()
	needSandbox(t)
	for blocks, want := range map[string]string{
		"```sh\nfalse | cat\ntrue\n```":                                   "exit status 1",
		"```sh\ntrue # exits with 2\n```":                                 "exit status 1",
		"```sh\necho yes\n```\n<!-- prints: yes -->\n```sh\necho no\n```": "does not print",
	} {
		_, err := runPage(t, parsePage("p.md", ownAgents+"\n\n"+blocks))
		test.ErrorContains(t, err, want)
	}
}

const ownAgents = "<!-- starts its own agents -->"

var exitsWith = regexp.MustCompile(`(?m)^(.*?) +# exits with (\d+).*$`)

// marker starts a block's part of the output.
func (b block) marker() string { return "=== " + b.where + "\n" }

func (p page) script() string {
	var script strings.Builder
	if !strings.Contains(p.prose, ownAgents) {
		script.WriteString("drover agent -dev -node n1\n")
	}
	for _, b := range p.blocks {
		if b.isRun() {
			fmt.Fprintf(&script, "printf '%s'\n", b.marker())
			script.WriteString(exitsWith.ReplaceAllString(b.code, `code=0; $1 || code=$$?; [ $$code = $2 ]`))
		} else if name := b.fileName(); name != "" {
			fmt.Fprintf(&script, "cat > %s <<'END OF FILE'\n%sEND OF FILE\n", name, b.code)
		}
	}
	return script.String()
}

// setup returns the page's own script in testdata, if it has one.
func (p page) setup(t *testing.T) string {
	script, err := os.ReadFile(filepath.Join("testdata", strings.TrimSuffix(filepath.Base(p.path), ".md")+".sh"))
	if !errors.Is(err, fs.ErrNotExist) {
		must.NoError(t, err)
	}
	return string(script)
}

// runPage runs a page's commands in one shell, and returns their output. Whatever they start ends with that shell.
func runPage(t *testing.T, p page) (string, error) {
	dir := t.TempDir()
	must.NoError(t, os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(root, "examples"))))
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	script := read(t, "internal/doctest/testdata/prelude.sh") + p.setup(t) + p.script()
	shell := sandboxed(ctx, script)
	shell.Dir = dir
	shell.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "GOCACHE=" + goCache(),
		"GORACE=atexit_sleep_ms=0", "DOCKER_HOST=unix://" + filepath.Join(dir, "no-engine.sock"),
	}
	output, err := shell.CombinedOutput()
	if err == nil {
		err = p.checkOutput(string(output))
	}
	return string(output), err
}

// goCache spares the jobs that build a program from building the standard library.
var goCache = sync.OnceValue(func() string {
	path, _ := exec.Command("go", "env", "GOCACHE").Output() // without one they are only slower
	return strings.TrimSpace(string(path))
})

func (p page) checkOutput(output string) error {
	for _, b := range p.blocks {
		if pattern, ok := b.noted("prints"); ok {
			_, rest, _ := strings.Cut(output, b.marker())
			own, _, _ := strings.Cut(rest, "=== "+p.path)
			if !regexp.MustCompile("(?ms)" + pattern).MatchString(own) {
				return fmt.Errorf("%s does not print %s", b.where, pattern)
			}
		}
	}
	return nil
}
