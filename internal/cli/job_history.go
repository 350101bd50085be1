package cli

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/cli/output"
)

func (a *app) jobHistory() *cobra.Command {
	cmd := &cobra.Command{
		Use: "history [flags] JOB", Short: "List the versions of a job",
		Long:    "List the versions of a job that are kept, newest first. A stable one is one that auto_revert may go back to.",
		Example: "  drover job history web\n  drover job history -p -version 2 web",
		Args:    takes(1, 1),
	}
	asJSON := jsonFlag(cmd)
	withDiffs := cmd.Flags().Bool("p", false, "show how each differs from the one before")
	only := cmd.Flags().Uint64("version", 0, "show only the version of this `NUMBER`")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		versions, diffs, err := s.readVersions(id, *withDiffs)
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("version") {
			at := slices.IndexFunc(versions, func(job *apijob.Job) bool { return valueOf(job.Version) == *only })
			if at < 0 {
				return fmt.Errorf("job %q has no version %d; `%s` lists those that are kept", id, *only, s.command("job history "+id))
			}
			versions, diffs = versions[at:at+1], diffs[min(at, len(diffs)):]
		}
		switch {
		case *asJSON:
			shown := make([]any, len(versions))
			for i, job := range versions {
				shown[i] = job.ForJSON()
			}
			return s.out.JSON(shown)
		case *withDiffs:
			s.printVersionDiffs(versions, diffs)
		default:
			s.out.Table(versionTable(versions))
		}
		return nil
	})
}

func (s *session) readVersions(id string, withDiffs bool) ([]*apijob.Job, []*api.JobDiff, error) {
	var reply struct {
		Versions []*apijob.Job
		Diffs    []*api.JobDiff
	}
	_, err := s.client.Raw().Query(fmt.Sprintf("/v1/job/%s/versions?diffs=%t", url.PathEscape(id), withDiffs), &reply, s.query())
	return reply.Versions, reply.Diffs, err
}

func versionTable(versions []*apijob.Job) *output.Table {
	rows := output.NewTable("Version", "Stable", "Stopped", "Submitted")
	for _, job := range versions {
		rows.Add(valueOf(job.Version), valueOf(job.Stable), valueOf(job.Stop), nanosText(valueOf(job.SubmitTime)))
	}
	return rows
}

// printVersionDiffs pairs versions with diffs. The oldest that is kept has none.
func (s *session) printVersionDiffs(versions []*apijob.Job, diffs []*api.JobDiff) {
	for i, job := range versions {
		if i > 0 {
			s.out.Linef("")
		}
		fields := &output.Table{}
		fields.Field("Version", valueOf(job.Version))
		fields.Field("Stable", valueOf(job.Stable))
		fields.Field("Submitted", nanosText(valueOf(job.SubmitTime)))
		s.out.Table(fields)
		if i < len(diffs) {
			diffPrinter{out: s.out, verbose: s.verbose}.job(diffs[i])
		}
	}
}
