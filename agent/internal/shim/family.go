//go:build linux || darwin

package shim

import (
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/drover-sched/drover/agent/driver"
)

// family is a shim's children: those that it started, and the orphans that it has
// inherited. A child keeps its ID until it is reaped, so reaping and signalling
// take one lock.
type family struct {
	deaths chan os.Signal

	mu      sync.Mutex
	started map[int]*child // and not yet reaped
	ending  bool
}

// child leads a session, and so a process group, of its own.
type child struct {
	pid   int
	ended chan struct{}
	exit  driver.Exit
}

func newFamily() *family {
	f := &family{deaths: make(chan os.Signal, 1), started: map[int]*child{}}
	signal.Notify(f.deaths, syscall.SIGCHLD)
	return f
}

func (f *family) add(start func() (pid int, err error)) (*child, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.ending {
		return nil, errEnded
	}
	pid, err := start()
	if err != nil {
		return nil, err
	}
	f.started[pid] = &child{pid: pid, ended: make(chan struct{})}
	return f.started[pid], nil
}

// wholeGroup sends a signal to a child's process group, and not to the child alone.
const wholeGroup = true

// signal does nothing to a child that has ended.
func (f *family) signal(c *child, signal syscall.Signal, group bool) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if c == nil || f.started[c.pid] != c {
		return nil
	}
	target := c.pid
	if group {
		target = -c.pid
	}
	if err := syscall.Kill(target, signal); !errors.Is(err, syscall.ESRCH) {
		return os.NewSyscallError("kill", err)
	}
	return nil
}

// outlive reaps children until the first has ended, and then kills all that is left.
func (f *family) outlive(first *child) driver.Exit {
	for !f.tend(first) {
		var again <-chan time.Time
		if f.ending {
			again = time.After(100 * time.Millisecond) // no signal tells of a new orphan
		}
		select {
		case <-f.deaths:
		case <-again:
		}
	}
	return first.exit
}

// tend reports whether there is nothing more to wait for.
func (f *family) tend(first *child) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	anyLeft := f.reap(first)
	if !f.ending {
		return false
	}
	if !anyLeft {
		return true
	}
	killed := killChildren()
	for pid := range f.started {
		killed = syscall.Kill(-pid, syscall.SIGKILL) == nil || killed
	}
	// What cannot be killed, having become root through sudo, cannot be waited for.
	return !killed
}

// reap collects the dead, and reports whether any child is left.
func (f *family) reap(first *child) bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
		c := f.started[pid]
		if c == nil {
			continue
		}
		if c == first {
			f.ending = true
			_ = syscall.Kill(-pid, syscall.SIGKILL) // a group keeps its ID while it has members
		}
		delete(f.started, pid)
		c.exit = exitOf(status)
		close(c.ended)
	}
}

func exitOf(status syscall.WaitStatus) driver.Exit {
	if status.Signaled() {
		return driver.Exit{Code: 128 + int(status.Signal()), Signal: int(status.Signal())}
	}
	return driver.Exit{Code: status.ExitStatus()}
}
