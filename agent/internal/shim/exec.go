//go:build linux || darwin

package shim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/drover-sched/drover/structs"
)

// Exec implements [driver.Execer]. The shim starts the command and hands over the
// far ends of its files, so its streams do not pass through the shim.
func (h *Handle) Exec(ctx context.Context, command structs.Command, streams structs.Streams) (int, error) {
	r := request{Op: opExec, Args: command.Args, TTY: command.TTY}
	select {
	case r.Size = <-streams.Resize:
	default:
	}
	c, _, files, err := h.ask(ctx, r)
	if err != nil {
		return 0, h.execError(ctx, err)
	}
	defer c.Close()
	defer closeAll(files)
	defer context.AfterFunc(ctx, func() { c.Close() })()

	var out output
	defer out.close()
	switch len(files) {
	case 1:
		out.copy(streams.Stdout, files[0])
		go typeInto(files[0], streams.Stdin)
		defer followSize(files[0], streams.Resize)()
	case 3:
		out.copy(streams.Stdout, files[1])
		out.copy(streams.Stderr, files[2])
		go feed(files[0], streams.Stdin)
	default:
		return 0, errors.New("the agent has too many open files")
	}
	last, _, err := c.hear()
	if err != nil || last.Exit == nil {
		return 0, h.execError(ctx, err)
	}
	return last.Exit.Code, nil
}

func (h *Handle) execError(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(refusal)):
		return err
	case err == nil || isHangUp(err) || h.hasEnded():
		return errEnded
	default:
		return fmt.Errorf("reaching the task's supervisor: %w", err)
	}
}

// feed and typeInto ignore errors, as a command need not read its input.
func feed(pipe *os.File, input io.Reader) {
	defer pipe.Close()
	if input != nil {
		_, _ = io.Copy(pipe, input)
	}
}

func typeInto(terminal *os.File, input io.Reader) {
	if input != nil {
		_, _ = io.Copy(terminal, input)
		_, _ = terminal.WriteString("\x04") // Ctrl-D is a terminal's end of input
	}
}

// followSize resizes a terminal until stop is called.
func followSize(terminal *os.File, sizes <-chan structs.TerminalSize) (stop func()) {
	quit := make(chan struct{})
	go func() {
		for {
			select {
			case size, open := <-sizes:
				if !open {
					sizes = nil
				}
				resize(terminal, size)
			case <-quit:
				return
			}
		}
	}()
	return func() { quit <- struct{}{} }
}
