package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) evalList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List evaluations",
		Example: "  drover eval list -job web -status blocked",
		Args:    takes(0, 0),
	}
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	job := flags.String("job", "", "only those of the job with this `ID`")
	status := flags.String("status", "", "only those of this `STATUS`: pending, blocked, complete, failed or canceled")
	filter := flags.String("filter", "", "only those that match this `EXPRESSION`")
	perPage := flags.Int32("per-page", 0, "list at most this `NUMBER`")
	page := flags.String("page-token", "", "start at the page with this `TOKEN`")
	return a.remote(cmd, func(s *session, _ []string) error {
		if *status != "" {
			statuses := []string{api.EvalStatusPending, api.EvalStatusBlocked, api.EvalStatusComplete, api.EvalStatusFailed, api.EvalStatusCancelled}
			if _, err := choose("status", statuses, []string{*status}); err != nil {
				return err
			}
		}
		query := s.query()
		query.Filter, query.PerPage, query.NextToken = *filter, *perPage, *page
		query.Params = map[string]string{"job": *job, "status": *status}
		evals, meta, err := s.evalsAt("/v1/evaluations")(query)
		if err != nil {
			return err
		}
		if meta.NextToken != "" {
			defer s.err.linef("There are more; add -page-token %s", meta.NextToken)
		}
		if *asJSON {
			return s.out.json(evals)
		}
		s.out.list(s.evalTable(evals), "No evaluations")
		return nil
	})
}

func (s *session) evalTable(evals []*wire.Evaluation) *table {
	rows := newTable("ID", "Job", "Priority", "Triggered By", "Status", "Unplaced", "Created")
	for _, eval := range evals {
		unplaced := 0
		for _, failure := range eval.FailedTGAllocs {
			unplaced += valueOf(failure).CoalescedFailures + 1
		}
		status := eval.Status
		if status == api.EvalStatusBlocked {
			status = described(status, string(eval.Cause))
		}
		rows.add(s.id(eval.ID), eval.JobID, eval.Priority, eval.TriggeredBy, status, unplaced, nanosText(eval.CreateTime))
	}
	return rows
}
