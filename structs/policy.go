package structs

import "time"

// DelayFunction says how a reschedule delay grows with each failure.
type DelayFunction string

// The delay functions.
const (
	DelayConstant    DelayFunction = "constant"    // each is the same
	DelayExponential DelayFunction = "exponential" // each is twice the last
	DelayFibonacci   DelayFunction = "fibonacci"   // each is the sum of the last two
)

// ReschedulePolicy says when a failed allocation is replaced. The zero value
// never replaces one.
type ReschedulePolicy struct {
	Unlimited     bool          // always replace it
	Attempts      int           // the most within any Interval, unless Unlimited
	Interval      time.Duration // over which Attempts are counted
	Delay         time.Duration // before the first replacement; at least 5 seconds
	DelayFunction DelayFunction // empty means DelayConstant
	MaxDelay      time.Duration // caps a growing delay
}

// Enabled reports whether the policy, which may be nil, allows any attempt.
func (p *ReschedulePolicy) Enabled() bool { return p != nil && (p.Unlimited || p.Attempts > 0) }

// RestartPolicy says when a node starts a failed task again.
type RestartPolicy struct {
	Attempts        int           // the most within one Interval
	Interval        time.Duration // over which Attempts are counted
	Delay           time.Duration // before each restart
	Mode            RestartMode   // empty means RestartModeFail
	RenderTemplates bool          // render the task's templates again at each restart
}

// RestartMode says what follows the last restart attempt of an interval.
type RestartMode string

// The restart modes.
const (
	RestartModeFail  RestartMode = "fail"  // the allocation fails
	RestartModeDelay RestartMode = "delay" // the task waits for the next interval
)

// UpdatePolicy says how a new version of a group is rolled out.
type UpdatePolicy struct {
	MaxParallel      int           // 0 replaces everything at once, with no deployment
	HealthCheck      string        // "checks", "task_states" or "manual"
	MinHealthyTime   time.Duration // for which an allocation must be well to count as healthy
	HealthyDeadline  time.Duration // after which it counts as unhealthy; 0 means 5 minutes
	ProgressDeadline time.Duration // the deployment fails if none turns healthy for this long; 0 means never
	Stagger          time.Duration // accepted for Nomad's sake; health paces a rollout
	Canary           int           // how many to try first; for a system job, a percentage of the nodes
	AutoPromote      bool          // promote the canaries once all are healthy
	AutoRevert       bool          // go back to the last stable version if the deployment fails
}

// MigratePolicy says how a group leaves draining nodes.
type MigratePolicy struct {
	MaxParallel     int           // how many may be unavailable as others move
	HealthCheck     string        // "checks" or "task_states"
	MinHealthyTime  time.Duration // for which a replacement must be well to count as healthy
	HealthyDeadline time.Duration // after which it counts as unhealthy; 0 means 5 minutes
}

// DisconnectPolicy says what happens to an allocation whose node falls silent.
type DisconnectPolicy struct {
	LostAfter         time.Duration   // how long it stays unknown before it is lost; 0 means not at all
	StopOnClientAfter time.Duration   // the node stops it once out of touch for this long; 0 means never
	NoReplace         bool            // start no stand-in while it is unknown
	Reconcile         ReconnectChoice // empty means KeepBestScore
}

// ReconnectChoice picks between an allocation that came back and its stand-in.
type ReconnectChoice string

// The ways to choose.
const (
	KeepBestScore      ReconnectChoice = "best_score"       // the one whose node scored higher
	KeepOriginal       ReconnectChoice = "keep_original"    // the one that came back
	KeepReplacement    ReconnectChoice = "keep_replacement" // the stand-in
	KeepLongestRunning ReconnectChoice = "longest_running"  // the one that has run longer without a restart
)
