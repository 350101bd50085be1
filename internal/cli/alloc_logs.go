package cli

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

type logsCommand struct {
	follow, stderr, tail, byJob bool
	lines, bytes                uint32
	task                        string
}

func (a *app) allocLogs() *cobra.Command {
	cmd := &cobra.Command{
		Use: "logs [flags] ALLOC [TASK]", Short: "Print a task's output",
		Long: `Print a task's output. An allocation's only task need not be named.

On a terminal, control characters are spelled out; a pipe or file gets the bytes as they are.`,
		Example: "  drover alloc logs -job web\n  drover alloc logs -f -tail -stderr 5f3a server",
		Args:    takes(1, 2),
	}
	c, flags := &logsCommand{}, cmd.Flags()
	flags.BoolVar(&c.follow, "f", false, "keep printing until the task ends")
	flags.BoolVar(&c.stderr, "stderr", false, "print standard error instead of standard output")
	flags.BoolVar(&c.tail, "tail", false, "start near the end")
	flags.Uint32Var(&c.lines, "n", 10, "start this many `LINES` from the end (default 10 with -tail)")
	flags.Uint32Var(&c.bytes, "c", 0, "start this many `BYTES` from the end")
	flags.BoolVar(&c.byJob, "job", false, "take ALLOC for a job, and use its newest allocation")
	flags.StringVar(&c.task, "task", "", "`NAME` of the task, in place of the argument")
	acceptFlag(cmd, "stdout")
	return a.remote(cmd, func(s *session, args []string) error {
		if flags.Changed("n") && flags.Changed("c") {
			return usagef("give either -n or -c")
		}
		log, err := c.find(s, args)
		if err != nil {
			return err
		}
		switch {
		case flags.Changed("c"):
			return log.copy(s.verbatim(), api.OriginEnd, int64(c.bytes), c.follow)
		case c.tail || flags.Changed("n"):
			return log.copyTail(s.verbatim(), int(c.lines), c.follow)
		}
		return log.copy(s.verbatim(), api.OriginStart, 0, c.follow)
	})
}

func (c *logsCommand) find(s *session, args []string) (log taskLog, err error) {
	id, tasks := args[0], args[1:]
	if c.byJob {
		if id, err = s.newestAlloc(id); err != nil {
			return log, err
		}
	}
	if log.session, log.alloc, err = s.findAlloc(id); err != nil {
		return log, err
	}
	if c.task != "" {
		tasks = []string{c.task}
	}
	if log.stream = api.FSLogNameStdout; c.stderr {
		log.stream = api.FSLogNameStderr
	}
	log.task, err = choose("task", taskNames(log.alloc), tasks)
	return log, err
}

func (s *session) newestAlloc(jobPrefix string) (string, error) {
	s, jobID, err := s.findJob(jobPrefix)
	if err != nil {
		return "", err
	}
	allocs, _, err := s.client.Jobs().Allocations(jobID, false, s.query())
	if err != nil {
		return "", err
	}
	if len(allocs) == 0 {
		return "", fmt.Errorf("job %q has no allocation; `%s` says why", jobID, s.command("job status "+jobID))
	}
	if live := slices.DeleteFunc(slices.Clone(allocs), hasEnded); len(live) > 0 {
		allocs = live
	}
	return slices.MinFunc(allocs, newestFirst).ID, nil
}

// taskLog is one of a task's two outputs.
type taskLog struct {
	session      *session
	alloc        *api.Allocation
	task, stream string
}

func (l taskLog) copy(to io.Writer, origin string, offset int64, follow bool) error {
	s := l.session
	frames, failed := s.client.AllocFS().Logs(l.alloc, follow, l.task, l.stream, origin, offset, s.ctx.Done(), s.query())
	for {
		select {
		case frame, open := <-frames:
			if !open {
				return nil
			}
			if _, err := to.Write(frame.Data); err != nil {
				return err
			}
		case err := <-failed:
			if follow && s.interrupted() {
				return nil // which is how following ends
			}
			for len(frames) > 0 {
				_, _ = to.Write((<-frames).Data) // err is the one to report
			}
			if frames != nil { // the client's own message says only that it got no JSON
				return fmt.Errorf("the output was cut off; is node %s still running?", l.alloc.NodeName)
			}
			return err
		}
	}
}

// copyTail reads ever more of the end, as the API counts bytes and not lines.
func (l taskLog) copyTail(to io.Writer, lines int, follow bool) error {
	for window := int64(16 << 10); ; window *= 8 {
		var end bytes.Buffer
		if err := l.copy(&end, api.OriginEnd, window, false); err != nil {
			return err
		}
		tail := lastLines(end.Bytes(), lines)
		if len(tail) == end.Len() && int64(end.Len()) >= window {
			continue
		}
		if follow {
			return l.copy(to, api.OriginEnd, int64(len(tail)), true)
		}
		_, err := to.Write(tail)
		return err
	}
}

func lastLines(text []byte, lines int) []byte {
	start := len(text)
	for ; lines > 0 && start > 0; lines-- {
		start = bytes.LastIndexByte(text[:start-1], '\n') + 1
	}
	return text[start:]
}
