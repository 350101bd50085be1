package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/words"
	"github.com/drover-sched/drover/structs"
)

// Goal is a state that a job can be waited for to reach.
type Goal string

// The goals.
const (
	// Running is reached when each group has its count of allocations of the current
	// version, healthy, with their tasks running and their checks passing, and nothing
	// is rolling out or stopping. Run-once work need only have started, and a periodic
	// or parameterized job need only exist.
	Running Goal = "running"
	// Complete is reached when all of a batch or sysbatch job's work has succeeded.
	Complete Goal = "complete"
	// Stopped is reached when the job is stopped or gone, and all its allocations have exited.
	Stopped Goal = "stopped"
)

// Validate returns an error of kind [structs.ErrInvalid] unless the goal is one of the above.
func (g Goal) Validate() error {
	if g != Running && g != Complete && g != Stopped {
		return structs.ErrInvalid.Withf("%.40q is not a goal; use %s, %s or %s", string(g), Running, Complete, Stopped)
	}
	return nil
}

// maxAllocsNamed keeps the verdict on a large job readable.
const maxAllocsNamed = 10

// Judge is a blocking query for how a job stands against a goal. Give it to [Await].
func Judge(jobs Jobs, key structs.JobKey, goal Goal) Look {
	return func(ctx context.Context, wait structs.Wait) (diagnosis.Verdict, uint64, error) {
		if err := goal.Validate(); err != nil {
			return diagnosis.Verdict{}, 0, err
		}
		s, err := readStanding(ctx, jobs, key, wait)
		if err != nil {
			return diagnosis.Verdict{}, 0, err
		}
		return s.judge(goal), s.index, nil
	}
}

func (s *standing) judge(goal Goal) (v diagnosis.Verdict) {
	never := func(why string) diagnosis.Verdict {
		return diagnosis.Verdict{Final: true, Obstacles: []diagnosis.Obstacle{obstaclef(diagnosis.KindJob, "job %q %s", s.key.ID, why)}}
	}
	switch {
	case goal == Stopped:
		v = s.judgeStop()
	case s.job == nil:
		v = never(fmt.Sprintf("does not exist in namespace %q", s.key.Namespace))
	case s.job.Stop:
		v = never("is stopped")
	case goal == Complete && s.job.IsParent():
		v = never("runs nothing itself; wait for one of its children")
	case goal == Complete && !s.job.Type.RunsOnce():
		v = never(fmt.Sprintf("is a %s job, which never completes", s.job.Type))
	case s.job.IsParent():
		v.Summary = "is ready to start its children"
	default:
		v = s.judgeWork(goal)
	}
	if s.job != nil {
		v.Version = s.job.Version
	}
	for i := range v.Obstacles {
		v.Obstacles[i].Job = s.key.ID
	}
	return v
}

func (s *standing) judgeStop() diagnosis.Verdict {
	if s.job != nil && !s.job.Stop {
		return diagnosis.Verdict{Obstacles: []diagnosis.Obstacle{obstaclef(diagnosis.KindJob, "job %q has not been stopped", s.key.ID)}}
	}
	var left []diagnosis.Obstacle
	for _, alloc := range s.allocs {
		if !alloc.Finished() {
			left = append(left, stopping(alloc))
		}
	}
	switch {
	case len(left) > 0:
		return diagnosis.Verdict{Obstacles: firstFew(left)}
	case s.job == nil:
		return diagnosis.Verdict{Summary: "does not exist, and runs nothing"}
	}
	return diagnosis.Verdict{Summary: "is stopped"}
}

func (s *standing) judgeWork(goal Goal) diagnosis.Verdict {
	c, deployment := s.takeCensus(goal), s.deploymentOf(s.job.Version)
	v := diagnosis.Verdict{Obstacles: slices.Concat(s.miscounts(c, goal), firstFew(c.obstacles)), RolledBack: s.rolledBack()}
	// A job that has all it asks for is not held up by what is blocked, delayed or failed besides.
	if failures := s.placementFailures(c.placed == 0); len(v.Obstacles) > 0 || s.job.Type.PerNode() && len(failures) > 0 {
		v.Obstacles = slices.Concat(v.Obstacles, failures, s.waitingEvals())
	}
	failed := len(v.Obstacles) > 0 && deployment != nil && deployment.Status == structs.DeploymentFailed
	if failed || deployment.Active() {
		v.Obstacles = append(v.Obstacles, rollout(deployment))
	}
	if i := slices.IndexFunc(s.evals, isDue); i >= 0 {
		v.Obstacles = append(v.Obstacles, obstaclef(diagnosis.KindEvaluation, "evaluation %s (%s) has yet to be scheduled", words.ShortID(s.evals[i].ID), s.evals[i].TriggeredBy))
	}
	switch {
	case len(v.Obstacles) > 0:
		atRest := !s.torn && !c.moving && !deployment.Active() && !slices.ContainsFunc(s.evals, (*structs.Evaluation).Open)
		ranNowhere := s.job.Type.PerNode() && s.job.Type.RunsOnce() && len(s.allocs) == 0 // It has ended, so no later node gets it.
		v.Final = atRest && (failed || c.givenUp || ranNowhere) || s.timedOut()
	case s.torn:
		v.Obstacles = []diagnosis.Obstacle{obstaclef(diagnosis.KindJob, "job %q is still changing", s.key.ID)}
	case c.placed > 0 && c.succeeded == c.placed:
		v.Summary = fmt.Sprintf("has completed version %d: %s", s.job.Version, words.Count(c.placed, "allocation"))
	default:
		v.Summary = fmt.Sprintf("is running version %d: %s", s.job.Version, words.Count(c.placed, "allocation"))
	}
	return v
}

// miscounts leaves a per-node job's number to the scheduler, but wants it to run somewhere.
func (s *standing) miscounts(c census, goal Goal) (obstacles []diagnosis.Obstacle) {
	for _, group := range s.job.Groups {
		about := diagnosis.Obstacle{Kind: diagnosis.KindJob, Group: group.Name}
		switch have := c.reached[group.Name]; {
		case !s.job.Type.PerNode() && have != group.Count:
			obstacles = append(obstacles, saying(about, "group %q of job %q has %d of %s %s", group.Name, s.key.ID, have, words.Count(group.Count, "allocation"), goal))
		case s.job.Type.PerNode() && c.placed == 0 && group.Count > 0:
			obstacles = append(obstacles, saying(about, "group %q of job %q runs on no node", group.Name, s.key.ID))
		}
	}
	return obstacles
}

func rollout(d *structs.Deployment) diagnosis.Obstacle {
	var awaited []string
	for _, group := range d.Groups {
		if d.Status == structs.DeploymentRunning && group.Unpromoted() && group.Satisfied() {
			awaited = append(awaited, fmt.Sprintf("%q", group.Name))
		}
	}
	which := fmt.Sprintf("deployment %s of version %d", words.ShortID(d.ID), d.JobVersion)
	if len(awaited) > 0 && !d.PromotesItself() {
		return obstaclef(diagnosis.KindDeployment, "%s awaits promotion: the canaries of %s are healthy", which, strings.Join(awaited, ", "))
	}
	return obstaclef(diagnosis.KindDeployment, "%s: %s", which, d.Description())
}

func (s *standing) rolledBack() string {
	if !s.job.Rollback {
		return ""
	}
	// A revert by hand may follow a failure too, but never in the same change.
	d := s.deploymentOf(s.job.Version - 1)
	if d == nil || d.Status != structs.DeploymentFailed || d.CourseIndex != s.job.ModifyIndex {
		return ""
	}
	return rollout(d).Message
}

func firstFew(obstacles []diagnosis.Obstacle) []diagnosis.Obstacle {
	more := len(obstacles) - maxAllocsNamed
	if more <= 0 {
		return obstacles
	}
	// A fault says more than an allocation that is only on its way.
	isRoutine := func(o diagnosis.Obstacle) bool { return o.Kind == diagnosis.KindAllocation }
	faults := slices.DeleteFunc(slices.Clone(obstacles), isRoutine)
	routine := slices.DeleteFunc(obstacles, func(o diagnosis.Obstacle) bool { return !isRoutine(o) })
	return append(slices.Concat(faults, routine)[:maxAllocsNamed], obstaclef(diagnosis.KindAllocation, "and %s", words.Count(more, "more allocation")))
}
