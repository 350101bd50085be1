//go:build unix

package runner

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/agent/internal/fallback"
	"github.com/drover-sched/drover/internal/atomicfile"
	"github.com/drover-sched/drover/structs"
)

// node is a harness that follows each allocation from runner to runner.
type node struct {
	*harness
	cfg Config

	mu      sync.Mutex
	runners map[string]*Runner
}

// newNode has a checker that calls ready whatever version has said "ready-N".
func newNode(t *testing.T) *node {
	n := &node{harness: newHarness(t), runners: map[string]*Runner{}}
	n.cfg = n.config()
	n.cfg.ProbeEvery = 2 * time.Millisecond
	n.cfg.Readiness = func(_ context.Context, r Revision) fallback.Readiness {
		ready := n.times("ready-"+strconv.FormatUint(r.Alloc.Job.Version, 10)) > 0
		return fallback.Readiness{Ready: ready, Reason: "Cold", Message: "the cache is cold"}
	}
	n.cfg.Replace = func(old *Runner, successor func() *Runner) bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		if next := successor(); next != nil {
			n.runners[old.dir.ID()] = n.adopt(next, nil)
		}
		return true
	}
	return n
}

func (n *node) runner(id string) *Runner {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.runners[id]
}

func (n *node) report(id string) structs.AllocReport { return latest(n.runner(id)) }

// versionOf has an hour to be ready.
func versionOf(version uint64, tasks ...*structs.Task) *structs.Allocation {
	alloc := allocOf("alloc-"+strconv.FormatUint(version, 10), structs.JobTypeService, tasks...)
	alloc.Job.Version, alloc.DeploymentID = version, "deployment"
	group := alloc.Job.Groups[0]
	group.Fallback, group.Update.MinHealthyTime = &structs.FallbackPolicy{ReadyWithin: time.Hour}, 0
	alloc.Fallback = &structs.Fallback{FallbackStatus: structs.FallbackStatus{Verdict: structs.FallbackProbing}}
	return alloc
}

func named(name string, task *structs.Task) *structs.Task {
	task.Name = name
	return task
}

// roll places an allocation, as an update of any that are named, latest first.
func (n *node) roll(alloc *structs.Allocation, previous ...string) *Runner {
	n.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	var line []*Runner
	for _, id := range previous {
		n.runners[id].Stop()
		line = append(line, n.runners[id])
		alloc.Previous, alloc.Fallback.Reserved = previous[0], true
	}
	dir, err := n.store.Dir(alloc.ID)
	must.NoError(n, err)
	n.runners[alloc.ID] = n.adopt(Start(n.cfg, alloc, dir, Queue{After: line, Previous: line}))
	return n.runners[alloc.ID]
}

// prove runs version 1 until it is ready.
func (n *node) prove(alloc *structs.Allocation) *Runner {
	n.Helper()
	r := n.roll(alloc)
	n.hear("one-up")
	n.say("ready-1")
	n.verdict(alloc.ID, structs.FallbackReady)
	return r
}

func one() *structs.Allocation { return versionOf(1, named("main", daemon("one"))) }
func two() *structs.Allocation { return versionOf(2, named("main", daemon("two"))) }

func (n *node) verdict(id string, want structs.FallbackVerdict) structs.AllocReport {
	n.Helper()
	var report structs.AllocReport
	n.until(func() bool { report = n.report(id); return report.Fallback != nil && report.Fallback.Verdict == want })
	must.NoError(n, report.Validate())
	return report
}

func (n *node) reason(id, want string) {
	n.Helper()
	n.until(func() bool { status := n.report(id).Fallback; return status != nil && status.Reason == want })
}

// runOutOfTime stands in for an hour's wait.
func runOutOfTime(r *Runner) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fallback.Deadline = time.Now()
}

func (n *node) restartAgent() *Runner {
	const id = "alloc-2" // the update
	n.Helper()
	old := n.runner(id)
	n.leave(old)
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.adopt(Resume(n.cfg, old.dir))
	r.GoOnAlone()
	n.runners[id] = r
	return r
}

// inPlace returns the allocation's next version.
func inPlace(alloc *structs.Allocation, edit func(*structs.Group)) *structs.Allocation {
	next := *alloc
	next.Job = alloc.Job.Copy()
	next.Job.Version++
	edit(next.Job.Groups[0])
	return &next
}

func changePolicy(g *structs.Group) { g.Update.Stagger++ }

func TestVersionThatIsNotReadyInTimeMakesWayForTheGoodOne(t *testing.T) {
	n := newNode(t)
	n.prove(one())
	failed := n.roll(versionOf(2, named("main", daemon("two")), daemon("extra")), "alloc-1")
	n.hear("two-up", "extra-up")
	n.reason("alloc-2", "Cold")
	must.Eq(t, structs.HealthUnset, latest(failed).Health)
	runOutOfTime(failed)

	report := n.verdict("alloc-2", structs.FallbackRestored)
	must.Eq(t, structs.FallbackStatus{
		Verdict: structs.FallbackRestored, RunningVersion: 1, FailedVersion: 2, Reason: "Cold", Message: "the cache is cold",
	}, *report.Fallback)
	must.Eq(t, structs.ClientRunning, report.Status)
	must.Eq(t, structs.Unhealthy, report.Health)
	must.Eq(t, 2, *report.JobVersion)
	must.MapLen(t, 1, report.Tasks)
	must.StrContains(t, story(report), "Fallback: Restoring version 1, as version 2 was not ready: the cache is cold")
	n.until(func() bool { return n.times("one-up") == 2 })
	must.Eq(t, "one-up", n.said()[len(n.said())-1])
	must.SliceContainsSubset(t, n.said(), []string{"two-down", "extra-down"})
	_, wanted := failed.Report()
	must.False(t, wanted)

	restored := n.runner("alloc-2")
	must.NotNil(t, restored.TaskSpec("extra")) // for its logs
	n.until(func() bool { return restored.Restart("main") == nil })
	n.until(func() bool { return n.times("one-up") == 3 })
}

func TestVersionThatEndsSoonerIsNotWaitedFor(t *testing.T) {
	unknownDriver := script("main", "")
	unknownDriver.Driver = "nonesuch"
	leader := hooked(script("main", "exit 0"), structs.HookPrestart, false)
	leader.Leader = true
	for name, c := range map[string]struct {
		task            *structs.Task
		reason, message string
	}{
		"exits":     {script("main", "exit 3"), "TaskFailed", `task "main" failed: Exit Code: 3`},
		"invalid":   {unknownDriver, "TaskFailed", "has no driver"},
		"completes": {leader, "TasksEnded", "Leader"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			n.prove(one())
			n.roll(versionOf(2, c.task, hooked(script("after", "say after"), structs.HookPoststop, false)), "alloc-1")
			status := n.verdict("alloc-2", structs.FallbackRestored).Fallback
			must.Eq(t, c.reason, status.Reason)
			must.StrContains(t, status.Message, c.message)
			n.until(func() bool { return n.times("one-up") == 2 })
		})
	}
}

func TestReadyIsOnDiskBeforeItIsReportedOrHealthy(t *testing.T) {
	n := newNode(t)
	n.prove(one())
	r := n.roll(two(), "alloc-1")
	n.hear("two-up")
	n.reason("alloc-2", "Cold")
	n.until(func() bool { // A folder in the record's place fails every save.
		_ = os.Remove(r.dir.ProgressFile())
		return os.MkdirAll(filepath.Join(r.dir.ProgressFile(), "x"), 0o700) == nil
	})
	n.say("ready-2")
	n.until(func() bool { return r.trial().Verdict == structs.FallbackReady })
	must.Nil(t, latest(r).Fallback)
	must.Eq(t, structs.HealthUnset, latest(r).Health)

	n.until(func() bool { return os.RemoveAll(r.dir.ProgressFile()) == nil })
	must.Eq(t, structs.Healthy, n.verdict("alloc-2", structs.FallbackReady).Health)
	n.until(func() bool { _, err := os.Stat(r.dir.GoodVersionFile()); return err != nil })
	must.Eq(t, structs.FallbackReady, latest(n.restartAgent()).Fallback.Verdict)
}

func TestWithNoGoodVersionItStaysAndMayYetBeReady(t *testing.T) {
	for name, c := range map[string]struct {
		place   func(*node) *Runner
		message string
	}{
		"first": {func(n *node) *Runner { return n.roll(two()) }, "no good version"},
		"never worked": {func(n *node) *Runner {
			n.roll(one())
			n.hear("one-up")
			return n.roll(two(), "alloc-1")
		}, "no good version"},
		"port not held": {func(n *node) *Runner {
			old := one()
			old.Claims = &structs.Claims{Ports: []structs.PortClaim{{Label: "http", IP: "127.0.0.1", Port: 80}}}
			n.prove(old)
			return n.roll(two(), "alloc-1")
		}, "its port 80 on 127.0.0.1 is not reserved"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			r := c.place(n)
			n.hear("two-up")
			runOutOfTime(r)
			report := n.verdict("alloc-2", structs.FallbackStranded)
			must.StrContains(t, report.Fallback.Message, c.message)
			must.Eq(t, structs.Unhealthy, report.Health)
			n.say("ready-2")
			must.Eq(t, structs.FallbackStatus{Verdict: structs.FallbackReady, RunningVersion: 2}, *n.verdict("alloc-2", structs.FallbackReady).Fallback)
			must.Zero(t, n.times("two-down"))
		})
	}
}

func TestStrandedVersionFailsAsItsRestartPolicySays(t *testing.T) {
	n := newNode(t)
	report := n.outcome(n.roll(versionOf(2, script("main", "exit 1"))), structs.ClientFailed)
	must.Eq(t, structs.FallbackStranded, report.Fallback.Verdict)
}

func TestGoodVersionPassesAlongAndOutlivesItsFolders(t *testing.T) {
	n := newNode(t)
	var fetches atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fetches.Add(1)
		_, _ = w.Write([]byte("fetched"))
	}))
	defer web.Close()
	var down atomic.Bool
	n.cfg.Lookup = func(ctx context.Context, _ structs.Lookup, wait structs.Wait) (structs.Found, uint64, error) {
		if wait.After > 0 || down.Load() {
			<-ctx.Done()
		}
		return structs.Found{Variable: &structs.Variable{Items: map[string]string{"word": "secret"}}}, 1, ctx.Err()
	}
	n.cfg.Token = func(_ context.Context, task structs.TaskRef) (string, error) {
		if down.Load() {
			return "", errors.New("no server")
		}
		return "token-" + task.AllocID, nil
	}
	task := script("main", `say "$(cat local/file)-$WORD-$(test $DIR = $NOMAD_TASK_DIR && echo here)-$(ls secrets)"; say one-up; hear never`)
	task.Artifacts = []structs.Artifact{{Source: web.URL + "/file", Destination: "local/"}}
	task.Templates = []structs.Template{{
		Destination: "secrets/env", Env: true, Perms: "0600",
		Data: `WORD={{ with nomadVar "x" }}{{ .word }}{{ end }}` + "\n" + `DIR={{ env "NOMAD_TASK_DIR" }}`,
	}}
	task.Restart.RenderTemplates, task.Identity.Env = true, true
	old := versionOf(1, task)
	old.Job.Groups[0].Fallback, old.Fallback = nil, nil // Healthy is proof enough.
	first := n.roll(old)
	n.hear("one-up")
	n.until(func() bool { return latest(first).Health == structs.Healthy })
	down.Store(true)

	broken := func(version uint64, previous *Runner) *Runner {
		word := "up-" + strconv.FormatUint(version, 10)
		r := n.roll(versionOf(version, script("main", "touch secrets/theirs; say "+word+"; hear never")), previous.dir.ID())
		n.hear(word)
		must.NoError(t, previous.dir.Remove())
		return r
	}
	superseded := broken(2, first)
	runOutOfTime(broken(3, superseded))
	n.until(func() bool { return n.times("one-up") == 2 })
	runOutOfTime(broken(4, n.runner("alloc-3")))
	n.until(func() bool { return n.times("one-up") == 3 })

	must.Eq(t, 3, n.times("fetched-secret-here-env"), must.Sprint(n.said()))
	must.Eq(t, 1, fetches.Load())
	must.Eq(t, 1, n.report("alloc-4").Fallback.RunningVersion)
	dir := n.runner("alloc-4").dir
	must.FileMode(t, filepath.Join(dir.Task("main").Secrets, "env"), 0o600)
	must.DirMode(t, dir.Task("main").Secrets, os.ModeDir|0o700)
	must.DirNotExists(t, dir.GoodFilesDir())
}

func TestARestoredTaskWithNoNamesakeHasItsTokenWithNoServer(t *testing.T) {
	n := newNode(t)
	var down atomic.Bool
	n.cfg.Token = func(_ context.Context, task structs.TaskRef) (string, error) {
		if down.Load() {
			return "", errors.New("no server")
		}
		return task.AllocID + "-" + task.Task, nil
	}
	task := script("main", `say "has-$NOMAD_TOKEN"; say one-up; hear never`)
	task.Identity.Env = true
	n.prove(versionOf(1, task))
	update := n.roll(versionOf(2, named("renamed", daemon("two"))), "alloc-1")
	n.hear("two-up")
	n.until(func() bool { return len(update.trial().GoodTokens) == 1 })
	down.Store(true)
	runOutOfTime(update)
	n.hear("has-alloc-2-main")
}

func TestStickyDiskComesBackWithTheGoodVersion(t *testing.T) {
	for _, alsoSticky := range []bool{true, false} {
		t.Run(strconv.FormatBool(alsoSticky), func(t *testing.T) {
			n := newNode(t)
			old := versionOf(1, script("main", `echo -n 1 >>local/data; say "has-$(cat local/data)"; say one-up; hear never`))
			next := versionOf(2, script("main", "echo -n 2 >>local/data; exit 1"))
			old.Job.Groups[0].Disk.Sticky, next.Job.Groups[0].Disk.Sticky = true, alsoSticky
			n.prove(old)
			n.roll(next, "alloc-1")
			n.hear(map[bool]string{true: "has-121", false: "has-11"}[alsoSticky])
		})
	}
}

func TestDeadlineAndVerdictOutlastTheAgent(t *testing.T) {
	n := newNode(t)
	first := n.prove(one())
	update := versionOf(2, script("main", `trap 'say two-told; hear go; exit 0' TERM; say two-up; hear never`))
	deadline := n.roll(update, "alloc-1")
	n.hear("two-up")
	must.NoError(t, first.dir.Remove())

	probing := n.restartAgent()
	must.True(t, probing.trial().Deadline.Equal(deadline.trial().Deadline))
	n.awaitEvent(probing, eventReattached)
	runOutOfTime(probing)
	n.hear("two-told")
	must.Eq(t, structs.ClientRunning, n.restartAgent().Status()) // while the failed version stops
	n.say("go")
	n.until(func() bool { return n.times("one-up") == 2 })

	restored := n.restartAgent()
	n.until(restored.tasks[0].isRunning)
	restored.Update(inPlace(update, changePolicy))
	report := latest(restored)
	must.Eq(t, structs.FallbackRestored, report.Fallback.Verdict)
	must.Eq(t, 3, *report.JobVersion)
	must.Eq(t, structs.TaskRunning, report.Tasks["main"].Phase)
	must.NoError(t, restored.Restart(""))
	n.until(func() bool { return n.times("one-up") == 3 })
	must.Eq(t, 1, n.times("two-up"))
}

func TestAgentMayDieOnEitherSideOfTheHandover(t *testing.T) {
	for name, handedOver := range map[string]bool{"before": false, "after": true} {
		t.Run(name, func(t *testing.T) {
			n := newNode(t)
			old := versionOf(1, script("main", "say $(cat local/word); say one-up; hear never"))
			old.Job.Groups[0].Tasks[0].Templates = []structs.Template{{Destination: "local/word", Data: "{{ uuidv4 }}"}}
			n.prove(old)
			replace, dead := n.cfg.Replace, make(chan *Runner, 1)
			n.cfg.Replace = func(r *Runner, successor func() *Runner) bool {
				if handedOver {
					r.mu.Lock()
					r.cleared = newEvent() // so that the successor starts nothing, however far it gets
					r.mu.Unlock()
					r = successor()
				}
				r.Leave()
				dead <- r
				return handedOver
			}
			n.roll(versionOf(2, script("main", "say two-up; exit 1")), "alloc-1")
			n.runners["alloc-2"], n.cfg.Replace = <-dead, replace
			n.restartAgent()
			n.until(func() bool { return n.times("one-up") == 2 })
			word := n.said()[0] // which a fresh rendering would not repeat
			must.Eq(t, []string{word, "one-up", "ready-1", "two-up", word, "one-up"}, n.said())
		})
	}
}

func TestVersionThatGotReadyWithNoAgentThereIsSpared(t *testing.T) {
	n := newNode(t)
	n.prove(one())
	r := n.roll(two(), "alloc-1")
	n.hear("two-up")
	n.leave(r)
	editRecord(t, r.dir, func(past *record) { past.Trial.Deadline = time.Now().Add(-time.Hour) })
	n.say("ready-2")
	n.restartAgent()
	n.verdict("alloc-2", structs.FallbackReady)
	must.Zero(t, n.times("two-down"))
}

func editRecord(t *testing.T, dir allocdir.Dir, edit func(*record)) {
	var past record
	must.NoError(t, atomicfile.Load(dir.ProgressFile(), &past))
	edit(&past)
	must.NoError(t, atomicfile.Save(dir.ProgressFile(), past))
}

// holdProbes has each probe of a version after the first wait for the test's answer.
func (n *node) holdProbes() (asked chan chan<- bool) {
	asked = make(chan chan<- bool)
	usual := n.cfg.Readiness
	n.cfg.Readiness = func(ctx context.Context, r Revision) fallback.Readiness {
		if r.Alloc.Job.Version == 1 {
			return usual(ctx, r)
		}
		answer := make(chan bool, 1)
		select {
		case asked <- answer:
			return fallback.Readiness{Ready: <-answer}
		case <-ctx.Done():
			return fallback.Readiness{}
		}
	}
	return asked
}

func TestLateAnswerIsNotTakenForANewerVersion(t *testing.T) {
	n := newNode(t)
	asked := n.holdProbes()
	n.prove(one())
	update := two()
	r := n.roll(update, "alloc-1")
	late, deadline := <-asked, r.trial().Deadline

	scaled := inPlace(update, func(g *structs.Group) { g.Count++ })
	r.Update(scaled)
	must.Eq(t, deadline, r.trial().Deadline)
	r.Update(inPlace(scaled, changePolicy))
	must.True(t, r.trial().Deadline.After(deadline))

	late <- true
	fresh := <-asked // so the late one has been heard
	must.Eq(t, structs.FallbackProbing, r.trial().Verdict)
	fresh <- true
	must.Eq(t, 4, n.verdict("alloc-2", structs.FallbackReady).Fallback.RunningVersion)
}

func TestRemovingTheBlockInPlaceCallsOffTheDeadline(t *testing.T) {
	n := newNode(t)
	n.prove(one())
	update := two()
	r := n.roll(update, "alloc-1")
	n.hear("two-up")
	r.Update(inPlace(update, func(g *structs.Group) { g.Fallback = nil }))
	runOutOfTime(r)
	r.enforceDeadline(time.Time{})
	n.say("ready-3")
	must.Eq(t, 3, n.verdict("alloc-2", structs.FallbackReady).Fallback.RunningVersion)
}

func TestLateAnswerDoesNotProveASupersededVersion(t *testing.T) {
	n := newNode(t)
	n.prove(one())
	r := n.roll(versionOf(2, script("main", `trap 'say two-told; hear go; exit 0' TERM; say two-up; hear never`)), "alloc-1")
	n.hear("two-up")
	n.reason("alloc-2", "Cold")
	r.mu.Lock()
	about := r.subject()
	r.mu.Unlock()
	n.roll(versionOf(3, script("main", "exit 1")), "alloc-2")
	r.heed(about, fallback.Readiness{Ready: true})
	runOutOfTime(r)
	r.enforceDeadline(time.Time{})
	n.say("go")
	must.Eq(t, structs.FallbackProbing, n.outcome(r, structs.ClientComplete).Fallback.Verdict)
	must.Eq(t, 1, n.verdict("alloc-3", structs.FallbackRestored).Fallback.RunningVersion)
}

func TestStopOvertakesAFallbackUntilItsLastMoment(t *testing.T) {
	n := newNode(t)
	replace := n.cfg.Replace
	n.cfg.Replace = func(old *Runner, successor func() *Runner) bool {
		old.Stop()
		return replace(old, successor)
	}
	n.prove(one())
	r := n.roll(versionOf(2, script("main", "exit 1")), "alloc-1")
	n.outcome(r, structs.ClientFailed)
	must.EqOp(t, r, n.runner("alloc-2"))
	must.Eq(t, 1, n.times("one-up"))
}

func TestCheckerThatHangsOrPanicsIsANo(t *testing.T) {
	for reason, misbehave := range map[string]func(*testing.T){
		"CheckerSilent":   func(t *testing.T) { <-t.Context().Done() },
		"CheckerPanicked": func(*testing.T) { panic(strings.Repeat("x", 1<<16)) },
	} {
		t.Run(reason, func(t *testing.T) {
			n := newNode(t)
			n.prove(one())
			n.cfg.Readiness = func(context.Context, Revision) fallback.Readiness {
				misbehave(t)
				return fallback.Readiness{Ready: true}
			}
			r := n.roll(two(), "alloc-1")
			n.reason("alloc-2", reason)
			runOutOfTime(r)
			must.Eq(t, reason, n.verdict("alloc-2", structs.FallbackRestored).Fallback.Reason)
		})
	}
}

func TestDefaultReadiness(t *testing.T) {
	t.Run("checks", func(t *testing.T) {
		n := newNode(t)
		n.cfg.Readiness = nil
		alloc := two()
		alloc.Job.Groups[0].Tasks[0].Services = []structs.Service{{Name: "web", Checks: []structs.Check{{
			Name: "well", Type: "script", Command: "sh", Args: []string{"-c", "grep -qx well $JOURNAL || exit 2"},
			Interval: 5 * time.Millisecond, Timeout: time.Minute, InitialStatus: "passing",
		}}}}
		n.roll(alloc)
		n.reason(alloc.ID, "ChecksFailing")
		n.say("well")
		n.verdict(alloc.ID, structs.FallbackReady)
	})
	t.Run("no checks", func(t *testing.T) {
		n := newNode(t)
		n.cfg.Readiness = nil
		alloc := two()
		alloc.Job.Groups[0].Update.MinHealthyTime = time.Hour
		r := n.roll(alloc)
		n.reason(alloc.ID, "TasksUnsteady")
		r.Update(inPlace(alloc, func(g *structs.Group) { g.Update.MinHealthyTime = time.Millisecond }))
		n.verdict(alloc.ID, structs.FallbackReady)
		must.False(t, slices.Contains(eventTypes(latest(r), "main"), eventFallback))
	})
}
