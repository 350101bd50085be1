//go:build unix

package appdriver_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/client"
	"github.com/drover-sched/drover/client/appdriver"
	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

type files = map[string]string

func TestNewRefusesABadFolder(t *testing.T) {
	t.Parallel()
	job := jobFile("web", "", "", forever)
	for want, folder := range map[string]files{
		"has no app":                         {"README.md": "", ".git/config": ""},
		`app "db": .*db has no job file`:     {"db/data.volume.hcl": `name = "data"`},
		`app "db": .*web.nomad.hcl:1`:        {"db/web.nomad.hcl": `job "web" { colour = 1 }`},
		"data.hcl is neither":                {"db/web.nomad": job, "db/data.hcl": `name = "data"`},
		"web.hcl is not named as an app":     {"web.hcl": job},
		"two apps of this key":               {"web.nomad.hcl": job, "web/web.nomad.hcl": job},
		`another file .* the job "web"`:      {"db/a.nomad": job, "db/b.nomad": job},
		`another file .* the volume "data"`:  {"db/a.nomad": job, "db/a.volume.hcl": `name = "data"`, "db/b.volume.json": `{"name": "data"}`},
		"remove id and snapshot_id":          {"db/a.nomad": job, "db/a.volume.hcl": "name = \"data\"\nid = \"x\""},
		`"my--app" is not an app's key; use`: {"my--app.nomad.hcl": job},
	} {
		_, err := appdriver.New(appdriver.Config{Cluster: client.New(client.Config{}), Dir: folderOf(t, folder)})
		must.ErrorIs(t, err, structs.ErrInvalid)
		must.RegexMatch(t, regexp.MustCompile(want), err.Error())
	}
}

func TestBadArgumentsChangeNothing(t *testing.T) {
	w := withApps(t, files{"shop.nomad.hcl": jobFile("web", "", "", forever)}, "n1", "twin", "twin")
	refused := func(instance string, options appdriver.ScheduleOptions, kind error, words string) *appdriver.Error {
		apps, err := w.Schedule(w.ctx, instance, options)
		must.SliceEmpty(t, apps)
		return w.failure(err, kind, words)
	}
	_ = refused("", appdriver.ScheduleOptions{}, structs.ErrInvalid, "is not an instance ID")
	_ = refused("a--b", appdriver.ScheduleOptions{}, structs.ErrInvalid, "is not an instance ID")
	_ = refused("a", appdriver.ScheduleOptions{AppKeys: []string{"shop", "shop"}}, structs.ErrInvalid, "listed twice")
	_ = refused("a", appdriver.ScheduleOptions{Nodes: []string{"twin"}}, structs.ErrInvalid, "2 nodes have this name")
	must.Eq(t, "shpo", refused("a", appdriver.ScheduleOptions{AppKeys: []string{"shop", "shpo"}}, structs.ErrNotFound, `did you mean "shop"`).App)
	must.EqError(t, refused("a", appdriver.ScheduleOptions{Nodes: []string{"n1", "n9"}}, structs.ErrNotFound, ""),
		`Schedule instance "a" node "n9": no node has this name or ID`)
	must.SliceEmpty(t, read(w.server.Jobs(w.ctx, structs.Wait{})))

	w.mustFail(w.Destroy(w.ctx, nil), structs.ErrInvalid, "not one that Schedule returned")
	w.mustFail(w.Destroy(w.ctx, new(appdriver.App)), structs.ErrInvalid, "not one that Schedule returned")
	w.mustFail(w.WaitForNode(w.ctx, "n1", "up"), structs.ErrInvalid, `"up" is not one of`)
}

func TestAPartialFailureCanBeClearedUp(t *testing.T) {
	w := withApps(t, files{
		"bad/1.nomad":         jobFile("first", "", "", forever),
		"bad/2.nomad":         jobFile("second", `node_pool = "nowhere"`, "", forever),
		"bad/data.volume.hcl": `name = "data"`,
		"good.nomad":          jobFile("web", "", "", forever),
	}, "n1")
	apps, err := w.Schedule(w.ctx, "a", appdriver.ScheduleOptions{})
	failure := w.failure(err, structs.ErrInvalid, `Schedule app "bad" instance "a": submitting job "second"`, "nowhere")
	must.Eq(t, "bad", failure.App)
	must.Len(t, 2, apps)
	bad, good := apps[0], apps[1]
	must.True(t, errors.Is(bad.Err(), failure))
	must.NoError(t, good.Err())
	w.running(good)
	w.mustFail(w.WaitForRunning(w.ctx, bad), structs.ErrConflict, `job "second" does not exist`)
	must.StrContains(t, ok(w.Describe(w.ctx, bad)).String(), `submitting job "second"`)
	must.Len(t, 1, ok(w.GetVolumes(w.ctx, bad)))

	w.remove(bad)
	w.remove(bad)
	must.Len(t, 1, read(w.server.Jobs(w.ctx, structs.Wait{})))
	must.SliceEmpty(t, read(w.server.Volumes(w.ctx, structs.VolumeFilter{}, structs.Wait{})))
}

func TestInstancesAreKeptApart(t *testing.T) {
	w := withApps(t, files{"db/db.nomad": jobFile("db", "", volumeBlock("data", ""), forever), "db/data.volume.hcl": `name = "data"`}, "n1")
	a, b := w.schedule("a"), w.schedule("b")
	w.running(a, b)
	ofA, ofB := ok(w.GetVolumes(w.ctx, a)), ok(w.GetVolumes(w.ctx, b))
	must.NotEq(t, ofA[0].Path, ofB[0].Path)
	must.NoError(t, os.WriteFile(filepath.Join(ofA[0].Path, "row"), []byte("kept"), 0o600))

	// One that comes second owns nothing, so clearing it up harms nothing.
	again, err := w.Schedule(w.ctx, "a", appdriver.ScheduleOptions{})
	w.mustFail(err, structs.ErrConflict, `namespace "db--a" already has the job "db"`)
	w.mustFail(w.DeleteTasks(w.ctx, again[0], appdriver.DeleteTasksOptions{}), structs.ErrConflict, "never scheduled")
	w.remove(again[0])
	w.mustFail(w.DeleteVolumes(w.ctx, a, appdriver.DeleteVolumesOptions{}), structs.ErrConflict, "destroy it first")
	w.remove(b)
	w.running(a)
	must.DirNotExists(t, ofB[0].Path)

	must.NoError(t, w.Destroy(w.ctx, a))
	must.NoError(t, w.WaitForDestroy(w.ctx, a))
	reborn := w.schedule("a")
	w.running(reborn)
	must.Eq(t, ofA, ok(w.GetVolumes(w.ctx, reborn)))
	must.FileContains(t, filepath.Join(ofA[0].Path, "row"), "kept")
}

func TestVolumesGoWhereTheirAllocationsCanRun(t *testing.T) {
	const picky = "count = 2\nconstraint {\nattribute = \"${node.unique.name}\"\noperator = \"!=\"\nvalue = \"n1\"\n}\n"
	w := withApps(t, files{
		"db/db.nomad":          jobFile("db", "", picky+volumeBlock("rows", "per_alloc = true")+volumeBlock("wal", "per_alloc = true"), forever),
		"db/probe.nomad":       jobFile("probe", `type = "system"`, volumeBlock("spool", ""), forever),
		"db/web.nomad":         jobFile("web", "", "", forever),
		"db/rows.volume.hcl":   `name = "rows"`,
		"db/wal.volume.hcl":    `name = "wal"`,
		"db/spool.volume.json": `{"name": "spool"}`,
	}, "n1", "n2", "n3", "n4")
	app, web := w.schedule("a", "n1", "n2", "n3"), appdriver.Group{Job: "web", Name: "g"}
	must.NoError(t, w.ScaleApplication(w.ctx, app, map[appdriver.Group]int{web: 0})) // which calls for no volume
	w.running(app)
	must.Eq(t, []string{"n1", "n2", "n3"}, w.nodesOf(app))
	volumes := ok(w.GetVolumes(w.ctx, app))
	var names []string
	for _, volume := range volumes {
		names = append(names, volume.Name)
	}
	must.Eq(t, []string{"rows[0]", "rows[1]", "spool", "spool", "spool", "wal[0]", "wal[1]"}, names)
	must.Eq(t, map[appdriver.Group]int{{Job: "db", Name: "g"}: 2, web: 0}, ok(w.GetScaleFactorMap(w.ctx, app)))

	must.NoError(t, w.Destroy(w.ctx, app))
	must.NoError(t, w.WaitForDestroy(w.ctx, app))
	must.NoError(t, w.InspectVolumes(w.ctx, app))
	ok(w.server.DeleteVolume(w.ctx, volumes[1].ID, structs.DeleteVolumeOptions{}))
	missing := w.failure(w.InspectVolumes(w.ctx, app), structs.ErrConflict)
	must.Eq(t, `volume "rows[1]" does not exist`, w.obstacle(missing, diagnosis.KindVolume).Message)
}

func TestScalingIsCheckedFirst(t *testing.T) {
	w := withApps(t, files{"shop/a.nomad": jobFile("a", "", "", forever), "shop/b.nomad": jobFile("b", "", "", forever)}, "n1")
	app, a, b := w.schedule("x"), appdriver.Group{Job: "a", Name: "g"}, appdriver.Group{Job: "b", Name: "g"}
	w.mustFail(w.ScaleApplication(w.ctx, app, map[appdriver.Group]int{a: 2, b: -1}), structs.ErrInvalid, "count")
	w.mustFail(w.ScaleApplication(w.ctx, app, map[appdriver.Group]int{a: 2, {Job: "b", Name: "h"}: 1}), structs.ErrNotFound, `group "h"`)
	must.Eq(t, map[appdriver.Group]int{a: 1, b: 1}, ok(w.GetScaleFactorMap(w.ctx, app)))

	must.NoError(t, w.ScaleApplication(w.ctx, app, map[appdriver.Group]int{a: 0, b: 0}))
	w.running(app)
	must.SliceEmpty(t, w.nodesOf(app))
	w.mustFail(w.DeleteTasks(w.ctx, app, appdriver.DeleteTasksOptions{}), structs.ErrConflict, "no running task")
}

func TestDeleteTasksSparesOtherNodes(t *testing.T) {
	w := withApps(t, oneJob("", "count = 2\nconstraint { distinct_hosts = true }", forever), "n1", "n2")
	app := w.schedule("a")
	w.running(app)
	must.Eq(t, "n9", w.failure(w.DeleteTasks(w.ctx, app, appdriver.DeleteTasksOptions{Nodes: []string{"n9"}}), structs.ErrNotFound, `app "app"`).Node)
	must.NoError(t, w.DeleteTasks(w.ctx, app, appdriver.DeleteTasksOptions{Nodes: []string{"n2"}}))
	w.running(app)
	placed := map[string]int{}
	for _, alloc := range read(w.server.JobAllocations(w.ctx, app.Jobs()[0], structs.Wait{})) {
		placed[alloc.NodeName]++
	}
	must.Eq(t, map[string]int{"n1": 1, "n2": 2}, placed)
}

func TestDestroyTakesChildrenToo(t *testing.T) {
	w := withApps(t, oneJob("type = \"batch\"\nparameterized {}", "", forever), "n1")
	app := w.schedule("a")
	w.running(app)
	child := structs.JobKey{Namespace: app.Namespace(), ID: ok(w.server.DispatchJob(w.ctx, structs.DispatchRequest{Job: app.Jobs()[0]})).ChildID}
	ok(diagnose.Await(w.ctx, diagnose.Judge(w.server, child, diagnose.Running)))
	must.Len(t, 2, ok(w.Describe(w.ctx, app)).Jobs)
	w.remove(app)
	must.SliceEmpty(t, read(w.server.Jobs(w.ctx, structs.Wait{})))
	must.SliceEmpty(t, read(w.server.JobAllocations(w.ctx, child, structs.Wait{})))
}

func TestALimitedTokenWorksInANamespaceMadeForIt(t *testing.T) {
	w := newWorld(t, server.Config{RPCAddr: "127.0.0.1:0", ACL: server.ACLConfig{Enabled: true}})
	w.startNode("n1")
	ok(w.server.PutNamespace(w.ctx, structs.Namespace{Name: "notes--ci"}))
	ok(w.server.PutPolicy(w.ctx, structs.ACLPolicy{Name: "ci", Rules: `
		namespace "*--ci" {
			policy       = "write"
			capabilities = ["host-volume-delete"]
		}
		host_volume "pages" { policy = "write" }
		node { policy = "read" }`}))
	token := ok(w.server.CreateToken(w.ctx, structs.ACLToken{Type: "client", Policies: []string{"ci"}}, ""))
	w.drive(w.dial(token.Secret), "../../examples/apps")

	apps, err := w.Schedule(w.ctx, "ci", appdriver.ScheduleOptions{})
	must.Eq(t, "clock", w.failure(err, structs.ErrInvalid, "clock--ci").App)
	notes := apps[1]
	w.running(notes)
	must.NoError(t, w.DeleteTasks(w.ctx, notes, appdriver.DeleteTasksOptions{Kill: true}))
	must.Len(t, 1, ok(w.SnapshotVolumes(w.ctx, notes, "")))
	must.SliceEmpty(t, ok(w.Describe(w.ctx, notes)).Jobs[0].Gaps)
	w.remove(notes)
	must.SliceEmpty(t, read(w.server.Volumes(w.ctx, structs.VolumeFilter{}, structs.Wait{})))
	ok(w.server.DeleteNamespace(w.ctx, "notes--ci"))
}

func TestScheduleKeepsTheQuotaOfANamespaceThatItTakesOver(t *testing.T) {
	w := withApps(t, files{"shop.nomad.hcl": jobFile("web", "", "", forever)})
	made := structs.Namespace{Name: "shop--ci", Quota: structs.Quota{Allocations: new(0)}, Weight: 2}
	ok(w.server.PutNamespace(w.ctx, made))
	ok(w.Schedule(w.ctx, "ci", appdriver.ScheduleOptions{}))
	st, _, err := w.server.Read(w.ctx, state.TopicCluster(), structs.Wait{})
	must.NoError(t, err)
	must.Eq(t, made.Quota, st.Namespace(made.Name).Quota)
	must.EqOp(t, made.Weight, st.Namespace(made.Name).Weight)
}
