package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/cli/connection"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

const (
	defaultWaitTimeout          = 5 * time.Minute
	exitTimedOut       exitCode = 2
)

// jobWait is the flags of `job wait`.
type jobWait struct {
	goal    diagnose.Goal
	timeout time.Duration
	strict  bool
	asJSON  bool
	version *uint64 // unless nil, the one that the command submitted
}

func (a *app) jobWait() *cobra.Command {
	cmd := &cobra.Command{
		Use: "wait [flags] JOB", Short: "Wait until a job is running, complete or stopped",
		Long: `Wait until a job reaches a goal, or else say what is in the way.

  running   every allocation is of the current version, healthy and running
  complete  all of a batch job's work has succeeded
  stopped   it is stopped or gone, and all its allocations have exited; JOB is a whole ID

The exit code is 0 at the goal, 2 at the timeout, and 1 if waiting cannot help.`,
		Example: "  drover job wait web\n  drover job wait -for complete -timeout 1h backup",
		Args:    takes(1, 1),
	}
	var w jobWait
	cmd.Flags().BoolVar(&w.asJSON, "json", false, "print the verdict as JSON")
	cmd.Flags().StringVar((*string)(&w.goal), "for", string(diagnose.Running), "the `GOAL`: running (the default), complete or stopped")
	cmd.Flags().DurationVar(&w.timeout, "timeout", defaultWaitTimeout, "give up after this `DURATION`, or with 0 never (default 5m)")
	cmd.Flags().BoolVar(&w.strict, "strict", false, "fail if the version that runs was restored by auto_revert")
	return a.remote(cmd, func(s *session, args []string) (err error) {
		if err := w.goal.Validate(); err != nil {
			return usagef("-for: %v", err)
		}
		if w.timeout < 0 {
			return usagef("-timeout cannot be negative")
		}
		id := args[0]
		if w.goal != diagnose.Stopped { // Once "web" is purged, its name would be taken for the start of "web-2".
			if s, id, err = s.findJob(id); err != nil {
				return err
			}
		}
		ctx, cancel := w.limit(s.ctx)
		defer cancel()
		return w.run(ctx, s, id)
	})
}

// limit starts the timeout, if there is one.
func (w jobWait) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if w.timeout > 0 {
		return context.WithTimeout(ctx, w.timeout)
	}
	return context.WithCancel(ctx)
}

func (w jobWait) run(ctx context.Context, s *session, id string) error {
	stop := s.err.Waiting("Waiting")
	verdict, err := diagnose.Await(ctx, s.lookAt(id, w.goal))
	stop()
	unmet, short := errors.AsType[*diagnose.Unmet](err)
	if err != nil && !short {
		return err
	}
	if short {
		verdict.Obstacles = unmet.Obstacles
	}
	if w.asJSON {
		if err := s.out.JSON(verdict); err != nil {
			return err
		}
	}
	switch {
	case short:
		return w.explain(s, id, unmet)
	case verdict.RolledBack != "" && w.strict:
		return errorOfLines([]string{fmt.Sprintf("job %q was rolled back after %s", id, verdict.RolledBack)})
	case verdict.RolledBack != "":
		s.warn("the job was rolled back after " + verdict.RolledBack)
	case w.version != nil && verdict.Version > *w.version && w.goal == diagnose.Complete:
		return fmt.Errorf("version %d of job %q was replaced before it completed; it is version %d that has", *w.version, id, verdict.Version)
	case w.version != nil && verdict.Version > *w.version:
		s.warn(fmt.Sprintf("version %d was replaced meanwhile", *w.version))
	}
	if !w.asJSON {
		s.out.Linef("Job %q %s", id, verdict.Summary)
	}
	return nil
}

func (w jobWait) explain(s *session, id string, unmet *diagnose.Unmet) error {
	why, code := "and waiting will not help", exitCode(1)
	switch {
	case s.interrupted():
		why = "and the wait was interrupted"
	case errors.Is(unmet, context.DeadlineExceeded):
		why, code = "after "+w.timeout.String(), exitTimedOut
	}
	lines := []string{fmt.Sprintf("job %q is not %s %s:", id, w.goal, why)}
	for _, obstacle := range unmet.Obstacles {
		lines = append(lines, "* "+obstacle.Message)
	}
	if _, _, err := s.client.Jobs().Summary(id, s.query()); !connection.IsNotFound(err) {
		lines = append(lines, fmt.Sprintf("See its events and logs with `%s`", s.command("job describe "+id)))
	}
	s.printError(errorOfLines(lines))
	return code
}

// lookAt has the server judge a job. An agent that has answered once is given time to come back.
func (s *session) lookAt(id string, goal diagnose.Goal) diagnose.Look {
	answered := false
	return func(ctx context.Context, wait structs.Wait) (diagnosis.Verdict, uint64, error) {
		verdicts := watchPath[diagnosis.Verdict](s.until(ctx), "/v1/job/"+url.PathEscape(id)+"/verdict?goal="+string(goal))
		verdicts.index = wait.After
		verdict, err := verdicts.once(wait.Timeout)
		if answered && connection.MayPass(err) {
			err = structs.ErrUnavailable.Withf("%v", err)
		}
		answered = true
		return verdict, verdicts.index, err
	}
}
