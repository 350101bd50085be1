//go:build unix

package appdriver_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client/appdriver"
	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func TestAWaitNamesWhatCannotBePlaced(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"", `type = "system"`, `type = "batch"`} {
		t.Run(kind, func(t *testing.T) {
			w := withApps(t, oneJob(kind, "constraint {\nattribute = \"${node.unique.name}\"\nvalue = \"n2\"\n}", forever), "n1")
			app := w.schedule("a")
			err := w.notRunning(app, "1 node ruled out by: ${node.unique.name} = n2")
			must.Eq(t, [3]string{"WaitForRunning", "app", "a"}, [3]string{err.Op, err.App, err.Instance})
			placement := w.obstacle(err, diagnosis.KindPlacement)
			must.Eq(t, "web/g", placement.Job+"/"+placement.Group)
			if kind == "" {
				must.StrContains(t, w.obstacle(err, diagnosis.KindEvaluation).Message, "is blocked: "+structs.DescBlockedEvalFailedPlacements)
			}
			w.startNode("n2")
			w.running(app)
		})
	}
}

func TestAWaitNamesAFailingTask(t *testing.T) {
	t.Parallel()
	const slowToJudge = "update { min_healthy_time = \"1m\" }\n"
	t.Run("restarting", func(t *testing.T) {
		w := withApps(t, oneJob("", slowToJudge+`restart { delay = "5m" }`, "exit 3"), "n1")
		task := w.obstacle(w.notRunning(w.schedule("a"), "last event: Restarting"), diagnosis.KindTask)
		must.Eq(t, "t on n1", task.Task+" on "+task.Node)
		must.StrContains(t, task.Message, "before that: Terminated: Exit Code: 3")
	})
	t.Run("to be rescheduled", func(t *testing.T) {
		w := withApps(t, oneJob(`type = "batch"`, "restart { attempts = 0 }\nreschedule { delay = \"1h\" }", "exit 3"), "n1")
		job := w.schedule("a").Jobs()[0]
		err := w.stuck(func(ctx context.Context) error {
			_, err := diagnose.Await(ctx, diagnose.Judge(w.server, job, diagnose.Complete))
			return &appdriver.Error{Err: err}
		}, structs.DescReschedulingFollowupEval)
		must.StrContains(t, w.obstacle(err, diagnosis.KindTask).Message, "has failed")
	})
	t.Run("for good", func(t *testing.T) {
		const once = "update {\nmin_healthy_time = \"1m\"\nprogress_deadline = 0\n}\nrestart { attempts = 0 }"
		w := withApps(t, oneJob("", once, "exit 3"), "n1")
		err := w.failure(w.WaitForRunning(w.ctx, w.schedule("a")), structs.ErrConflict, "waiting will not help", "Exit Code: 3")
		must.StrContains(t, w.obstacle(err, diagnosis.KindDeployment).Message, "Failed due to unhealthy allocations")
	})
}

func TestAWaitNamesADeploymentThatAwaitsPromotion(t *testing.T) {
	w := withApps(t, oneJob("", "update {\ncanary = 1\nmin_healthy_time = \"1ms\"\n}", forever), "n1")
	app := w.schedule("a")
	w.running(app)
	next := read(w.server.Job(w.ctx, app.Jobs()[0], structs.Wait{})).Copy()
	next.Groups[0].Tasks[0].Env = map[string]string{"RELEASE": "2"}
	ok(w.server.SubmitJob(w.ctx, next, structs.SubmitOptions{}))
	must.ErrorContains(t, w.notRunning(app, `of version 1 awaits promotion: the canaries of "g" are healthy`), "still runs version 0")

	ok(w.server.PromoteDeployment(w.ctx, read(w.server.JobDeployments(w.ctx, next.Key(), structs.Wait{}))[1].ID, structs.PromoteOptions{}))
	w.running(app)
	allocs := read(w.server.JobAllocations(w.ctx, next.Key(), structs.Wait{}))
	must.True(t, allocs[0].Finished() && allocs[1].Available())
}

func TestWaitForDestroyNamesWhatHasYetToExit(t *testing.T) {
	w := withApps(t, oneJob("", "", forever))
	auth := w.silentNode()
	app := w.schedule("a")
	destroyed := func(ctx context.Context) error { return w.WaitForDestroy(ctx, app) }
	_ = w.stuck(destroyed, `job "web" has not been stopped`)
	alloc := w.obstacle(w.notRunning(app, "has yet to be started by its node"), diagnosis.KindAllocation).AllocID
	must.NoError(t, w.Destroy(w.ctx, app))
	_ = w.stuck(destroyed, "on node n1 has yet to exit")
	must.StrContains(t, ok(w.Describe(w.ctx, app)).String(), `Job "web" in namespace "app--a" was purged`)
	ok(w.server.ReportAllocations(w.ctx, auth, []structs.AllocReport{{ID: alloc, Status: structs.ClientComplete}}))
	must.NoError(t, destroyed(w.ctx))
}

// silentNode is n1, which does only what a test does in its name.
func (w *world) silentNode() structs.NodeAuth {
	auth := testutil.Auth("n1")
	ok(w.server.RegisterNode(w.ctx, auth, structs.NodeSpec{
		Name: "n1", Capacity: structs.Size{CPU: 100_000, MemoryMB: 100_000, DiskMB: 100_000},
		Drivers: map[string]structs.DriverStatus{"raw_exec": {Detected: true, Healthy: true}},
	}))
	ok(w.server.Heartbeat(w.ctx, auth))
	return auth
}

// inVirtualTime lets hours pass, for a server with a silent node.
func inVirtualTime(t *testing.T, apps files, test func(w *world, cluster *watched, auth structs.NodeAuth)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := ok(server.New(server.Config{MinHeartbeatTTL: time.Hour}))
		defer s.Close()
		w, cluster := &world{T: t, ctx: t.Context(), server: s}, &watched{Cluster: s}
		w.drive(cluster, folderOf(t, apps))
		test(w, cluster, w.silentNode())
	})
}

func (w *world) withinAMinute() context.Context {
	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	w.Cleanup(cancel)
	return ctx
}

func (w *world) report(auth structs.NodeAuth, job structs.JobKey, report structs.AllocReport) {
	synctest.Wait()
	report.ID = read(w.server.JobAllocations(w.ctx, job, structs.Wait{}))[0].ID
	ok(w.server.ReportAllocations(w.ctx, auth, []structs.AllocReport{report}))
}

var healthy = structs.AllocReport{Status: structs.ClientRunning, Health: structs.Healthy}

func TestAWaitBlocksAndWakesForAnyJob(t *testing.T) {
	apps := files{"app/a.nomad": jobFile("a", "", "", forever), "app/b.nomad": jobFile("b", "", "", forever)}
	inVirtualTime(t, apps, func(w *world, cluster *watched, auth structs.NodeAuth) {
		app, done := w.schedule("x"), make(chan error, 1)
		w.report(auth, app.Jobs()[0], healthy)
		cluster.outages.Store(3)
		go func() { done <- w.WaitForRunning(w.ctx, app) }()
		time.Sleep(time.Second) // in which the outage ends
		asked := cluster.looks.Load()
		time.Sleep(4 * time.Minute)
		must.Eq(w, asked, cluster.looks.Load())

		// The first job was running, and must be so again before the wait is over.
		w.report(auth, app.Jobs()[0], structs.AllocReport{Status: structs.ClientRunning, Tasks: map[string]structs.TaskState{"t": {Phase: structs.TaskPending, Restarts: 1}}})
		w.report(auth, app.Jobs()[1], healthy)
		synctest.Wait()
		must.Eq(w, 0, len(done))
		w.report(auth, app.Jobs()[0], structs.AllocReport{Status: structs.ClientRunning, Tasks: map[string]structs.TaskState{"t": {Phase: structs.TaskRunning}}})
		synctest.Wait()
		must.Eq(w, 1, len(done))
		must.NoError(w, <-done)

		cluster.outages.Store(1000)
		w.mustFail(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded, "the cluster does not answer: no leader")
	})
}

func TestAWaitNamesWhatIsUnhealthy(t *testing.T) {
	inVirtualTime(t, oneJob("", "update { max_parallel = 0 }", forever), func(w *world, _ *watched, auth structs.NodeAuth) {
		app := w.schedule("a")
		says := func(report structs.AllocReport, words string) {
			report.Status = structs.ClientRunning
			w.report(auth, app.Jobs()[0], report)
			w.mustFail(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded, words)
		}
		says(structs.AllocReport{}, "has yet to prove healthy")
		says(structs.AllocReport{Endpoints: []structs.Endpoint{{Name: "web", Checks: []structs.CheckState{{Name: "page", Status: structs.CheckFailing}}}}},
			`check "page" of service "web" has the status failure`)
		says(structs.AllocReport{Health: structs.Unhealthy, Tasks: map[string]structs.TaskState{
			"t": {Phase: structs.TaskRunning, Events: []structs.TaskEvent{{Type: "Alloc Unhealthy", Message: "too\nslow"}}},
		}}, `is unhealthy; last event: Alloc Unhealthy: too\u000aslow`)
	})
}

func TestAWaitNamesAVersionThatFellBack(t *testing.T) {
	inVirtualTime(t, oneJob("", "fallback {}", forever), func(w *world, _ *watched, auth structs.NodeAuth) {
		app := w.schedule("a")
		w.report(auth, app.Jobs()[0], structs.AllocReport{Status: structs.ClientRunning, Fallback: &structs.FallbackStatus{
			Verdict: structs.FallbackRestored, RunningVersion: 3, FailedVersion: 4, Reason: "ChecksFailing", Message: "no page",
		}})
		must.ErrorContains(w, w.WaitForRunning(w.withinAMinute(), app), "fell back to version 3, as version 4 was not ready: ChecksFailing (no page)")
	})
}

func TestWaitsNameANodeThatIsDown(t *testing.T) {
	apps := files{"db/db.nomad": jobFile("db", "", volumeBlock("data", ""), forever), "db/data.volume.hcl": `name = "data"`}
	inVirtualTime(t, apps, func(w *world, _ *watched, auth structs.NodeAuth) {
		app := w.schedule("a")
		pending := w.failure(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded)
		must.StrContains(w, w.obstacle(pending, diagnosis.KindVolume).Message, "is pending")
		volume := ok(w.GetVolumes(w.ctx, app))[0]
		ok(w.server.ReportVolume(w.ctx, auth, structs.VolumeReport{ID: volume.ID, RequestIndex: volume.RequestIndex, Path: "/data"}))
		w.report(auth, app.Jobs()[0], healthy)
		w.running(app)
		must.NoError(w, w.IsNodeReady(w.ctx, "n1"))
		w.mustFail(w.WaitForNode(w.withinAMinute(), "n1", structs.NodeDown), context.DeadlineExceeded, "node n1 is ready, not down")

		must.NoError(w, w.WaitForNode(w.ctx, "n1", structs.NodeDown))
		const blamed = `node n1 is down, and has volume "data"`
		w.mustFail(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded, "on node n1 was lost when its node went down", blamed)
		must.Eq(w, "n1", w.failure(w.InspectVolumes(w.ctx, app), structs.ErrConflict, "it is down").Node)
		_, err := w.SnapshotVolumes(w.withinAMinute(), app, "")
		w.mustFail(err, context.DeadlineExceeded, `of volume "data" is pending`, blamed)

		must.NoError(w, w.Destroy(w.ctx, app))
		w.mustFail(w.DeleteVolumes(w.withinAMinute(), app, appdriver.DeleteVolumesOptions{}), context.DeadlineExceeded, "is deleting", blamed)
		must.NoError(w, w.DeleteVolumes(w.ctx, app, appdriver.DeleteVolumesOptions{Force: true}))
		must.ErrorIs(w, second(w.server.DeleteNamespace(w.ctx, app.Namespace())), structs.ErrNotFound)
	})
}

func second[T any](_ T, err error) error { return err }

func TestAWaitNamesANodeThatIsDisconnected(t *testing.T) {
	inVirtualTime(t, oneJob("", `disconnect { lost_after = "24h" }`, forever), func(w *world, _ *watched, auth structs.NodeAuth) {
		app := w.schedule("a", "n1")
		w.report(auth, app.Jobs()[0], healthy)
		must.NoError(w, w.WaitForNode(w.ctx, "n1", structs.NodeDisconnected))
		w.mustFail(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded,
			"is unknown, as its node is disconnected", "node n1 is disconnected, and is one of those that the app was given")
	})
}

func TestALargeJobIsCutDownToWhatTellsMost(t *testing.T) {
	inVirtualTime(t, oneJob("", "count = 300\nupdate { max_parallel = 0 }\nreschedule { delay = \"1h\" }", forever), func(w *world, _ *watched, auth structs.NodeAuth) {
		app := w.schedule("a")
		w.report(auth, app.Jobs()[0], structs.AllocReport{Status: structs.ClientFailed, Tasks: map[string]structs.TaskState{"t": {Phase: structs.TaskDead, Failed: true}}})
		err := w.failure(w.WaitForRunning(w.withinAMinute(), app), context.DeadlineExceeded, "has 0 of 300 allocations running", "and 290 more allocations")
		failed := w.obstacle(err, diagnosis.KindTask).AllocID

		report := ok(w.Describe(w.ctx, app)).Jobs[0]
		must.Len(w, 50, report.Allocations)
		must.SliceContainsFunc(w, report.Allocations, failed, func(a diagnosis.Allocation, id string) bool { return a.ID == id })
		must.Len(w, 200, report.Events)
		must.StrContains(w, report.String(), "* 250 allocations, beyond the 50 that tell most")
		must.StrContains(w, report.String(), "* logs of web.g[0]") // as the node has no link
	})
}

// forgetful is a real cluster that has lost its events up to an index, as a busy one does.
type forgetful struct {
	appdriver.Cluster
	floor uint64
}

func (c forgetful) Events(ctx context.Context, filter structs.EventFilter, wait structs.Wait) ([]structs.Event, uint64, error) {
	if wait.After > 0 && wait.After < c.floor {
		return nil, 0, structs.ErrConflict
	}
	return c.Cluster.Events(ctx, filter, wait)
}

func TestABundleHasTheEventsThatAreStillKept(t *testing.T) {
	inVirtualTime(t, oneJob("", "", forever), func(w *world, _ *watched, auth structs.NodeAuth) {
		job := w.schedule("a").Jobs()[0]
		floor := read(w.server.Job(w.ctx, job, structs.Wait{})).CreateIndex
		w.report(auth, job, healthy)
		text := ok(diagnose.Describe(w.ctx, forgetful{w.server, floor}, job, 0)).String()
		must.StrNotContains(w, text, "JobRegistered")
		must.StrContains(w, text, "AllocationUpdated")
		must.StrContains(w, text, "as the server keeps only the latest")
	})
}
