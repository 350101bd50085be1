package rawexec

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// dieWithParent covers the first process until it has a lifeline.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// lifeline has the kernel kill a process group when the agent dies, however it
// dies. The parent-death signal alone would spare the task's children.
//
// It is a pipe that only the agent holds, and never uses. Each end is set to
// announce activity by sending SIGKILL to the group, and the closing of either
// end is activity on the other.
type lifeline [2]int

func newLifeline(groupID int) (lifeline, error) {
	var line lifeline
	if err := unix.Pipe2(line[:], unix.O_CLOEXEC); err != nil {
		return line, err
	}
	settings := []struct{ command, value int }{
		{unix.F_SETOWN, -groupID},
		{unix.F_SETSIG, int(unix.SIGKILL)},
		{unix.F_SETFL, unix.O_ASYNC},
	}
	for _, end := range line {
		for _, s := range settings {
			if _, err := unix.FcntlInt(uintptr(end), s.command, s.value); err != nil {
				line.cut()
				return line, err
			}
		}
	}
	return line, nil
}

func (l lifeline) cut() {
	for _, end := range l {
		_ = unix.Close(end) // nothing was written that could be lost
	}
}
