package cli

import (
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
)

func (a *app) jobDescribe() *cobra.Command {
	cmd := &cobra.Command{
		Use: "describe [flags] JOB", Short: "Gather a job's status, events and logs",
		Long: `Print a support bundle: what is in a job's way, its deployments, evaluations, nodes and
volumes, its allocations with their tasks' events and the end of their logs, and its part of the
event stream. What cannot be reached, or the token may not read, is listed as left out.

The job's specification is not included. Its logs are, so read them before you share it.`,
		Example: "  drover job describe web\n  drover job describe -json -log-bytes 0 web",
		Args:    takes(1, 1),
	}
	asJSON := jsonFlag(cmd)
	logBytes := cmd.Flags().Int("log-bytes", diagnose.DefaultLogBytes, "include this many `BYTES` from the end of each log (default 4096)")
	return a.onJob(cmd, func(s *session, id string, _ []string) error {
		var report diagnosis.Report
		if _, err := s.client.Raw().Query(fmt.Sprintf("/v1/job/%s/describe?log_bytes=%d", url.PathEscape(id), *logBytes), &report, s.query()); err != nil {
			return err
		}
		if *asJSON {
			return s.out.JSON(report)
		}
		_, err := fmt.Fprint(s.out, &report)
		return err
	})
}
