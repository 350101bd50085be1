package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/structs"
)

// usageSample is the last measurement of a run.
type usageSample struct {
	raw   driver.Usage
	usage structs.TaskUsage
}

// minSampleGap keeps a rate from being taken over too short a time to mean anything.
const minSampleGap = 500 * time.Millisecond

// Usage measures the running tasks whose drivers can.
func (r *Runner) Usage(ctx context.Context) (map[string]structs.TaskUsage, error) {
	all := map[string]structs.TaskUsage{}
	for _, t := range r.tasks {
		run := t.current()
		meter, can := run.(driver.Meter)
		if !can {
			continue
		}
		raw, err := meter.Usage(ctx)
		if err == nil {
			all[t.name] = t.rate(raw, time.Now())
		} else if !isClosed(run.Done()) {
			return nil, fmt.Errorf("measuring task %q: %w", t.name, err)
		}
	}
	return all, nil
}

// rate turns times of CPU into rates since the last sample, or else since the start.
func (t *task) rate(raw driver.Usage, now time.Time) structs.TaskUsage {
	coreMHz := t.r.cfg.Host().Node.CoreMHz()
	t.r.mu.Lock()
	defer t.r.mu.Unlock()
	last, since := t.sample, t.sample.usage.Time
	if since.IsZero() {
		since = t.state.StartedAt
	} else if now.Sub(since) < minSampleGap {
		return last.usage
	}
	percent := func(used time.Duration) float64 {
		return 100 * max(0, used.Seconds()) / max(now.Sub(since), minSampleGap).Seconds()
	}
	usage := structs.TaskUsage{
		Time: now, UserPercent: percent(raw.UserTime - last.raw.UserTime), SystemPercent: percent(raw.SystemTime - last.raw.SystemTime),
		ThrottledTime: raw.ThrottledTime, MemoryBytes: raw.MemoryBytes, CacheBytes: raw.CacheBytes, SwapBytes: raw.SwapBytes,
	}
	usage.CPU = (usage.UserPercent + usage.SystemPercent) / 100 * float64(coreMHz)
	t.sample = usageSample{raw, usage}
	return usage
}
