package taskenv

import (
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/agent/internal/allocdir"
	"github.com/drover-sched/drover/structs"
)

func sampleEnv() Env {
	task := &structs.Task{
		Name:      "web",
		Resources: structs.Resources{Cores: 2, MemoryMB: 64, MemoryMaxMB: 128},
		Meta:      map[string]string{"level": "task", "os": "${attr.kernel.name}"},
		Env:       map[string]string{"PATH": "${PATH}:/opt", "URL": "http://${NOMAD_ADDR_my-http}/${NOMAD_META_os}", "RAW": "${URL}"},
	}
	job := &structs.Job{
		ID: "shop", Name: "Shop", Namespace: "prod", Meta: map[string]string{"level": "job", "team-name": "job", "input": "${PATH}"},
		JobRevision: structs.JobRevision{Origin: &structs.Origin{MetaKeys: []string{"input"}}},
		Groups:      []*structs.Group{{Name: "front", Tasks: []*structs.Task{task}, Meta: map[string]string{"level": "group", "team-name": "group"}}},
	}
	alloc := &structs.Allocation{ID: "0123456789", Job: job, Group: "front", Index: 2, MayBurst: true, Claims: &structs.Claims{
		Ports: []structs.PortClaim{{Label: "my-http", IP: "10.0.0.7", Port: 20001}, {Label: "db", IP: "::1", Port: 20002, To: 5432}},
		Cores: []structs.CoreClaim{{Task: "other", IDs: []int{0}}, {Task: "web", IDs: []int{2, 3}}},
		Custom: []structs.CustomClaim{
			{Task: "web", Resource: "licenses", Count: 3}, {Task: "other", Resource: "licenses", Count: 1},
			{Task: "web", Resource: "fpga-slots", Count: 2, IDs: []string{"f0", "f3"}},
		},
	}}
	node := &structs.Node{ID: "n1", NodeSpec: structs.NodeSpec{
		Datacenter: "east", TotalCores: 4, Capacity: structs.Size{CPU: 8000},
		Attributes: map[string]string{"kernel.name": "linux"}, Meta: map[string]string{"rack": `r"1`},
	}}
	host := Host{Node: node, Region: "eu", Inherited: []string{"PATH=/bin", "NOMAD_TOKEN=secret", "NOMAD_DC=outer"}}
	return host.For(alloc, task, View{Dir: allocdir.Dir{Path: "a1"}}, nil)
}

func TestVariables(t *testing.T) {
	vars := sampleEnv().Vars
	for name, want := range map[string]string{
		"NOMAD_ALLOC_ID": "0123456789", "NOMAD_SHORT_ALLOC_ID": "01234567", "NOMAD_ALLOC_NAME": "shop.front[2]",
		"NOMAD_ALLOC_INDEX": "2", "NOMAD_JOB_ID": "shop", "NOMAD_JOB_NAME": "Shop", "NOMAD_NAMESPACE": "prod",
		"NOMAD_GROUP_NAME": "front", "NOMAD_TASK_NAME": "web", "NOMAD_DC": "east", "NOMAD_REGION": "eu",
		"NOMAD_ALLOC_DIR": filepath.FromSlash("a1/alloc"), "NOMAD_TASK_DIR": filepath.FromSlash("a1/web/local"),
		"NOMAD_SECRETS_DIR": filepath.FromSlash("a1/web/secrets"),

		"NOMAD_META_input": "${PATH}", // as it was dispatched

		"NOMAD_CPU_LIMIT": "4000", "NOMAD_CPU_CORES": "2,3", "NOMAD_MEMORY_LIMIT": "64", "NOMAD_MEMORY_MAX_LIMIT": "128",
		"DROVER_RESOURCE_LICENSES": "3", "DROVER_RESOURCE_FPGA_SLOTS": "2", "DROVER_RESOURCE_FPGA_SLOTS_IDS": "f0,f3",

		"NOMAD_PORT_my_http": "20001", "NOMAD_IP_my_http": "10.0.0.7",
		"NOMAD_PORT_db": "5432", "NOMAD_HOST_PORT_db": "20002", "NOMAD_ADDR_db": "[::1]:20002",

		"NOMAD_META_level": "task", "NOMAD_META_team_name": "group", "NOMAD_META_TEAM_NAME": "group",

		"PATH": "/bin:/opt", "URL": "http://10.0.0.7:20001/linux", "RAW": "${URL}",
	} {
		must.Eq(t, want, vars[name], must.Sprint(name))
	}
	must.MapNotContainsKey(t, vars, "NOMAD_TOKEN")
}

func TestExpand(t *testing.T) {
	env := sampleEnv()
	for text, want := range map[string]string{
		"${node.unique.id}/${node.region}/${ node.datacenter }": "n1/eu/east",
		"$PATH ${UNSET} ${meta.none} ${} ${open":                "$PATH ${UNSET} ${meta.none} ${} ${open",

		"${UNSET:-${NOMAD_DC}}": "${UNSET:-east}",
		"$${NOMAD_DC} $$":       "${NOMAD_DC} $$",
		"${RAW}":                "${URL}",
	} {
		must.Eq(t, want, env.Expand(text))
	}
}

func TestExpandConfig(t *testing.T) {
	env := sampleEnv()
	config, err := env.ExpandConfig(json.RawMessage(`{"args": ["${meta.rack}", 12345678901234567890], "in": {"k": "${URL} ${i}"}}`))
	must.NoError(t, err)
	must.Eq(t, `{"args":["r\"1",12345678901234567890],"in":{"k":"http://10.0.0.7:20001/linux ${i}"}}`, string(config))

	_, err = env.ExpandConfig(json.RawMessage(`{"args": ["${meta.row}", "${attr.gpu}"]}`))
	must.EqError(t, err, "config: this node has no value for ${attr.gpu}, ${meta.row}")
}

func TestConfinedTaskInheritsNothingAndTemplatesWin(t *testing.T) {
	task := &structs.Task{Name: "web", Env: map[string]string{"COLOUR": "red", "URL": "db://${HOST}"}}
	job := &structs.Job{Groups: []*structs.Group{{Name: "front", Tasks: []*structs.Task{task}}}}
	host := Host{Node: &structs.Node{}, Inherited: []string{"PATH=/bin"}}
	vars := host.For(&structs.Allocation{Job: job, Group: "front"}, task, View{Confined: true}, map[string]string{"COLOUR": "blue", "HOST": "h"}).Vars
	must.MapNotContainsKey(t, vars, "PATH")
	must.Eq(t, []string{"/local", "blue", "db://h"}, []string{vars["NOMAD_TASK_DIR"], vars["COLOUR"], vars["URL"]})
}
