package structs

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestWarnings(t *testing.T) {
	for want, change := range map[string]edit{
		`network > mode:`:           func(_ *Job, g *Group, _ *Task) { g.Network.Mode = "cni/weave" },
		`ephemeral_disk > migrate:`: func(_ *Job, g *Group, _ *Task) { g.Disk.Migrate = true },
		`task "main" > service > provider: drover does not use Consul`: func(_ *Job, _ *Group, task *Task) {
			task.Services = []Service{{Provider: "consul"}}
		},
		`(here and in 1 more)`: func(_ *Job, g *Group, task *Task) {
			g.Services, task.Services = []Service{{}}, []Service{{}}
		},
		`service > port: the group has no port "htp", so the service will not be registered; add that block (did you mean "http"?)`: func(_ *Job, g *Group, _ *Task) {
			g.Network.Ports = []Port{{Label: "http"}}
			g.Services = []Service{{Provider: "nomad", Port: "htp"}, {Provider: "nomad", Port: "80"}, {Provider: "nomad", Port: "${meta.port}"}}
		},
		`check > port: the group has no port "admin"`: func(_ *Job, g *Group, _ *Task) {
			g.Services = []Service{{Provider: "nomad", Checks: []Check{{Type: "tcp", Port: "admin", Interval: time.Second, Timeout: time.Second}}}}
		},
		`count: a sysbatch job`: func(j *Job, g *Group, _ *Task) { j.Type, g.Count = JobTypeSysbatch, 2 },
		`spread: a sysbatch job`: func(j *Job, _ *Group, _ *Task) {
			j.Type, j.Spreads = JobTypeSysbatch, []Spread{{Attribute: "${meta.a}", Weight: 1}}
		},
		`"${rack}" is not a property`: func(j *Job, _ *Group, _ *Task) {
			j.Spreads = []Spread{{Attribute: "${rack}", Weight: 1}}
		},
	} {
		t.Run(want, func(t *testing.T) {
			j := editedJob(change)
			must.NoError(t, j.Validate())
			must.Len(t, 1, j.Warnings())
			must.StrContains(t, j.Warnings()[0].String(), want)
		})
	}
}

func TestDefaultsGiveNoWarning(t *testing.T) {
	for _, kind := range []JobType{JobTypeService, JobTypeBatch, JobTypeSystem, JobTypeSysbatch} {
		j := editedJob(func(j *Job, _ *Group, _ *Task) { j.Type = kind })
		must.NoError(t, j.Validate())
		must.SliceEmpty(t, j.Warnings())
	}
	allAtOnce := editedJob(func(_ *Job, g *Group, _ *Task) { g.Update = &UpdatePolicy{MaxParallel: 0} })
	must.SliceEmpty(t, allAtOnce.Warnings())
}

func TestWhatTheAgentDoesGivesNoWarning(t *testing.T) {
	for _, mode := range []string{"host", "bridge", "none"} {
		j := editedJob(func(_ *Job, g *Group, task *Task) {
			g.Network.Mode, g.Disk.Sticky = mode, true
			g.Services = []Service{{Provider: "nomad"}}
			g.Volumes = []Volume{{Name: "v", Source: "x"}}
			task.VolumeMounts = []VolumeMount{{Volume: "v", Destination: "/x"}}
			task.Templates = []Template{{Data: "x", Destination: "x"}}
			task.Artifacts = []Artifact{{Source: "x"}}
		})
		must.NoError(t, j.Validate())
		must.SliceEmpty(t, j.Warnings())
	}
}
