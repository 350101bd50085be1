package services

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/drover-sched/drover/internal/backoff"
	"github.com/drover-sched/drover/structs"
)

// restartPatience is how long a restart that was asked for may take to happen
// before the grace of check_restart begins without it.
const restartPatience = time.Minute

// start gives a check its goroutine. s.mu is held.
func (s *Set) start(c *check) {
	ctx, stop := context.WithCancel(context.Background())
	c.stop, c.wakeUp = stop, make(chan struct{}, 1)
	c.begin(time.Now())
	s.goroutines.Go(func() { s.watch(ctx, c) })
}

func (c *check) wake() {
	select {
	case c.wakeUp <- struct{}{}:
	default:
	}
}

// watch runs a check once in every interval, on a beat of its own so that checks
// that began together do not run together. After a start it also makes early
// runs between the beats, which count only if they pass.
func (s *Set) watch(ctx context.Context, c *check) {
	beat := time.Now().Add(c.Interval - rand.N(c.Interval)/2)
	var retries backoff.Backoff
	for {
		began := time.Now()
		result := s.probe(ctx, &c.definition)
		regular := !began.Before(beat)
		early, restartReason := s.record(ctx, c, result, began, regular)
		if restartReason != "" {
			s.cfg.Restart(c.Task, restartReason)
		}
		if regular { // Beats that a slow run has overrun are dropped.
			beat = beat.Add(time.Since(beat).Truncate(c.Interval) + c.Interval)
		}
		wait := time.Until(beat)
		if early {
			wait = min(wait, retries.Next())
		}
		select {
		case <-time.After(wait):
		case <-c.wakeUp:
			retries = backoff.Backoff{}
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
	}
}

// record takes in a run. It returns whether the next should be early, and the
// reason for a restart if one is due.
func (s *Set) record(ctx context.Context, c *check, result outcome, began time.Time, regular bool) (early bool, restartReason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil { // The check was stopped, which cut the run short.
		return false, ""
	}
	now, before := time.Now(), c.status
	c.latest, c.latestAt = result, now
	if regular || result.verdict == structs.CheckPassing {
		c.count(result.verdict, now)
		if c.strike(result.verdict, began) {
			restartReason = fmt.Sprintf("%s reached its check_restart limit of %d: %s", c.title(), c.Restart.Limit, result.summary)
			s.awaitRestart(c.Task, now)
		}
	}
	if c.status != before {
		s.announce()
	}
	return now.Before(c.earlyUntil), restartReason
}

// awaitRestart keeps the checks that a restart will upset from asking for
// another while it is under way. s.mu is held.
func (s *Set) awaitRestart(task string, now time.Time) {
	for _, c := range s.checks() {
		if task == "" || c.Task == "" || c.Task == task {
			c.beginGrace(now.Add(restartPatience))
		}
	}
}
