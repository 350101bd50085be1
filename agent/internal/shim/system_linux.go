package shim

import (
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/drover-sched/drover/agent/internal/shim/procfs"
)

// sweepTimeout bounds the wait for killed processes to end.
const sweepTimeout = 10 * time.Second

// ownBinary is the running one, even if an upgrade has replaced its file.
func ownBinary() (string, error) { return "/proc/self/exe", nil }

// shimAttributes makes a jail's shim the init of the task's PID namespace. The task
// then takes signals as any process does, and cannot outlive the shim.
func shimAttributes(spec Spec) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setsid: true}
	if spec.Jail != nil && !spec.Jail.HostPID {
		attributes.Cloneflags = syscall.CLONE_NEWPID
	}
	return attributes
}

func isInit() bool { return os.Getpid() == 1 }

func shortAlias(dir string) (alias string, release func(), err error) {
	file, err := os.Open(dir)
	if err != nil {
		return "", nil, err
	}
	return "/proc/self/fd/" + strconv.Itoa(int(file.Fd())), func() { file.Close() }, nil
}

// trace finds a run's processes after its shim has been killed. They all have
// one random number as their soft RLIMIT_LOCKS. Linux does not enforce that limit,
// and unlike a session or the environment, daemons leave it alone.
type trace struct{ Mark uint64 }

// takeCharge makes this process the heir of all its descendants' orphans.
func takeCharge() (trace, error) {
	_ = os.WriteFile("/proc/self/comm", []byte("task-shim"), 0) // ps would show "exe"
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return trace{}, os.NewSyscallError("becoming a subreaper", err)
	}
	t := trace{Mark: 1<<62 | rand.Uint64()>>2}
	if unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: t.Mark, Max: unix.RLIM_INFINITY}) != nil {
		t.Mark = 0 // there is a hard limit
	}
	return t, nil
}

// follow has the kernel kill the first process's group the moment that the shim
// dies, even if no agent runs. It reports whether the trace has changed.
//
// The means is a pipe that only the shim holds, and never uses. Each end is set
// to announce activity with SIGKILL, and the closing of either is activity on the other.
func (*trace) follow(first int) bool {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return false // the mark remains
	}
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -first)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return false
}

func (t trace) killAll() error {
	if t.Mark == 0 {
		return nil
	}
	for deadline := time.Now().Add(sweepTimeout); time.Now().Before(deadline); time.Sleep(retryInterval) {
		processes, err := procfs.List()
		alive := false
		for _, p := range processes {
			alive = t.kill(p.PID) && !p.Zombie || alive
		}
		if !alive {
			return err
		}
	}
	return errors.New("some of the task's processes will not end")
}

// kill takes hold of a process before it looks for the mark, so that a reused ID
// cannot lead it to a stranger.
func (t trace) kill(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return procfs.LockLimit(pid) == t.Mark && process.Kill() == nil
}

// killChildren reports whether any took the signal. Their children come next, as orphans.
func killChildren() bool {
	if isInit() {
		return syscall.Kill(-1, syscall.SIGKILL) == nil // all of the task's namespace
	}
	processes, err := procfs.List()
	killed := err != nil // so as to look again
	for _, p := range processes {
		if p.Parent == os.Getpid() && syscall.Kill(p.PID, syscall.SIGKILL) == nil {
			killed = true
		}
	}
	return killed
}
