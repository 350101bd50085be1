package services

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

const (
	pending = structs.CheckPending
	passing = structs.CheckPassing
	warning = structs.CheckWarning
	failing = structs.CheckFailing
)

func TestACheckWithNoNameGoesByItsType(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		a.exitWith(2)
		a.put("main", web(script(func(c *structs.Check) { c.Name = "" })))
		a.pass(200 * time.Millisecond)
		must.Eq(t, `the script check of service "web" fails: exit code 2`, a.Failing())
	})
}

func TestASlowStarterIsNoticedSoonAndNotPunished(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		a.exitWith(2)
		a.put("main", web(script(func(c *structs.Check) { c.Interval, c.Restart = 30*time.Second, &structs.CheckRestart{Limit: 1} })))
		a.pass(200 * time.Millisecond)
		must.Eq(t, pending, a.status())
		must.Eq(t, `check "alive" of service "web" fails: exit code 2`, a.Failing())

		a.exitWith(0)
		a.pass(400 * time.Millisecond)
		must.Eq(t, passing, a.status())
		must.SliceEmpty(t, a.seen().restarts)
		tries := len(a.seen().runs)
		a.pass(30 * time.Second)
		must.Len(t, tries+1, a.seen().runs)
	})
}

func TestEarlyRunsEndWithTheStartupPeriodAndResumeWithARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		a.exitWith(2)
		a.put("", web(script(nil)))
		a.pass(interval)
		must.Eq(t, failing, a.status())
		a.pass(startupPeriod)
		tries := len(a.seen().runs)
		a.pass(10 * interval)
		must.Len(t, tries+10, a.seen().runs)

		a.TaskRestarted("main")
		a.pass(10 * time.Millisecond)
		a.exitWith(0)
		a.pass(100 * time.Millisecond)
		must.Eq(t, passing, a.status())
	})
}

func TestChecksThatBeginTogetherRunApart(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		var checks []structs.Check
		for range 20 {
			checks = append(checks, script(nil))
		}
		a.put("", web(checks...))
		a.pass(interval)
		must.Len(t, 40, a.seen().runs)
		moments := map[time.Time]bool{}
		for _, run := range a.seen().runs[20:] {
			moments[run.at] = true
		}
		must.Greater(t, 15, len(moments))
	})
}

func TestThresholds(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		a.put("main", web(script(func(c *structs.Check) {
			c.SuccessBeforePassing, c.FailuresBeforeWarning, c.FailuresBeforeCritical = 2, 2, 3
		})))
		must.Eq(t, pending, a.status())
		must.StrContains(t, a.Failing(), "has passed 1 of the 2 times")
		for i, step := range []struct {
			code int
			want structs.CheckStatus
		}{
			{2, pending}, {2, pending}, {0, pending}, {0, passing},
			{2, passing}, {0, passing}, {2, passing}, {2, warning}, {2, failing},
			{0, failing}, {2, failing}, {2, failing}, {0, failing}, {1, warning}, {0, passing},
		} {
			must.Eq(t, step.want, a.next(step.code), must.Sprint("step ", i))
		}
	})
}

func TestInitialStatusStandsUntilARunCounts(t *testing.T) {
	for initial, want := range map[string]structs.CheckStatus{"": pending, "passing": passing, "warning": warning, "critical": failing} {
		inBubble(t, func(t *testing.T, a *alloc) {
			a.exitWith(2)
			a.put("main", web(script(func(c *structs.Check) { c.InitialStatus = initial })))
			a.pass(interval / 2)
			must.Eq(t, want, a.status())
			a.pass(interval / 2)
			must.Eq(t, failing, a.status())
		})
	}
}

func TestPassingFollowsOnUpdate(t *testing.T) {
	for onUpdate, want := range map[string][2]bool{"require_healthy": {false, false}, "ignore_warnings": {true, false}, "ignore": {true, true}} {
		inBubble(t, func(t *testing.T, a *alloc) {
			a.put("main", web(script(func(c *structs.Check) { c.OnUpdate = onUpdate })))
			must.Eq(t, onUpdate == "ignore", a.Results()[0].Readiness)
			for i, code := range []int{1, 2} {
				a.next(code)
				must.Eq(t, want[i], a.healthy(), must.Sprint(onUpdate, " after exit code ", code))
				must.Eq(t, want[i], a.Failing() == "")
			}
		})
	}
}

func TestPassingSaysSinceWhen(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		mustPassSince := func(want time.Time) {
			t.Helper()
			since, ok := a.Passing()
			must.True(t, ok)
			must.Eq(t, want, since)
		}
		mustPassSince(time.Time{})
		began := time.Now()
		a.put("main", web(script(func(c *structs.Check) { c.OnUpdate = "ignore_warnings" })))
		a.next(1)
		a.next(0)
		mustPassSince(began)
		a.next(2)
		a.next(0)
		mustPassSince(time.Now())
		a.pass(time.Second)
		a.put("other", web(script(nil)))
		mustPassSince(time.Now())
	})
}

func TestCheckRestart(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		const grace = 100 * time.Second
		a.put("main", web(script(func(c *structs.Check) { c.Restart = &structs.CheckRestart{Limit: 3, Grace: grace} })))
		a.exitWith(2)
		a.pass(grace)
		for _, code := range []int{2, 2, 0, 2, 1} {
			a.next(code)
		}
		must.SliceEmpty(t, a.seen().restarts)
		a.next(2)
		must.Eq(t, []string{`main: check "alive" of service "web" reached its check_restart limit of 3: exit code 2`}, a.seen().restarts)

		a.pass(interval / 2)
		a.TaskRestarted("main")
		a.pass(grace)
		a.TaskRestarted("another")
		a.pass(2 * interval)
		must.Len(t, 1, a.seen().restarts)
		a.pass(interval)
		must.Len(t, 2, a.seen().restarts)
	})
}

func TestCheckRestartCanBeOffOrIgnoreWarnings(t *testing.T) {
	for code, policy := range map[int]structs.CheckRestart{1: {Limit: 1, IgnoreWarnings: true}, 2: {Limit: 0}} {
		inBubble(t, func(t *testing.T, a *alloc) {
			a.exitWith(code)
			a.put("main", web(script(func(c *structs.Check) { c.Restart = &policy })))
			a.pass(time.Hour)
			must.SliceEmpty(t, a.seen().restarts)
		})
	}
}

func TestAGroupIsRestartedOnceForAllItsChecks(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		check := script(func(c *structs.Check) { c.Restart = &structs.CheckRestart{Limit: 1} })
		a.exitWith(2)
		a.put("", web(check, check))
		a.pass(restartPatience)
		must.Len(t, 1, a.seen().restarts)
		must.StrHasPrefix(t, ": check", a.seen().restarts[0])
		a.pass(2 * interval)
		must.Len(t, 2, a.seen().restarts, must.Sprint("a restart that never came is asked for again"))
	})
}

func TestAGroupsCheckRunsInAndRestartsTheTaskThatItNames(t *testing.T) {
	inBubble(t, func(t *testing.T, a *alloc) {
		spec := web(script(func(c *structs.Check) { c.Args, c.Restart = []string{"${X}", "a b"}, &structs.CheckRestart{Limit: 1} }))
		spec.Services[0].Task = "db"
		a.put("", spec)
		a.next(2)
		must.Eq(t, "db", a.seen().runs[0].task)
		must.Eq(t, []string{"probe", "x", "a b"}, a.seen().runs[0].args)
		must.StrHasPrefix(t, "db: ", a.seen().restarts[0])
	})
}

func TestScriptsAreBounded(t *testing.T) {
	for want, exec := range map[string]func(context.Context, io.Writer) (int, error){
		"timed out after 1s\nhalf": func(ctx context.Context, out io.Writer) (int, error) {
			fmt.Fprint(out, "half")
			<-ctx.Done()
			return 0, nil
		},
		"the task is not running": func(context.Context, io.Writer) (int, error) { return 0, errors.New("the task is not running") },
		"x" + strings.Repeat("é", maxOutput/2-1) + "\uFFFD": func(_ context.Context, out io.Writer) (int, error) {
			_, err := fmt.Fprint(out, "x", strings.Repeat("é", maxOutput))
			return 3, err
		},
	} {
		inBubble(t, func(t *testing.T, a *alloc) {
			a.cfg.Exec = func(ctx context.Context, _ string, _ structs.Command, s structs.Streams) (int, error) {
				return exec(ctx, s.Stderr)
			}
			a.put("main", web(script(nil)))
			a.pass(2 * interval)
			must.Eq(t, failing, a.status())
			must.Eq(t, want, a.Results()[0].Output)
			must.StrNotContains(t, a.Failing(), "half")
		})
	}
}
