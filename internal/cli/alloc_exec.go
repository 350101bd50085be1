package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/terminal"
)

type execCommand struct {
	task       *taskChoice
	input, tty bool
	escape     string
	asJSON     *bool
}

func (a *app) allocExec() *cobra.Command {
	cmd := &cobra.Command{
		Use: "exec [flags] ALLOC COMMAND [ARGUMENT...]", Short: "Run a command inside a running task",
		Long: `Run a command where a task runs, with its environment, and exit with its code.
Flags go before ALLOC: all that follows it is the command's.

On a terminal the command gets one too. Typing ~. at the start of a line then ends the session.`,
		Example: "  drover alloc exec -task server 5f3a /bin/sh\n  drover alloc exec -job web cat local/app.conf",
		Args:    func(cmd *cobra.Command, args []string) error { return takes(2, len(args))(cmd, args) },
	}
	c, flags := &execCommand{task: taskFlag(cmd, "`NAME` of the task, if there are several"), asJSON: linesFlag(cmd)}, cmd.Flags()
	flags.SetInterspersed(false)
	flags.BoolVar(&c.input, "i", true, "pass standard input on; -i=false gives the command none")
	flags.BoolVar(&c.tty, "t", false, "give the command a terminal (default: if this is run on one)")
	flags.StringVar(&c.escape, "e", "~", "the escape `CHARACTER` on a terminal, or none (default ~)")
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		if !flags.Changed("t") {
			c.tty = c.input && !*c.asJSON && s.out.IsTerminal() && terminal.Is(s.process.Stdin)
		}
		// They are taken as typed, since doubleDashes has made "sh --c" of "sh -c".
		command := s.process.Args[len(s.process.Args)-len(args):]
		if command[0] == "--" {
			command = command[1:]
		}
		switch {
		case len(command) == 0:
			return usagef("the command is missing")
		case strings.HasPrefix(command[0], "-"):
			return usagef("%q is not a command; flags go before the allocation", command[0])
		case c.tty && !c.input:
			return usagef("-t needs -i")
		case c.tty && *c.asJSON:
			return usagef("give -json or -t, not both")
		case len(c.escape) != 1 && c.escape != "none":
			return usagef(`-e takes one ASCII character, or "none"`)
		}
		return c.run(s, alloc, command)
	})
}

func (c *execCommand) run(s *session, alloc *api.Allocation, command []string) error {
	task, err := c.task.one(alloc, nil)
	if err != nil {
		return err
	}
	ctx, leave := context.WithCancelCause(s.ctx)
	defer leave(nil)
	var stdin io.Reader = strings.NewReader("")
	if c.input {
		stdin = s.process.Stdin
	}
	to := s.taskStreams(*c.asJSON)
	var sizes <-chan api.TerminalSize
	if c.tty {
		to.stdout, to.stderr, sizes = s.process.Stdout, s.process.Stderr, terminal.WatchSize(ctx, s.process.Stdout, s.process.Stdin)
		restore, err := terminal.MakeRaw(s.process.Stdin)
		if err != nil {
			return err
		}
		defer restore()
		if len(c.escape) == 1 && terminal.Is(stdin) {
			stdin = terminal.WatchEscape(stdin, c.escape[0], func() { leave(errors.New("the session was ended from the keyboard")) })
		}
	}
	code, err := s.client.Allocations().Exec(ctx, alloc, task, c.tty, command, stdin, watched{to.stdout, leave}, watched{to.stderr, leave}, sizes, s.query())
	err = cmp.Or(context.Cause(ctx), err, to.flush())
	if err == nil && *c.asJSON {
		err = s.out.JSONLine(struct{ ExitCode int }{code})
	}
	if err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}

// watched reports a failure to write, which Nomad's client would drop.
type watched struct {
	to     io.Writer
	failed func(error)
}

func (w watched) Write(data []byte) (int, error) {
	n, err := w.to.Write(data)
	if err != nil {
		w.failed(err)
	}
	return n, err
}
