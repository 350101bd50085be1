package cli

import (
	"fmt"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
)

func (a *app) jobStart() *cobra.Command {
	cmd := &cobra.Command{
		Use: "start [flags] JOB", Short: "Run a stopped job again",
		Long:    "Run a stopped job again as it last was, with no need for its file, and follow it as `job run` does.",
		Example: "  drover job start web",
		Args:    takes(1, 1),
	}
	detach := detachFlag(cmd)
	a.receiptFlag(cmd)
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		job, err := s.readVersion(id, nil)
		if err != nil {
			return err
		}
		if parent := valueOf(job.ParentID); parent != "" {
			return fmt.Errorf("job %q is a child of %q, and runs only once; start another with `drover job dispatch` or `drover job periodic force`", id, parent)
		}
		if !valueOf(job.Stop) {
			return fmt.Errorf("job %q is not stopped; to run it afresh, first run `%s`", id, s.command("job stop "+id))
		}
		evalID, err := s.resubmit(job)
		if err != nil {
			return err
		}
		s.out.Linef("Started job %q", id)
		return s.followVersion(*detach, id, evalID)
	})
}

// resubmit keeps the job's file, and overwrites no change that was made since the job was read.
func (s *session) resubmit(job *apijob.Job) (evalID string, err error) {
	options := api.JobRegisterRequest{EnforceIndex: true, JobModifyIndex: valueOf(job.JobModifyIndex)}
	if options.Submission, err = s.readSource(job.Nomad()); err != nil {
		return "", err
	}
	job.Stop = new(false)
	var reply api.JobRegisterResponse
	_, err = s.client.Raw().Write("/v1/jobs", apijob.RegisterRequest{JobRegisterRequest: options, Job: job}, &reply, s.write())
	return reply.EvalID, err
}
