package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/structs"
)

const (
	maxExecMessageBytes = 1 << 20
	maxCloseReasonBytes = 123 // as the websocket protocol has it
)

func execCommand(c *call) error {
	command, err := c.command()
	if err != nil {
		return err
	}
	if !strings.EqualFold(c.r.Header.Get("Upgrade"), "websocket") {
		return structs.ErrInvalid.Withf("Upgrade: this route takes only a websocket")
	}
	if conn, err := websocket.Accept(c.w, c.r, nil); err == nil { // Otherwise it has answered.
		execSocket{conn, c.ctx}.run(func(ctx context.Context, streams structs.Streams) (int, error) {
			return c.nodes().Exec(ctx, c.id, c.query.Get("task"), command, streams)
		})
	}
	return nil
}

func (c *call) command() (command structs.Command, err error) {
	if c.query.Get("task") == "" {
		return command, structs.ErrInvalid.Withf("task: missing; name the task to run the command in")
	}
	if json.Unmarshal([]byte(c.query.Get("command")), &command.Args) != nil || len(command.Args) == 0 {
		return command, structs.ErrInvalid.Withf(`command: must be a JSON list of strings, such as ["ls", "-l"]`)
	}
	command.TTY, err = c.flag("tty", false)
	return command, err
}

// execSocket speaks Nomad's exec protocol.
type execSocket struct {
	conn *websocket.Conn
	ctx  context.Context // The library drops the connection when this ends.
}

func (s execSocket) run(command func(context.Context, structs.Streams) (int, error)) {
	defer s.conn.CloseNow() //nolint:errcheck // It is closed already, unless the client has gone.
	s.conn.SetReadLimit(maxExecMessageBytes)
	ctx, stop := context.WithCancelCause(s.ctx)
	defer stop(nil)
	stdin, feed := io.Pipe()
	sizes := make(chan structs.TerminalSize)
	go func() { stop(s.receive(ctx, feed, sizes)) }()
	go func() { stop(s.beat(ctx)) }()

	code, err := command(ctx, structs.Streams{Stdin: stdin, Stdout: writerFunc(s.sendStdout), Stderr: writerFunc(s.sendStderr), Resize: sizes})
	_ = stdin.Close()
	if err != nil {
		s.fail(cmp.Or(context.Cause(ctx), err))
	} else if s.send(api.ExecStreamingOutput{Exited: true, Result: &api.ExecStreamingExitResult{ExitCode: code}}) == nil {
		_ = s.conn.Close(websocket.StatusNormalClosure, "") // Nomad's client leaves without answering.
	}
}

// receive passes input on until the client goes. It skips the messages that
// hold none: heartbeats, and the handshake that a browser opens with.
func (s execSocket) receive(ctx context.Context, stdin io.WriteCloser, sizes chan<- structs.TerminalSize) error {
	for {
		_, text, err := s.conn.Read(s.ctx)
		if err != nil {
			return err
		}
		var message api.ExecStreamingInput
		if err := json.Unmarshal(text, &message); err != nil {
			return explainJSON(err)
		}
		if input := message.Stdin; input != nil {
			_, _ = stdin.Write(input.Data) // It fails only once the input or the command has ended.
			if input.Close {
				_ = stdin.Close()
			}
		}
		if size := message.TTYSize; size != nil {
			select {
			case sizes <- structs.TerminalSize{Width: size.Width, Height: size.Height}:
			case <-ctx.Done():
			}
		}
	}
}

// beat keeps proxies from closing a quiet session. It also finds a client gone
// while receive is waiting for the command to take its input.
func (s execSocket) beat(ctx context.Context) error {
	for {
		select {
		case <-time.After(heartbeatEvery):
			if err := s.send(api.ExecStreamingOutput{}); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (s execSocket) send(message api.ExecStreamingOutput) error {
	return wsjson.Write(s.ctx, s.conn, message)
}

func (s execSocket) sendStdout(data []byte) error {
	return s.send(api.ExecStreamingOutput{Stdout: &api.ExecStreamingIOOperation{Data: data}})
}

func (s execSocket) sendStderr(data []byte) error {
	return s.send(api.ExecStreamingOutput{Stderr: &api.ExecStreamingIOOperation{Data: data}})
}

// fail closes with an error as the reason. One that is too long for that goes whole to stderr.
func (s execSocket) fail(err error) {
	const ellipsis = "..."
	reason := printable(err.Error())
	if len(reason) > maxCloseReasonBytes {
		_ = s.sendStderr([]byte(reason + "\n"))
		reason = strings.ToValidUTF8(reason[:maxCloseReasonBytes-len(ellipsis)], "") + ellipsis
	}
	_ = s.conn.Close(websocket.StatusInternalError, reason) // There is nobody else to tell.
}

type writerFunc func([]byte) error

func (w writerFunc) Write(data []byte) (int, error) {
	if err := w(data); err != nil {
		return 0, err
	}
	return len(data), nil
}
