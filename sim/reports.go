package sim

import (
	"context"
	"errors"
	"slices"

	"github.com/drover-sched/drover/internal/engine"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Report has the allocations' nodes send reports, all before the scheduler reacts.
func (c *Cluster) Report(reports ...structs.AllocReport) error {
	defer c.settle()
	seen := map[string]bool{}
	for _, report := range reports {
		if seen[report.ID] { // Observers see what the earlier one did.
			c.commit(nil)
		}
		seen[report.ID] = true
		alloc := c.State().Allocation(report.ID)
		if alloc == nil {
			continue
		}
		checked, err := engine.NewReports(authOf(alloc.NodeID), []structs.AllocReport{report})
		if err == nil {
			_, err = c.engine.ReportAllocations(checked)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Sync has every node that is not silent behave: what should stop completes,
// and what should run is running and, unless it runs once, healthy. It reports
// whether any node had something to say.
func (c *Cluster) Sync() bool {
	reports := behave(c.reachable())
	insist(c.Report(reports...))
	return reports != nil
}

func behave(allocs []*structs.Allocation) (reports []structs.AllocReport) {
	for _, alloc := range allocs {
		report := structs.AllocReport{ID: alloc.ID, Status: structs.ClientRunning}
		switch {
		case !alloc.Live():
			report.Status = structs.ClientComplete
		case !alloc.Job.Type.RunsOnce() && alloc.Health == structs.HealthUnset:
			if report.Health = structs.Healthy; alloc.Fallback != nil {
				report.Fallback = &structs.FallbackStatus{Verdict: structs.FallbackReady, RunningVersion: alloc.Job.Version}
			}
		case alloc.Client == structs.ClientRunning:
			continue
		}
		reports = append(reports, report)
	}
	return reports
}

// reachable returns the unfinished allocations on nodes that are not silent, oldest first.
func (c *Cluster) reachable() (allocs []*structs.Allocation) {
	for _, alloc := range c.State().Allocations("", 0) {
		if n, _ := c.node(alloc.NodeID); n != nil && !n.silent && !alloc.Finished() {
			allocs = append(allocs, alloc)
		}
	}
	return allocs
}

// maxSyncRounds is enough to replace the largest job one allocation at a time.
const maxSyncRounds = 250_000

// SyncAll repeats Sync until no node has anything to say, which sees rollouts and
// drains through as far as they go without time passing.
func (c *Cluster) SyncAll(ctx context.Context) error {
	for range maxSyncRounds {
		if err := ctx.Err(); err != nil || !c.syncChanged() {
			return err
		}
	}
	return errors.New("the cluster does not come to rest")
}

// syncChanged is Sync, at a cost that does not grow with the allocations that are at rest.
func (c *Cluster) syncChanged() (spoke bool) {
	s := c.State()
	for _, n := range c.nodes {
		if n.silent || s.IndexOf(state.TopicNodeAllocations(n.auth.ID)) <= n.syncedIndex {
			continue
		}
		n.syncedIndex = s.Index()
		if reports := behave(slices.DeleteFunc(s.NodeAllocations(n.auth.ID), (*structs.Allocation).Finished)); reports != nil {
			checked, err := engine.NewReports(n.auth, reports)
			insist(err)
			insist(errorOf(c.engine.ReportAllocations(checked)))
			spoke = true
		}
	}
	c.settle()
	return spoke
}
