//go:build unix

package rawexec

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover-sched/drover/agent/internal/driver"
)

func searchPath(env map[string]string) string {
	return cmp.Or(env["PATH"], "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
}

func parseSignal(name string) (syscall.Signal, error) {
	if name == "" {
		return syscall.SIGINT, nil
	}
	signal := unix.SignalNum(strings.ToUpper(name))
	if signal == 0 {
		return 0, fmt.Errorf("kill_signal %q is not a signal on this system; give a name such as SIGTERM", name)
	}
	return signal, nil
}

func processAttributes(task driver.Task) (*syscall.SysProcAttr, error) {
	credential, err := prepareUser(task.User, task.OwnDirs)
	if err != nil {
		return nil, fmt.Errorf("cannot run as user %q: %w", task.User, err)
	}
	// A session of its own is also a process group, and has no terminal to read.
	attributes := &syscall.SysProcAttr{Setsid: true, Credential: credential}
	dieWithParent(attributes)
	return attributes, nil
}

// group is a process group.
type group struct {
	id       int
	lifeline lifeline
}

func newGroup(leader int) (*group, error) {
	line, err := newLifeline(leader)
	return &group{id: leader, lifeline: line}, err
}

func (g *group) signal(signal syscall.Signal) error {
	if err := syscall.Kill(-g.id, signal); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// release kills what is left of the group.
func (g *group) release() {
	_ = g.signal(syscall.SIGKILL) // nothing more can be done about a survivor
	g.lifeline.cut()
}
