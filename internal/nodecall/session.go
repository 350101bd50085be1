package nodecall

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/drover-sched/drover/structs"
)

// Session is a method that runs a command, joined to its caller's streams.
type Session structs.NodeMethod

type sessionRequest struct {
	Task     string
	Command  structs.Command
	HasStdin bool
}

// Handle makes a node answer the method.
func (s Session) Handle(n *Node, run func(ctx context.Context, allocID, task string, _ structs.Command, _ structs.Streams) (int, error)) {
	handle(n, structs.NodeMethod(s), func(ctx context.Context, call *incoming, request sessionRequest) (any, error) {
		streams := structs.Streams{Stdout: call.writer(kindStdout), Stderr: call.writer(kindStderr), Resize: call.input.sizes}
		if request.HasStdin {
			streams.Stdin = call.input
		}
		return run(ctx, call.header.AllocID, request.Task, request.Command, streams)
	})
}

// Run returns the command's exit code, after all of its output.
func (s Session) Run(ctx context.Context, to Target, task string, command structs.Command, streams structs.Streams) (int, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	call, err := start(ctx, to, structs.NodeMethod(s), sessionRequest{task, command, streams.Stdin != nil})
	if err != nil {
		return 0, err
	}
	defer call.hangUp()
	unconsumed := make(chan struct{}, inputWindow)
	if streams.Stdin != nil {
		go func() {
			if err := call.sendInput(streams.Stdin, unconsumed); err != nil {
				fail(fmt.Errorf("reading the command's input: %w", err)) // A part must not pass for the whole.
			}
		}()
	}
	if streams.Resize != nil {
		go call.sendSizes(streams.Resize)
	}
	code, err := call.receiveOutput(streams, unconsumed)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return code, err
}

// sendInput returns only the reader's errors: receiveOutput sees those of the connection.
func (c *outgoing) sendInput(stdin io.Reader, unconsumed chan<- struct{}) error {
	buffer := make([]byte, chunkBytes)
	for c.ctx.Err() == nil {
		n, err := stdin.Read(buffer)
		if n > 0 {
			select {
			case unconsumed <- struct{}{}:
				_ = c.send(kindStdin, buffer[:n])
			case <-c.ctx.Done():
			}
		}
		if errors.Is(err, io.EOF) {
			_ = c.send(kindStdinEnd, nil)
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (c *outgoing) sendSizes(sizes <-chan structs.TerminalSize) {
	for {
		select {
		case size, open := <-sizes:
			if !open || c.send(kindResize, size) != nil {
				return
			}
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *outgoing) receiveOutput(streams structs.Streams, unconsumed <-chan struct{}) (code int, err error) {
	for err == nil {
		var m message
		switch m, err = c.next(); {
		case err != nil:
		case m.kind == kindStdout:
			err = c.deliver(m, streams.Stdout)
		case m.kind == kindStderr:
			err = c.deliver(m, streams.Stderr)
		case m.kind == kindConsumed && len(unconsumed) > 0:
			<-unconsumed
		case m.kind == kindResult:
			err = c.decode(m, &code)
			return code, err
		}
	}
	return 0, err
}

func (c *outgoing) deliver(m message, to io.Writer) error {
	var chunk []byte
	if err := c.decode(m, &chunk); err != nil || to == nil {
		return err
	}
	if _, err := to.Write(chunk); err != nil {
		return fmt.Errorf("writing the command's output: %w", err)
	}
	return nil
}
