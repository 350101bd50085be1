package services

import (
	"context"
	"fmt"
	"time"

	"github.com/drover-sched/drover/structs"
)

const (
	onUpdateIgnore         = "ignore"
	onUpdateIgnoreWarnings = "ignore_warnings"

	// startupPeriod is how long after a start a check that has yet to pass is tried early.
	startupPeriod = time.Minute
)

// definition is a check with its text interpolated, and its Task the one that
// it runs in and restarts. It never changes.
type definition struct {
	structs.Check
	id, owner, service string
	target             string // host:port
}

// defaultCheckName is Nomad's.
func defaultCheckName(service string) string { return fmt.Sprintf("service: %q check", service) }

func (d *definition) title() string {
	if d.Name == defaultCheckName(d.service) {
		return fmt.Sprintf("the %s check of service %q", d.Type, d.service)
	}
	return fmt.Sprintf("check %q of service %q", d.Name, d.service)
}

// check is a definition and what its runs have shown, which its Set's lock guards.
type check struct {
	definition
	stop   context.CancelFunc
	wakeUp chan struct{}

	status          structs.CheckStatus
	judged          bool // its own runs have set the status
	acceptableSince time.Time
	latest          outcome
	latestAt        time.Time
	successes       int // in a row, warnings included
	failures        int // in a row
	earlyUntil      time.Time

	graceEnds time.Time
	strikes   int // runs in a row that count towards check_restart's limit
}

var initialStatuses = map[string]structs.CheckStatus{
	"passing": structs.CheckPassing, "warning": structs.CheckWarning, "critical": structs.CheckFailing,
}

func (c *check) begin(now time.Time) {
	c.status, c.acceptableSince, c.latestAt = structs.CheckPending, now, now
	if status, ok := initialStatuses[c.InitialStatus]; ok {
		c.status = status
	}
	c.expectStart(now)
}

// expectStart allows for the probed server having only just been started.
func (c *check) expectStart(now time.Time) {
	c.earlyUntil = now.Add(startupPeriod)
	c.beginGrace(now)
}

func (c *check) beginGrace(from time.Time) {
	if c.Restart != nil {
		c.graceEnds, c.strikes = from.Add(c.Restart.Grace), 0
	}
}

// count moves the status as far as a run's verdict and the thresholds allow.
func (c *check) count(verdict structs.CheckStatus, now time.Time) {
	if !c.acceptable() {
		c.acceptableSince = now // which stands if this run makes it acceptable
	}
	if verdict == structs.CheckPassing {
		c.earlyUntil = time.Time{}
	}
	if verdict != structs.CheckFailing {
		c.successes, c.failures = c.successes+1, 0
		if c.successes >= c.SuccessBeforePassing {
			c.status, c.judged = verdict, true
		}
		return
	}
	c.successes, c.failures = 0, c.failures+1
	switch {
	case c.failures >= c.FailuresBeforeCritical:
		c.status, c.judged = structs.CheckFailing, true
	// A warning still gets traffic, so a failure must never raise a check to one.
	case c.status == structs.CheckPassing && c.FailuresBeforeWarning > 0 && c.failures >= c.FailuresBeforeWarning:
		c.status, c.judged = structs.CheckWarning, true
	}
}

// strike counts a run towards check_restart's limit, and reports whether that is reached.
func (c *check) strike(verdict structs.CheckStatus, began time.Time) bool {
	if c.Restart == nil || c.Restart.Limit == 0 || began.Before(c.graceEnds) {
		return false
	}
	unhealthy := func(status structs.CheckStatus) bool {
		return status == structs.CheckFailing || status == structs.CheckWarning && !c.Restart.IgnoreWarnings
	}
	if unhealthy(verdict) && unhealthy(c.status) {
		c.strikes++
	} else {
		c.strikes = 0
	}
	return c.strikes >= c.Restart.Limit
}

// acceptable reports whether the check lets a deployment go on.
func (c *check) acceptable() bool {
	return c.status == structs.CheckPassing || c.OnUpdate == onUpdateIgnore ||
		c.status == structs.CheckWarning && c.OnUpdate == onUpdateIgnoreWarnings
}

// trouble says why the check is not acceptable.
func (c *check) trouble() string {
	switch c.latest.verdict {
	case "":
		return "has not answered yet"
	case structs.CheckPassing:
		return fmt.Sprintf("has passed %d of the %d times in a row that it must", c.successes, c.SuccessBeforePassing)
	case structs.CheckWarning:
		return "warns: " + c.latest.summary
	default:
		return "fails: " + c.latest.summary
	}
}
