package apijob

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// jobText returns a small job, with more fields in its job, group and task.
func jobText(job, group, task string) string {
	more := func(fields string) string { return strings.TrimSuffix(","+fields, ",") }
	return `{"ID": "shop", "TaskGroups": [{"Name": "web", "Tasks": [{"Name": "main", "Driver": "raw_exec"` +
		more(task) + `}]` + more(group) + `}]` + more(job) + `}`
}

func decode(t must.T, text string) (job *Job) {
	must.NoError(t, json.Unmarshal([]byte(text), &job))
	return job
}

// accept converts a job as a server would.
func accept(t must.T, text string) *structs.Job {
	job, _, err := ToJob(decode(t, text))
	must.NoError(t, err)
	job.SetDefaults()
	must.NoError(t, job.Validate())
	return job
}

func TestJobFilesAndProgramsGetTheSameDefaults(t *testing.T) {
	for _, kind := range []structs.JobType{"service", "batch", "system", "sysbatch"} {
		built := &structs.Job{ID: "shop", Type: kind, Groups: []*structs.Group{
			{Name: "web", Count: 1, Tasks: []*structs.Task{{Name: "main", Driver: "raw_exec"}}},
		}}
		built.SetDefaults()
		must.Eq(t, built, accept(t, jobText(`"Type": "`+string(kind)+`"`, "", "")))
	}
}

func TestToJobRefuses(t *testing.T) {
	for want, text := range map[string]string{
		`missing job`:                             `null`,
		`multiregion: a drover cluster is one`:    jobText(`"Multiregion": {"Regions": [null]}`, "", ""),
		`Payload: only a dispatch`:                jobText(`"Payload": "eA=="`, "", ""),
		`name: "" is not allowed`:                 jobText(`"Name": ""`, "", ""),
		`513 bytes long`:                          jobText(`"Name": "`+strings.Repeat("x", 513)+`"`, "", ""),
		`both cron and crons`:                     jobText(`"Periodic": {"Spec": "@daily", "Specs": ["@daily"]}`, "", ""),
		`constraint #2 > operator: ""`:            jobText(`"Constraints": [{"Operand": "="}, {}]`, "", ""),
		`update > stagger: 0 is not allowed`:      jobText(`"Update": {"Stagger": 0}`, "", ""),
		`volume "v" > type: drover has no CSI`:    jobText("", `"Volumes": {"v": {"Type": "csi"}}`, ""),
		`volume "v": the volume is null`:          jobText("", `"Volumes": {"v": null}`, ""),
		`service > connect: drover has no`:        jobText("", `"Services": [{"Connect": {}}]`, ""),
		`mode: drover does not run CNI`:           jobText("", `"Networks": [{"Mode": "cni/weave"}]`, ""),
		`(did you mean "bridge"?)`:                jobText("", "", `"Resources": {"Networks": [{"Mode": "brige"}]}`),
		`scaling > max: missing`:                  jobText("", `"Scaling": {"Min": 1}`, ""),
		`ephemeral_disk > size: 0`:                jobText("", `"EphemeralDisk": {"SizeMB": 0}`, ""),
		`reschedule > delay_function: ""`:         jobText("", `"ReschedulePolicy": {"DelayFunction": ""}`, ""),
		`migrate > healthy_deadline: 0`:           jobText("", `"Migrate": {"HealthyDeadline": 0}`, ""),
		`restart > interval: 29s is too short`:    jobText("", `"RestartPolicy": {"Interval": 29000000000}`, ""),
		`restart > interval: 1ns is too low`:      jobText("", `"RestartPolicy": {"Interval": 1}`, ""),
		`restart > attempts: 0 contradicts`:       jobText("", `"RestartPolicy": {"Attempts": 0, "Mode": "delay"}`, ""),
		`group "web" > task "main" > vault:`:      jobText("", "", `"Vault": {}`),
		`secret: drover has no secret providers`:  jobText("", "", `"Secrets": [null]`),
		`csi_plugin: drover has no CSI`:           jobText("", "", `"CSIPluginConfig": {}`),
		`resources > cpu: 0 is not allowed`:       jobText("", "", `"Resources": {"CPU": 0}`),
		`resources > memory: 0 is not allowed`:    jobText("", "", `"Resources": {"MemoryMB": 0}`),
		`resources > secrets: 400 is out`:         jobText("", "", `"Resources": {"SecretsMB": 400}`),
		`logs > max_files: 0 is not allowed`:      jobText("", "", `"LogConfig": {"MaxFiles": 0}`),
		`lifecycle > hook: missing a hook`:        jobText("", "", `"Lifecycle": {}`),
		`template > change_mode: "" is not allow`: jobText("", "", `"Templates": [{"ChangeMode": ""}]`),
	} {
		t.Run(want, func(t *testing.T) {
			job, _, err := ToJob(decode(t, text))
			must.Nil(t, job)
			must.ErrorIs(t, err, structs.ErrInvalid)
			must.ErrorContains(t, err, want)
		})
	}
}

func TestServiceNamesTakeTheirShorthands(t *testing.T) {
	g := accept(t, jobText("",
		`"Services": [{"Name": "${BASE}"}, {"Name": "${TASKGROUP}-${meta.rack}"}]`,
		`"Services": [{"Name": "${BASE}-db"}, {"Name": "${TASK}-of-${JOB}"}]`)).Groups[0]
	name := func(s structs.Service) string { return s.Name }
	must.Eq(t, []string{"shop-web", "web-${meta.rack}"}, convert.List(g.Services, name))
	must.Eq(t, []string{"shop-web-main-db", "main-of-shop"}, convert.List(g.Tasks[0].Services, name))
}

func TestAServiceMayUseAPortInItsTasksResources(t *testing.T) {
	g := accept(t, jobText("", "", `"Resources": {"Networks": [{"DynamicPorts": [{"Label": "db"}]}]},
		"Services": [{"PortLabel": "db", "Checks": [{"Type": "tcp", "Interval": 1000000000, "Timeout": 1000000000}]}]`)).Groups[0]
	must.Eq(t, g.Network.Ports[0].Label, g.Tasks[0].Services[0].Port)
}

func TestTooManyBlocksAreRefusedBeforeTheyAreInflated(t *testing.T) {
	group := new(Group)
	in := &Job{TaskGroups: make([]*Group, maxBlocks+1)}
	for i := range in.TaskGroups {
		in.TaskGroups[i] = group
	}
	_, _, err := ToJob(in)
	must.ErrorContains(t, err, "more than 250000 blocks")
	must.Nil(t, group.Count)
}

func TestDeprecatedFormsAreCarriedOverWithAWarning(t *testing.T) {
	job, warnings, err := ToJob(decode(t, jobText("",
		`"MaxClientDisconnect": 60000000000, "Networks": [{"DynamicPorts": [{"Label": "http"}]}]`,
		`"LogConfig": {"Enabled": false}, "Resources": {"Networks": [{"MBits": 10, "ReservedPorts": [{"Label": "db", "Value": 5432}]}]}`)))
	must.NoError(t, err)
	g := job.Groups[0]
	must.Eq(t, &structs.DisconnectPolicy{LostAfter: time.Minute}, g.Disconnect)
	must.Eq(t, []structs.Port{{Label: "http"}, {Label: "db", Static: 5432}}, g.Network.Ports)
	must.True(t, g.Tasks[0].Logs.Disabled)
	must.Eq(t, []string{
		`group "web" > task "main" > resources > network > mbits`,
		`group "web" > max_client_disconnect`,
		`group "web" > task "main" > resources > network`,
		`group "web" > task "main" > logs > enabled`,
	}, convert.List(warnings, func(w structs.Problem) string { return strings.Join(w.Field, " > ") }))
}

func TestAnUpdateBlockOfZerosTurnsRolloutsOff(t *testing.T) {
	zeros := `"Update": {"MaxParallel": 0, "Stagger": 0, "HealthCheck": "", "MinHealthyTime": 0, "HealthyDeadline": 0, "ProgressDeadline": 0}`
	must.Eq(t, 0, accept(t, jobText(zeros, "", "")).Groups[0].Update.MaxParallel)
	must.Nil(t, accept(t, jobText(zeros+`, "Type": "batch"`, "", "")).Groups[0].Update)
}

func TestATasksOwnRestartBlockMayBeLooserThanAGroups(t *testing.T) {
	job := accept(t, jobText("", "", `"RestartPolicy": {"Interval": 1000000000}`))
	must.Eq(t, time.Second, job.Groups[0].Tasks[0].Restart.Interval)
	must.Nil(t, FromJob(job).TaskGroups[0].RestartPolicy)
}

func BenchmarkToJob(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		task := &Task{Task: api.Task{Name: "main", Driver: "raw_exec", Config: map[string]any{"command": "sleep", "args": []any{"3600"}}}}
		in := &Job{Job: api.Job{ID: new("shop")}, TaskGroups: []*Group{{TaskGroup: api.TaskGroup{Name: new("web")}, Tasks: []*Task{task}}}}
		if _, _, err := ToJob(in); err != nil {
			b.Fatal(err)
		}
	}
}
