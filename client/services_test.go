package client_test

import (
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestTheCatalogFollowsReports(t *testing.T) {
	r, ctx, shop := newRig(t, ""), t.Context(), structs.ServiceKey{Name: "shop"}
	allocs, before, err := r.JobAllocations(ctx, web, atOnce)
	must.NoError(t, err)
	endpoint := structs.Endpoint{Name: "shop", Port: 80, Tags: []string{"a"}, Checks: []structs.CheckState{{Name: "up", Status: structs.CheckFailing}}}
	r.settle(r.ReportAllocations(ctx, node, []structs.AllocReport{{ID: allocs[0].ID, Status: structs.ClientRunning, Endpoints: []structs.Endpoint{endpoint}}}))

	services, _, err := r.Services(ctx, "", atOnce)
	must.NoError(t, err)
	must.Eq(t, []structs.ServiceSummary{{ServiceKey: shop.OrDefault(), Tags: []string{"a"}, Instances: 1}}, services)
	instances, index, err := r.Service(ctx, shop, atOnce)
	must.NoError(t, err)
	must.Eq(t, endpoint, instances[0].Endpoint)
	found, _, err := r.Lookup(ctx, node, structs.Lookup{AllocID: allocs[1].ID, Kind: structs.LookupService, Name: "shop"}, atOnce)
	must.NoError(t, err)
	must.Eq(t, instances, found.Instances)
	events, _, err := r.Events(ctx, structs.EventFilter{Topics: map[structs.EventTopic][]string{structs.TopicService: {"shop"}}}, structs.Wait{After: before})
	must.NoError(t, err)
	must.Eq(t, &instances[0], events[0].Service)

	r.settle(r.StopJob(ctx, web, structs.StopOptions{}))
	instances, _, err = r.Service(ctx, shop, structs.Wait{After: index})
	must.NoError(t, err)
	must.SliceEmpty(t, instances)
}
