//go:build unix && !linux

package rawexec

import "syscall"

// These systems have no way to tie a process's life to the agent's.

func dieWithParent(*syscall.SysProcAttr) {}

type lifeline struct{}

func newLifeline(int) (lifeline, error) { return lifeline{}, nil }

func (lifeline) cut() {}
