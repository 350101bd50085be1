package services

import (
	"context"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

const interval = 10 * time.Second

var expand = strings.NewReplacer("${X}", "x", "${PORT}", "http").Replace

// alloc is a Set in a synctest bubble, whose script checks exit as the test says.
type alloc struct {
	*Set
	t *testing.T

	mu       sync.Mutex
	exitCode int
	ran      chan struct{}
	calls
}

// calls is what the Set has asked of its allocation.
type calls struct {
	runs     []run
	changes  int
	restarts []string
}

type run struct {
	task string
	args []string
	at   time.Time
}

func inBubble(t *testing.T, test func(*testing.T, *alloc)) {
	synctest.Test(t, func(t *testing.T) {
		a := &alloc{t: t, ran: make(chan struct{})}
		a.Set = New(Config{
			AllocID: "a1", NodeIP: "192.0.2.1", Exec: a.exec,
			Changed: func() { a.locked(func() { a.changes++ }) },
			Restart: func(task, reason string) { a.locked(func() { a.restarts = append(a.restarts, task+": "+reason) }) },
		})
		defer a.Close()
		test(t, a)
	})
}

func (a *alloc) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *alloc) exec(_ context.Context, task string, c structs.Command, _ structs.Streams) (code int, _ error) {
	a.locked(func() { code, a.runs = a.exitCode, append(a.runs, run{task, c.Args, time.Now()}) })
	select {
	case a.ran <- struct{}{}:
	default:
	}
	return code, nil
}

func (a *alloc) seen() (c calls) {
	a.locked(func() { c = a.calls })
	return c
}

func (a *alloc) exitWith(code int) { a.locked(func() { a.exitCode = code }) }

func script(edit func(*structs.Check)) structs.Check {
	c := structs.Check{Name: "alive", Type: "script", Command: "probe", Interval: interval, Timeout: time.Second, OnUpdate: "require_healthy"}
	if edit != nil {
		edit(&c)
	}
	return c
}

func web(checks ...structs.Check) Spec {
	return Spec{Expand: expand, Services: []structs.Service{{Name: "web", Checks: checks}}}
}

func (a *alloc) put(owner string, spec Spec) {
	a.t.Helper()
	must.NoError(a.t, a.Put(owner, spec))
	synctest.Wait()
}

func (a *alloc) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// next has the next run exit with a code, and returns the first check's status after it.
func (a *alloc) next(code int) structs.CheckStatus {
	a.exitWith(code)
	<-a.ran
	synctest.Wait()
	return a.status()
}

func (a *alloc) status() structs.CheckStatus { return a.Results()[0].Status }

func (a *alloc) healthy() bool {
	_, ok := a.Passing()
	return ok
}
