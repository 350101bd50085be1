package structs

import (
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

func TestValidateNode(t *testing.T) {
	validate := func(change func(*Node)) error {
		n := &Node{ID: "n1", NodeSpec: NodeSpec{Capacity: Size{4000, 8192, 10_000}}}
		change(n)
		n.SetDefaults()
		return n.Validate()
	}
	must.NoError(t, validate(func(*Node) {}))
	must.NoError(t, validate(func(n *Node) { n.ID, n.Pool = "0b6f5a1e-7c1d-4e0a-9a53-2f1d6c8e4b70", "gpu_2" }))
	gpus := DeviceGroup{Model: DeviceModel{Type: "gpu"}, Instances: []Device{{ID: "0"}}}
	for want, change := range map[string]func(*Node){
		`id: "" is not an ID`:       func(n *Node) { n.ID = "" },
		`id: "a/b" is not an ID`:    func(n *Node) { n.ID = "a/b" },
		`id: "a\n" is not an ID`:    func(n *Node) { n.ID = "a\n" },
		`no node can join it`:       func(n *Node) { n.Pool = AllNodePools },
		`node_pool: "a b"`:          func(n *Node) { n.Pool = "a b" },
		`datacenter: "eu-*"`:        func(n *Node) { n.Datacenter = "eu-*" },
		`resources > cpu: -1`:       func(n *Node) { n.Capacity.CPU = -1 },
		`reserved > memory: 9000`:   func(n *Node) { n.Reserved.MemoryMB = 9000 },
		`core 1 is listed twice`:    func(n *Node) { n.ReservableCores = []int{0, 1, 1} },
		`"localhost" is not an IP`:  func(n *Node) { n.Addresses = []NodeAddress{{IP: "localhost"}} },
		`dynamic_ports: 40000-3200`: func(n *Node) { n.DynamicPorts.Min = 40_000 },
		`reserved_ports: 1-70000`:   func(n *Node) { n.ReservedPorts = []PortRange{{1, 70_000}} },
		`"0" is empty or repeated`:  func(n *Node) { n.Devices = []DeviceGroup{gpus, gpus} },
		`the limit is 1048576`:      func(n *Node) { n.HostVolumes = map[string]HostVolume{"v": {Path: strings.Repeat("x", maxNodeBytes)}} },
	} {
		t.Run(want, func(t *testing.T) { mustHaveOnly(t, validate(change), want) })
	}
}

func TestValidateAllocReport(t *testing.T) {
	with := func(state TaskState) *AllocReport {
		return &AllocReport{ID: "a1", Status: ClientRunning, Tasks: map[string]TaskState{"main": state}}
	}
	serving := func(endpoints ...Endpoint) *AllocReport {
		return &AllocReport{ID: "a1", Status: ClientRunning, Endpoints: endpoints}
	}
	must.NoError(t, with(TaskState{Phase: TaskRunning, Events: make([]TaskEvent, maxTaskEvents)}).Validate())
	for want, report := range map[string]*AllocReport{
		`ID: ""`:                         {Status: ClientRunning},
		`ClientStatus: "unknown"`:        {ID: "a1", Status: ClientUnknown},
		`Name: missing a name`:           serving(Endpoint{}),
		`service "web" > Port: 65536`:    serving(Endpoint{Name: "web", Port: 65536}),
		`Status: "fine"`:                 serving(Endpoint{Name: "web", Checks: []CheckState{{Status: "fine"}}}),
		`Endpoints: there are 4097`:      serving(make([]Endpoint, maxEndpoints+1)...),
		`Health: 3`:                      {ID: "a1", Status: ClientRunning, Health: 3},
		`task "main" > State: "resting"`: with(TaskState{Phase: "resting"}),
		`Events: there are 101`:          with(TaskState{Events: make([]TaskEvent, maxTaskEvents+1)}),
		`the limit is 1048576`:           with(TaskState{Events: []TaskEvent{{Message: strings.Repeat("x", maxReportBytes)}}}),
	} {
		mustHaveOnly(t, report.Validate(), want)
	}
}

func TestValidateClusterRecords(t *testing.T) {
	must.NoError(t, (&Namespace{Name: "Team-2"}).Validate())
	must.NoError(t, (&NodePool{Name: "gpu_2"}).Validate())
	must.NoError(t, DefaultSchedulerConfig().Validate())
	mustHaveOnly(t, (&Namespace{Name: "*"}).Validate(), `name: "*"`)
	mustHaveOnly(t, (&Namespace{Name: "a", Description: strings.Repeat("x", 257)}).Validate(), "description: it holds 257 bytes")
	mustHaveOnly(t, (&NodePool{}).Validate(), `name: ""`)
	mustHaveOnly(t, (&NodePool{Name: "a", Algorithm: "binpak"}).Validate(), `(did you mean "binpack"?)`)
	mustHaveOnly(t, SchedulerConfig{}.Validate(), `scheduler_algorithm: ""`)
}
