package rawexec

import (
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"

	"github.com/drover-sched/drover/agent/internal/driver"
)

func searchPath(env map[string]string) string {
	if path, ok := env["PATH"]; ok {
		return path
	}
	for name, value := range env {
		if strings.EqualFold(name, "PATH") {
			return value
		}
	}
	return ""
}

// parseSignal maps every name but SIGKILL to Ctrl-Break, which is all there is.
func parseSignal(name string) (syscall.Signal, error) {
	if strings.EqualFold(name, "SIGKILL") {
		return syscall.SIGKILL, nil
	}
	return syscall.SIGINT, nil
}

func processAttributes(task driver.Task) (*syscall.SysProcAttr, error) {
	if task.User != "" {
		return nil, fmt.Errorf("cannot run as user %q: raw_exec cannot change user on Windows", task.User)
	}
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}, nil
}

// group is a job object, which a process's children join by themselves.
type group struct {
	leader uint32
	job    windows.Handle
}

func newGroup(leader int) (*group, error) {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.SYNCHRONIZE
	process, err := windows.OpenProcess(access, false, uint32(leader))
	if err != nil {
		return nil, err
	}
	defer windows.CloseHandle(process)
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	g := &group{leader: uint32(leader), job: job}
	if err := windows.AssignProcessToJobObject(job, process); err != nil && !hasExited(process) {
		g.release()
		return nil, err
	}
	return g, nil
}

func hasExited(process windows.Handle) bool {
	event, err := windows.WaitForSingleObject(process, 0)
	return err == nil && event == windows.WAIT_OBJECT_0
}

func (g *group) signal(signal syscall.Signal) error {
	if signal == syscall.SIGKILL {
		return windows.TerminateJobObject(g.job, 1)
	}
	return windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, g.leader)
}

// release kills what is left of the group.
func (g *group) release() {
	_ = g.signal(syscall.SIGKILL) // nothing more can be done about a survivor
	_ = windows.CloseHandle(g.job)
}
