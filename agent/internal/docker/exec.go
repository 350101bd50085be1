package docker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// execPollInterval spaces the questions about a command, for which the engine has no wait.
const execPollInterval = 50 * time.Millisecond

func (h *handle) Exec(ctx context.Context, command structs.Command, streams structs.Streams) (int, error) {
	if len(command.Args) == 0 {
		return 0, errors.New("no command was given")
	}
	e := h.engine()
	created, err := e.ExecCreate(ctx, h.id, client.ExecCreateOptions{
		Cmd: command.Args, TTY: command.TTY, AttachStdin: streams.Stdin != nil, AttachStdout: true, AttachStderr: true,
	})
	if err != nil {
		return 0, failure("run the command", err)
	}
	code, err := e.runExec(ctx, created.ID, command.TTY, streams)
	if err != nil {
		e.killExec(ctx, created.ID)
		return 0, cmp.Or(ctx.Err(), failure("run the command", err))
	}
	return code, nil
}

func (e *engine) runExec(ctx context.Context, id string, tty bool, streams structs.Streams) (int, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	session, err := e.ExecAttach(ctx, id, client.ExecAttachOptions{TTY: tty})
	if err != nil {
		return 0, err
	}
	context.AfterFunc(ctx, session.Close)
	if streams.Stdin != nil {
		go func() {
			_, _ = io.Copy(session.Conn, streams.Stdin) // a command need not read it all
			if !tty {                                   // there, the engine would end the output too
				_ = session.CloseWrite()
			}
		}()
	}
	out, errOut := cmp.Or(streams.Stdout, io.Discard), cmp.Or(streams.Stderr, io.Discard)
	if tty {
		go e.resize(ctx, id, streams.Resize)
		_, err = io.Copy(out, session.Reader)
	} else {
		_, err = stdcopy.StdCopy(out, errOut, session.Reader)
	}
	if err != nil && !errors.Is(err, syscall.ECONNRESET) { // that is how it ends with input unread
		return 0, err
	}
	for {
		state, err := e.ExecInspect(ctx, id, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		backoff.Sleep(ctx, execPollInterval) // it has closed its output, and goes on
	}
}

func (e *engine) resize(ctx context.Context, id string, sizes <-chan structs.TerminalSize) {
	for {
		select {
		case <-ctx.Done():
			return
		case size, open := <-sizes:
			if !open {
				return
			}
			// It fails only if the command has ended.
			_, _ = e.ExecResize(ctx, id, client.ExecResizeOptions{Width: uint(size.Width), Height: uint(size.Height)})
		}
	}
}

// killExec ends a command. The engine has no call for that, but tells its process.
func (e *engine) killExec(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), statusTimeout)
	defer cancel()
	for {
		state, err := e.ExecInspect(ctx, id, client.ExecInspectOptions{})
		switch {
		case err != nil || !state.Running && state.PID != 0:
			return
		case state.PID != 0:
			killInContainer(state.PID, state.ContainerID)
			return
		}
		backoff.Sleep(ctx, execPollInterval) // it is still starting
	}
}
