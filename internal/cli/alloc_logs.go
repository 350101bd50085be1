package cli

import (
	"cmp"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

func (a *app) allocLogs() *cobra.Command {
	cmd := &cobra.Command{
		Use: "logs [flags] ALLOC [TASK]", Short: "Print a task's output",
		Long: `Print a task's output. An allocation's only task need not be named. With -f
alone, standard output and standard error are both followed, each to its own.

On a terminal, control characters are spelled out; a pipe or file gets the bytes as they are.`,
		Example: "  drover alloc logs -job web\n  drover alloc logs -f -tail -stderr 5f3a server",
		Args:    takes(1, 2),
	}
	part, named := portionFlags(cmd, "keep printing until the task ends"), taskFlag(cmd, "`NAME` of the task, in place of the argument")
	stdout := cmd.Flags().Bool("stdout", false, "print only standard output")
	stderr := cmd.Flags().Bool("stderr", false, "print standard error instead of standard output")
	asJSON := linesFlag(cmd)
	return a.onAlloc(cmd, func(s *session, alloc *api.Allocation, args []string) error {
		task, err := named.one(alloc, args)
		if err != nil {
			return err
		}
		to := s.taskStreams(*asJSON)
		switch {
		case *stdout && *stderr, !*stdout && !*stderr && part.follow && !part.fromEnd():
			err = s.printBothLogs(to, alloc, task, part)
		case *stderr && *asJSON:
			err = part.print(to.stderr, s.taskLog(alloc, task, api.FSLogNameStderr))
		case *stderr: // Alone, it is the command's result.
			err = part.print(to.stdout, s.taskLog(alloc, task, api.FSLogNameStderr))
		default:
			err = part.print(to.stdout, s.taskLog(alloc, task, api.FSLogNameStdout))
		}
		return cmp.Or(err, to.flush())
	})
}

func (s *session) taskLog(alloc *api.Allocation, task, stream string) content {
	return content{s, alloc, "logs", map[string]string{"task": task, "type": stream}}
}

func (s *session) printBothLogs(to taskStreams, alloc *api.Allocation, task string, part *portion) error {
	both, ctx := errgroup.WithContext(s.ctx)
	s = s.until(ctx)
	both.Go(func() error { return part.print(to.stdout, s.taskLog(alloc, task, api.FSLogNameStdout)) })
	both.Go(func() error { return part.print(to.stderr, s.taskLog(alloc, task, api.FSLogNameStderr)) })
	return both.Wait()
}
