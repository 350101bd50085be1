package structs

import (
	"testing"

	"github.com/shoenig/test/must"
)

func TestSetDefaultsIsIdempotent(t *testing.T) {
	j := editedJob(func(_ *Job, g *Group, task *Task) {
		g.Network.Ports = []Port{{Label: "b"}, {Label: "z", Static: 81}, {Label: "a"}, {Label: "y", Static: 80}}
		task.Services, task.Artifacts = []Service{{}}, []Artifact{{Source: "https://example.com/app.jar", Mode: "file"}}
	})
	g := j.Groups[0]
	var labels string
	for _, p := range g.Network.Ports {
		labels += p.Label
	}
	must.Eq(t, "zyba", labels)
	must.Eq(t, "shop-web-main", g.Tasks[0].Services[0].Name)
	must.Eq(t, "local/app.jar", g.Tasks[0].Artifacts[0].Destination)
	again := j.Copy()
	again.SetDefaults()
	must.True(t, j.SameSpec(again))
}

func TestSameSpecIgnoresVersionsAndConfigLayout(t *testing.T) {
	withConfig := func(config string) *Job {
		return editedJob(func(_ *Job, _ *Group, task *Task) { task.Config = []byte(config) })
	}
	a, b := withConfig(`{"x": 9007199254740993, "y": 2}`), withConfig(`{"y":2,"x":9007199254740993}`)
	b.Version = 7
	must.True(t, a.SameSpec(b))
	must.False(t, a.SameSpec(withConfig(`{"x": 9007199254740992, "y": 2}`)))
}

func TestCopySharesNothing(t *testing.T) {
	build := func() *Job {
		return editedJob(func(_ *Job, _ *Group, task *Task) { task.Env = map[string]string{"A": "1"} })
	}
	original := build()
	copied := original.Copy()
	must.True(t, original.SameSpec(copied))
	task := copied.Groups[0].Tasks[0]
	task.Env["A"], task.Config[0], task.Restart.Attempts, copied.Datacenters[0] = "2", ' ', 9, "dc2"
	must.True(t, original.SameSpec(build()))
}

func TestGroupSizeCountsTheLargestPhase(t *testing.T) {
	g := Group{Disk: EphemeralDisk{SizeMB: 300}, Tasks: []*Task{
		{Resources: Resources{CPU: 900, MemoryMB: 10}, Lifecycle: Lifecycle{Hook: HookPrestart}},
		{Resources: Resources{CPU: 50, MemoryMB: 20}, Lifecycle: Lifecycle{Hook: HookPrestart, Sidecar: true}},
		{Resources: Resources{CPU: 100, MemoryMB: 400}},
		{Resources: Resources{Cores: 2, MemoryMB: 100}},
		{Resources: Resources{CPU: 100, MemoryMB: 450}, Lifecycle: Lifecycle{Hook: HookPoststop}},
	}}
	must.Eq(t, Size{CPU: 2000 + 50 + 900, MemoryMB: 20 + 500, DiskMB: 300}, g.Size(1000))
}

func TestUsageHoldsAClaimUntilItsLastHolderLeaves(t *testing.T) {
	size := Size{CPU: 100}
	for _, claims := range []*Claims{
		{Ports: []PortClaim{{IP: "10.0.0.1", Port: 80}}},
		{Cores: []CoreClaim{{IDs: []int{1}}}},
		{Devices: []DeviceClaim{{Model: DeviceModel{Type: "gpu"}, IDs: []string{"0"}}}},
	} {
		twice := Usage{}.With(size, claims).With(size, claims)
		once := twice.Without(size, claims)
		must.False(t, once.Without(size, claims).Collides(claims))
		must.True(t, once.Collides(claims))
		must.Eq(t, 200, twice.CPU)
	}
	shared := &Claims{Ports: []PortClaim{{IP: "10.0.0.1", Port: 80, Shared: true}}}
	must.False(t, Usage{}.With(size, shared).HoldsPort("10.0.0.1", 80))
}
