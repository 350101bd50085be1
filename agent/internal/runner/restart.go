package runner

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// minRestartDelay keeps a task that exits at once from spinning.
const minRestartDelay = 50 * time.Millisecond

// restartBudget counts a task's restarts in the current interval of its policy.
type restartBudget struct {
	windowStart time.Time
	used        int
}

// spend says whether a task that has just exited may start again, and how soon.
func (b *restartBudget) spend(policy structs.RestartPolicy, now time.Time) (time.Duration, bool) {
	windowEnd := b.windowStart.Add(policy.Interval)
	if policy.Interval > 0 && !now.Before(windowEnd) {
		b.windowStart, b.used, windowEnd = now, 0, now.Add(policy.Interval)
	}
	delay := max(policy.Delay, minRestartDelay)
	b.used++
	switch {
	case b.used <= policy.Attempts:
		return delay, true
	case policy.Mode == structs.RestartModeDelay:
		return max(delay, windowEnd.Sub(now)), true
	default:
		return 0, false
	}
}
