//go:build linux || darwin

package shim

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/internal/backoff"
)

// shimEnv keeps a shim small. The task has an environment of its own.
var shimEnv = []string{"GOMAXPROCS=1", "GOGC=50"}

// Start begins a run under a new shim. After an error, nothing of it is left.
func Start(ctx context.Context, task driver.Task, spec Spec) (*Handle, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := backoff.WithGrace(ctx) // A task that has begun is owed its kill signal, and its events.
	defer cancel()
	shim, link, err := spawn(task, spec)
	if err != nil {
		return nil, fmt.Errorf("starting the task's supervisor: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { link.Close() })
	err = instruct(link, order{Version: version, Spec: spec, Logs: task.Logs, Limits: task.Limits, Ephemeral: task.Ephemeral})
	if !stop() {
		err = ctx.Err()
	}
	reaped := make(chan struct{})
	go func() {
		defer close(reaped)
		<-link.hungUp() // unlike Wait, this holds no thread
		link.Close()
		_ = shim.Wait() // the record tells more
	}()
	if err == nil {
		var handle *Handle
		if handle, err = Attach(ctx, task); err == nil {
			return handle, nil
		}
	}
	_ = shim.Process.Kill() // it may have ended by itself
	<-reaped
	return nil, errors.Join(err, cleanUp(task.StateDir))
}

// cleanUp follows a shim that failed to start its task, and has been reaped.
func cleanUp(dir string) error {
	defer discard(dir)
	for {
		left, err := finalRecord(dir)
		if !errors.Is(err, errShimLives) {
			return errors.Join(err, left.sweep())
		}
		time.Sleep(retryInterval) // a process that is between fork and exec has the lock too
	}
}

func spawn(task driver.Task, spec Spec) (shim *exec.Cmd, link conn, err error) {
	binary, err := ownBinary()
	if err != nil {
		return nil, conn{}, err
	}
	recordFile, err := createRecord(task.StateDir, !task.Ephemeral)
	if err != nil {
		return nil, conn{}, err
	}
	defer recordFile.Close()
	defer func() {
		if err != nil {
			discard(task.StateDir)
		}
	}()
	listener, err := listen(task.StateDir)
	if err != nil {
		return nil, conn{}, err
	}
	defer listener.Close()
	link, farEnd, err := socketPair()
	if err != nil {
		return nil, conn{}, err
	}
	defer farEnd.Close()
	shim = &exec.Cmd{
		Path: binary, Args: []string{shimName, task.AllocID, task.Task}, Env: shimEnv, Dir: "/",
		ExtraFiles:  []*os.File{farEnd, recordFile, listener},
		SysProcAttr: shimAttributes(spec),
	}
	if err := shim.Start(); err != nil {
		link.Close()
		return nil, conn{}, err
	}
	return shim, link, nil
}

func instruct(link conn, o order) error {
	err := link.send(o)
	if err == nil {
		_, _, err = link.hear()
	}
	if err != nil && !errors.As(err, new(refusal)) {
		return fmt.Errorf("the task's supervisor ended as it was starting: %w", err)
	}
	return err
}
