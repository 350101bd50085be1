package structs

import (
	"testing"
	"time"
)

func TestValidateTask(t *testing.T) {
	refusesEach(t, map[string]edit{
		`"alloc" is taken`:                   func(_ *Job, _ *Group, task *Task) { task.Name = "alloc" },
		`".." is taken`:                      func(_ *Job, _ *Group, task *Task) { task.Name = ".." },
		`cannot have a slash`:                func(_ *Job, _ *Group, task *Task) { task.Name = "a\\b" },
		`config: "[1]" is not a JSON object`: func(_ *Job, _ *Group, task *Task) { task.Config = []byte("[1]") },
		`config: "{" is not a JSON object`:   func(_ *Job, _ *Group, task *Task) { task.Config = []byte("{") },
		`config: it holds 1048577 bytes`:     func(_ *Job, _ *Group, task *Task) { task.Config = make([]byte, maxConfigBytes+1) },
		`both cores = 1 and cpu = 500`:       func(_ *Job, _ *Group, task *Task) { task.Resources = Resources{CPU: 500, Cores: 1} },
		`cpu: 100000001 is out of range`:     func(_ *Job, _ *Group, task *Task) { task.Resources.CPU = maxCPU + 1 },
		`cores: -1`:                          func(_ *Job, _ *Group, task *Task) { task.Resources.Cores = -1 },
		`memory_max: 100`:                    func(_ *Job, _ *Group, task *Task) { task.Resources.MemoryMaxMB = 100 },
		`device "gpu" > count: -1`: func(_ *Job, _ *Group, task *Task) {
			task.Resources.Devices = []DeviceRequest{{Name: "gpu", Count: -1}}
		},
		`lifecycle > hook: ""`:           func(_ *Job, _ *Group, task *Task) { task.Lifecycle.Sidecar = true },
		`ephemeral_disk of 100 MB`:       func(_ *Job, g *Group, _ *Task) { g.Disk.SizeMB = 100 },
		`logs > max_files: -1`:           func(_ *Job, _ *Group, task *Task) { task.Logs.MaxFiles = -1 },
		`restart > mode: "never"`:        func(_ *Job, _ *Group, task *Task) { task.Restart = &RestartPolicy{Mode: "never"} },
		`kill_timeout: 1h0m0s is longer`: func(_ *Job, _ *Group, task *Task) { task.KillTimeout = time.Hour },
	})
}

func TestValidateFiles(t *testing.T) {
	refusesEach(t, map[string]edit{
		`template > data: missing`:        func(_ *Job, _ *Group, task *Task) { task.Templates = []Template{{Destination: "x"}} },
		`template > destination: missing`: func(_ *Job, _ *Group, task *Task) { task.Templates = []Template{{Data: "x"}} },
		`"../../x" leaves`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "../../x"}}
		},
		`"..\\..\\x" leaves`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "..\\..\\x"}}
		},
		`template #2 > destination: another`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "a", Destination: "x"}, {Data: "b", Destination: "x"}}
		},
		`perms: "999"`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "x", Perms: "999"}}
		},
		`wait: min of 2ns`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "x", WaitMin: 2, WaitMax: 1}}
		},
		`change_signal: missing`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "x", ChangeMode: "signal"}}
		},
		`change_script: missing`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "x", ChangeMode: "script"}}
		},
		`a signal cannot change`: func(_ *Job, _ *Group, task *Task) {
			task.Templates = []Template{{Data: "x", Destination: "x", ChangeMode: "signal", ChangeSignal: "SIGHUP", Env: true}}
		},
		`artifact > source: missing`: func(_ *Job, _ *Group, task *Task) { task.Artifacts = []Artifact{{}} },
		`"/a/../../../x" leaves`: func(_ *Job, _ *Group, task *Task) {
			task.Artifacts = []Artifact{{Source: "x", Destination: "/a/../../../x"}}
		},
		`options > checksum: "md5:00"`: func(_ *Job, _ *Group, task *Task) {
			task.Artifacts = []Artifact{{Source: "x", Options: map[string]string{"checksum": "md5:00"}}}
		},
		`dispatch_payload > file`: func(_ *Job, _ *Group, task *Task) { task.PayloadFile = "../../../x" },
		`no volume "stor"; add that block (did you mean "store"?)`: func(_ *Job, g *Group, task *Task) {
			g.Volumes = []Volume{{Name: "store", Source: "x"}}
			task.VolumeMounts = []VolumeMount{{Volume: "stor", Destination: "/x"}}
		},
	})
}
