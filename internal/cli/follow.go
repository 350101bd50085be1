package cli

import (
	"fmt"
	"slices"

	"github.com/hashicorp/nomad/api"
	"github.com/spf13/cobra"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/words"
)

func detachFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("detach", false, "print the evaluation's ID and return, without following it")
}

// followUnless is how a command ends once it has changed a job.
func (s *session) followUnless(detach bool, evalID string) error {
	switch s.receipt.EvalID = evalID; {
	case evalID == "":
		return nil
	case detach:
		s.out.Linef("Evaluation ID: %s", evalID)
		return nil
	}
	return s.follow(evalID)
}

// followVersion is followUnless for a job that may be a parent, which has no evaluation.
func (s *session) followVersion(detach bool, jobID, evalID string) error {
	if evalID == "" {
		return s.explainParent(jobID)
	}
	return s.followUnless(detach, evalID)
}

// follow reports on an evaluation and then on its job's rollout or, if there is
// none, on its start.
func (s *session) follow(evalID string) error {
	eval, err := s.awaitPlacement(evalID)
	if err != nil {
		return err
	}
	deployments, _, err := s.client.Jobs().Deployments(eval.JobID, false, s.query())
	if err != nil {
		return err
	}
	// The oldest comes first, as one that failed quickly has been followed by its rollback.
	for _, d := range slices.Backward(deployments) {
		if isActive(d) || d.CreateIndex >= eval.CreateIndex || d.ID == eval.DeploymentID {
			return s.followRollout(d, false)
		}
	}
	if len(deployments) > 0 && deployments[0].Status == api.DeploymentStatusFailed {
		if err := s.checkRetried(deployments[0], eval); err != nil {
			return err
		}
	}
	_, err = s.awaitStart(eval.JobID, eval.CreateIndex)
	return err
}

// checkRetried keeps a second try at a failed version from passing for a
// success, when all that runs is what ran before.
func (s *session) checkRetried(failed *api.Deployment, eval *wire.Evaluation) error {
	job, _, err := s.client.Jobs().Info(failed.JobID, s.query())
	if err != nil || valueOf(job.Version) != failed.JobVersion {
		return err
	}
	allocs, _, err := s.client.Jobs().Allocations(failed.JobID, false, s.query())
	if err != nil || slices.ContainsFunc(allocs, func(a *api.AllocationListStub) bool { return a.CreateIndex >= eval.CreateIndex }) {
		return err
	}
	return errorOfLines([]string{
		fmt.Sprintf("version %d of job %q has had its deployment, %s: %s", failed.JobVersion, failed.JobID, s.id(failed.ID), failed.StatusDescription),
		fmt.Sprintf("Change the job, revert it, or retry what failed with `%s`", s.command("job eval -force-reschedule "+failed.JobID)),
	})
}

// followStart is follow without the wait for a rollout. It returns the running
// allocations that it listed.
func (s *session) followStart(evalID string) ([]*api.Allocation, error) {
	eval, err := s.awaitPlacement(evalID)
	if err != nil {
		return nil, err
	}
	return s.awaitStart(eval.JobID, eval.CreateIndex)
}

// awaitPlacement returns an evaluation once it, or another in its stead, has
// placed all that it asks for.
func (s *session) awaitPlacement(id string) (*wire.Evaluation, error) {
	s.receipt.EvalID = id
	eval, err := s.awaitEval(id)
	if err != nil {
		return nil, err
	}
	decided := eval
	if eval.Status == api.EvalStatusCancelled {
		if decided, err = s.awaitDecisions(eval.JobID); err != nil || decided == nil || decided.ModifyIndex < eval.CreateIndex {
			return eval, err
		}
	}
	if decided.Status == api.EvalStatusFailed {
		return nil, fmt.Errorf("evaluation %s %s", s.id(decided.ID), words.Aside(decided.Status, decided.StatusDescription))
	}
	return eval, s.explainUnplaced(*decided)
}

func (s *session) explainUnplaced(eval wire.Evaluation) error {
	if len(eval.FailedTGAllocs) == 0 {
		return nil
	}
	s.printFailures(eval.FailedTGAllocs)
	s.printAdvice(eval.JobID, nil)
	if eval.BlockedEval != "" {
		s.out.Linef("Evaluation %s will place what is missing %s.", s.id(eval.BlockedEval), s.whenPlaced(eval.BlockedEval))
	}
	return exitUnplaced
}

func (s *session) awaitEval(id string) (*wire.Evaluation, error) {
	return s.watchEval(id).until(func(eval *wire.Evaluation) bool { return eval.Status != api.EvalStatusPending })
}

// awaitDecisions returns a job's last evaluation, or nil, once none is due.
func (s *session) awaitDecisions(jobID string) (*wire.Evaluation, error) {
	evals, err := s.watchJobEvals(jobID).until(func(evals []*wire.Evaluation) bool {
		return !slices.ContainsFunc(evals, func(eval *wire.Evaluation) bool {
			return eval.Status == api.EvalStatusPending && eval.WaitUntil.IsZero()
		})
	})
	return lastDecided(evals), err
}

// lastDecided returns the evaluation that was last to be scheduled, or nil.
func lastDecided(evals []*wire.Evaluation) (last *wire.Evaluation) {
	for _, eval := range evals {
		decided := eval.Status == api.EvalStatusComplete || eval.Status == api.EvalStatusFailed ||
			eval.Status == api.EvalStatusBlocked && len(eval.FailedTGAllocs) > 0
		if decided && (last == nil || eval.ModifyIndex > last.ModifyIndex) {
			last = eval
		}
	}
	return last
}
