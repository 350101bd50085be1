package ui_test

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/internal/ui"
	"github.com/drover-sched/drover/structs"
)

func securedSite(t *testing.T) (*site, *acltest.World) {
	t.Parallel()
	w := acltest.New(t)
	return serve(t, httpapi.Config{Server: w.Server}), w
}

func token(secret string) string { return "X-Nomad-Token: " + secret }

func (s *site) stayPut() {
	s.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
}

func TestEveryRouteLetsInOnlyThoseWhomTheAPIWould(t *testing.T) {
	s, w := securedSite(t)
	s.stayPut()
	const name = acltest.Name
	untried := map[string]bool{}
	for _, pattern := range ui.Patterns() {
		untried[pattern] = true
	}
	for _, trial := range []struct {
		allowed    acltest.Who
		id, values string
		patterns   string // between commas
	}{
		{acltest.Anyone, "", "", `GET /{$}, GET /ui, GET /ui/{$}, GET /ui/jobs/{$}, GET /ui/nodes, GET /ui/topology, GET /ui/settings/tokens,
			GET /ui/sign-in, POST /ui/sign-out, POST /ui/theme`},
		{acltest.Tokens, "", "", `GET /ui/jobs, GET /ui/queue, GET /ui/services, GET /ui/variables, GET /ui/maintenance`},
		{acltest.Readers, "", "namespace=default", `GET /ui/jobs, GET /ui/queue, GET /ui/services`},
		{acltest.Readers, "", "namespace=other", `GET /ui/jobs/{key...}, GET /ui/jobs/{key}/allocations, GET /ui/jobs/{key}/versions,
			GET /ui/jobs/{key}/definition, GET /ui/jobs/{key}/explain, GET /ui/services/{key...}, GET /ui/variables/var/{key...}`},
		{acltest.Readers, w.Alloc, "namespace=other", `GET /ui/allocations/{id}`},
		{acltest.Tokens, w.Alloc[:8], "", `GET /ui/allocations/{id}`},
		{acltest.Owner, w.Alloc, "type=stdin", `GET /ui/allocations/{id}/log`},
		{acltest.Tokens, acltest.Window[1:], "", `GET /ui/maintenance/{id}`},
		{acltest.Reader, "n1", "", `GET /ui/clients, GET /ui/clients/{id}`},
		{acltest.Managers, "n1", "", `GET /ui/clients/{id}/drain, POST /ui/clients/{id}/drain, POST /ui/clients/{id}/cancel-drain, POST /ui/clients/{id}/eligible`},
		{acltest.Owner | acltest.Outsider, "", "", `GET /ui/jobs/run`},
		{acltest.Owner, "", "job=" + name, `GET /ui/jobs/run`},
		{acltest.Owner, "", url.Values{"text": {webFile}}.Encode(), `POST /ui/jobs/run`},
		{acltest.Owner, w.Deployment, "", `GET /ui/deployments/{id}/promote, POST /ui/deployments/{id}/promote`},
		{acltest.Owner, acltest.Window, "status=ACCEPT", `POST /ui/maintenance/{id}/offers/{key}`},
		{acltest.Owner, "", "group=app&count=2&version=0&current=1", `GET /ui/jobs/{key}/scale, POST /ui/jobs/{key}/scale,
			GET /ui/jobs/{key}/revert, POST /ui/jobs/{key}/revert, GET /ui/jobs/{key}/stop, POST /ui/jobs/{key}/stop`},
	} {
		fill := strings.NewReplacer("{$}", "", "{id}", trial.id, "{key}", name+"@default", "{key...}", name+"@default")
		for pattern := range strings.SplitSeq(trial.patterns, ",") {
			pattern = strings.TrimSpace(pattern)
			delete(untried, pattern)
			for _, who := range acltest.Callers {
				a := s.send(fill.Replace(pattern)+"?"+trial.values, trial.values, token(w.Secrets[who]))
				refused := a.status == http.StatusForbidden || asksToSignIn(pattern, a)
				w.Judge(pattern, who, trial.allowed, refused, a.body+a.header.Get("Location"))
				must.NotEq(t, http.StatusInternalServerError, a.status)
			}
		}
	}
	must.Eq(t, map[string]bool{"/": true, "POST /ui/sign-in": true}, untried) // They have tests of their own.
}

// asksToSignIn tells a refusal from the two routes whose purpose is to lead to that form.
func asksToSignIn(pattern string, a answer) bool {
	return strings.HasPrefix(a.header.Get("Location"), "/ui/sign-in") && pattern != "POST /ui/sign-out" && pattern != "GET /ui/settings/tokens"
}

func TestPagesHoldOnlyWhatTheirVisitorMaySeeAndDo(t *testing.T) {
	s, w := securedSite(t)
	reader, outsider := token(w.Secrets[acltest.Reader]), token(w.Secrets[acltest.Outsider])
	s.get("/ui/jobs/ledger", token(w.Secrets[acltest.Owner])).mustShow("Stop", "Scale")
	s.get("/ui/jobs/ledger", reader).mustShow("ledger").mustLack("/stop", "/scale", "/ui/jobs/run")
	s.get("/ui/allocations/"+w.Alloc, reader).mustShow("lacks read-logs").mustLack("data-follow")
	s.get("/ui/maintenance/kernel", reader).mustShow("ledger declined").mustLack("Accept<")
	s.get("/ui/maintenance/kernel", outsider).mustBe(http.StatusNotFound)
	s.get("/ui/jobs", outsider).mustLack("<option>default")

	operator := token(w.Grant("operator", `node { policy = "write" }`).Secret)
	s.get("/ui/clients/n1", operator).mustShow("Drain").mustLack(acltest.Name, w.Alloc)
	s.get("/ui/maintenance/kernel", operator).mustLack(acltest.Name)
	s.send("POST /ui/clients/n1/drain", "", operator).mustShow("The drain has begun.")

	// The job mounts a host volume, and to submit any version of it needs a right on that.
	submitter := token(w.Grant("submitter", `namespace "default" { policy = "write" }`).Secret)
	s.send("POST /ui/jobs/ledger/revert", "version=0&current=0", submitter).mustBe(http.StatusForbidden, "host volume")
	mounts := strings.Replace(webFile, "count =", "volume \"v\" {\ntype = \"host\"\nsource = \"ledger\"\n}\ncount =", 1)
	s.send("POST /ui/jobs/run", url.Values{"text": {mounts}}.Encode(), submitter).mustBe(http.StatusForbidden, "host volume")
}

func TestSigningInAndOut(t *testing.T) {
	s, w := securedSite(t)
	form := s.get("/ui/jobs/ledger@default/versions").mustShow("Sign in").mustLack(acltest.Name)
	form.press("Sign in").mustBe(http.StatusForbidden, "Enter a token")
	form = form.press("Sign in", "token=guess").mustBe(http.StatusForbidden, "ACL token not found").mustLack("guess")

	secret := w.Secrets[acltest.Owner]
	page := form.press("Sign in", "token= "+secret+" ").mustShow("Version 0").mustLack(secret)
	must.Eq(t, "/ui/jobs/ledger@default/versions", page.at.Path)
	s.get("/v1/jobs").mustBe(http.StatusForbidden)
	page.press("Sign out")
	must.Eq(t, "/ui/sign-in", s.get("/ui/jobs").at.Path)

	s.stayPut()
	for next, want := range map[string]string{
		"https://example.com/ui/queue": "/ui/queue", "//example.com": "/ui/", `/ui/../\example.com`: "/ui/../%5Cexample.com",
	} {
		a := s.send("POST /ui/sign-in?next="+url.QueryEscape(next), "token="+secret)
		must.Eq(t, want, a.header.Get("Location"))
		must.StrHasSuffix(t, "; Path=/ui; HttpOnly; SameSite=Lax", a.header.Get("Set-Cookie"))
	}
}

func TestSigningInLeadsToAPageThatTheTokenMaySee(t *testing.T) {
	s, w := securedSite(t)
	for path, rules := range map[string]string{
		"/ui/jobs":      `namespace "other" { capabilities = ["list-jobs"] }`,
		"/ui/clients":   `node { policy = "read" }`,
		"/ui/services":  `namespace "other" { capabilities = ["read-job"] }`,
		"/ui/variables": "namespace \"other\" {\nvariables {\npath \"*\" { capabilities = [\"read\"] }\n}\n}",
	} {
		page := s.get("/ui").press("Sign in", "token="+w.Grant("partial", rules).Secret).mustShow()
		must.Eq(t, path, page.at.Path)
		page.press("Sign out")
	}

	s.get("/ui").press("Sign in", "token="+w.Secrets[acltest.Outsider])
	refused := s.get("/ui/jobs/ledger/versions").mustBe(http.StatusForbidden)
	refused.click("Sign in").press("Sign in", "token="+w.Secrets[acltest.Reader]).mustShow("Version 0")
}

func TestAnotherSiteCannotActOrRead(t *testing.T) {
	s := newSite(t, "n1")
	for _, header := range []string{"Origin: http://example.com", "Origin: null", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Site: same-site"} {
		s.send("POST /ui/clients/n1/drain", "", header).mustBe(http.StatusForbidden, "another origin")
		s.get("/ui/clients", header).mustBe(http.StatusForbidden, "another origin")
	}
	s.get("/ui/clients/n1/drain", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Dest: document").mustShow("Drain n1?") // A link is harmless.
	must.Nil(t, s.state().Node("n1").Drain)
}

// mustAnnounce makes a change after a page was made and before its stream begins, and waits to be told of it.
func (s *site) mustAnnounce(path string, change func(), headers ...string) {
	s.t.Helper()
	watch := attribute(elements(s.get(path, headers...).document(), "main")[0], "data-watch")
	must.NotEq(s.t, "", watch)
	change()
	stream := s.open("GET "+watch, "", headers...)
	defer stream.Body.Close()
	must.Eq(s.t, "text/event-stream", stream.Header.Get("Content-Type"))
	start := make([]byte, len(":\n\ndata: "))
	s.ok(io.ReadFull(stream.Body, start))
	must.Eq(s.t, ":\n\ndata: ", string(start))
}

func TestPagesAreLiveForThoseWhoMayNotReadTheEvents(t *testing.T) {
	s, w := securedSite(t)
	lister := token(w.Grant("lister", `namespace "default" { capabilities = ["list-jobs"] }`).Secret)
	s.mustAnnounce("/ui/jobs", func() { s.run(testutil.Job("listed", 1)) }, lister)
	operator := token(w.Grant("operator", `node { policy = "read" }`).Secret)
	s.mustAnnounce("/ui/clients", func() { s.run(testutil.Job("counted", 1)) }, operator)
}

func TestAMissingPageAwaitsItsRecord(t *testing.T) {
	s := newSite(t)
	s.mustAnnounce("/ui/jobs/web", func() { s.run(testutil.Job("web", 1)) })
}

func TestAStreamOfChangesEndsWithItsToken(t *testing.T) {
	s, w := securedSite(t)
	reader := token(w.Secrets[acltest.Reader])
	for path, change := range map[string]func(){
		"/ui/jobs/ledger": func() { s.ok(w.StopJob(t.Context(), w.Job.Key(), structs.StopOptions{})) },
		"/ui/variables": func() {
			s.ok(w.DeleteVariable(t.Context(), structs.VariableKey{Path: acltest.Name}, structs.WriteOptions{}))
		},
	} {
		s.mustAnnounce(path, change, reader)
	}

	stream := s.open("GET /ui/jobs?watch=1000000", "", reader)
	defer stream.Body.Close()
	s.ok(w.DeleteToken(t.Context(), w.Accessor))
	s.ok(io.ReadAll(stream.Body))
	s.get("/ui/jobs?watch=1", reader).mustBe(http.StatusForbidden, "ACL token not found")
}
