//go:build linux || darwin

package shim

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/cgroup"
)

// Done implements [driver.Handle].
func (h *Handle) Done() <-chan struct{} { return h.done }

// Exit implements [driver.Handle].
func (h *Handle) Exit() driver.Exit { return h.exit }

// Signal implements [driver.Handle]. The signals that ask a task to end go to its
// process group, as a shell would not pass them on. Any other goes to the first
// process alone, as it would kill children that do not expect it.
func (h *Handle) Signal(name string) error {
	signal := syscall.SIGINT
	if name != "" {
		signal = unix.SignalNum("SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG"))
	}
	if signal == 0 {
		return fmt.Errorf("%q is not a signal on this system; give a name such as SIGTERM", name)
	}
	return h.signal(signal, signal == syscall.SIGINT || signal == syscall.SIGTERM || signal == syscall.SIGKILL)
}

// Kill implements [driver.Handle].
func (h *Handle) Kill() error { return h.signal(syscall.SIGKILL, wholeGroup) }

func (h *Handle) signal(signal syscall.Signal, group bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	c, _, _, err := h.ask(ctx, request{Op: opSignal, Signal: int(signal), Group: group})
	switch {
	case err == nil:
		return c.Close()
	case h.hasEnded() || isHangUp(err):
		return nil
	default:
		return fmt.Errorf("signalling the task: %w", err)
	}
}

func (h *Handle) hasEnded() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

// Detach implements [driver.Handle].
func (h *Handle) Detach() {
	h.detach()
	<-h.stopped
}

// Remove implements [driver.Handle]. The record stays, and goes with its folder.
func (h *Handle) Remove(context.Context) error {
	h.Detach()
	if hello := h.hello.Load(); hello != nil && hello.Cgroup != nil {
		return hello.Cgroup.Remove()
	}
	left, err := finalRecord(h.dir)
	if errors.Is(err, errShimLives) || errors.Is(err, errDamaged) {
		return nil
	}
	return errors.Join(err, left.sweep())
}

// Whereabouts says where to measure a run that has not ended: in its cgroup if it
// has one, and otherwise among the descendants of its shim.
func (h *Handle) Whereabouts() (group *cgroup.Group, shimPID int, err error) {
	hello := h.hello.Load()
	if hello == nil || h.hasEnded() {
		return nil, 0, errEnded
	}
	return hello.Cgroup, hello.PID, nil
}
