package whatif_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/sim/whatif"
	"github.com/drover-sched/drover/structs"
)

const exampleCluster = "../../examples/what-if/cluster.hcl"

func Example() {
	ctx := context.Background()
	start, err := whatif.ReadCluster(ctx, "../../examples/what-if/cluster.hcl")
	if err != nil {
		log.Fatal(err)
	}
	report, err := whatif.Run(ctx, start, []whatif.Change{whatif.Lose{Nodes: "meta.rack=r1"}}, whatif.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Totals.Moved, "moved,", report.Totals.NewlyUnplaced, "unplaced")
	// Output: 4 moved, 1 unplaced
}

func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "f.hcl")
	must.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestClusterFile(t *testing.T) {
	start, err := whatif.ReadCluster(t.Context(), written(t, "\ufeff"+strings.ReplaceAll(`
nodes "a" {
  count = 10
  cpu = 2000
  memory = 1024
  disk = 500
  cores = 2
  max_allocs = 7
  datacenter = "east"
  class = "small"
  pool = "edge"
  drivers = ["exec"]
  host_volumes = ["data"]
  host_networks = ["public"]
  meta = { rack = ["x", "y", "z"], row = 4 }
  attributes = { "cpu.arch" = "arm64" }
  custom_resources = { seats = 3 }
  reserved { cpu = 100 }
  device "acme/gpu/G1" { count = 2 }
}
namespace "team" {
  weight = 2
  quota { cpu = 0 }
}
scheduler {
  algorithm = "spread"
  reserve_after = "1m"
  preemption = ["batch"]
}`, "\n", "\r\n")))
	must.NoError(t, err)
	n := start.State.Node("a-05")
	must.Eq(t, "{1900 1024 500} 2 7 east small edge map[rack:y row:4] arm64 map[seats:3] acme/gpu/G1 2 1 /srv/data public", fmt.Sprintf(strings.TrimSpace(strings.Repeat("%v ", 14)),
		n.Allocatable(), n.TotalCores, n.MaxAllocs, n.Datacenter, n.Class, n.Pool, n.Meta, n.Attributes["cpu.arch"], n.Custom,
		n.Devices[0].Model, len(n.Devices[0].Instances), len(n.Drivers), n.HostVolumes["data"].Path, n.Addresses[1].Network))
	must.Eq(t, structs.Quota{CPU: new(0)}, start.State.Namespace("team").Quota)
	must.Eq(t, 2, start.State.Namespace("team").Weight)
	config := start.State.SchedulerConfig()
	config.ModifyIndex = 0
	must.Eq(t, structs.SchedulerConfig{Algorithm: "spread", ReserveAfter: time.Minute, Preemption: structs.Preemption{Batch: true}}, config)
}

func TestBadClusterFiles(t *testing.T) {
	nodes := func(line string) string { return "nodes \"a\" {\ncpu = 100\nmemory = 100\n" + line + "\n}\n" }
	shop, err := filepath.Abs("../../examples/what-if/shop.nomad.hcl")
	must.NoError(t, err)
	job := fmt.Sprintf("job %q {}\n", shop)
	for _, c := range [][2]string{
		{"", "1: the file has no nodes"},
		{"\nnode \"a\" {}", `2: unknown block "node" (did you mean "nodes"?)`},
		{"count = 1", "1: count is outside any block"},
		{"nodes {}", "1: nodes takes one label"},
		{"nodes \"a\" {", "1: Unclosed configuration block"},
		{"nodes \"a\" {\ncpu = 1\nmemroy = 1\n}", `3: Unsupported argument: An argument named "memroy" is not expected here. Did you mean "memory"?`},
		{"nodes \"a\" {\ncpu = 1\nmemory = -1\n}", "3: resources > memory: -1"},
		{nodes("count = 0"), "4: count is 0"},
		{nodes("count = 50001"), "4: count is 50001"},
		{nodes("count = 1.5"), "4: Unsuitable value type"},
		{nodes("count = 5000\ncores = 4000"), "4: the nodes have more than the limit"},
		{nodes("class = 1e999999999"), "4: write a number as up to 18 digits"},
		{nodes("class = big"), "4: text that begins with big needs double quotes"},
		{nodes(`pool = "a b"`), `4: node_pool: "a b" is not a pool's name`},
		{nodes("disk = 2 * 1024"), "4: the file takes plain values"},
		{nodes("meta = " + strings.Repeat("[", 99)), "4: nested deeper"},
		{nodes("meta = { a = [] }"), `4: the list for "a" is empty`},
		{nodes("meta = { a = 1, a = 2 }"), `4: the key "a" is given twice`},
		{nodes(`device "gpu" {}`), `4: "gpu" is not VENDOR/TYPE/MODEL`},
		{nodes("reserved {\nmemory = 101\n}"), "5: reserved > memory: 101"},
		{nodes("") + nodes(""), "6: this nodes block repeats"},
		{"namespace \"t\" {\nquota {\ncpu = -1\n}\n}", "3: quota > cpu: -1"},
		{"scheduler {\nalgorithm = \"tight\"\n}", "2: scheduler_algorithm"},
		{"scheduler {\npreemption = [\"all\"]\n}", `2: "all" is not a type of job`},
		{"\njob \"absent.hcl\" {}", "2: open "},
		{job + job, `2: job "shop" is already given`},
		{strings.Repeat("#\n", 200_000), "1: the file is larger than the limit"},
	} {
		_, err := whatif.ReadCluster(t.Context(), written(t, c[0]))
		must.ErrorContains(t, err, "f.hcl:"+c[1])
	}
}

func TestChangesFile(t *testing.T) {
	start, err := whatif.ReadCluster(t.Context(), exampleCluster)
	must.NoError(t, err)
	run := func(text string) (*whatif.Report, error) {
		changes, err := whatif.ReadChanges(written(t, text))
		if err != nil {
			return nil, err
		}
		return whatif.Run(t.Context(), start, changes, whatif.Options{})
	}
	r, err := run(`drain "gpu-1" { deadline = "5m" }
wait "1m" {}
stop "shop" {}
rebalance { goal = "pack" }
scale "train" {
  namespace = "research"
  count = 2
}`)
	must.NoError(t, err)
	must.Eq(t, []string{
		"drain 1 node: gpu-1", "wait 1m0s", `stop job "shop"`, "rebalance for pack: 0 moves",
		`scale group "worker" of job "train" of namespace "research" from 3 to 2`,
	}, r.Changes)
	must.Eq(t, 5*time.Minute, r.Elapsed)

	for text, want := range map[string]string{
		"# nothing":                          "1: the file has no changes",
		"\nlose \"meta.rack=r9\" {}":         "2: no node has meta.rack=r9",
		"\nstop \"train\" {}":                `2: there is no job "train", but namespace "research" has one`,
		"drain \"web-1\" {\ndeadline = 5\n}": `2: "5" is not a duration`,
		"add { like = \"web-1\" }":           "1: Missing required argument",
	} {
		_, err := run(text)
		must.ErrorContains(t, err, "f.hcl:"+want)
	}
}
