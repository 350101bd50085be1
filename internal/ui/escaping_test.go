package ui_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// markup would open an element if it were printed raw: in text, in an attribute or in a textarea.
const markup = `'"></textarea></title><marquee>`

// addMarkup puts markup wherever a user or a task can write.
func (s *site) addMarkup() {
	ctx := s.t.Context()
	s.addNode("n1", func(n *structs.NodeSpec) {
		n.Name, n.Class, n.Datacenter, n.Meta, n.Attributes = markup, markup, markup, map[string]string{"m": markup}, map[string]string{markup: markup}
	})
	job := func(edit func(*structs.Job)) *structs.Job {
		return testutil.Job(markup, 1, needsConsent, func(j *structs.Job) {
			j.Name, j.Groups[0].Name, j.Meta = "the "+markup, markup, map[string]string{"m": markup}
			j.Groups[0].Update = &structs.UpdatePolicy{MaxParallel: 1, Canary: 1}
		}, edit)
	}
	report := healthy
	report.Tasks = map[string]structs.TaskState{"main": {Phase: structs.TaskRunning, Events: []structs.TaskEvent{{Type: markup, Message: markup}}}}
	report.Endpoints = []structs.Endpoint{{Name: "web", Address: markup, Tags: []string{markup}, Checks: []structs.CheckState{{Name: markup, Status: structs.CheckFailing}}}}
	s.report(s.run(job(func(*structs.Job) {})), report)
	s.run(job(func(j *structs.Job) { j.Groups[0].Tasks[0].Env = map[string]string{"E": markup} }))
	s.run(testutil.Job("picky", 1, func(j *structs.Job) {
		j.Constraints = []structs.Constraint{{Attribute: "${meta.m}", Value: "not " + markup}}
	}))

	s.ok(s.PutWindow(ctx, structs.WindowSpec{Name: "kernel", Nodes: []string{"n1"}, Start: time.Now().Add(time.Hour)}))
	s.ok(s.AnswerOffer(ctx, structs.OfferResponse{Window: "kernel", Job: key(markup), Status: structs.OfferDecline, Reason: markup}))
	variable := structs.Variable{Items: map[string]string{markup: markup}}
	variable.Path = "a/b"
	s.ok(s.PutVariable(ctx, variable, structs.WriteOptions{}))
}

func (a answer) mustBeSafe() answer {
	a.t.Helper()
	policy := a.header.Get("Content-Security-Policy")
	must.StrHasPrefix(a.t, "default-src 'none'; ", policy)
	must.StrContains(a.t, policy, "frame-ancestors 'none'")
	must.StrNotContains(a.t, policy, "unsafe")
	must.Eq(a.t, "nosniff", a.header.Get("X-Content-Type-Options"))
	a.mustLack("<marquee", "ZgotmplZ", "%!")
	ids := map[string]bool{}
	for _, element := range elements(a.document(), "") {
		must.False(a.t, element.Data == "style" || element.Data == "script" && element.FirstChild != nil, must.Sprint(a.at, " has inline code"))
		for _, attr := range element.Attr {
			must.False(a.t, attr.Key == "style" || strings.HasPrefix(attr.Key, "on"), must.Sprint(a.at, " has the attribute ", attr.Key))
		}
		id := attribute(element, "id")
		must.False(a.t, id != "" && ids[id], must.Sprint(a.at, " repeats the id ", id))
		ids[id] = true
	}
	return a
}

// It follows every link there is, so it also finds those that are broken or lead off the site.
func TestUsersTextStaysTextOnEveryPage(t *testing.T) {
	s := newSite(t)
	s.addMarkup()
	var showsMarkup []string
	queue, seen := []string{"/ui/jobs", "/ui/jobs/run?example"}, map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		page := s.get(queue[0]).mustShow().mustBeSafe()
		document := page.document()
		if strings.Contains(textOf(document), "<marquee>") {
			showsMarkup = append(showsMarkup, page.at.Path)
		}
		for _, element := range elements(document, "") {
			to := page.resolve(attribute(element, "href") + attribute(element, "src"))
			must.Eq(t, page.at.Host, to.Host)
			visit := to.Path + to.Query().Get("job") + strings.Join(slices.Sorted(maps.Keys(to.Query())), "&") // One choice of each filter will do.
			if !seen[visit] && !strings.HasSuffix(to.Path, "/log") {
				seen[visit], queue = true, append(queue, to.RequestURI())
			}
		}
	}
	job := "/ui/jobs/" + markup + "@default"
	must.SliceContainsSubset(t, showsMarkup, []string{
		"/ui/jobs", job, job + "/allocations", job + "/versions", job + "/definition", job + "/stop", job + "/revert", "/ui/jobs/picky@default/explain",
		"/ui/jobs/run", "/ui/clients", "/ui/clients/n1", "/ui/clients/n1/drain", "/ui/maintenance/kernel", "/ui/services", "/ui/services/web@default",
		"/ui/variables/var/a/b@default", "/ui/allocations/" + s.state().JobAllocations(key(markup))[0].ID,
	})

	escaped := url.QueryEscape(markup)
	s.get("/ui/jobs?q=" + escaped + "&namespace=" + escaped).mustShow().mustBeSafe()
	s.get("/ui/clients?datacenter=" + escaped).mustShow(markup).mustBeSafe()
	s.get("/ui/clients/"+escaped).mustBe(http.StatusNotFound, "<marquee>").mustBeSafe()
	s.get("/ui/jobs/run").press("Plan", "text="+markup, "vars="+markup).mustBe(http.StatusBadRequest, markup).mustBeSafe()
	s.get("/ui/jobs").click(markup).click("Stop").press("Stop job", "purge=on").mustShow("<marquee>").mustBeSafe()
}
