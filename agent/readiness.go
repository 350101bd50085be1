package agent

import (
	"context"

	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/structs"
)

// ReadinessChecker decides whether a new version of a group with a fallback block
// works. One that is not ready in time is replaced by the last that was.
//
// No method will be added to it: what a later release has to tell will come as fields of [Revision].
type ReadinessChecker interface {
	// Ready is asked each second while all of the allocation's tasks run, until it
	// says yes. With a no, reason is one word, such as "CacheCold", and message is
	// for people; whoever can read the job sees both.
	//
	// It may be called for many allocations at once, but for each only once at a
	// time. The context ends after 10 seconds. A panic, or no answer, counts as a no.
	Ready(ctx context.Context, revision Revision) (ready bool, reason, message string)
}

// Revision is an allocation whose version is on trial. Nothing in it may be changed.
type Revision struct {
	Allocation *structs.Allocation          // with its job and its ports
	Tasks      map[string]structs.TaskState // by name
	Checks     []structs.CheckResult        // the latest result of each

	byDefault fallback.Readiness
}

// Default is the answer of a node with no [ReadinessChecker]: ready once the group's
// checks pass or, if it has none, once its tasks have kept running for min_healthy_time.
func (r Revision) Default() (ready bool, reason, message string) {
	return r.byDefault.Ready, r.byDefault.Reason, r.byDefault.Message
}

// readinessFunc adapts a checker to [runner.Config.Readiness]. It returns nil for nil.
func readinessFunc(checker ReadinessChecker) func(context.Context, runner.Revision) fallback.Readiness {
	if checker == nil {
		return nil
	}
	return func(ctx context.Context, r runner.Revision) (answer fallback.Readiness) {
		answer.Ready, answer.Reason, answer.Message = checker.Ready(ctx, Revision{r.Alloc, r.Tasks, r.Checks, r.Default})
		return answer
	}
}
