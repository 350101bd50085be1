package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/acl/acltest"
	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/structs"
)

func TestAWindowFromItsDryRunToItsEnd(t *testing.T) {
	c := newCluster(t, "n1")
	c.send("PUT /v1/namespace/red", "{}").mustBe(t, 200, "")
	c.run(job("web", 1, func(j *structs.Job) { j.Namespace = "red" }))
	next := c.subscribe(topics{"Maintenance": nil}, 0, "*")

	for line, body := range map[string]string{
		"PUT /v1/maintenance/kernel/plan": `{"Nodes":["n1"]}`, "POST /v1/maintenance/kernel": `{"Nodes":["n1"],"DryRun":true}`,
	} {
		plan := decoded[wire.WindowPlan](t, c.send(line, body))
		must.Len(t, 1, plan.Blocking)
		must.Eq(t, plan.Offers, plan.Blocking)
		must.StrContains(t, plan.Blocking[0].Reason, "no room")
	}
	none := c.send("GET /v1/maintenance", "")
	must.Eq(t, "[]\n", none.body)

	changed := make(chan answer, 1)
	go func() { changed <- c.send("GET /v1/maintenance?index="+none.header.Get("X-Nomad-Index"), "") }()
	c.send("PUT /v1/maintenance/kernel", `{"Nodes":["n1"],"Start":"2100-01-01T01:00:00+01:00","Duration":60000000000,"ForceAfter":1000}`).mustBe(t, 200, "")
	w := decoded[[]wire.Window](t, <-changed)[0]
	must.Eq(t, "2100-01-01 00:00:00 +0000 UTC 1m0s 1µs", fmt.Sprint(w.Start, w.Duration, w.ForceAfter))
	must.EqOp(t, structs.MachineScheduled, w.Machines[0].Mode)
	for _, path := range []string{"/v1/node/n1", "/v1/nodes"} {
		c.send("GET "+path, "").mustBe(t, 200, `"Maintenance":{"Window":"kernel","Mode":"scheduled"}`)
	}

	for query, body := range map[string]string{"?namespace=red": `"Reason":"by query"`, "": `"Namespace":"red","Reason":"by body"`} {
		c.send("PUT /v1/maintenance/kernel/respond"+query, `{"JobID":"web","Status":"ACCEPT",`+body+`}`).mustBe(t, 200, "")
		offer := decoded[wire.Window](t, c.send("GET /v1/maintenance/kernel", "")).Offers[0]
		must.StrContains(t, body, offer.Reason)
		must.Less(t, time.Minute, time.Since(offer.Timestamp))
		must.Eq(t, wire.Offer{Namespace: "red", JobID: "web", Status: structs.OfferAccept, Reason: offer.Reason, Timestamp: offer.Timestamp}, offer)
	}

	c.send("DELETE /v1/maintenance/kernel", "").mustBe(t, 200, "")
	c.send("GET /v1/maintenance/kernel", "").mustBe(t, 404, "not found")
	last := map[string]api.Event{}
	for last["MaintenanceWindowEnded"].Key == "" {
		for _, event := range next().Events {
			last[event.Type] = event
		}
	}
	must.MapContainsKey(t, last["MaintenanceWindowUpserted"].Payload, "Window")
	must.Eq(t, []string{"web"}, last["MaintenanceOffer"].FilterKeys)
	must.StrContains(t, encoded(t, last["MaintenanceOffer"].Payload), `"Status":"ACCEPT"`)
}

func TestBadMaintenanceRequestsChangeNothing(t *testing.T) {
	c := newCluster(t, "n1", "n2")
	c.send("PUT /v1/maintenance/kernel", `{"Nodes":["n1"]}`).mustBe(t, 200, "")
	before := c.send("GET /v1/maintenance", "")
	before.mustBe(t, 200, `"Mode":"down"}],"Offers":[]`)
	for _, bad := range []struct {
		path, body string
		status     int
		cause      string
	}{
		{"disk", ``, 400, "body: missing"},
		{"disk", `[]`, 400, "body: expected an object"},
		{"disk", `{}`, 400, "Nodes: missing"},
		{"disk", `{"Nodes":["n2","n9"]}`, 400, `no node has the name or ID "n9"`},
		{"disk", `{"Nodes":["n2","n1"]}`, 409, `overlaps window "kernel"`},
		{"disk", `{"Nodes":["n2"],"Dry_Run":true}`, 400, `unknown field "Dry_Run"`},
		{"disk", `{"Nodes":["n2"],"Name":"other"}`, 400, "Name: the body has"},
		{"disk", `{"Nodes":["n2"],"Start":"tonight"}`, 400, "Start: expected a time"},
		{"disk", `{"Nodes":["n2"],"Start":"2001-01-01T00:00:00Z","Duration":1}`, 400, "would have ended already"},
		{"disk", `{"Nodes":["n2"],"Duration":"1h"}`, 400, "Duration: expected a number"},
		{"disk", `{"Nodes":["n2"],"ForceAfter":-1}`, 400, "ForceAfter"},
		{"a%20b", `{"Nodes":["n2"]}`, 400, "not a window's name"},
		{"disk/respond", `{"JobID":"web","Status":"ACCEPT"}`, 404, `"disk" not found`},
		{"kernel/respond", `{"JobID":"web","Status":"ACCEPT"}`, 400, `no offer for job "web"`},
		{"kernel/respond", `{"JobID":"web","Status":"maybe"}`, 400, "Status"},
		{"kernel/respond?namespace=red", `{"Namespace":"blue","JobID":"web","Status":"ACCEPT"}`, 400, "Namespace: the body has"},
	} {
		c.send("PUT /v1/maintenance/"+bad.path, bad.body).mustBe(t, bad.status, bad.cause)
	}
	c.send("DELETE /v1/maintenance/disk", "").mustBe(t, 404, "not found")
	must.Eq(t, before.body, c.send("GET /v1/maintenance", "").body)
}

func TestWindowsAreCutDownToTheirCaller(t *testing.T) {
	t.Parallel()
	w := acltest.New(t)
	c, path := serve(t, w.Server, nil), "/v1/maintenance/"+acltest.Window
	owner, operator := "X-Nomad-Token: "+w.Secrets[owner], "X-Nomad-Token: "+w.Grant("operator", `node { policy = "write" }`).Secret

	c.send("GET /v1/maintenance", "", owner).mustBe(t, 200, `"Machines":[],"Offers":[{"Namespace":"default"`)
	c.send("GET "+path, "", operator).mustBe(t, 200, `"Mode":"scheduled"}],"Offers":[]`)
	plan := decoded[wire.WindowPlan](t, c.send("PUT "+path+"/plan", `{"Nodes":["n1"]}`, operator))
	must.SliceEmpty(t, append(plan.Offers, plan.Blocking...))

	// A filter is no way to learn of what is hidden.
	const hasOffers = "GET /v1/maintenance?filter=Offers+is+not+empty"
	must.Len(t, 1, decoded[[]wire.Window](t, c.send(hasOffers, "", owner)))
	must.Len(t, 0, decoded[[]wire.Window](t, c.send(hasOffers, "", operator)))
}
