package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/httpapi/wire"
)

// rolloutPace is the least time between two looks at a rollout, so that a large
// one floods neither the server nor a log.
const rolloutPace = 200 * time.Millisecond

// rollout is a deployment at one moment.
type rollout struct {
	*api.Deployment
	members []*api.AllocationListStub // newest first
	last    *wire.Evaluation          // of its job; nil if none is kept
}

func isActive(d *api.Deployment) bool {
	return d.Status == api.DeploymentStatusRunning || d.Status == api.DeploymentStatusPaused
}

func isUnpromoted(group *api.DeploymentState) bool {
	return group.DesiredCanaries > 0 && !group.Promoted
}

// The API tells these three only in words.
func needsPromotion(d *api.Deployment) bool {
	return strings.Contains(d.StatusDescription, "requires manual promotion")
}

func missedDeadline(d *api.Deployment) bool {
	return strings.Contains(d.StatusDescription, "progress deadline")
}

func rollsBack(d *api.Deployment) bool {
	return strings.Contains(d.StatusDescription, " - rolling back to")
}

// awaitsOperator reports whether nothing is left to do but promote. It counts
// the members too, as a deployment's own counts include those that have since ended.
func (r rollout) awaitsOperator() bool {
	available := map[string]int{}
	for _, alloc := range r.members {
		if isHealthy(alloc) && alloc.DesiredStatus == api.AllocDesiredStatusRun && alloc.ClientStatus == api.AllocClientStatusRunning {
			available[alloc.TaskGroup]++
		}
	}
	for name, group := range r.TaskGroups {
		wanted := group.DesiredTotal
		if isUnpromoted(group) {
			wanted = group.DesiredCanaries
		}
		if min(available[name], group.HealthyAllocs) < wanted {
			return false
		}
	}
	return needsPromotion(r.Deployment)
}

// followRollout shows a deployment until it ends or, unless patient, until only
// promotion is left. It ends as `job run` does.
func (s *session) followRollout(d *api.Deployment, patient bool) error {
	s.receipt.DeploymentID = cmp.Or(s.receipt.DeploymentID, d.ID) // and not that of its rollback
	r, err := s.showRollout(d, patient)
	switch {
	case err != nil || isActive(r.Deployment):
		return err
	case r.Status == api.DeploymentStatusSuccessful:
		s.out.Linef("Deployment %s succeeded", s.id(r.ID))
		_, err := s.awaitStart(r.JobID, afterAll)
		return err
	case !rollsBack(r.Deployment):
		return s.failureOfRollout(r)
	}
	s.printError(s.failureOfRollout(r))
	if err := s.followRollback(r.Deployment); err != nil {
		return err
	}
	return fmt.Errorf("version %d of job %q failed, and was rolled back", r.JobVersion, r.JobID)
}

// followRollback follows the version that took the place of a failed deployment's.
func (s *session) followRollback(failed *api.Deployment) error {
	s.out.Heading("Rolling back job %q", failed.JobID)
	eval, err := s.awaitDecisions(failed.JobID)
	if err != nil {
		return err
	}
	deployments, _, err := s.client.Jobs().Deployments(failed.JobID, false, s.query())
	if err != nil {
		return err
	}
	if err := s.explainUnplaced(valueOf(eval)); err != nil {
		return err
	}
	for _, d := range deployments {
		if d.JobVersion == failed.JobVersion+1 {
			return s.followRollout(d, false)
		}
	}
	_, err = s.awaitStart(failed.JobID, afterAll)
	return err
}

func (s *session) showRollout(d *api.Deployment, patient bool) (rollout, error) {
	// A wait on a job's evaluations ends at a change to anything that the job owns.
	changes := s.watchJobEvals(d.JobID)
	view := newRolloutView(s, d)
	defer view.close()
	for {
		evals, err := changes.next(0)
		if err != nil {
			return rollout{}, err
		}
		nextLook := time.Now().Add(rolloutPace)
		r, err := s.readRollout(d.ID)
		if err != nil {
			return r, err
		}
		// What came after the end, such as a rollback's evaluation, is not this deployment's affair.
		r.last = lastDecided(slices.DeleteFunc(evals, func(eval *wire.Evaluation) bool {
			return !isActive(r.Deployment) && eval.CreateIndex >= r.ModifyIndex
		}))
		view.show(r)
		if !isActive(r.Deployment) || !patient && r.awaitsOperator() {
			return r, nil
		}
		s.pause(time.Until(nextLook))
	}
}

func (s *session) readRollout(id string) (r rollout, err error) {
	err = s.outlast(func() (err error) {
		if r.Deployment, _, err = s.client.Deployments().Info(id, s.query()); err == nil {
			r.members, _, err = s.client.Deployments().Allocations(id, s.query())
		}
		return err
	})
	return r, err
}

// failureOfRollout says how a deployment ended and, if it failed, which task is to blame.
func (s *session) failureOfRollout(r rollout) error {
	lines := []string{fmt.Sprintf("deployment %s of job %q, version %d: %s", s.id(r.ID), r.JobID, r.JobVersion, r.StatusDescription)}
	if culprits := r.culprits(); r.Status == api.DeploymentStatusFailed && len(culprits) > 0 {
		story, advice := s.storyOf(culprits)
		lines = append(append(lines, story...), advice)
	}
	if unplaced := sortedKeys(valueOf(r.last).FailedTGAllocs); missedDeadline(r.Deployment) && len(unplaced) > 0 {
		lines = append(lines, fmt.Sprintf("No node could take all of %q; see `drover eval status %s`", unplaced, s.id(r.last.ID)))
	}
	return errorOfLines(lines)
}

// culprits returns the members that failed or, if the deadline passed with none
// that did, those that had yet to prove healthy.
func (r rollout) culprits() []*api.AllocationListStub {
	var failed, unproven []*api.AllocationListStub
	for _, alloc := range r.members {
		if isUnhealthy(alloc) || failingTask(alloc) != "" {
			failed = append(failed, alloc)
		} else if !isHealthy(alloc) && missedDeadline(r.Deployment) {
			unproven = append(unproven, alloc)
		}
	}
	if failed != nil {
		return failed
	}
	return unproven
}
