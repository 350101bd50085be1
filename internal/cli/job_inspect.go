package cli

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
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
	return a.remote(cmd, func(s *session, args []string) error {
		s, job, err := s.readJob(args[0])
		switch {
		case err != nil:
			return err
		case *source:
			return s.printSource(job)
		case *bare:
			return s.out.json(job)
		}
		return s.out.json(struct{ Job *api.Job }{job})
	})
}

func (s *session) printSource(job *api.Job) error {
	version := int(valueOf(job.Version))
	submission, _, err := s.client.Jobs().Submission(*job.ID, version, s.query())
	if refusal, ok := errors.AsType[api.UnexpectedResponseError](err); ok && refusal.StatusCode() == http.StatusNotFound {
		return fmt.Errorf("version %d of job %q did not come from a job file; leave out -hcl to see it as JSON", version, *job.ID)
	} else if err != nil {
		return err
	}
	_, err = io.WriteString(s.verbatim(), valueOf(submission).Source)
	return err
}
