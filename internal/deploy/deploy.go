// Package deploy decides when a deployment is promoted and how it ends. What it
// replaces meanwhile is the reconciler's affair.
//
// It reads the deployment's own counts, and never the job's allocations.
package deploy

import (
	"time"

	"github.com/drover-sched/drover/internal/pqueue"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// The outcomes. Nomad's tools know all but the last by their words.
const (
	Succeeded    = "Deployment completed successfully"
	FailedByHand = "Deployment marked as failed"
	FailedHealth = "Failed due to unhealthy allocations"
	FailedInTime = "Failed due to progress deadline"
	Superseded   = "Cancelled due to newer version of job"
	JobStopped   = "Cancelled because job is stopped"
	NoNodesLeft  = "Cancelled because no node can run the job"
)

// Decision is what to do about a deployment. The zero value is to leave it.
type Decision struct {
	End     structs.DeploymentStatus
	Outcome string
	Revert  bool // to the latest stable version, as it has failed

	Promote []string  // groups
	Next    time.Time // when to ask again if nothing changes, unless zero
}

// Step decides for a deployment that has changed or whose time has come.
// Unhealthy are those of its members that have just turned so, or failed.
func Step(d *structs.Deployment, unhealthy []*structs.Allocation, now time.Time) Decision {
	if !d.Active() {
		return Decision{}
	}
	for _, alloc := range unhealthy {
		if g := d.Group(alloc.Group); dooms(alloc, g, now) {
			return Decision{End: structs.DeploymentFailed, Outcome: FailedHealth, Revert: g.AutoRevert}
		}
	}
	if d.Status == structs.DeploymentPaused {
		return Decision{}
	}
	if decision := checkDeadlines(d, now); decision.End != "" || !decision.Next.IsZero() && !canPromote(d) {
		return decision
	}
	return advance(d)
}

// dooms reports whether a member fails its deployment at once. With time and a
// retry left, an unhealthy one's replacement may yet prove the version good. One
// that has only failed is left to the deadline, unless nothing would ever end the wait.
func dooms(alloc *structs.Allocation, g *structs.DeploymentGroup, now time.Time) bool {
	timeless, spent := g.ProgressDeadline == 0, !reconcile.MayRetry(alloc, now)
	if alloc.Health == structs.Unhealthy {
		return timeless || spent || alloc.FellBack() // That one is left as it is.
	}
	return timeless && spent && !alloc.Job.Type.PerNode()
}

func checkDeadlines(d *structs.Deployment, now time.Time) (decision Decision) {
	for _, g := range d.Groups {
		by := g.RequireProgressBy()
		if decision.Next = pqueue.Earliest(decision.Next, by); !by.IsZero() && !by.After(now) {
			decision.End, decision.Outcome = structs.DeploymentFailed, FailedInTime
			decision.Revert = decision.Revert || g.AutoRevert
		}
	}
	return decision
}

func canPromote(d *structs.Deployment) bool {
	waiting := Unpromoted(d)
	_, err := Promotable(d, waiting)
	return waiting != nil && err == nil && d.PromotesItself()
}

func advance(d *structs.Deployment) Decision {
	if canPromote(d) {
		return Decision{Promote: Unpromoted(d)}
	}
	total := 0
	for _, g := range d.Groups {
		if g.DesiredTotal > 0 && (g.Unpromoted() || !g.Satisfied()) {
			return Decision{}
		}
		total += g.DesiredTotal
	}
	if total == 0 { // Nothing has shown that the version is good.
		return Decision{End: structs.DeploymentCancelled, Outcome: NoNodesLeft}
	}
	return Decision{End: structs.DeploymentSuccessful, Outcome: Succeeded}
}

// WantsMore reports whether an allocation of a group becoming available may let
// the reconciler replace another.
func WantsMore(d *structs.Deployment, group string) bool {
	g := d.Group(group)
	return g != nil && d.Status == structs.DeploymentRunning && !g.Unpromoted() && g.Live < g.DesiredTotal
}
