package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// patience is the flags that say how long to stay with work that a command starts.
type patience struct {
	detach  *bool
	wait    bool
	timeout time.Duration
}

func addPatience(cmd *cobra.Command) *patience {
	p := &patience{detach: detachFlag(cmd)}
	cmd.Flags().BoolVar(&p.wait, "wait", false, "stay through queues and retries, and exit with 0 only if the work succeeds")
	cmd.Flags().DurationVar(&p.timeout, "timeout", 0, "with -wait, exit with 2 after this `DURATION` (default never)")
	return p
}

// check is called before anything is changed.
func (p *patience) check() error {
	switch {
	case p.wait && *p.detach:
		return usagef("give -wait or -detach, not both")
	case p.timeout != 0 && !p.wait:
		return usagef("-timeout needs -wait")
	case p.timeout < 0:
		return usagef("-timeout cannot be negative")
	}
	return nil
}

// follow is how a command ends once it has started a job. There is no evaluation if the job is a parent, or was started before.
func (p *patience) follow(s *session, jobID, evalID string) error {
	s.noteJob(jobID)
	if !p.wait {
		return s.followVersion(*p.detach, jobID, evalID)
	}
	job, _, err := s.client.Jobs().Info(jobID, s.query())
	if err != nil {
		return err
	}
	wait := jobWait{goal: diagnose.Running, timeout: p.timeout, strict: true, version: job.Version}
	if structs.JobType(valueOf(job.Type)).RunsOnce() {
		wait.goal = diagnose.Complete
	}
	ctx, cancel := wait.limit(s.ctx)
	defer cancel()
	if s.receipt.EvalID = evalID; evalID != "" {
		if err := s.until(ctx).showStart(job, evalID); err != nil && ctx.Err() == nil {
			return err
		}
	}
	s.out.Linef("Waiting until job %q is %s. Interrupting this command does not stop it.", jobID, wait.goal)
	err = wait.run(ctx, s, jobID)
	if ended, lookupErr := s.jobLookup().find(s, jobID); lookupErr == nil && ended.ID == jobID {
		s.receipt.Outcome = ended.Outcome
	}
	return err
}

// showStart says if the job must queue, or has nothing left to do.
func (s *session) showStart(job *api.Job, evalID string) error {
	eval, err := s.awaitPlacement(evalID)
	if errors.Is(err, exitUnplaced) {
		return nil
	} else if err != nil {
		return err
	}
	allocs, _, err := s.client.Jobs().Allocations(*job.ID, false, s.query())
	if p := (startup{job: job, since: eval.CreateIndex}).assess(allocs); p.idle() && p.ranBefore && p.failedBefore == nil {
		s.warn(fmt.Sprintf("job %q %s", *job.ID, p.outcome()))
	}
	return err
}
