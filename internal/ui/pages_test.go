package ui_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"github.com/shoenig/test/wait"
	"golang.org/x/sync/errgroup"

	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/structs"
)

func batch(job *structs.Job) {
	job.Type, job.Groups[0].Reschedule = structs.JobTypeBatch, &structs.ReschedulePolicy{}
}

func TestAnEmptyClusterSaysWhatToDo(t *testing.T) {
	s := newSite(t)
	for path, advice := range map[string]string{
		"/": "drover job run", "/ui": "drover job run", "/ui/": "drover job run", "/ui/jobs/": "drover job run", "/ui/nodes": "drover agent -client",
		"/ui/queue": "Nothing is waiting", "/ui/maintenance": "drover maintenance create", "/ui/services": "service block",
		"/ui/variables": "drover var put", "/ui/sign-in": "No sign-in is needed",
	} {
		s.get(path).mustShow(advice)
	}
	must.Eq(t, "/ui/jobs", s.get("/").at.Path)
}

func TestBadRequestsGetAPageThatNamesTheCause(t *testing.T) {
	s := newSite(t, "n1", "n2")
	s.run(testutil.Job("web", 1))
	for path, cause := range map[string]string{
		"/ui/jobs?page=x": `page: "x" is not a whole number`, "/ui/jobs?status=fine": `status: "fine" is not one of`,
		"/ui/jobs?q=%zz": "query string", "/ui/jobs?watch=-1": "watch:", "/ui/clients/n": "more than one node",
		"/ui/jobs/web/scale?group=app&count=many": "count:",
	} {
		s.get(path).mustBe(http.StatusBadRequest, cause)
	}
	for path, cause := range map[string]string{
		"/ui/nothing": "no page at this address", "/ui/jobs/gone": "gone", "/ui/jobs/web@other": "web", "/ui/allocations/ffffffffff": "allocation not found",
		"/ui/clients/x": "node not found", "/ui/maintenance/x": "window not found", "/ui/services/x": "service not found",
		"/ui/variables/var/x": "not found", "/ui/jobs/web/revert?version=7": "no version 7", "/ui/static/x.js": "not found",
	} {
		s.get(path).mustBe(http.StatusNotFound, cause)
	}
	s.send("POST /ui/jobs/web/stop", strings.Repeat("x", 1<<20+1)).mustBe(http.StatusRequestEntityTooLarge, "limit of 1 MiB")
}

func TestTheListOfJobsTellsSuccessFromFailure(t *testing.T) {
	s := newSite(t, "n1")
	s.report(s.run(testutil.Job("site", 2)), healthy)
	s.report(s.run(testutil.Job("won", 1, batch)), structs.AllocReport{Status: structs.ClientComplete})
	s.report(s.run(testutil.Job("crashed", 1, batch)), structs.AllocReport{Status: structs.ClientFailed})

	list := s.get("/ui/jobs").mustShow("site running service 50 2 running", "won complete batch", "crashed failed batch")
	list.click("failed 1").mustShow("crashed").mustLack("won@", "site@")
	s.get("/ui/jobs?q=SIT").mustShow("site running").mustLack("won@")
	s.get("/ui/jobs?type=batch").mustShow("won", "crashed").mustLack("site@")
	s.get("/ui/jobs?q=nothing").mustShow("Nothing matches")
}

func TestAFailureIsOnTheFirstPageOfItsJob(t *testing.T) {
	s := newSite(t, "n1")
	allocs := s.run(testutil.Job("web", 1, testutil.NoDeployments, func(job *structs.Job) {
		job.Groups[0].Reschedule = &structs.ReschedulePolicy{Unlimited: true, Delay: time.Hour, DelayFunction: "constant"}
	}))
	s.get("/ui/jobs/web").mustLack("Latest failure")
	exit := structs.TaskState{Phase: structs.TaskDead, Failed: true, Events: []structs.TaskEvent{{Type: "Terminated", ExitCode: 3}}}
	s.report(allocs, structs.AllocReport{Status: structs.ClientFailed, Tasks: map[string]structs.TaskState{"main": exit}})
	for _, eval := range s.state().OpenEvaluations(key("web")) {
		if eval.WaitUntil.IsZero() {
			s.ok(s.AwaitEvaluation(t.Context(), eval.ID))
		}
	}
	page := s.get("/ui/jobs/web").mustShow("Latest failure: web.app[0]", `task "main" exited with code 3`, "It is tried again")
	must.StrContains(t, page.click("Read its stderr").body, "/log?task=main&amp;type=stderr&amp;follow")
	page.click("Stop").press("Stop job").mustLack("Latest failure")
}

func TestAPeriodicJobSaysWhenItIsNextLaunched(t *testing.T) {
	s := newSite(t)
	s.run(testutil.Job("yearly", 1, batch, func(job *structs.Job) { job.Periodic = &structs.Periodic{Crons: []string{"0 0 1 1 * 2099"}} }))
	page := s.get("/ui/jobs/yearly").mustShow("next launch")
	must.StrContains(t, page.body, `datetime="2099-01-01T00:00:00Z"`)
	page.click("Stop").press("Stop job").mustLack("next launch")
}

func TestChildrenAreListedUnderTheirParent(t *testing.T) {
	s := newSite(t, "n1")
	s.run(testutil.Job("render", 1, batch, func(job *structs.Job) { job.Parameterized = &structs.Parameterized{} }))
	receipt, err := s.DispatchJob(t.Context(), structs.DispatchRequest{Job: key("render")})
	must.NoError(t, err)
	s.get("/ui/jobs").mustShow("parameterized").mustLack("dispatch-").click("render").click(receipt.ChildID).mustShow("Jobs / render")
	s.get("/ui/jobs?q=render").mustShow(receipt.ChildID)
	s.get("/ui/jobs/" + receipt.ChildID + "@default").mustShow(receipt.ChildID) // as Nomad's CLI prints it, with a bare slash
}

func TestLongListsComeInPages(t *testing.T) {
	s := newSite(t, "n1")
	s.run(testutil.Job("many", 120, func(job *structs.Job) {
		job.Groups[0].Tasks[0].Resources = structs.Resources{CPU: 10, MemoryMB: 10}
	}))
	rows := func(a answer) int { return len(elements(elements(a.document(), "tbody")[0], "tr")) }
	first := s.get("/ui/jobs/many").click("See all 120").mustShow("1–50 of 120")
	last := first.click("Next").mustShow("51–100 of 120").click("Next").mustShow("101–120 of 120")
	must.Eq(t, []int{50, 20}, []int{rows(first), rows(last)})
	last.click("Previous").mustShow("51–100 of 120")
	s.get("/ui/jobs/many/allocations?page=99").mustShow("101–120 of 120")
	must.Eq(t, 50, rows(s.get("/ui/clients/n1")))
}

func TestAJobWithAnOddIDHasItsOwnPages(t *testing.T) {
	s := newSite(t, "n1")
	s.ok(s.PutNamespace(t.Context(), structs.Namespace{Name: "team"}))
	for _, id := range []string{"run", "..", "a//b/../versions", "me@home", "50%?#&+", "ĵøb"} {
		s.run(testutil.Job(id, 1, func(job *structs.Job) { job.Namespace = "team" }))
		page := s.get("/ui/jobs").click(id).mustShow("Jobs "+id+" running", "namespace team")
		page.click("Versions").mustShow("Jobs "+id, "Only one version")
		page.click("Stop").press("Stop job").mustShow("The job was stopped.", "Jobs "+id+" stop")
	}
	s.get("/ui/jobs/run/versions?namespace=team").mustShow("Version 1")
}

func TestAnIDPrefixLeadsToItsRecord(t *testing.T) {
	s := newSite(t, "node-1")
	alloc := s.run(testutil.Job("web", 1))[0]
	must.Eq(t, "/ui/allocations/"+alloc.ID, s.get("/ui/allocations/"+alloc.ID[:8]).mustShow("web.app[0]", "The node is not answering").at.Path)
	must.Eq(t, "/ui/clients/node-1", s.get("/ui/clients/no").mustShow("web.app[0]").at.Path)
}

func TestAJobThatWaitsIsExplained(t *testing.T) {
	s := newSite(t, "n1")
	s.run(testutil.Job("huge", 1, testutil.Memory(9000)))
	const summary = `Job "huge" has 1 allocation that cannot be placed.`
	s.get("/ui/jobs/huge").mustShow("Waiting for a node with room", summary, "would help")
	s.get("/ui/queue").mustShow("1 huge 50 1").click("a node with room").mustShow(summary, "blocked queued-allocs")
	s.get("/ui/jobs/huge/explain?node=n1").mustShow(`For group "app", n1 is 808 MB short`)
	s.get("/ui/jobs/huge/explain?node=n9").mustShow(summary, "n9")

	s.run(testutil.Job("picky", 1, func(j *structs.Job) { j.Constraints = []structs.Constraint{{Attribute: "${meta.rack}", Value: "r9"}} }))
	s.get("/ui/jobs/picky").mustShow("Waiting for a node that meets its rules")

	s.addNodes(0, 500) // The explanation would now take too long for a page that refreshes itself.
	s.run(testutil.Job("vast", 2, testutil.Memory(9000)))
	s.get("/ui/jobs/vast").mustShow(`Group "app" has 2 allocations unplaced`, "501 nodes without room: memory").mustLack("would help")
}

func TestAVeryLargeJobIsExplainedOnlyOnRequest(t *testing.T) {
	s := newSite(t)
	s.addNode("n1", func(n *structs.NodeSpec) { n.Capacity = structs.Size{CPU: 1 << 24, MemoryMB: 1 << 24, DiskMB: 1 << 24} })
	s.run(testutil.Job("vast", 10_001))
	s.get("/ui/jobs/vast/explain").mustShow("job-register").mustLack("held up").click("Explain it").mustShow("held up")
}

func TestAnyTwoVersionsCanBeCompared(t *testing.T) {
	s := newSite(t, "n1")
	for _, mb := range []int{100, 200, 300} {
		s.run(testutil.Job("web", 1, testutil.Memory(mb)))
	}
	s.get("/ui/jobs/web/versions").mustShow("Changes from version 1 to 2", `task "main"`, "MemoryMB: 200 → 300")
	s.get("/ui/jobs/web/versions?from=2&to=0").mustShow("MemoryMB: 300 → 100")
	s.get("/ui/jobs/web/definition").mustShow(`"MemoryMB": 300`)
}

func TestAVariablesValueIsSentOnlyWhenAskedFor(t *testing.T) {
	s := newSite(t)
	variable := structs.Variable{Items: map[string]string{"password": "hunter2", "user": "root-of-all"}}
	variable.Path = "apps/db"
	s.ok(s.PutVariable(t.Context(), variable, structs.WriteOptions{}))
	page := s.get("/ui/variables").mustLack("hunter2").click("apps/db").mustShow("password", "user").mustLack("hunter2", "root-of-all")
	revealed := page.click("Reveal").mustShow("hunter2").mustLack("root-of-all")
	must.Eq(t, "no-store", revealed.header.Get("Cache-Control"))
	revealed.click("Hide").mustLack("hunter2")
}

func TestTheMapShowsEveryNodeAtEachScale(t *testing.T) {
	s := newSite(t, "full")
	s.run(testutil.Job("web", 1, testutil.Memory(8000)))
	links := func(a answer, class string) int { return strings.Count(a.body, `<a class="`+class+`"`) }
	s.addNodes(0, 1)
	page := s.get("/ui/clients").mustShow("full 97%", "node-0 0%", "7.8 GiB of 16 GiB")
	must.Eq(t, []int{1, 1}, []int{links(page, "shade-5"), links(page, "shade-0")})
	s.get("/ui/clients?by=cpu").mustShow("full 2%")

	s.addNodes(1, 100)
	must.Eq(t, 100, links(s.get("/ui/clients"), "shade-0"))

	s.addNodes(100, 650)
	page = s.get("/ui/clients").mustShow("650 nodes: empty")
	must.StrContains(t, page.body, `M0 5.5h100M0 6.5h50"`)
	must.StrContains(t, page.body, `class="shade-5" d="M50 6.5h1"`)
	page.click("1 node: 90% or more").mustShow("full 97%").mustLack("node-0")
}

// addNodes registers many at once, so that they share commits.
func (s *site) addNodes(from, to int) {
	inParallel(from, to, func(i int) { s.addNode(fmt.Sprint("node-", i)) })
}

func inParallel(from, to int, do func(int)) {
	var group errgroup.Group
	group.SetLimit(200)
	for i := from; i < to; i++ {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait()
}

func TestTheThemeIsKept(t *testing.T) {
	s := newSite(t)
	page := s.get("/ui/queue").press("Dark")
	must.Eq(t, "/ui/queue", page.at.Path)
	must.StrContains(t, s.get("/ui/jobs").body, `data-theme="dark"`)
}

func TestWithNoLeaderPagesShowWhatWasLastKnown(t *testing.T) {
	t.Parallel()
	start := func(join ...string) *server.Server {
		s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0", DataDir: t.TempDir(), Cluster: server.ClusterConfig{BootstrapExpect: 2, Join: join}})
		must.NoError(t, err)
		t.Cleanup(func() { must.NoError(t, s.Close()) })
		return s
	}
	alone := start()
	peer := start(alone.RPCAddr())
	must.NoError(t, alone.AwaitLeader(t.Context()))
	_, _, err := alone.Jobs(t.Context(), structs.Wait{}) // It must have caught up once.
	must.NoError(t, err)
	must.NoError(t, peer.Close())
	s := serve(t, httpapi.Config{Server: alone})
	settled := func() bool { // The peer may have handed over a leadership that cannot last.
		return alone.Leader() == "" && s.get("/ui/jobs").status == http.StatusOK && alone.Leader() == ""
	}
	must.Wait(t, wait.InitialSuccess(wait.BoolFunc(settled), wait.Timeout(time.Minute), wait.Gap(10*time.Millisecond)))
	s.get("/ui/jobs").mustShow("The cluster has no leader", "No jobs yet").press("Dark").mustShow("no leader")
}

func TestAnAgentWithoutTheUISaysSo(t *testing.T) {
	t.Parallel()
	off := serve(t, httpapi.Config{Server: startServer(t), Options: httpapi.Options{NoUI: true}})
	off.get("/ui/jobs").mustBe(http.StatusNotFound, "turned off")
	off.send("POST /ui/jobs/run", "").mustBe(http.StatusNotFound, "turned off")
	off.get("/v1/jobs").mustShow("[]")

	node := serve(t, httpapi.Config{Servers: []string{"one.example:4647", "127.0.0.1:4647"}})
	page := node.get("/ui/jobs/web@default").mustShow("only a node").mustLack("127.0.0.1")
	must.StrContains(t, page.body, `href="http://one.example:`+page.at.Port()+`/ui/jobs/web@default"`)
}
