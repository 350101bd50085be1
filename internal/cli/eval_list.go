package cli

import (
	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) evalList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list [flags]", Short: "List evaluations",
		Example: "  drover eval list -job web -status blocked",
		Args:    takes(0, 0),
	}
	format, flags := addRecordFormat(cmd), cmd.Flags()
	job := flags.String("job", "", "only those of the job with this `ID`")
	status := flags.String("status", "", "only those of this `STATUS`: pending, blocked, complete, failed or canceled")
	count := flags.Bool("count", false, "print only how many there are")
	page := addPaging(cmd)
	return a.remote(cmd, func(s *session, _ []string) error {
		if *status != "" {
			statuses := []string{api.EvalStatusPending, api.EvalStatusBlocked, api.EvalStatusComplete, api.EvalStatusFailed, api.EvalStatusCancelled}
			if _, err := choose("status", statuses, []string{*status}); err != nil {
				return err
			}
		}
		query := page.query(s)
		query.Params = map[string]string{"job": s.jobToFilterBy(*job), "status": *status}
		if *count {
			return s.countEvals(query, format)
		}
		evals, meta, err := s.evalsAt("/v1/evaluations")(query)
		if err != nil {
			return err
		}
		s.doubtNamespace(len(evals))
		defer s.offerNextPage(meta)
		if format.forProgram() {
			return format.printRecords(s.out, evals)
		}
		s.out.List(s.evalTable(evals), noneFor(query, "No evaluations"))
		return nil
	})
}

func (s *session) countEvals(query *api.QueryOptions, format recordFormat) error {
	var reply struct{ Count int }
	if _, err := s.client.Raw().Query("/v1/evaluations/count", &reply, query); err != nil {
		return err
	}
	s.doubtNamespace(reply.Count)
	return format.print(s.out, reply, func() { s.out.Linef("%d", reply.Count) })
}

func (s *session) evalTable(evals []*wire.Evaluation) *output.Table {
	rows := output.NewTable("ID", "Job", "Priority", "Triggered By", "Status", "Unplaced", "Created")
	for _, eval := range evals {
		unplaced := 0
		for _, failure := range eval.FailedTGAllocs {
			unplaced += valueOf(failure).CoalescedFailures + 1
		}
		status := eval.Status
		if status == api.EvalStatusBlocked {
			status = words.Aside(status, string(eval.Cause))
		}
		rows.Add(s.id(eval.ID), eval.JobID, eval.Priority, eval.TriggeredBy, status, unplaced, nanosText(eval.CreateTime))
	}
	return rows
}
