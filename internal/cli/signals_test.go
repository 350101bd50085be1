//go:build unix

package cli_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/shoenig/test/must"
)

func TestAgentOutlivesAClosedPipe(t *testing.T) {
	t.Parallel()
	unread, stdout, err := os.Pipe()
	must.NoError(t, err)
	defer stdout.Close()
	must.NoError(t, unread.Close())
	agent := exec.CommandContext(t.Context(), "drover", "agent", "-server", "-data-dir", t.TempDir(), "-http-port=0", "-rpc-port=0", "-log-level=debug")
	agent.Stdout = stdout
	stderr, err := agent.StderrPipe()
	must.NoError(t, err)
	must.NoError(t, agent.Start())

	log := bufio.NewReader(stderr)
	first, err := log.ReadString('\n') // which its server logs, after the signals have been caught
	must.NoError(t, err)
	must.StrContains(t, first, "[DEBUG]")
	must.NoError(t, agent.Process.Signal(syscall.SIGTERM))
	rest, err := io.ReadAll(log)
	must.NoError(t, err)
	must.EqError(t, agent.Wait(), "exit status 1")
	must.StrContains(t, string(rest), "broken pipe")
}
