package ui_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

const webFile = `variable "copies" { default = 1 }
job "web" {
  group "app" {
    count = var.copies
    task "main" {
      driver = "raw_exec"
      config { command = "app" }
    }
  }
}
`

func TestAJobIsPlannedAndThenRun(t *testing.T) {
	s := newSite(t, "n1")
	plan := s.get("/ui/jobs").click("Run a job").press("Plan", "text="+webFile, "vars=copies=2").mustShow("A new job", "2 to place")
	must.Nil(t, s.state().Job(key("web")))
	page := plan.press("Run this plan").mustShow("The job was submitted.", "version 0")
	must.Eq(t, "/ui/jobs/web@default", page.at.Path)
	must.Eq(t, webFile, s.state().JobSource(key("web"), 0).Text)
	s.get(page.at.Path).mustLack("The job was submitted.")

	editor := page.click("Edit").mustShow("copies=2")
	editor.press("Plan", "vars=copies=3").mustShow("Count: 2 → 3").press("Run this plan").mustShow("version 1")
	editor.press("Plan", "vars=copies=100").mustShow("with no node", "would leave")
}

func TestOnlyWhatWasPlannedIsRun(t *testing.T) {
	s := newSite(t, "n1")
	plan := s.get("/ui/jobs/run").press("Plan", "text="+webFile)
	plan.press("Run this plan", "vars=copies=5").mustShow("Nothing was run", "5 to place")
	must.Nil(t, s.state().Job(key("web")))

	s.run(testutil.Job("web", 2))
	plan.press("Run this plan").mustBe(http.StatusConflict, "Plan again", `job "web"`)
	must.Eq(t, 2, s.state().Job(key("web")).Groups[0].Count)
}

func TestTheEditorKeepsAFaultyDraft(t *testing.T) {
	s := newSite(t, "n1")
	editor := s.get("/ui/jobs/run")
	editor.press("Plan").mustBe(http.StatusBadRequest, "paste a job file")
	editor.press("Plan", "text="+strings.Replace(webFile, "count", "cuont", 1)).mustBe(http.StatusBadRequest, "job file:4", "cuont = var.copies")
	editor.press("Plan", "text="+strings.Replace(webFile, `"app" }`, `file("pages_test.go") }`, 1)).mustBe(http.StatusBadRequest, "file").mustLack("package ui_test")
	editor.click("Start from an example").press("Plan").mustShow("Plan for hello", "1 to place")
}

func TestAStoppedJobWithNoFileCanBeRunAgainOrPurged(t *testing.T) {
	s := newSite(t, "n1")
	s.run(testutil.Job("web", 2))
	question := s.get("/ui/jobs/web").click("Stop").mustShow("2 allocations will be stopped")
	must.False(t, s.state().Job(key("web")).Stop)
	stopped := question.press("Stop job")
	must.True(t, s.state().Job(key("web")).Stop)

	stopped.click("Run again").press("Plan").mustShow("Stop: true → false").press("Run this plan")
	must.False(t, s.state().Job(key("web")).Stop)

	question.press("Stop job").click("Purge").mustShow("Purge web?").press("Purge job").mustShow("purged", "No jobs yet")
}

func TestAJobIsEditedAsJSONWhereItsFileWouldChangeIt(t *testing.T) {
	s := newSite(t, "n1")
	s.ok(s.SubmitJob(t.Context(), testutil.Job("web", 3), structs.SubmitOptions{Source: &structs.JobSource{Text: webFile, Format: "hcl2"}}))
	s.get("/ui/jobs/web").click("Edit").mustShow("var.copies").click("Start from the job as it is now, in JSON").mustShow(`"Count": 3`)

	source := &structs.JobSource{Text: webFile, Format: "hcl2", VariableFlags: map[string]string{"note": "one\ncopies=9"}}
	s.ok(s.SubmitJob(t.Context(), testutil.Job("noted", 2), structs.SubmitOptions{Source: source}))
	s.get("/ui/jobs/noted").click("Edit").mustShow(`"Count": 2`).mustLack("copies=9")
}

func TestScalingAsksOnlyBeforeItStopsWork(t *testing.T) {
	s := newSite(t, "n1")
	s.run(testutil.Job("web", 2, testutil.NoDeployments))
	count := func() int { return s.state().Job(key("web")).Groups[0].Count }
	page := s.get("/ui/jobs/web").press("Scale", "count=4").mustShow("scaled to 4")
	question := page.press("Scale", "count=1").mustShow("Scale app from 4 to 1?")
	page.press("Scale", "count=-1").mustBe(http.StatusBadRequest, "count:")
	must.Eq(t, 4, count())
	question.press("Scale down").mustShow("scaled to 1")
	must.Eq(t, 1, count())
}

func TestCanariesArePromotedAndAVersionIsRestored(t *testing.T) {
	s := newSite(t, "n1")
	canary := func(job *structs.Job) { job.Groups[0].Update = &structs.UpdatePolicy{MaxParallel: 1, Canary: 1} }
	s.report(s.run(testutil.Job("web", 2, canary)), healthy)
	allocs := s.run(testutil.Job("web", 2, canary, testutil.Memory(200)))

	question := s.get("/ui/jobs/web").mustShow("Rollout of version 1 running", "1, not promoted", "canary").click("Promote canaries")
	question.press("Promote").mustBe(http.StatusConflict, "healthy").click("Go back").mustShow("Promote version 1")
	s.get("/ui/jobs").mustShow("rolling out")
	s.report(allocs[2:], healthy)
	s.get("/ui/jobs").mustShow("awaits promotion")
	page := question.press("Promote").mustShow("Version 1 was promoted.", "1, promoted").mustLack("Promote canaries")

	question = page.click("Versions").click("Revert").mustShow("Revert web to version 0?", "MemoryMB: 200 → 100")
	question.press("Revert").mustShow("version 2")
	must.Eq(t, 100, s.state().Job(key("web")).Groups[0].Tasks[0].Resources.MemoryMB)
	question.press("Revert").mustBe(http.StatusConflict) // Its diff is of a version that is no longer current.
}

func TestADrainIsBegunAndCanceled(t *testing.T) {
	s := newSite(t, "n1", "n2")
	allocs := s.run(testutil.Job("web", 1))
	s.report(allocs, healthy)
	busy, idle := allocs[0].NodeID, map[string]string{"n1": "n2", "n2": "n1"}[allocs[0].NodeID]

	question := s.get("/ui/clients").click(busy).click("Drain")
	question.press("Drain node", "deadline=soon").mustBe(http.StatusBadRequest, `deadline: "soon"`)
	page := question.press("Drain node", "deadline=2h", "ignore_system=on").mustShow("The drain has begun.", busy+" draining")
	must.Eq(t, structs.DrainOptions{Deadline: 2 * time.Hour, IgnoreSystem: true}, s.state().Node(busy).Drain.DrainOptions)
	page.press("Cancel drain").mustShow(busy + " ready")

	s.ok(s.SetNodeEligibility(t.Context(), idle, structs.NodeIneligible))
	s.get("/ui/clients/" + idle).mustShow(idle + " ineligible").press("Make eligible").mustShow(idle + " ready")

	s.ok(s.SetNodeEligibility(t.Context(), idle, structs.NodeIneligible))
	must.StrContains(t, page.body, "callout good notice")
	s.report(s.run(testutil.Job("stranded", 1)), healthy)
	must.StrContains(t, question.press("Drain node").mustShow("Warning:", "nowhere to put").body, "callout busy notice")
}

func needsConsent(job *structs.Job) {
	job.Groups[0].Disruption = &structs.DisruptionPolicy{Consent: structs.ConsentManual}
}

func TestAnOfferIsAnswered(t *testing.T) {
	s := newSite(t, "n1")
	s.report(s.run(testutil.Job("db", 1, needsConsent)), healthy)
	s.ok(s.PutWindow(t.Context(), structs.WindowSpec{Name: "kernel", Nodes: []string{"n1"}, Start: time.Now().Add(2 * time.Hour)}))
	s.get("/ui/maintenance").mustShow("kernel scheduled 2 hours from now", "1 unanswered")

	window := s.get("/ui/jobs/db").mustShow("asks to move").press("Decline", "reason=month's end").mustShow("db declined month's end")
	must.Eq(t, structs.OfferDecline, s.state().Window("kernel").Offer(key("db")).Status)
	window.press("Accept").mustShow("db accepted")
	s.get("/ui/jobs/db").mustLack("asks to move")
}
