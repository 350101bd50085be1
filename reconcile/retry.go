package reconcile

import (
	"math"
	"slices"
	"time"

	"github.com/drover-sched/drover/structs"
)

// retriesRemembered is how much history a line of allocations keeps beyond
// what its policy's attempts need.
const retriesRemembered = 6

// retry is the next reschedule of an allocation that has failed or is unknown.
type retry struct {
	failed *structs.Allocation
	policy *structs.ReschedulePolicy
	delay  time.Duration
	due    time.Time
}

// nextRetry says when a failed allocation is replaced, if ever. The answer
// depends on when it failed and not on when this is asked, so it never changes.
func nextRetry(policy *structs.ReschedulePolicy, failed *structs.Allocation) (retry, bool) {
	if !policy.Enabled() {
		return retry{}, false
	}
	r := retry{failed: failed, policy: policy, delay: nextDelay(policy, failed)}
	if failed.Wish == structs.WishRetry {
		return r, true
	}
	r.due = failureTime(failed).Add(r.delay)
	return r, policy.Unlimited || recentAttempts(policy, failed) < policy.Attempts
}

// MayRetry reports whether an allocation's policy would allow it a reschedule, if it failed now.
func MayRetry(alloc *structs.Allocation, now time.Time) bool {
	failed := *alloc
	if !failed.Finished() {
		failed.Client, failed.FinishTime = structs.ClientFailed, now
	}
	_, allowed := nextRetry(alloc.Job.Group(alloc.Group).Reschedule, &failed)
	return allowed
}

func failureTime(alloc *structs.Allocation) time.Time {
	if alloc.Client == structs.ClientUnknown {
		return alloc.UnknownTime
	}
	return alloc.FinishTime
}

func recentAttempts(policy *structs.ReschedulePolicy, failed *structs.Allocation) (count int) {
	for _, past := range failed.Retries {
		if failureTime(failed).Sub(past.Time) < policy.Interval {
			count++
		}
	}
	return count
}

// nextDelay grows the last delay by the policy's function. An allocation that
// lasted longer than the greatest delay starts the series again.
func nextDelay(policy *structs.ReschedulePolicy, failed *structs.Allocation) time.Duration {
	past := failed.Retries
	if policy.DelayFunction == structs.DelayConstant || len(past) == 0 {
		return policy.Delay
	}
	last := past[len(past)-1]
	if failureTime(failed).Sub(last.Time) > policy.MaxDelay {
		return policy.Delay
	}
	step := last.Delay
	if policy.DelayFunction == structs.DelayFibonacci {
		step = 0
		if len(past) > 1 && past[len(past)-2].Delay <= last.Delay { // Otherwise the series began again at last.
			step = past[len(past)-2].Delay
		}
	}
	grown := last.Delay + min(step, math.MaxInt64-last.Delay)
	return max(policy.Delay, min(grown, policy.MaxDelay))
}

// history returns the retries of the replacement, if it is placed now.
func (r retry) history(now time.Time) []structs.Retry {
	past := r.failed.Retries
	past = past[max(0, len(past)+1-max(retriesRemembered, r.policy.Attempts)):]
	return append(slices.Clip(past), structs.Retry{Time: now, Delay: r.delay, AllocID: r.failed.ID, NodeID: r.failed.NodeID})
}
