package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/runner"
	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// Tidying says when the folder of a finished allocation is removed, before the
// server has forgotten it. A zero field means its default.
type Tidying struct {
	Keep        int           // how many of the latest folders are kept; the default is 50
	DiskPercent float64       // how full the disk may get before those go too, oldest first; 90
	Interval    time.Duration // between passes, and the least time that a folder is kept; 1 minute
}

func (t Tidying) orDefaults() Tidying {
	return Tidying{cmp.Or(t.Keep, 50), cmp.Or(t.DiskPercent, 90), cmp.Or(t.Interval, time.Minute)}
}

func (s *allocSet) keepTidy(ctx context.Context, policy Tidying) {
	for backoff.Sleep(ctx, policy.Interval) {
		s.tidy(policy, time.Now())
	}
}

// tidy removes the folders that the policy does not keep. The allocations' records,
// which are small, stay until the server forgets them.
func (s *allocSet) tidy(policy Tidying, now time.Time) {
	finished := slices.DeleteFunc(s.all(), func(r *runner.Runner) bool {
		return !r.Ended() || !r.Alloc().Finished() || !r.Dir().Exists()
	})
	slices.SortFunc(finished, func(a, b *runner.Runner) int { return cmp.Compare(a.Alloc().FinishIndex, b.Alloc().FinishIndex) })
	for i, r := range finished {
		alloc, path := r.Alloc(), r.Dir().Path
		surplus := len(finished)-i > policy.Keep && !s.diskIsWanted(alloc)
		if now.Sub(alloc.FinishTime) < policy.Interval || !surplus && !isFullerThan(path, policy.DiskPercent) || s.heirOf(r) != nil {
			continue
		}
		if err := allocdir.RemoveTree(path); err != nil {
			s.cfg.Logger.Warn("cannot remove an allocation's directory", "error", err)
		}
	}
}

// diskIsWanted reports whether a replacement may yet take over a sticky disk.
func (s *allocSet) diskIsWanted(alloc *structs.Allocation) bool {
	if disk := alloc.Job.Group(alloc.Group).Disk; !disk.Sticky && !disk.Migrate {
		return false
	}
	switch next := s.find(alloc.Next); {
	case next == nil:
		return alloc.Next == ""
	case next.Ended() && !next.Dir().Exists(): // It may have ended before it took the disk.
		return s.diskIsWanted(next.Alloc())
	default:
		return next.Status() == structs.ClientPending
	}
}

func isFullerThan(path string, percent float64) bool {
	usage, err := disk.Usage(path)
	return err == nil && max(usage.UsedPercent, usage.InodesUsedPercent) > percent
}
