package cli_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
)

// The guide's machines are addresses in a network namespace, and its processes end with their own.
const rehearsal = `ip link set lo up; for i in 1 2 3 4; do ip address add 10.0.0.$i/32 dev lo; done
trap 'code=$?; [ $code = 0 ] || tail -n 20 */log; exit $code' EXIT
`

func TestTheOperatingGuideWorks(t *testing.T) {
	t.Parallel()
	_, noIP := exec.LookPath("ip")
	testutil.Need(t, os.Geteuid() == 0 && noIP == nil, "root and iproute2")
	guide, err := os.ReadFile("../../docs/operating.md")
	must.NoError(t, err)
	var script strings.Builder
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllSubmatch(guide, -1) {
		script.Write(block[1])
	}

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "unshare", "--net", "--pid", "--kill-child", "--mount-proc", "bash", "-euxc", rehearsal+script.String())
	shell.Dir = t.TempDir()
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0", "DOCKER_HOST=unix://" + filepath.Join(shell.Dir, "no-engine.sock")}
	output, err := shell.CombinedOutput()
	t.Log(string(output))
	must.NoError(t, err)
	must.StrContains(t, string(output), "\nHello, cluster\n")
	must.RegexMatch(t, regexp.MustCompile(`(?s)snapshot restore.*\nID += greet\n`), string(output))
}
