//go:build linux || darwin

package process

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"
)

func TestRawExecIsOffUnlessEnabled(t *testing.T) {
	b := newBench(t, RawExecName)
	must.True(t, b.driver.Status(t.Context()).Detected)
	b.driver = RawExec{}
	must.False(t, b.driver.Status(t.Context()).Detected)
	_, err := b.try(`{"command": "true"}`)
	must.ErrorContains(t, err, "disabled")
}

func TestProcessGetsOnlyItsOwnEnvironment(t *testing.T) {
	b := newBench(t, RawExecName)
	must.Eq(t, "", b.outputOf(`{"command": "env"}`))
	b.task.Env = map[string]string{"B": "caf\xe9", "A": "x=y", "AWS_KEY": "1", "TOKEN": "2"}
	must.Eq(t, "A=x=y\nB=caf\xe9\n", b.outputOf(`{"command": "env", "denied_envvars": ["AWS_*", "TOKEN"]}`))
}

func TestRawExecChecksItsConfig(t *testing.T) {
	must.SliceEmpty(t, rawExec.Check([]byte(`{"command": "x", "oom_score_adj": "500"}`)))
	must.Len(t, 2, rawExec.Check([]byte(`{"command": "x", "oom_score_adj": -1, "denied_envvars": ["["]}`)))
}

func TestAnotherUserNeedsRoot(t *testing.T) {
	b := newBench(t, RawExecName)
	if os.Geteuid() != 0 {
		b.task.User = "root"
		_, err := b.try(`{"command": "true"}`)
		must.ErrorContains(t, err, "the agent does not run as root")
		return
	}
	b.task.User = "nobody"
	must.NoError(t, os.WriteFile(filepath.Join(b.task.Dirs.Secrets, "key"), []byte("mine, "), 0o600))
	must.Eq(t, "mine, nobody\n", b.outputOf(shell("touch new && cat secrets/key && id -un")))
}
