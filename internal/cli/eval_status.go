package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func (a *app) evalStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [flags] EVAL", Short: "Show an evaluation, and what it could not place",
		Example: "  drover eval status 5f3a\n  drover eval status -monitor 5f3a",
		Args:    takes(1, 1),
	}
	format := addRecordFormat(cmd)
	monitor := cmd.Flags().Bool("monitor", false, "follow it and its job, as job run does")
	return a.remote(cmd, func(s *session, args []string) error {
		if !*monitor {
			return s.showEval(args[0], format)
		}
		if format.forProgram() {
			return usagef("-monitor cannot print JSON")
		}
		eval, err := s.findEval(args[0])
		if err != nil {
			return err
		}
		return s.in(eval.Namespace).follow(eval.ID)
	})
}

func (s *session) showEval(prefix string, format recordFormat) error {
	eval, err := s.findEval(prefix)
	if err != nil {
		return err
	}
	if format.forProgram() {
		return format.printRecords(s.out, eval)
	}
	allocs, _, err := s.client.Evaluations().Allocations(eval.ID, s.in(eval.Namespace).query())
	if err != nil {
		return err
	}
	s.out.Table(s.evalFields(eval))
	if len(eval.FailedTGAllocs) > 0 {
		s.out.Heading("Placement Failures")
		s.printFailures(eval.FailedTGAllocs)
	}
	s.out.Heading("Allocations")
	s.out.List(s.allocTable(allocs), "None")
	return nil
}

func (s *session) evalFields(eval *wire.Evaluation) *output.Table {
	fields := &output.Table{}
	fields.Field("ID", eval.ID)
	fields.Field("Namespace", eval.Namespace)
	fields.Field("Job", eval.JobID)
	fields.Field("Type", eval.Type)
	fields.Field("Priority", eval.Priority)
	fields.Field("Triggered By", eval.TriggeredBy)
	fields.Field("Node", s.id(eval.NodeID))
	fields.Field("Status", words.Aside(eval.Status, eval.StatusDescription))
	fields.Field("Cause", string(eval.Cause))
	fields.Field("Waits Until", timeText(eval.WaitUntil))
	fields.Field("Previous Evaluation", s.id(eval.PreviousEval))
	fields.Field("Next Evaluation", s.id(eval.NextEval))
	fields.Field("Blocked Evaluation", s.id(eval.BlockedEval))
	fields.Field("Created", nanosText(eval.CreateTime))
	fields.Field("Modified", nanosText(eval.ModifyTime))
	return fields
}
