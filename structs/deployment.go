package structs

import (
	"cmp"
	"slices"
	"time"
)

// DeploymentStatus is how far a deployment has come.
type DeploymentStatus string

// The statuses of a deployment.
const (
	DeploymentRunning    DeploymentStatus = "running"    // under way, or awaiting promotion
	DeploymentPaused     DeploymentStatus = "paused"     // it replaces nothing, and its deadlines do not run
	DeploymentSuccessful DeploymentStatus = "successful" // all that it wanted became healthy
	DeploymentFailed     DeploymentStatus = "failed"     // it replaces nothing more
	DeploymentCancelled  DeploymentStatus = "cancelled"  // the job was stopped, or has a newer version
)

// Deployment is the rollout of one version of a service or system job. Its
// members are the allocations that it placed or updated in place.
type Deployment struct {
	ID         string            // a UUID
	Job        JobKey            // that it rolls out
	Type       JobType           // of that job
	JobVersion uint64            // that it rolls out
	JobIndex   uint64            // the ModifyIndex of that version
	Groups     []DeploymentGroup // in name order

	Status  DeploymentStatus // how far it has come
	Outcome string           // why it ended; see Description

	CreateTime  time.Time // when it was created
	ModifyTime  time.Time // when it last changed
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
	// CourseIndex is that of the last change of status or promotion, which
	// outdates any plan made before it.
	CourseIndex uint64
}

// DeploymentGroup is one group's part in a deployment.
type DeploymentGroup struct {
	Name             string        // of the group
	AutoPromote      bool          // from the group's [UpdatePolicy]
	AutoRevert       bool          // likewise
	ProgressDeadline time.Duration // likewise

	DesiredTotal    int  // how many members it must have available to succeed
	DesiredCanaries int  // how many it must have available to be promoted
	Promoted        bool // its canaries have been

	// These count every member there has been.
	Placed, Healthy, Unhealthy int
	// These count the members that now fill a slot, and are kept only while the
	// deployment is active.
	Live, Available int

	// ProgressTime is when the progress deadline last began to run. For a job that
	// ran nothing it is zero until there is a member, so waiting for a first node fails nothing.
	ProgressTime time.Time
}

// Active reports whether the deployment, which may be nil, has yet to end.
func (d *Deployment) Active() bool {
	return d != nil && (d.Status == DeploymentRunning || d.Status == DeploymentPaused)
}

// Group returns the part of the group of that name, or nil.
func (d *Deployment) Group(name string) *DeploymentGroup {
	if d == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(d.Groups, name, func(g DeploymentGroup, name string) int { return cmp.Compare(g.Name, name) })
	if !found {
		return nil
	}
	return &d.Groups[i]
}

// Description words the status for people, as Nomad's tools expect it.
func (d *Deployment) Description() string {
	// Like Nomad, a system job speaks of promotion only once that is possible.
	waits := func(g DeploymentGroup) bool { return g.Unpromoted() && (!d.Type.PerNode() || g.Satisfied()) }
	switch {
	case d.Status == DeploymentPaused:
		return "Deployment is paused"
	case d.Status != DeploymentRunning:
		return d.Outcome
	case !slices.ContainsFunc(d.Groups, waits):
		return "Deployment is running"
	case d.PromotesItself():
		return "Deployment is running pending automatic promotion"
	}
	return "Deployment is running but requires manual promotion"
}

// PromotesItself reports whether every group that awaits promotion has auto_promote.
func (d *Deployment) PromotesItself() bool {
	return !slices.ContainsFunc(d.Groups, func(g DeploymentGroup) bool { return g.Unpromoted() && !g.AutoPromote })
}

// Unpromoted reports whether the group, which may be nil, has canaries that are yet to be promoted.
func (g *DeploymentGroup) Unpromoted() bool { return g != nil && g.DesiredCanaries > 0 && !g.Promoted }

// Satisfied reports whether all that the group may run for now is available:
// its canaries before promotion, and everything after.
func (g *DeploymentGroup) Satisfied() bool {
	if g.Unpromoted() {
		return g.Available >= g.DesiredCanaries
	}
	return g.Available >= g.DesiredTotal
}

// RequireProgressBy returns when the group fails its deployment unless another
// member turns healthy, or the zero time if no deadline is running.
func (g *DeploymentGroup) RequireProgressBy() time.Time {
	if g.ProgressDeadline == 0 || g.ProgressTime.IsZero() || g.Satisfied() {
		return time.Time{}
	}
	return g.ProgressTime.Add(g.ProgressDeadline)
}
