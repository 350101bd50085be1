package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

func (a *app) evalStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] EVAL", Short: "Show an evaluation, and what it could not place",
		Example: "  drover eval status 5f3a\n  drover eval status -monitor 5f3a",
		Args:    takes(1, 1),
	}
	asJSON := jsonFlag(cmd)
	monitor := cmd.Flags().Bool("monitor", false, "follow it and its job, as job run does")
	return a.remote(cmd, func(s *session, args []string) error {
		if !*monitor {
			return s.showEval(args[0], *asJSON)
		}
		eval, err := s.findEval(args[0])
		if err != nil {
			return err
		}
		return s.in(eval.Namespace).follow(eval.ID)
	})
}

func (s *session) showEval(prefix string, asJSON bool) error {
	eval, err := s.findEval(prefix)
	if err != nil {
		return err
	}
	if asJSON {
		return s.out.json(eval)
	}
	allocs, _, err := s.client.Evaluations().Allocations(eval.ID, s.in(eval.Namespace).query())
	if err != nil {
		return err
	}
	s.out.table(s.evalFields(eval))
	if len(eval.FailedTGAllocs) > 0 {
		s.out.heading("Placement Failures")
		s.printFailures(eval.FailedTGAllocs)
	}
	s.out.heading("Allocations")
	s.out.list(s.allocTable(allocs), "None")
	return nil
}

func (s *session) evalFields(eval *wire.Evaluation) *table {
	fields := &table{}
	fields.field("ID", eval.ID)
	fields.field("Namespace", eval.Namespace)
	fields.field("Job", eval.JobID)
	fields.field("Type", eval.Type)
	fields.field("Priority", eval.Priority)
	fields.field("Triggered By", eval.TriggeredBy)
	fields.field("Node", s.id(eval.NodeID))
	fields.field("Status", described(eval.Status, eval.StatusDescription))
	fields.field("Cause", string(eval.Cause))
	fields.field("Waits Until", timeText(eval.WaitUntil))
	fields.field("Previous Evaluation", s.id(eval.PreviousEval))
	fields.field("Next Evaluation", s.id(eval.NextEval))
	fields.field("Blocked Evaluation", s.id(eval.BlockedEval))
	fields.field("Created", nanosText(eval.CreateTime))
	fields.field("Modified", nanosText(eval.ModifyTime))
	return fields
}
