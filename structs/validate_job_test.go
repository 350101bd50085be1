package structs

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestValidateJob(t *testing.T) {
	refusesEach(t, map[string]edit{
		`id: missing a name`:                                   func(j *Job, _ *Group, _ *Task) { j.ID = "" },
		`id: "a b" has a space`:                                func(j *Job, _ *Group, _ *Task) { j.ID = "a b" },
		`id: "a\x00" has a control character`:                  func(j *Job, _ *Group, _ *Task) { j.ID = "a\x00" },
		`name: "\xff" has a control character or is not UTF-8`: func(j *Job, _ *Group, _ *Task) { j.Name = "\xff" },
		`513 bytes long, and the limit is 512`:                 func(j *Job, _ *Group, _ *Task) { j.ID = strings.Repeat("x", 513) },
		`priority: 101 is out of range`:                        func(j *Job, _ *Group, _ *Task) { j.Priority = 101 },
		`datacenters: missing a name`:                          func(j *Job, _ *Group, _ *Task) { j.Datacenters = []string{""} },
		`missing a group`:                                      func(j *Job, _ *Group, _ *Task) { j.Groups = nil },
		`group: entry 2 is nil`:                                func(j *Job, _ *Group, _ *Task) { j.Groups = append(j.Groups, nil) },
		`group "web": another group has this name`: func(j *Job, _ *Group, _ *Task) {
			j.Groups = append(j.Groups, smallGroup("web"))
		},
		`group: there are 10001`: func(j *Job, _ *Group, _ *Task) { j.Groups = make([]*Group, maxGroups+1) },
		`counts add up to 50001`: func(j *Job, g *Group, _ *Task) {
			g.Count = maxJobCount
			j.Groups = append(j.Groups, smallGroup("db"))
		},
		`and the limit is 8388608`: func(_ *Job, _ *Group, task *Task) {
			task.Env = map[string]string{"A": strings.Repeat("x", maxJobBytes)}
		},
	})
}

func TestValidateGroup(t *testing.T) {
	refusesEach(t, map[string]edit{
		`group "": missing a name`:        func(_ *Job, g *Group, _ *Task) { g.Name = "" },
		`count: -1 is out of range`:       func(_ *Job, g *Group, _ *Task) { g.Count = -1 },
		`is out of range; use 0 to 50000`: func(_ *Job, g *Group, _ *Task) { g.Count = math.MaxInt },
		`count: 2 is too many`:            func(j *Job, g *Group, _ *Task) { j.Type, g.Count = JobTypeSystem, 2 },
		`shutdown_delay: -1ns`:            func(_ *Job, g *Group, _ *Task) { g.ShutdownDelay = -1 },
		`missing a task`:                  func(_ *Job, g *Group, _ *Task) { g.Tasks = nil },
		`task: entry 2 is nil`:            func(_ *Job, g *Group, _ *Task) { g.Tasks = append(g.Tasks, nil) },
		`task: there are 257`:             func(_ *Job, g *Group, _ *Task) { g.Tasks = make([]*Task, maxTasks+1) },
		`another task of the group has this name`: func(_ *Job, g *Group, _ *Task) {
			g.Tasks = append(g.Tasks, g.Tasks[0])
		},
		`leader: task "main" is the leader already`: func(_ *Job, g *Group, task *Task) {
			task.Leader = true
			g.Tasks = append(g.Tasks, &Task{Name: "b", Driver: "x", Leader: true})
		},
		`ephemeral_disk > size: 9 is out`: func(_ *Job, g *Group, task *Task) {
			g.Disk.SizeMB, task.Logs = 9, Logs{MaxFiles: 1, MaxFileSizeMB: 1}
		},
		`hostname: "a..b"`: func(_ *Job, g *Group, _ *Task) { g.Network.Hostname = "a..b" },
		`network > port "a" > static: 70000`: func(_ *Job, g *Group, _ *Task) {
			g.Network.Ports = []Port{{Label: "a", Static: 70000}}
		},
		`port "a" > to: -2`: func(_ *Job, g *Group, _ *Task) { g.Network.Ports = []Port{{Label: "a", To: -2}} },
		`has this label`:    func(_ *Job, g *Group, _ *Task) { g.Network.Ports = []Port{{Label: "a"}, {Label: "a"}} },
		`port "b" > static: another port of the group takes 80`: func(_ *Job, g *Group, _ *Task) {
			g.Network.Ports = []Port{{Label: "a", Static: 80}, {Label: "b", Static: 80}}
		},
		`ignore_collision: ports cannot be shared`: func(_ *Job, g *Group, _ *Task) {
			g.Network = Network{Mode: "bridge", Ports: []Port{{Label: "a", IgnoreCollision: true}}}
		},
		`volume "v" > source: missing`: func(_ *Job, g *Group, _ *Task) { g.Volumes = []Volume{{Name: "v"}} },
		`another volume`: func(_ *Job, g *Group, _ *Task) {
			g.Volumes = []Volume{{Name: "v", Source: "a"}, {Name: "v", Source: "b"}}
		},
		`needs read_only = true`: func(_ *Job, g *Group, _ *Task) {
			g.Volumes = []Volume{{Name: "v", Source: "a", AccessMode: "single-node-reader-only"}}
		},
		`both per_alloc and sticky`: func(_ *Job, g *Group, _ *Task) {
			g.Volumes = []Volume{{Name: "v", Source: "a", PerAlloc: true, Sticky: true}}
		},
		`system job are not numbered`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Volumes = JobTypeSystem, []Volume{{Name: "v", Source: "a", PerAlloc: true}}
		},
		`per_alloc: a canary`: func(_ *Job, g *Group, _ *Task) {
			g.Update, g.Volumes = &UpdatePolicy{Canary: 1}, []Volume{{Name: "v", Source: "a", PerAlloc: true}}
		},
	})
}

func TestValidateAccepts(t *testing.T) {
	for name, change := range map[string]edit{
		`a child's ID`:      func(j *Job, _ *Group, _ *Task) { j.ID = "report/périodique-17" },
		`the highest count`: func(_ *Job, g *Group, _ *Task) { g.Count = maxJobCount },
		`a count of 0`:      func(_ *Job, g *Group, _ *Task) { g.Count = 0 },
		`any driver and keys`: func(_ *Job, _ *Group, task *Task) {
			task.Driver, task.Config = "mine", []byte(`{"any": [1]}`)
		},
		`cores for cpu`:           func(_ *Job, _ *Group, task *Task) { task.Resources = Resources{Cores: 2, MemoryMaxMB: -1} },
		`a sysbatch job's count`:  func(j *Job, g *Group, _ *Task) { j.Type, g.Count = JobTypeSysbatch, 3 },
		`rescheduling turned off`: func(_ *Job, g *Group, _ *Task) { g.Reschedule = &ReschedulePolicy{} },
		`a slow stop with no deadline`: func(_ *Job, g *Group, task *Task) {
			g.Update, task.KillTimeout = &UpdatePolicy{}, time.Hour
		},
		`one port on two networks`: func(_ *Job, g *Group, _ *Task) {
			g.Network.Ports = []Port{{Label: "a", Static: 80}, {Label: "b", Static: 80, HostNetwork: "public"}}
		},
		`a reference as a value`: func(_ *Job, g *Group, _ *Task) {
			g.Constraints = []Constraint{{"${meta.have}", "version", "${meta.want}"}}
		},
		`both kinds of distinct`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{Operator: OpDistinctHosts}, {"${meta.rack}", OpDistinctProperty, "2"}}
		},
		`device rules`: func(_ *Job, _ *Group, task *Task) {
			task.Resources.Devices = []DeviceRequest{{Name: "gpu", Constraints: []Constraint{{"${device.attr.memory}", ">=", "2 GiB"}}}}
		},
		`a file in the shared directory`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "../alloc/x"}}
		},
		`a checksum`: func(_ *Job, _ *Group, task *Task) {
			task.Artifacts = []Artifact{{Source: "x", Options: map[string]string{"checksum": "md5:" + strings.Repeat("0f", 16)}}}
		},
		`a checksum with no type`: func(_ *Job, _ *Group, task *Task) {
			task.Artifacts = []Artifact{{Source: "x", Options: map[string]string{"checksum": strings.Repeat("0f", 32)}}}
		},
		`a file of checksums`: func(_ *Job, _ *Group, task *Task) {
			task.Artifacts = []Artifact{{Source: "x", Options: map[string]string{"checksum": "file:https://example.com/SUMS"}}}
		},
		`a port that the driver knows`: func(_ *Job, _ *Group, task *Task) {
			task.Services = []Service{{Name: "${NOMAD_JOB_NAME}-db", Port: "80", AddressMode: "driver"}}
		},
	} {
		t.Run(name, func(t *testing.T) { must.NoError(t, editedJob(change).Validate()) })
	}
}

func TestValidateSchedulesAndParameters(t *testing.T) {
	for want, change := range map[string]edit{
		`periodic: this block is for work that ends`: func(j *Job, _ *Group, _ *Task) {
			j.Periodic = &Periodic{Crons: []string{"@daily"}}
		},
		`max_run_duration: a service job is meant to keep running`: func(_ *Job, g *Group, _ *Task) { g.MaxRunDuration = 1 },
		`canary: 101 is out of range`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Count, g.Update = JobTypeSystem, 1, &UpdatePolicy{MaxParallel: 1, Canary: 101}
		},
		`crons: missing a schedule`:              func(j *Job, _ *Group, _ *Task) { j.Periodic = &Periodic{} },
		`crons: "noon" is not a cron`:            func(j *Job, _ *Group, _ *Task) { j.Periodic = &Periodic{Crons: []string{"noon"}} },
		`crons: "* * * * * * * *" is not a cron`: func(j *Job, _ *Group, _ *Task) { j.Periodic = &Periodic{Crons: []string{"* * * * * * * *"}} },
		`time_zone: "Local"`:                     func(j *Job, _ *Group, _ *Task) { j.Periodic = &Periodic{TimeZone: "Local"} },
		`time_zone: "Mars"`:                      func(j *Job, _ *Group, _ *Task) { j.Periodic = &Periodic{TimeZone: "Mars"} },
		`payload: "maybe"`:                       func(j *Job, _ *Group, _ *Task) { j.Parameterized = &Parameterized{Payload: "maybe"} },
		`"a" is in meta_required too`: func(j *Job, _ *Group, _ *Task) {
			j.Parameterized = &Parameterized{MetaRequired: []string{"a"}, MetaOptional: []string{"a"}}
		},
	} {
		must.ErrorContains(t, editedJob(change).Validate(), want)
	}
}
