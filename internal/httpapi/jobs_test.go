package httpapi_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/internal/httpapi/wire"
	"github.com/drover-sched/drover/internal/testutil"
	"github.com/drover-sched/drover/structs"
)

func TestJobFromRegistrationToPurge(t *testing.T) {
	c := newCluster(t, "n1")
	registered := c.run(job("web", 2))
	must.Eq(t, "", registered.Warnings)

	read := got(c.Jobs().Info("web", nil))(t)
	must.Eq(t, "running", *read.Status)
	must.Eq(t, registered.JobModifyIndex, *read.JobModifyIndex)
	must.Eq(t, registered.JobModifyIndex, c.run(read).JobModifyIndex, must.Sprint("a job sent back as read is unchanged"))
	must.Eq(t, api.TaskGroupSummary{Starting: 2}, got(c.Jobs().Summary("web", nil))(t).Summary["app"])
	must.Eq(t, 2, got(c.Jobs().List(nil))(t)[0].JobSummary.Summary["app"].Starting)
	must.Len(t, 2, got(c.Jobs().Evaluations("web", nil))(t))
	must.Eq(t, *read.CreateIndex, c.webDeployment().JobCreateIndex)

	c.await(got(c.Jobs().Deregister("web", false, nil))(t))
	must.True(t, *got(c.Jobs().Info("web", nil))(t).Stop)
	c.await(got(c.Jobs().Deregister("web", true, nil))(t))
	_, _, err := c.Jobs().Info("web", nil)
	mustRefuse(t, err, 404, "job not found")
	must.Eq(t, "", got(c.Jobs().Deregister("web", true, nil))(t))

	c.run(job("web", 1))
	must.Len(t, 1, c.webAllocs())
	must.Len(t, 3, got(c.Jobs().Allocations("web", true, nil))(t))
	must.Len(t, 1, got(c.Jobs().Deployments("web", false, nil))(t))
}

func TestRegisterOptions(t *testing.T) {
	c := newCluster(t)
	first := c.run(job("web", 3))
	_, _, err := c.Jobs().EnforceRegister(job("web", 4), first.JobModifyIndex+1, nil)
	mustRefuse(t, err, 409, api.RegisterEnforceIndexErrPrefix)

	source := &api.JobSubmission{Source: `job "web" {}`, Format: "hcl2", VariableFlags: map[string]string{"a": "b"}, Variables: "c = 1"}
	reply := got(c.Jobs().RegisterOpts(job("web", 9, testutil.Memory(200)), &api.RegisterOptions{
		EnforceIndex: true, ModifyIndex: first.JobModifyIndex, PreserveCounts: true, EvalPriority: 77, Submission: source,
	}, nil))(t)
	must.Eq(t, 3, *got(c.Jobs().Info("web", nil))(t).TaskGroups[0].Count)
	must.Eq(t, 77, got(c.Evaluations().Info(reply.EvalID, nil))(t).Priority)
	must.Eq(t, source, got(c.Jobs().Submission("web", 1, nil))(t))
	c.send("GET /v1/job/web/submission?version=0", "").mustBe(t, 404, "job source not found")
}

func TestRequestsNamespaceOverridesJobs(t *testing.T) {
	c := newCluster(t)
	c.send("PUT /v1/namespace/a", "{}").mustBe(t, 200, "")
	c.send("PUT /v1/namespace/b", "{}").mustBe(t, 200, "")
	inA := job("web", 1, func(j *structs.Job) { j.Namespace = "a" })
	got(c.Jobs().Register(inA, &api.WriteOptions{Namespace: "b"}))(t)
	c.send("GET /v1/job/web?namespace=a", "").mustBe(t, 404, "")
	c.send("GET /v1/job/web?namespace=b", "").mustBe(t, 200, `"Namespace":"b"`)
	c.run(inA)
	c.send("GET /v1/job/web?namespace=a", "").mustBe(t, 200, `"Namespace":"a"`)
}

func TestJobIDsWithSlashes(t *testing.T) {
	c := newCluster(t)
	for _, id := range []string{"a/b", "a/summary", "a//b", "50%/ü?"} {
		c.run(job(id, 1))
		must.Eq(t, id, *got(c.Jobs().Info(id, nil))(t).ID)
		must.Eq(t, id, got(c.Jobs().Summary(id, nil))(t).JobID)
	}
	must.Eq(t, "a//b", *decoded[api.Job](t, c.send("GET /v1/job/a//b", "")).ID)
	must.Eq(t, "a/b", decoded[api.JobSummary](t, c.send("GET /v1/job/a/b/summary", "")).JobID)
}

func TestPlanChangesNothing(t *testing.T) {
	c := newCluster(t, "n1")
	registered := c.run(job("web", 1))
	withHugeCache := func(j *structs.Job) {
		j.Groups = append(j.Groups, testutil.Group("cache", 1))
		j.Groups[1].Tasks[0].Resources.MemoryMB = 9000
	}
	body := encoded(t, api.JobPlanRequest{Job: job("web", 3, testutil.Memory(200), withHugeCache, testutil.NoDeployments), Diff: true})
	plan := decoded[wire.Plan](t, c.send("POST /v1/job/web/plan", body))

	must.Eq(t, registered.JobModifyIndex, plan.JobModifyIndex)
	must.Eq(t, &api.DesiredUpdates{Place: 2, DestructiveUpdate: 1}, plan.Annotations.DesiredTGUpdates["app"])
	must.Eq(t, 2, plan.Diff.TaskGroups[0].Updates["create"])
	must.Eq(t, map[string]int{"memory": 1}, plan.FailedTGAllocs["cache"].DimensionExhausted)
	must.SliceContains(t, plan.Steps, structs.Step{
		Action: structs.ActionStop, Job: structs.JobKey{ID: "web"}.OrDefault(), AllocID: c.webAllocs()[0].ID,
		Group: "app", NodeName: "n1", Reason: structs.StatusAllocUpdating,
	})
	must.Eq(t, 0, *got(c.Jobs().Info("web", nil))(t).Version)
}

func TestValidateAnswersInTheBody(t *testing.T) {
	c := newCluster(t)
	invalid := got(c.Jobs().Validate(job("web", -1, testutil.Memory(1)), nil))(t)
	must.Len(t, 2, invalid.ValidationErrors)
	must.StrContains(t, invalid.Error, "memory")

	odd := job("web", 1, func(j *structs.Job) { j.Groups[0].Tasks[0].Driver = "raw_exe" })
	valid := got(c.Jobs().Validate(odd, nil))(t)
	must.Eq(t, "", valid.Error)
	must.StrContains(t, valid.Warnings, `no driver "raw_exe"`)
	must.Eq(t, valid.Warnings, c.run(odd).Warnings)
}

func TestUnknownFieldsGiveAWarning(t *testing.T) {
	c := newCluster(t)
	body := `{"Job": {"ID": "web", "VaultToken": null, "TaskGroups": [
		{"Name": "app", "Cuont": 3, "Tasks": [{"Name": "main", "Driver": "raw_exec", "Config": {"command": "x"}}]}]}}`
	warnings := decoded[api.JobRegisterResponse](t, c.send("PUT /v1/jobs", body)).Warnings
	must.StrContains(t, warnings, `Job > TaskGroups: the unknown field "Cuont" is ignored (did you mean "Count"?)`)
	must.StrNotContains(t, warnings, "VaultToken")
	c.send("PUT /v1/jobs", body+"{}").mustBe(t, 400, "not JSON")
}

func TestParse(t *testing.T) {
	c := newCluster(t)
	file := "variable \"n\" {}\njob \"web\" {\n group \"app\" {\n count = var.n\n }\n}"
	parsed, err := c.Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: file, Variables: "n = 4"})
	must.NoError(t, err)
	must.Eq(t, 4, *parsed.TaskGroups[0].Count)
	must.Nil(t, parsed.Priority)

	parsed, err = c.Jobs().ParseHCLOpts(&api.JobsParseRequest{JobHCL: file, Variables: "n = 4", Canonicalize: true})
	must.NoError(t, err)
	must.Eq(t, 50, *parsed.Priority)

	path := filepath.Join(t.TempDir(), "private")
	must.NoError(t, os.WriteFile(path, []byte("text"), 0o600))
	_, err = c.Jobs().ParseHCL(`job "web" { name = file(`+strconv.Quote(path)+`) }`, false)
	mustRefuse(t, err, 400, "JobHCL:1")
}

func TestScaleAndVersions(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	_, _, err := c.Jobs().Scale("web", "app", new(3), "", false, nil, nil)
	mustRefuse(t, err, 409, "active deployment")
	got(c.Deployments().Fail(c.webDeployment().ID, nil))(t)
	c.await(got(c.Jobs().Scale("web", "app", new(3), "", false, nil, nil))(t).EvalID)
	report := `{"Allocs":[{"ID":"` + c.webAllocs()[0].ID + `","ClientStatus":"running","DeploymentStatus":{"Healthy":true}}]}`
	c.send("PUT /v1/node/n1/allocations", report, secretOf("n1")).mustBe(t, 200, "")
	status := got(c.Jobs().ScaleStatus("web", nil))(t).TaskGroups["app"]
	must.Len(t, 1, status.Events)
	must.Eq(t, api.TaskGroupScaleStatus{Desired: 3, Placed: 3, Running: 1, Healthy: 1, Events: status.Events}, status)

	versions, diffs, _, err := c.Jobs().Versions("web", true, nil)
	must.NoError(t, err)
	must.Eq(t, []uint64{1, 0}, []uint64{*versions[0].Version, *versions[1].Version})
	must.Len(t, 1, diffs)
	must.SliceContains(t, diffs[0].TaskGroups[0].Fields, &api.FieldDiff{Type: "Edited", Name: "Count", Old: "1", New: "3"})

	_, diffs, _, err = c.Jobs().VersionsOpts("web", &api.VersionsOptions{Diffs: true, DiffVersion: new(uint64(1))}, nil)
	must.NoError(t, err)
	must.Eq(t, []string{"None", "Edited"}, []string{diffs[0].Type, diffs[1].Type})
}

func TestForcedEvaluationReschedules(t *testing.T) {
	c := newCluster(t, "n1")
	c.run(job("web", 1))
	failed := c.webAllocs()[0].ID
	c.send("PUT /v1/node/n1/allocations", `{"Allocs":[{"ID":"`+failed+`","ClientStatus":"failed"}]}`, secretOf("n1")).mustBe(t, 200, "")
	c.await(decoded[wire.JobReceipt](t, c.send("POST /v1/job/web/evaluate", "")).EvalID)
	must.Len(t, 1, c.webAllocs())

	c.await(got(c.Jobs().EvaluateWithOpts("web", api.EvalOptions{ForceReschedule: true}, nil))(t))
	next := got(c.Allocations().Info(failed, nil))(t).NextAllocation
	must.Eq(t, failed, got(c.Allocations().Info(next, nil))(t).RescheduleTracker.Events[0].PrevAllocID)
}

func TestTextSurvivesAsWritten(t *testing.T) {
	c := newCluster(t)
	config := json.RawMessage(`{"args":["<&>\u001b{\\\"{"],"command":"app"}`)
	sent := job("web", 1, func(j *structs.Job) { j.Groups[0].Tasks[0].Config = config })
	c.send("PUT /v1/jobs", "\uFEFF"+encoded(t, api.JobRegisterRequest{Job: sent})+"\r\n").mustBe(t, 200, "")
	must.Eq(t, sent.TaskGroups[0].Tasks[0].Config, got(c.Jobs().Info("web", nil))(t).TaskGroups[0].Tasks[0].Config)
}
