package runner

import (
	"time"

	"github.com/drover-sched/drover/structs"
)

// minRestartDelay keeps a task that exits at once from spinning.
const minRestartDelay = 50 * time.Millisecond

// restartBudget counts a task's restarts in the current interval of its policy.
type restartBudget struct {
	WindowStart time.Time
	Used        int
}

// spend says whether a task that has just exited may start again, and how soon.
func (b *restartBudget) spend(policy structs.RestartPolicy, now time.Time) (time.Duration, bool) {
	if b.WindowStart.IsZero() {
		b.WindowStart = now
	}
	windowEnd := b.WindowStart.Add(policy.Interval)
	if policy.Interval > 0 && !now.Before(windowEnd) {
		b.WindowStart, b.Used, windowEnd = now, 0, now.Add(policy.Interval)
	}
	delay := max(policy.Delay, minRestartDelay)
	b.Used++
	switch {
	case b.Used <= policy.Attempts:
		return delay, true
	case policy.Mode == structs.RestartModeDelay:
		return max(delay, windowEnd.Sub(now)), true
	default:
		return 0, false
	}
}
