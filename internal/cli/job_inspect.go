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
		Example: "  drover job inspect web\n  drover job inspect -hcl -version 2 web",
		Args:    takes(1, 1),
	}
	format, version := addRecordFormat(cmd), versionFlag(cmd, "version", "print the version of this `NUMBER`, and not the latest")
	cmd.Flags().Lookup("json").Usage = `leave out the {"Job": ...} around it`
	source := cmd.Flags().Bool("hcl", false, "print the job file that was submitted")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		if *source && format.forProgram() {
			return usagef("-hcl prints the file as it was submitted, so it goes with neither -json nor -t")
		}
		job, err := s.readVersion(id, version())
		switch {
		case err != nil:
			return err
		case *source:
			return s.printSource(job.Nomad())
		case *format.asJSON:
			return format.printRecords(s.out, job.ForJSON())
		case format.forProgram():
			return format.printRecords(s.out, job)
		}
		return s.out.JSON(struct{ Job any }{job.ForJSON()})
	})
}

// readVersion takes nil for the latest.
func (s *session) readVersion(id string, version *uint64) (*apijob.Job, error) {
	if version == nil {
		job := new(apijob.Job)
		_, err := s.client.Raw().Query("/v1/job/"+url.PathEscape(id), job, s.query())
		return job, err
	}
	history, err := s.readHistory(id, nil)
	if err == nil {
		history, err = s.pickVersion(history, id, *version)
	}
	if err != nil {
		return nil, err
	}
	return history.Versions[0], nil
}

// readSource returns nil if that version did not come from a job file.
func (s *session) readSource(job *api.Job) (*api.JobSubmission, error) {
	submission, _, err := s.client.Jobs().Submission(*job.ID, int(valueOf(job.Version)), s.query())
	if connection.IsNotFound(err) {
		return nil, nil
	}
	return submission, err
}

func (s *session) printSource(job *api.Job) error {
	submission, err := s.readSource(job)
	if err != nil {
		return err
	} else if submission == nil {
		return fmt.Errorf("version %d of job %q did not come from a job file; leave out -hcl to see it as JSON", valueOf(job.Version), *job.ID)
	}
	_, err = io.WriteString(s.out.Verbatim(), submission.Source)
	return err
}
