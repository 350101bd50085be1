package cli

import (
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/cli/output"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

func (a *app) rebalance() *cobra.Command {
	cmd := &cobra.Command{
		Use: "rebalance [flags] [JOB]", Short: "Move services' allocations to better nodes",
		Long: `Move the allocations of a service, or of every service in every namespace, that have a better place to go.

  rules   restore constraints and spreads, with the fewest moves
  pack    empty as many nodes as possible

Moves keep to each group's migrate block and disruption budget, and go on if this command is interrupted.
The exit code is 2 if a move was given up, or its new allocation failed to start.`,
		Example: "  drover rebalance web\n  drover rebalance -goal pack -dry-run",
		Args:    takes(0, 1),
	}
	var request wire.RebalanceRequest
	asJSON, flags := jsonFlag(cmd), cmd.Flags()
	goal := flags.String("goal", string(structs.GoalRules), "the `GOAL`: rules (the default) or pack")
	flags.BoolVar(&request.DryRun, "dry-run", false, "only list the moves")
	detach := flags.Bool("detach", false, "return without following the moves, as -json does")
	return a.remote(cmd, func(s *session, args []string) (err error) {
		if request.Goal = structs.RebalanceGoal(*goal); request.Goal != structs.GoalRules && request.Goal != structs.GoalPack {
			return usagef("-goal: %q is neither rules nor pack", *goal)
		}
		if len(args) > 0 {
			if s, request.JobID, err = s.findJob(args[0]); err != nil {
				return err
			}
		}
		var planned wire.Rebalance
		if _, err := s.client.Raw().Write("/v1/operator/rebalance", request, &planned, s.write()); err != nil {
			return err
		}
		if *asJSON {
			return s.out.JSON(planned)
		}
		if s.printRebalance(planned); request.DryRun || *detach || len(planned.Moves) == 0 {
			return nil
		}
		return s.followMoves(planned.Moves)
	})
}

func (s *session) printRebalance(planned wire.Rebalance) {
	shown, printRest := firstOf(s, planned.Moves, maxStepsShown)
	rows := output.NewTable("ID", "Allocation", "Namespace", "From", "To", "Reason")
	for _, move := range shown {
		rows.Add(s.id(move.AllocID), move.Name, move.Namespace, move.FromNodeName, move.ToNodeName, move.Reason)
	}
	s.out.List(rows, "Nothing to move.")
	printRest()
	if len(planned.Emptied) > 0 {
		s.out.Heading("The moves empty %s: %s", words.Count(len(planned.Emptied), "node"), s.someOf(planned.Emptied))
	}
	if len(planned.Skipped) > 0 {
		s.out.Heading("Skipped")
		for _, why := range planned.Skipped {
			s.out.Linef("  * %s", why)
		}
	}
	if planned.DryRun && len(planned.Moves) > 0 {
		s.out.Heading("Nothing was changed. Without -dry-run, %s would move.", words.Count(len(planned.Moves), "allocation"))
	}
}
