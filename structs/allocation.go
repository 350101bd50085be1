package structs

import (
	"strconv"
	"strings"
	"time"
)

// DesiredStatus is what the server wants of an allocation.
type DesiredStatus string

// The desired statuses.
const (
	DesiredRun   DesiredStatus = "run"   // it is wanted
	DesiredStop  DesiredStatus = "stop"  // DesiredDescription says why it is not
	DesiredEvict DesiredStatus = "evict" // preempted
)

// ClientStatus is what an allocation is doing, as far as the server knows.
type ClientStatus string

// The client statuses. A node reports all but the last.
const (
	ClientPending  ClientStatus = "pending"  // placed, and not yet started
	ClientRunning  ClientStatus = "running"  // its tasks have started
	ClientComplete ClientStatus = "complete" // it exited without failing, or was stopped
	ClientFailed   ClientStatus = "failed"   // a task failed, and has no restart left
	ClientLost     ClientStatus = "lost"     // its node is down, or has no record of it
	ClientUnknown  ClientStatus = "unknown"  // its node is silent, and may yet come back
)

// Finished reports whether the status is final.
func (s ClientStatus) Finished() bool {
	return s == ClientComplete || s == ClientFailed || s == ClientLost
}

// Health is a node's verdict on an allocation.
type Health int8

// The verdicts.
const (
	HealthUnset Health = iota // no verdict yet
	Healthy                   // it met its group's health_check
	Unhealthy                 // it failed, or missed its healthy_deadline
)

// Allocation is one copy of a group on one node. The server says what it wants
// in Desired, and the node says what is so in Client. Neither ever goes back: an
// allocation that was stopped or has finished is replaced, never revived.
type Allocation struct {
	ID string // a UUID
	// Job is the version that it runs, which all such allocations share.
	Job      *Job   `codec:"-"`
	Group    string // the name of its group in Job
	Index    int    // the N of "job.group[N]"
	NodeID   string // where it is placed, which never changes
	NodeName string // as it was then
	EvalID   string // the evaluation that placed it or last updated it in place

	DeploymentID string // of which it is a member, if any

	Size   Size    // what it holds of the node until it finishes
	Claims *Claims // nil if it has no ports, cores or devices
	Score  float64 // how well its node suited it; higher is better

	Fallback *Fallback // nil unless its group has a FallbackPolicy

	// These lie together to share one word, as a server holds a million allocations.
	Canary     bool     // until it is promoted
	MayBurst   bool     // its tasks may use up to their MemoryMaxMB
	Health     Health   // its node's verdict, or an operator's
	Wish       Wish     // what its job's next evaluation is asked to do with it
	Slot       SlotFate // once it is told to stop
	WasHealthy bool     // before an update in place had it prove its health again
	Handover   Handover // set as a replacement starts beside it
	Override   Override // set if it was stopped beyond its group's budget

	Desired            DesiredStatus // what the server wants
	DesiredDescription string        // why it was stopped, such as StatusAllocLost

	Client            ClientStatus         // what it is doing
	ClientDescription string               // more on that, for people
	Tasks             map[string]TaskState // by name, as last reported
	Endpoints         []Endpoint           // as last reported; none once it has finished
	ReportSeq         uint64               // of the latest report accepted

	Previous, Next string      // the allocations that it replaced and that replaced it
	Notes          *AllocNotes // nil if it has none; see [Allocation.Noted]
	Retries        []Retry     // the latest reschedules that led to it, oldest first

	CreateTime  time.Time // when it was created
	ModifyTime  time.Time // when it last changed
	StartTime   time.Time // when the server first learned that it was running
	UnknownTime time.Time // when it last became unknown
	FinishTime  time.Time // when the server learned that it had finished
	CreateIndex uint64    // of the change that created it
	ModifyIndex uint64    // of the last change to it
	FinishIndex uint64    // of the change at FinishTime; 0 until then
}

// AllocNotes is what few allocations have, kept apart so that the rest stay small.
type AllocNotes struct {
	FollowupEvalID string   // the evaluation that will reschedule it
	MoveTo         string   // the node that a rebalance is to move it to or, once it is stopped, did
	Stop           StopNote // why it was stopped
	// NoShutdownDelay means that, once it is told to stop, its node is to skip its shutdown delays.
	NoShutdownDelay bool
}

// StopNote records why a plan stopped an allocation, since the job or the node
// may have changed by the time somebody asks. It is zero until then.
type StopNote struct {
	EvalID     string    // whose plan stopped it
	Index      uint64    // of that change
	Time       time.Time // likewise
	JobVersion *uint64   // the job's at that time; nil if it had been purged
	Cause      LinkKind  // one of the root causes, or empty if that had passed
	Since      time.Time // when its node fell silent or began to drain; zero if it had been purged
	Window     string    // the maintenance window's name, if that is the cause
}

// Noted returns the allocation's notes, which are zero if it has none.
func (a *Allocation) Noted() AllocNotes {
	if a.Notes == nil {
		return AllocNotes{}
	}
	return *a.Notes
}

// Wish is a request about an allocation that its job's next evaluation carries out.
type Wish uint8

// The wishes.
const (
	WishNone    Wish = iota // nothing is asked
	WishMigrate             // stop it, and place a replacement
	WishRetry               // reschedule it now, whatever its policy says
	WishDrain               // stop it, as its node's drain or maintenance window can wait no longer
)

// SlotFate is what becomes of a stopped allocation's slot: its place in its
// group, which is its index or, for a system or sysbatch job, its node.
type SlotFate uint8

// The fates.
const (
	SlotClosed    SlotFate = iota // it is not wanted, or another allocation has it
	SlotVacated                   // it is owed a replacement
	SlotAbandoned                 // its run-once work was cut short, and is not run again
)

// Retry records one reschedule in the line of allocations that led to this one.
type Retry struct {
	Time    time.Time     // when the replacement was placed
	Delay   time.Duration // that was waited out before it
	AllocID string        // the allocation that failed
	NodeID  string        // where it failed
	Afresh  bool          // the series of delays began again with it
}

// Name returns "job.group[index]".
func (a *Allocation) Name() string {
	return a.Job.ID + "." + a.Group + "[" + strconv.Itoa(a.Index) + "]"
}

// Finished reports whether it has exited or is lost. Until then it holds its
// resources, even if it was told to stop.
func (a *Allocation) Finished() bool { return a.Client.Finished() }

// Live reports whether it is wanted and has not finished.
func (a *Allocation) Live() bool { return a.Desired == DesiredRun && !a.Finished() }

// Available reports whether it is wanted, running and reported healthy.
func (a *Allocation) Available() bool {
	return a.Desired == DesiredRun && a.Client == ClientRunning && a.Health == Healthy
}

// ExitedUnasked reports whether it was meant to keep running, has ended in a way
// that no reschedule policy covers, and has yet to be replaced. That is any end
// of a system allocation, and the clean exit of a service's.
func (a *Allocation) ExitedUnasked() bool {
	return a.Desired == DesiredRun && a.Next == "" &&
		(a.Client == ClientComplete && a.Job.Type == JobTypeService || a.Finished() && a.Job.Type == JobTypeSystem)
}

// PreemptedBy returns the ID of the allocation that evicted it, or "".
func (a *Allocation) PreemptedBy() string {
	if id, found := strings.CutPrefix(a.DesiredDescription, StatusAllocPreemptedBy); found {
		return id
	}
	return ""
}

// DisconnectPolicy returns that of its group, or the zero policy if there is none.
func (a *Allocation) DisconnectPolicy() DisconnectPolicy {
	if policy := a.Job.Group(a.Group).Disconnect; policy != nil {
		return *policy
	}
	return DisconnectPolicy{}
}
