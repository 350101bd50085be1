package sim

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover-sched/drover/sim/internal/check"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// This file has the parts of invariants 24 and 25 that are tried out on copies of a cluster at rest.

// probeEvery is how many lines pass between two probes, which cost as much as that many lines.
const probeEvery = 12

// copy has a new leader, so it goes on alike only from a moment that is calm.
func (t *trial) copy() *Cluster {
	return Load(Config{Seed: t.config.Seed, Start: t.player.cluster.now}, t.player.cluster.State())
}

func (c *Cluster) calm() bool {
	return c.atRest() && !c.awaitsHeartbeat() && !check.Lingers(c.State(), c.now)
}

func (t *trial) probe() error {
	c := t.player.cluster
	if !c.calm() || check.Retries(c.State()) {
		return nil
	}
	for job := range c.State().Jobs(structs.JobKey{}) {
		e, err := c.ExplainJob(structs.ExplainRequest{Key: job.Key()})
		insist(err)
		t.checker.Explanation(c.State(), c.now, c.engine.Reservation(), e)
		for _, suggestion := range e.Suggestions {
			if fault := t.heed(job.Key(), suggestion); fault != "" {
				return t.violation(25, fmt.Sprintf("%s %s, after: %s", job.ID, fault, suggestion.Text))
			}
		}
	}
	for _, goal := range []structs.RebalanceGoal{structs.GoalRules, structs.GoalPack} {
		if fault := t.rebalanceTwice(goal); fault != "" {
			return t.violation(24, fault)
		}
	}
	return t.verdict()
}

// heed says what is wrong with a suggestion, or is empty. One that warns of rivals promises less.
func (t *trial) heed(key structs.JobKey, suggestion structs.Suggestion) (fault string) {
	if suggestion.Rivals > 0 {
		return ""
	}
	c := t.copy()
	if err := c.ApplySuggestion(key, suggestion); err != nil {
		return "is refused with " + err.Error()
	}
	t.checker.Tally["suggestion heeded"]++
	yielded := func(a *structs.Allocation) bool { // to a job that was waiting for this one
		winner := c.State().Allocation(a.PreemptedBy())
		return winner != nil && winner.CreateIndex > t.player.cluster.State().Index() &&
			slices.ContainsFunc(winner.Job.DependsOn, func(d structs.Dependency) bool { return d.Job == key.ID })
	}
	if queued := c.State().Queued(key); len(queued) > 0 && !slices.ContainsFunc(c.State().JobAllocations(key), yielded) {
		return fmt.Sprint("still has queued ", queued)
	}
	return ""
}

// rebalanceTwice says what is wrong with a second run, or is empty.
func (t *trial) rebalanceTwice(goal structs.RebalanceGoal) (fault string) {
	planned, err := t.player.cluster.Rebalance(structs.RebalanceRequest{Goal: goal, DryRun: true})
	insist(err)
	if t.checker.Rebalance(t.player.cluster.State(), planned); planned.Moves == nil {
		return ""
	}
	c := t.copy()
	insist(c.SyncAll(context.Background()))
	before := c.State()
	planned, err = c.Rebalance(structs.RebalanceRequest{Goal: goal})
	insist(err)
	insist(c.SyncAll(context.Background()))
	t.checker.Tally["rebalance on a copy"]++
	return secondRun(c, before, planned)
}

// secondRun is judged only if the first has finished, and nothing else has been placed since the state before it.
func secondRun(c *Cluster, before *state.Snapshot, planned *structs.Rebalance) (fault string) {
	for _, a := range c.State().Allocations("", 0) {
		moved := slices.ContainsFunc(planned.Moves, func(move structs.Move) bool { return move.AllocID == a.Previous })
		if a.Live() && a.Noted().MoveTo != "" || a.CreateIndex > before.Index() && !moved {
			return ""
		}
	}
	again, err := c.Rebalance(structs.RebalanceRequest{Goal: planned.Goal, DryRun: true})
	if insist(err); again.Moves != nil {
		move := again.Moves[0]
		return fmt.Sprintf("a second rebalance for %s would move %s from %s to %s", planned.Goal, move.Name, move.FromName, move.ToName)
	}
	return ""
}
