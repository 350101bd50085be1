package httpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"
)

// serveShop has an allocation report an instance of "shop" through the node protocol.
func (c *cluster) serveShop(allocID string, port int, status string) {
	c.t.Helper()
	body := fmt.Sprintf(`{"Allocs": [{"ID": %q, "ClientStatus": "running", "Endpoints": [{"Name": "shop", "Label": "http",
		"Address": "10.0.0.1", "Port": %d, "Tags": ["v1"], "Checks": [{"Name": "alive", "Status": %q}]}]}]}`, allocID, port, status)
	c.send("PUT /v1/node/n1/allocations", body, secretOf("n1")).mustBe(c.t, http.StatusOK, "")
}

// newShop has instances on ports 0 to 3, of which the last two are sick.
func newShop(t *testing.T) (*cluster, []*api.AllocationListStub) {
	c := newCluster(t, "n1")
	c.run(job("web", 4))
	allocs := c.webAllocs()
	for i, status := range []string{"success", "warning", "failure", "pending"} {
		c.serveShop(allocs[i].ID, i, status)
	}
	return c, allocs
}

func (c *cluster) portsAt(path string) (ports []int) {
	c.t.Helper()
	for _, instance := range decoded[[]api.ServiceRegistration](c.t, c.send("GET "+path, "")) {
		ports = append(ports, instance.Port)
	}
	return ports
}

func TestServicesAreListed(t *testing.T) {
	c, allocs := newShop(t)
	want := []*api.ServiceRegistrationListStub{{Namespace: "default", Services: []*api.ServiceRegistrationStub{{ServiceName: "shop", Tags: []string{"v1"}}}}}
	must.Eq(t, want, got(c.Services().List(&api.QueryOptions{Namespace: "*", Prefix: "sh"}))(t))
	c.send("GET /v1/services?prefix=x", "").mustBe(t, http.StatusOK, "[]")

	instance := got(c.Allocations().Services(allocs[0].ID, nil))(t)[0]
	must.Eq(t, &api.ServiceRegistration{
		ID: "_nomad-task-" + allocs[0].ID + "-group-app-shop-http", ServiceName: "shop", Namespace: "default", NodeID: "n1", Datacenter: "dc1",
		JobID: "web", AllocID: allocs[0].ID, Tags: []string{"v1"}, Address: "10.0.0.1", CreateIndex: instance.ModifyIndex, ModifyIndex: instance.CreateIndex,
	}, instance)

	filter := func(expression string) string { return "/v1/service/shop?filter=" + url.QueryEscape(expression) }
	for path, want := range map[string][]int{
		"/v1/service/shop":                         {0, 1, 2, 3},
		"/v1/service/shop?namespace=*":             {0, 1, 2, 3},
		"/v1/service/shop?namespace=other":         nil,
		"/v1/service/shop?passing":                 {0, 1},
		"/v1/service/shop?passing&choose=3|k":      {0, 1},
		"/v1/job/web/services?passing=true":        {0, 1},
		filter(`Tags contains "drover.unhealthy"`): {2, 3},
		filter(`Status == "warning"`):              {1},
	} {
		must.Eq(t, want, slices.Sorted(slices.Values(c.portsAt(path))), must.Sprint(path))
	}
	c.send("GET /v1/job/nope/services", "").mustBe(t, http.StatusNotFound, "job not found")
	c.send("GET /v1/allocation/nope/services", "").mustBe(t, http.StatusNotFound, "allocation not found")
	c.send("GET /v1/service/shop?choose=2", "").mustBe(t, http.StatusBadRequest, "a number and a key")
	_, err := c.Services().Delete("shop", instance.ID, nil)
	mustRefuse(t, err, http.StatusBadRequest, "stop the allocation")
}

func TestInstancesArePagedAndChosen(t *testing.T) {
	c, allocs := newShop(t)
	for _, path := range []string{"/v1/service/shop?passing=false", "/v1/service/shop?choose=3|k"} {
		token := c.send("GET "+path+"&per_page=2", "").header.Get("X-Nomad-NextToken")
		must.Eq(t, c.portsAt(path), append(c.portsAt(path+"&per_page=2"), c.portsAt(path+"&next_token="+token)...))
	}
	firsts := map[int]bool{}
	for key := range 100 {
		firsts[c.portsAt(fmt.Sprint("/v1/service/shop?choose=1|", key))[0]] = true
	}
	must.MapLen(t, 4, firsts)

	ranked := c.portsAt("/v1/service/shop?choose=4|k")
	stopped, err := c.Allocations().Stop(&api.Allocation{ID: allocs[ranked[0]].ID}, nil)
	must.NoError(t, err)
	c.await(stopped.EvalID)
	must.Eq(t, ranked[1:3], c.portsAt("/v1/service/shop?choose=2|k"))
}

func TestAFailingCheckIsAnEvent(t *testing.T) {
	c, allocs := newShop(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream, err := c.EventStream().Stream(ctx, map[api.Topic][]string{api.TopicService: {"*"}}, 0, nil)
	must.NoError(t, err)
	c.serveShop(allocs[1].ID, 1, "warning")
	c.serveShop(allocs[0].ID, 0, "failure")
	event := (<-stream).Events[0]
	must.EqOp(t, "ServiceRegistration", event.Type)
	must.Eq(t, []string{"web", "shop"}, event.FilterKeys)
	instance, err := event.Service()
	must.NoError(t, err)
	must.EqOp(t, allocs[0].ID, instance.AllocID)
	must.Eq(t, []string{"v1", "drover.unhealthy"}, instance.Tags)
}
