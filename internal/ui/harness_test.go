package ui_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
	"golang.org/x/net/html"

	"github.com/drover-sched/drover/internal/httpapi"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/server"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// site is a real server behind the API and its UI, and a visitor who keeps cookies but runs no script.
type site struct {
	*server.Server
	t      testing.TB
	url    string
	client *http.Client
}

func startServer(t testing.TB) *server.Server {
	s, err := server.New(server.Config{RPCAddr: "127.0.0.1:0", MinHeartbeatTTL: time.Hour})
	must.NoError(t, err)
	t.Cleanup(func() { must.NoError(t, s.Close()) })
	must.NoError(t, s.AwaitLeader(t.Context()))
	return s
}

// newSite starts a cluster whose nodes are ready, and run nothing.
func newSite(t *testing.T, nodeIDs ...string) *site {
	t.Parallel()
	s := serve(t, httpapi.Config{Server: startServer(t)})
	for _, id := range nodeIDs {
		s.addNode(id)
	}
	return s
}

func serve(t testing.TB, config httpapi.Config) *site {
	listener := httptest.NewServer(httpapi.New(config))
	t.Cleanup(func() {
		listener.CloseClientConnections() // Streams would keep it open.
		listener.Close()
	})
	jar, err := cookiejar.New(nil)
	must.NoError(t, err)
	return &site{config.Server, t, listener.URL, &http.Client{Jar: jar}}
}

func (s *site) ok(_ any, err error) {
	s.t.Helper()
	must.NoError(s.t, err)
}

func (s *site) state() *state.Snapshot {
	st, _, err := s.Read(s.t.Context(), state.TopicAll(), structs.Wait{})
	must.NoError(s.t, err)
	return st
}

func (s *site) addNode(id string, edits ...func(*structs.NodeSpec)) {
	spec := testutil.NodeSpec(append([]func(*structs.NodeSpec){func(n *structs.NodeSpec) { n.Name = id }}, edits...)...)
	s.ok(s.RegisterNode(s.t.Context(), testutil.Auth(id), spec))
	s.ok(s.Heartbeat(s.t.Context(), testutil.Auth(id)))
}

// run submits a job, waits for its evaluation, and returns its allocations.
func (s *site) run(job *structs.Job) []*structs.Allocation {
	s.t.Helper()
	receipt, err := s.SubmitJob(s.t.Context(), job, structs.SubmitOptions{})
	must.NoError(s.t, err)
	if receipt.EvalID() != "" {
		s.ok(s.AwaitEvaluation(s.t.Context(), receipt.EvalID()))
	}
	return s.state().JobAllocations(job.Key())
}

// report has the nodes of some allocations say the same of each, and lets the scheduler act on it.
func (s *site) report(allocs []*structs.Allocation, report structs.AllocReport) {
	s.t.Helper()
	for _, alloc := range allocs {
		report.ID = alloc.ID
		s.ok(s.ReportAllocations(s.t.Context(), testutil.Auth(alloc.NodeID), []structs.AllocReport{report}))
		s.awaitDue(s.state().OpenEvaluations(alloc.Job.Key())...)
	}
}

func (s *site) awaitDue(evals ...*structs.Evaluation) {
	for _, eval := range evals {
		if eval.Status == structs.EvalPending && eval.WaitUntil.IsZero() {
			s.ok(s.AwaitEvaluation(s.t.Context(), eval.ID))
		}
	}
}

var healthy = structs.AllocReport{Status: structs.ClientRunning, Health: structs.Healthy}

func key(id string) structs.JobKey { return structs.JobKey{ID: id}.OrDefault() }

// open makes a request such as "GET /ui/jobs", with headers such as "Origin: there".
func (s *site) open(line, form string, headers ...string) *http.Response {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(form))
	must.NoError(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := s.client.Do(request)
	must.NoError(s.t, err)
	return response
}

// answer is where a request ended, after any redirects.
type answer struct {
	*site
	status int
	header http.Header
	at     *url.URL
	body   string
}

func (s *site) send(line, form string, headers ...string) answer {
	s.t.Helper()
	response := s.open(line, form, headers...)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must.NoError(s.t, err)
	return answer{s, response.StatusCode, response.Header, response.Request.URL, string(body)}
}

func (s *site) get(path string, headers ...string) answer {
	s.t.Helper()
	return s.send("GET "+path, "", headers...)
}

func (a answer) document() *html.Node {
	document, err := html.Parse(strings.NewReader(a.body))
	must.NoError(a.t, err)
	return document
}

func elements(root *html.Node, tag string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && (tag == "" || node.Data == tag) {
			found = append(found, node)
		}
	}
	return found
}

func attribute(node *html.Node, name string) string {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// textOf returns what a reader sees, with single spaces between elements.
func textOf(root *html.Node) string {
	var words []string
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}

func (a answer) mustBe(status int, texts ...string) answer {
	a.t.Helper()
	seen := textOf(a.document())
	must.Eq(a.t, status, a.status, must.Sprint(a.at, ": ", seen))
	for _, text := range texts {
		must.StrContains(a.t, seen, text)
	}
	return a
}

func (a answer) mustShow(texts ...string) answer {
	a.t.Helper()
	return a.mustBe(http.StatusOK, texts...)
}

func (a answer) mustLack(texts ...string) answer {
	a.t.Helper()
	for _, text := range texts {
		must.StrNotContains(a.t, a.body, text)
	}
	return a
}

func (a answer) resolve(link string) *url.URL {
	to, err := a.at.Parse(link)
	must.NoError(a.t, err)
	return to
}

// click follows the first link that has some text.
func (a answer) click(text string) answer {
	a.t.Helper()
	for _, link := range elements(a.document(), "a") {
		if textOf(link) == text {
			return a.get(a.resolve(attribute(link, "href")).RequestURI())
		}
	}
	a.t.Fatalf("%s has no link %q: %s", a.at, text, textOf(a.document()))
	return a
}

// press posts the form of the first button that has some text, as a browser would once "name=value" had been typed.
func (a answer) press(text string, typed ...string) answer {
	a.t.Helper()
	document := a.document()
	for _, form := range elements(document, "form") {
		for _, button := range elements(document, "button") {
			owner := attribute(button, "form")
			owned := slices.Contains(elements(form, "button"), button) || owner != "" && owner == attribute(form, "id")
			if owned && textOf(button) == text {
				values := fieldsOf(form)
				for _, entry := range append(typed, attribute(button, "name")+"="+attribute(button, "value")) {
					name, value, _ := strings.Cut(entry, "=")
					values.Set(name, value)
				}
				encoded := strings.ReplaceAll(values.Encode(), "%0A", "%0D%0A")
				return a.send("POST "+a.resolve(attribute(form, "action")).RequestURI(), encoded, "Origin: "+a.url, "Referer: "+a.at.String())
			}
		}
	}
	a.t.Fatalf("%s has no button %q: %s", a.at, text, textOf(document))
	return a
}

func fieldsOf(form *html.Node) url.Values {
	values := url.Values{}
	for _, input := range elements(form, "input") {
		if attribute(input, "type") != "checkbox" {
			values.Set(attribute(input, "name"), attribute(input, "value"))
		}
	}
	for _, area := range elements(form, "textarea") {
		if area.FirstChild != nil {
			values.Set(attribute(area, "name"), area.FirstChild.Data)
		}
	}
	return values
}
