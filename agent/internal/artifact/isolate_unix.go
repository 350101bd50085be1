//go:build unix

package artifact

import (
	"os/exec"
	"syscall"
)

// isolate keeps a program from the agent's terminal, and has its children end with it.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
