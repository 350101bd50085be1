package cli

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"
)

func detachFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("detach", false, "print the evaluation's ID and return, without following it")
}

// followUnless is how a command ends once it has changed a job.
func (s *session) followUnless(detach bool, evalID string) error {
	switch {
	case evalID == "":
		return nil
	case detach:
		s.out.linef("Evaluation ID: %s", evalID)
		return nil
	}
	_, err := s.follow(evalID)
	return err
}

// follow reports on an evaluation and then on its job, until that runs or
// cannot. It returns the running allocations that it listed.
func (s *session) follow(evalID string) ([]*api.Allocation, error) {
	eval, err := s.awaitEval(evalID)
	if err != nil {
		return nil, err
	}
	if len(eval.FailedTGAllocs) > 0 {
		s.printFailures(eval.FailedTGAllocs)
		if eval.BlockedEval != "" {
			s.out.linef("Evaluation %s will place what is missing as soon as a node can take it.", s.id(eval.BlockedEval))
		}
		return nil, exitUnplaced
	}
	return s.awaitStart(eval)
}

// awaitEval returns an evaluation once it has ended or, if another did its work, that one.
func (s *session) awaitEval(id string) (*api.Evaluation, error) {
	eval, err := s.watchEval(id).until(func(eval *api.Evaluation) bool { return eval.Status != api.EvalStatusPending })
	if err == nil && eval.Status == api.EvalStatusCancelled {
		eval, err = s.awaitStandIn(eval)
	}
	if err == nil && eval.Status == api.EvalStatusFailed {
		err = fmt.Errorf("evaluation %s %s", s.id(eval.ID), described(eval.Status, eval.StatusDescription))
	}
	return eval, err
}

func (s *session) awaitStandIn(canceled *api.Evaluation) (*api.Evaluation, error) {
	evals, err := s.watchJobEvals(canceled.JobID).until(func(evals []*api.Evaluation) bool {
		return !slices.ContainsFunc(evals, func(eval *api.Evaluation) bool {
			return eval.Status == api.EvalStatusPending && eval.WaitUntil.IsZero()
		})
	})
	if last := lastDecided(evals); last != nil && last.ModifyIndex >= canceled.CreateIndex {
		return last, err
	}
	return canceled, err
}

// lastDecided returns the evaluation that was last to be scheduled, or nil.
func lastDecided(evals []*api.Evaluation) (last *api.Evaluation) {
	for _, eval := range evals {
		decided := eval.Status == api.EvalStatusComplete || eval.Status == api.EvalStatusFailed ||
			eval.Status == api.EvalStatusBlocked && len(eval.FailedTGAllocs) > 0
		if decided && (last == nil || eval.ModifyIndex > last.ModifyIndex) {
			last = eval
		}
	}
	return last
}
