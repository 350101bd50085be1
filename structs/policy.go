package structs

import "time"

// DelayFunction says how a reschedule delay grows with each failure.
type DelayFunction string

// The delay functions.
const (
	DelayConstant    DelayFunction = "constant"
	DelayExponential DelayFunction = "exponential"
	DelayFibonacci   DelayFunction = "fibonacci"
)

// ReschedulePolicy says when a failed allocation is replaced. The zero value
// never replaces one.
type ReschedulePolicy struct {
	Unlimited     bool
	Attempts      int // the most within any Interval, unless Unlimited
	Interval      time.Duration
	Delay         time.Duration
	DelayFunction DelayFunction
	MaxDelay      time.Duration // caps a growing delay
}

// Enabled reports whether the policy, which may be nil, allows any attempt.
func (p *ReschedulePolicy) Enabled() bool { return p != nil && (p.Unlimited || p.Attempts > 0) }

// RestartPolicy says when a node starts a failed task again.
type RestartPolicy struct {
	Attempts        int // the most within one Interval
	Interval        time.Duration
	Delay           time.Duration
	Mode            RestartMode
	RenderTemplates bool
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
	MaxParallel      int    // 0 replaces everything at once, with no deployment
	HealthCheck      string // "checks", "task_states" or "manual"
	MinHealthyTime   time.Duration
	HealthyDeadline  time.Duration
	ProgressDeadline time.Duration
	Stagger          time.Duration
	Canary           int
	AutoPromote      bool
	AutoRevert       bool
}

// MigratePolicy says how a group leaves draining nodes.
type MigratePolicy struct {
	MaxParallel     int
	HealthCheck     string // "checks" or "task_states"
	MinHealthyTime  time.Duration
	HealthyDeadline time.Duration
}

// DisconnectPolicy says what happens to an allocation whose node falls silent.
type DisconnectPolicy struct {
	LostAfter         time.Duration
	StopOnClientAfter time.Duration
	NoReplace         bool
	Reconcile         ReconnectChoice
}

// ReconnectChoice picks between an allocation that came back and its stand-in.
type ReconnectChoice string

// The ways to choose.
const (
	KeepBestScore      ReconnectChoice = "best_score"
	KeepOriginal       ReconnectChoice = "keep_original"
	KeepReplacement    ReconnectChoice = "keep_replacement"
	KeepLongestRunning ReconnectChoice = "longest_running"
)
