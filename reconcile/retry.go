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

// afresh reports whether an allocation lasted longer than the greatest delay,
// which starts the series again.
func afresh(policy *structs.ReschedulePolicy, failed *structs.Allocation) bool {
	past := failed.Retries
	return len(past) > 0 && failureTime(failed).Sub(past[len(past)-1].Time) > policy.MaxDelay
}

// nextDelay grows the last delay by the policy's function.
func nextDelay(policy *structs.ReschedulePolicy, failed *structs.Allocation) time.Duration {
	past := failed.Retries
	if policy.DelayFunction == structs.DelayConstant || len(past) == 0 || afresh(policy, failed) {
		return policy.Delay
	}
	last := past[len(past)-1]
	step := last.Delay
	if policy.DelayFunction == structs.DelayFibonacci {
		step = 0
		if len(past) > 1 && !last.Afresh {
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
	return append(slices.Clip(past), structs.Retry{
		Time: now, Delay: r.delay, AllocID: r.failed.ID, NodeID: r.failed.NodeID, Afresh: afresh(r.policy, r.failed),
	})
}
