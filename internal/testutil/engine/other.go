//go:build !linux

package engine

import (
	"errors"
	"os/exec"
)

func keeperCommand(string) (*exec.Cmd, error) { return nil, errors.ErrUnsupported }

// Inside needs the network namespaces of Linux.
func (e *Engine) Inside(func() error) error { return errors.ErrUnsupported }
