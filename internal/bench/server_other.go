//go:build !linux

package bench

import (
	"errors"
	"syscall"
)

func dyingWithParent() *syscall.SysProcAttr { return nil }

func peakResidentBytes(int) (uint64, error) { return 0, errors.ErrUnsupported }

func proportionalBytes(int) (uint64, error) { return 0, errors.ErrUnsupported }
