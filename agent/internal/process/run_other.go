//go:build !linux && !darwin

package process

import (
	"context"
	"errors"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/shim"
)

func checkSystem() error { return errors.New("raw_exec needs Linux or macOS") }

func start(context.Context, driver.Task, shim.Spec) (driver.Handle, error) {
	return nil, checkSystem()
}

func attach(context.Context, driver.Task) (driver.Handle, error) { return nil, driver.ErrNotStarted }

func prepareUser(string, driver.Dirs) (*shim.User, error) { return nil, checkSystem() }

func prepareConfinedUser(string, driver.Dirs) (*shim.User, error) { return nil, checkSystem() }
