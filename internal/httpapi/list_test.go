package httpapi_test

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/hashicorp/nomad/api/contexts"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

// page returns a list's entries, by ID or else by name, and the token of the next page.
func (c *cluster) page(path string) (keys []string, next string) {
	c.t.Helper()
	a := c.send("GET "+path, "")
	for _, entry := range decoded[[]struct{ ID, Name string }](c.t, a) {
		keys = append(keys, cmp.Or(entry.ID, entry.Name))
	}
	return keys, a.header.Get("X-Nomad-NextToken")
}

func (c *cluster) keys(path string) []string {
	c.t.Helper()
	keys, _ := c.page(path)
	return keys
}

func (c *cluster) keysByPage(path string, size int) (all []string) {
	for token := ""; ; {
		keys, next := c.page(fmt.Sprintf("%s&per_page=%d&next_token=%s", path, size, url.QueryEscape(token)))
		must.Between(c.t, 1, len(keys), size)
		if all, token = append(all, keys...), next; token == "" {
			return all
		}
	}
}

func populated(t *testing.T) *cluster {
	c := newCluster(t, "n1", "n2", "n3", "n4", "m.1", "m+2", "mü3", "o")
	c.send("PUT /v1/namespace/other", "{}").mustBe(t, 200, "")
	for _, id := range []string{"api", "web.1", "web/2", "web+3", "worker"} {
		c.run(job(id, 50))
	}
	c.run(job("web.4", 5, testutil.Type(structs.JobTypeBatch), func(j *structs.Job) {
		j.Namespace, j.Meta = "other", map[string]string{"team": "red"}
	}))
	return c
}

func TestPagesAddUpToTheList(t *testing.T) {
	c := populated(t)
	for path, want := range map[string]int{
		"/v1/jobs?": 5, "/v1/jobs?namespace=*": 6, "/v1/jobs?prefix=web": 3, "/v1/jobs?namespace=*&prefix=web": 4,
		"/v1/jobs?namespace=other": 1, "/v1/node/pool/default/jobs?": 5,
		"/v1/allocations?": 250, "/v1/allocations?namespace=*": 255, "/v1/allocations?namespace=other": 5,
		"/v1/evaluations?": 5, "/v1/evaluations?job=api": 1, "/v1/evaluations?status=complete&namespace=*": 6,
		"/v1/nodes?": 8, "/v1/nodes?prefix=m": 3, "/v1/node/pool/all/nodes?": 8,
		"/v1/namespaces?": 2, "/v1/node/pools?": 2,
	} {
		whole := c.keys(path)
		must.Len(t, want, whole, must.Sprint(path))
		backward := slices.Clone(whole)
		slices.Reverse(backward)
		for _, size := range []int{1 + want/10, want} {
			must.Eq(t, whole, c.keysByPage(path, size), must.Sprint(path))
			must.Eq(t, backward, c.keysByPage(path+"&reverse=true", size), must.Sprint(path))
		}
	}
}

func TestIDPrefixes(t *testing.T) {
	c := populated(t)
	all := c.keys("/v1/allocations")
	for _, length := range []int{1, 3, 9, 36} {
		prefix := all[7][:length]
		want := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return !strings.HasPrefix(id, prefix) })
		must.Eq(t, want, c.keysByPage("/v1/allocations?prefix="+prefix, 2))
		slices.Reverse(want)
		must.Eq(t, want, c.keysByPage("/v1/allocations?reverse=true&prefix="+prefix, 2))
	}
	c.send("GET /v1/allocations?prefix=xyz", "").mustBe(t, 200, "[]")
}

func TestTokenOutlivesItsRecord(t *testing.T) {
	c := newCluster(t, "a", "b", "c")
	_, meta, err := c.Nodes().List(&api.QueryOptions{PerPage: 1})
	must.NoError(t, err)
	got(c.Nodes().Purge("b", nil))(t)
	must.Eq(t, "c", got(c.Nodes().List(&api.QueryOptions{NextToken: meta.NextToken}))(t)[0].ID)
}

func TestFilters(t *testing.T) {
	c := populated(t)
	for _, test := range []struct {
		list, filter string
		want         int
	}{
		{"jobs", `Meta.team == "red"`, 1},
		{"jobs", `ParentID == "" and ParameterizedJob is nil`, 6},
		{"jobs", `Periodic is not nil`, 0},
		{"jobs", `JobSummary.Summary.app.Starting == 50`, 5},
		{"jobs", `Outcome == "running" and Type == "batch"`, 1},
		{"jobs", `any TaskGroups as g { g.Count == 5 and g.Disruption is nil }`, 1},
		{"allocations", `Handover == "" and Job.Type == "batch"`, 5},
		{"evaluations", `Cause == "quota"`, 0},
		{"allocations", `Job.Meta.team == "red"`, 5},
		{"allocations", `JobType == "service" and Name matches "\\[0\\]$"`, 5},
		{"evaluations", `JobID contains "web"`, 4},
		{"nodes", `NodeResources.Cpu.CpuShares == 4000 and Attributes["kernel.name"] == "linux"`, 8},
	} {
		keys := c.keys("/v1/" + test.list + "?namespace=*&filter=" + url.QueryEscape(test.filter))
		must.Len(t, test.want, keys, must.Sprint(test.filter))
	}
	must.Eq(t, 3, got(c.Evaluations().Count(&api.QueryOptions{Filter: `JobID contains "web"`}))(t).Count)

	c.send("GET /v1/jobs?filter=Outcom==failed", "").mustBe(t, 400, `no field "Outcom" (did you mean "Outcome"?)`)
	c.send("GET /v1/jobs?filter=Periodic==false+and+Outcom==failed", "").mustBe(t, 400, `(did you mean "Outcome"?)`)
	c.send("GET /v1/jobs?filter=Outcome!=failed+and+Colour==red", "").mustBe(t, 400, `no field "Colour"`)
	c.send("GET /v1/jobs?filter=Outcome!=failed+and+TaskGroups+is+empty", "").mustBe(t, 400, `["Outcome" "TaskGroups"] cannot be used together`)
	c.send("GET /v1/jobs?filter=Taskgroups+is+empty", "").mustBe(t, 400, `(did you mean "TaskGroups"?)`)

	nested := strings.Repeat("(", 2000) + `ID == "a"` + strings.Repeat(")", 2000)
	for _, bad := range []string{`Nope == 1`, `ID ==`, `Priority is empty`, `ID matches "("`, nested, strings.Repeat(" ", 17<<10)} {
		c.send("GET /v1/jobs?filter="+url.QueryEscape(bad), "").mustBe(t, 400, "filter: ")
	}
}

func TestBlockingQuery(t *testing.T) {
	c := newCluster(t)
	_, before, err := c.Jobs().List(nil)
	must.NoError(t, err)
	must.True(t, before.KnownLeader)

	_, timedOut, err := c.Jobs().List(&api.QueryOptions{WaitIndex: before.LastIndex, WaitTime: time.Millisecond, AllowStale: true})
	must.NoError(t, err)
	must.Eq(t, before.LastIndex, timedOut.LastIndex)

	answered := make(chan []*api.JobListStub)
	go func() {
		jobs, _, _ := c.Jobs().List(&api.QueryOptions{WaitIndex: before.LastIndex})
		answered <- jobs
	}()
	c.addNode("n1") // This is no news to a list of jobs.
	c.run(job("web", 1))
	must.Len(t, 1, <-answered)
}

func TestSearch(t *testing.T) {
	c := populated(t)
	found := got(c.Search().PrefixSearch("web", contexts.All, nil))(t)
	must.Eq(t, []string{"web+3", "web.1", "web/2"}, found.Matches[contexts.Jobs])
	must.SliceEmpty(t, found.Matches[contexts.Nodes])
	must.False(t, found.Truncations[contexts.Jobs])

	found = got(c.Search().PrefixSearch("", contexts.Allocs, nil))(t)
	must.MapLen(t, 1, found.Matches)
	must.Len(t, 20, found.Matches[contexts.Allocs])
	must.True(t, found.Truncations[contexts.Allocs])
}
