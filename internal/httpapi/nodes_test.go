package httpapi_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func wellEquipped(n *structs.NodeSpec) {
	n.Name, n.Datacenter, n.Pool, n.Class, n.HTTPAddr, n.MaxAllocs = "big", "dc2", "default", "gpu", "127.0.0.1:1", 9
	n.Meta["rack"] = "r1"
	n.Custom = map[string]int{"licenses": 4}
	n.Reserved = structs.Size{CPU: 1, MemoryMB: 2, DiskMB: 3}
	n.HostVolumes = map[string]structs.HostVolume{"data": {Path: "/srv", ReadOnly: true}}
	n.Addresses = []structs.NodeAddress{{IP: "127.0.0.2"}, {Network: "private", IP: "::1"}}
	n.DynamicPorts = structs.PortRange{Min: 25000, Max: 25000}
	n.ReservedPorts = []structs.PortRange{{Min: 22, Max: 22}, {Min: 8000, Max: 8100}}
	n.Devices = []structs.DeviceGroup{{
		Model:      structs.DeviceModel{Vendor: "acme", Type: "gpu", Name: "g1"},
		Attributes: map[string]string{"memory": "16 GiB", "ecc": "true", "clock": "1.2345 GHz", "serial": "007", "t": "T"},
		Instances:  []structs.Device{{ID: "g0", Healthy: true}},
	}}
}

func TestNodeRegistersAsItIsRead(t *testing.T) {
	c := newCluster(t)
	c.addNode("n1", wellEquipped)
	original, _, err := c.server.Node(t.Context(), "n1", structs.Wait{})
	must.NoError(t, err)
	read := c.send("GET /v1/node/n1", "")
	must.StrNotContains(t, read.body, "ecret")
	must.MapContainsKey(t, decoded[api.Node](t, read).HostNetworks, "private")

	got(c.Nodes().Purge("n1", nil))(t)
	c.send("PUT /v1/node/n1/register", `{"Node":`+read.body+`}`, secretOf("n1")).mustBe(t, 200, "")
	again, _, err := c.server.Node(t.Context(), "n1", structs.Wait{})
	must.NoError(t, err)
	must.Eq(t, original.NodeSpec, again.NodeSpec)
	must.Eq(t, structs.NodeInitializing, again.Status)

	beat := decoded[struct{ HeartbeatTTL time.Duration }](t, c.send("PUT /v1/node/n1/heartbeat", "", secretOf("n1")))
	must.GreaterEq(t, 10*time.Second, beat.HeartbeatTTL)
	stub := got(c.Nodes().List(&api.QueryOptions{Params: map[string]string{"resources": "true"}}))(t)[0]
	must.Eq(t, "ready", stub.Status)
	must.Eq(t, 8192, stub.NodeResources.Memory.MemoryMB)
}

func TestNodeProtocolNeedsTheSecret(t *testing.T) {
	c := newCluster(t, "n1")
	for line, body := range map[string]string{
		"PUT /v1/node/n1/register": `{"Node":{}}`, "PUT /v1/node/n1/heartbeat": "",
		"PUT /v1/node/n1/allocations": `{"Allocs":[]}`, "GET /v1/node/n1/allocations": "",
	} {
		c.send(line, body, secretOf("n2")).mustBe(t, 403, "another secret")
		c.send(line, body, "X-Drover-Node-Secret: ").mustBe(t, 403, "X-Drover-Node-Secret: missing")
		c.send(line, body, secretOf("n1")).mustBe(t, 200, "")
	}
	c.send("PUT /v1/node/n2/heartbeat", "", secretOf("n2")).mustBe(t, 404, "not registered")
}

func TestNodeHearsOfWorkAndReports(t *testing.T) {
	c := newCluster(t, "n1")
	index := c.send("GET /v1/node/n1/allocations", "", secretOf("n1")).header.Get("X-Nomad-Index")
	got(c.Jobs().Register(job("web", 1), nil))(t)
	alloc := decoded[[]api.Allocation](t, c.send("GET /v1/node/n1/allocations?index="+index, "", secretOf("n1")))[0]
	must.Eq(t, "app", alloc.Job.TaskGroups[0].Tasks[0].Config["command"])

	const report = `{"Allocs":[{"ID":%q,"Seq":%d,"ClientStatus":%q,"DeploymentStatus":{"Healthy":false},"TaskStates":{"main":
		{"State":"running","Restarts":2,"StartedAt":"2030-01-02T03:04:05+01:00","Events":[{"Type":"Terminated","Time":7,"ExitCode":3}]}}}]}`
	c.send("PUT /v1/node/n1/allocations", fmt.Sprintf(report, alloc.ID, 2, "running"), secretOf("n1")).mustBe(t, 200, "")
	c.send("PUT /v1/node/n1/allocations", fmt.Sprintf(report, alloc.ID, 1, "pending"), secretOf("n1")).mustBe(t, 200, "")
	c.addNode("n2")
	c.send("PUT /v1/node/n2/allocations", fmt.Sprintf(report, alloc.ID, 3, "failed"), secretOf("n2")).mustBe(t, 403, "not on node")

	read := got(c.Nodes().Allocations("n1", nil))(t)[0]
	must.Eq(t, "running", read.ClientStatus)
	must.False(t, *read.DeploymentStatus.Healthy)
	task := read.TaskStates["main"]
	must.Eq(t, 2, task.Restarts)
	must.Eq(t, time.Date(2030, 1, 2, 2, 4, 5, 0, time.UTC), task.StartedAt)
	must.Eq(t, "3", task.Events[0].Details["exit_code"])
	must.StrNotContains(t, c.send("GET /v1/allocations?task_states=false", "").body, "Terminated")
}

func TestAllocationShowsWhatItHolds(t *testing.T) {
	c := newCluster(t)
	c.addNode("n1", wellEquipped)
	c.run(job("web", 1, func(j *structs.Job) {
		j.Groups[0].Network.Ports = []structs.Port{{Label: "http", To: 80}, {Label: "admin", Static: 9000}}
		j.Groups[0].Tasks[0].Resources = structs.Resources{Cores: 2, MemoryMB: 64, Devices: []structs.DeviceRequest{{Name: "gpu", Count: 1}}}
	}))
	alloc := got(c.Allocations().Info(c.webAllocs()[0].ID, nil))(t)
	must.Eq(t, &api.AllocatedTaskResources{
		Cpu:     api.AllocatedCpuResources{CpuShares: 2000, ReservedCores: []uint16{0, 1}},
		Memory:  api.AllocatedMemoryResources{MemoryMB: 64},
		Devices: []*api.AllocatedDeviceResource{{Vendor: "acme", Type: "gpu", Name: "g1", DeviceIDs: []string{"g0"}}},
	}, alloc.AllocatedResources.Tasks["main"])
	must.SliceContains(t, alloc.AllocatedResources.Shared.Ports, api.PortMapping{Label: "http", Value: 25000, To: 80, HostIP: "127.0.0.2"})
	older := alloc.Resources //nolint:staticcheck // Nomad's CLI panics without it.
	must.Eq(t, 9000, older.Networks[0].ReservedPorts[0].Value)
	must.Eq(t, 2000, *older.CPU)
}

func TestEligibilityUnblocksAnEvaluation(t *testing.T) {
	c := newCluster(t, "n1")
	_, err := c.Nodes().ToggleEligibility("n1", false, nil)
	must.NoError(t, err)
	must.Eq(t, "ineligible", got(c.Nodes().Info("n1", nil))(t).SchedulingEligibility)

	first := got(c.Evaluations().Info(c.run(job("web", 3)).EvalID, &api.QueryOptions{Params: map[string]string{"related": "true"}}))(t)
	must.Eq(t, 2, first.FailedTGAllocs["app"].CoalescedFailures)
	must.Eq(t, 3, first.QueuedAllocations["app"])
	must.Len(t, 1, first.RelatedEvals)
	must.Eq(t, structs.DescBlockedEvalFailedPlacements, first.RelatedEvals[0].StatusDescription)

	_, waiting, err := c.Evaluations().Allocations(first.BlockedEval, nil)
	must.NoError(t, err)
	_, err = c.Nodes().ToggleEligibility("n1", true, nil)
	must.NoError(t, err)
	for placed := []*api.AllocationListStub{}; len(placed) < 3; {
		placed, waiting, err = c.Evaluations().Allocations(first.BlockedEval, &api.QueryOptions{WaitIndex: waiting.LastIndex})
		must.NoError(t, err)
	}
	must.SliceEmpty(t, got(c.Evaluations().Allocations(first.ID, nil))(t))
}

func TestStoppedAllocationIsReplaced(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	id := c.webAllocs()[0].ID
	stopped, err := c.Allocations().Stop(&api.Allocation{ID: id}, nil)
	must.NoError(t, err)
	c.await(stopped.EvalID)
	alloc := got(c.Allocations().Info(id, nil))(t)
	must.Eq(t, structs.StatusAllocMigrating, alloc.DesiredDescription)
	must.Eq(t, id, got(c.Allocations().Info(alloc.NextAllocation, nil))(t).PreviousAllocation)
}
