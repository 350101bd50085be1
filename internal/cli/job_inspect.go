package cli

import (
	"fmt"
	"io"
	"net/url"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/connection"
)

func (a *app) jobInspect() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inspect [flags] JOB", Short: "Print a job as the server holds it",
		Long:    "Print a job as the server holds it, in JSON that `job run` reads back.",
		Example: "  drover job inspect web\n  drover job inspect -hcl web",
		Args:    takes(1, 1),
	}
	bare := cmd.Flags().Bool("json", false, `leave out the {"Job": ...} around it`)
	source := cmd.Flags().Bool("hcl", false, "print the job file that was submitted")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		var job apijob.Job
		_, err := s.client.Raw().Query("/v1/job/"+url.PathEscape(id), &job, s.query())
		switch {
		case err != nil:
			return err
		case *source:
			return s.printSource(job.Nomad())
		case *bare:
			return s.out.JSON(job.ForJSON())
		}
		return s.out.JSON(struct{ Job any }{job.ForJSON()})
	})
}

func (s *session) printSource(job *api.Job) error {
	version := int(valueOf(job.Version))
	submission, _, err := s.client.Jobs().Submission(*job.ID, version, s.query())
	if connection.IsNotFound(err) {
		return fmt.Errorf("version %d of job %q did not come from a job file; leave out -hcl to see it as JSON", version, *job.ID)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(s.out.Verbatim(), valueOf(submission).Source)
	return err
}
