package shim

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// On macOS a task is a process group, and nothing more.

func ownBinary() (string, error) { return os.Executable() }

func shimAttributes(Spec) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func shortAlias(dir string) (alias string, release func(), err error) {
	if len(filepath.Join(dir, socketName)) < len(syscall.RawSockaddrUnix{}.Path) {
		return dir, func() {}, nil
	}
	short, err := os.MkdirTemp("/tmp", "drover") // $TMPDIR is itself long
	if err != nil {
		return "", nil, err
	}
	alias, release = filepath.Join(short, "run"), func() { os.RemoveAll(short) }
	if err := os.Symlink(dir, alias); err != nil {
		release()
		return "", nil, err
	}
	return alias, release, nil
}

// trace finds a run's process group after its shim has been killed.
type trace struct {
	First     int
	StartedAt int64 // tells it from a later process with the same ID
}

func takeCharge() (trace, error) { return trace{}, nil }

// follow reports whether the trace has changed.
func (t *trace) follow(first int) bool {
	*t = trace{First: first, StartedAt: startTime(first)}
	return true
}

func startTime(pid int) int64 {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return info.Proc.P_starttime.Nano()
}

func (t trace) killAll() error {
	if t.StartedAt != 0 && startTime(t.First) == t.StartedAt {
		_ = syscall.Kill(-t.First, syscall.SIGKILL) // it may just have ended
	}
	return nil
}

func killChildren() bool { return false }

type place struct{}

func enterPlace(spec Spec) (*place, error) {
	if spec.Network != "" || spec.Jail != nil || spec.OOMScoreAdj != 0 {
		return nil, errors.New("a network of its own, isolation and oom_score_adj need Linux")
	}
	return &place{}, nil
}

func (*place) through(_ *syscall.SysProcAttr, fork func() error) error { return fork() }
