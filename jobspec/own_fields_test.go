package jobspec

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

const aTask = "\ntask \"t\" { driver = \"raw_exec\" }"

const ownBlocks = `job "j" {
  disruption { min_available = "70%" }
  fallback { ready_within = "30s" }
  group "inherits" {
    task "t" {
      driver = "raw_exec"
      resources { custom = { licenses = 2 } }
    }
  }
  group "overrides" {
    disruption { max_unavailable = 1 }
    fallback { ready_within = "1m" }
    task "t" {
      driver = "raw_exec"
      resources {
        custom { fpga-slots = 1 }
      }
    }
  }
}`

func TestOwnBlocksAreReadFromHCLAndFromItsJSON(t *testing.T) {
	file := parse(t, ownBlocks, Options{})
	must.Eq(t, `{"MinAvailable":"70%"}`, written(t, file, "Disruption"))
	must.Eq(t, `{"licenses":2}`, written(t, file, "TaskGroups.Tasks.Resources.Custom"))
	encoded, err := file.MarshalJSON()
	must.NoError(t, err)
	must.StrContains(t, string(encoded), `"Disruption":{"MaxUnavailable":1}`)

	for _, text := range []string{ownBlocks, string(encoded), `{"Job":` + string(encoded) + `}`} {
		job, _, err := parse(t, text, Options{}).Job()
		must.NoError(t, err)
		inherits, overrides := job.Groups[0], job.Groups[1]
		must.Eq(t, &structs.DisruptionPolicy{MinAvailable: &structs.Amount{Value: 70, Percent: true}, Consent: "auto"}, inherits.Disruption)
		must.Eq(t, &structs.DisruptionPolicy{MaxUnavailable: &structs.Amount{Value: 1}, Consent: "auto"}, overrides.Disruption)
		must.Eq(t, 30*time.Second, inherits.Fallback.ReadyWithin)
		must.Eq(t, time.Minute, overrides.Fallback.ReadyWithin)
		must.Eq(t, map[string]int{"licenses": 2}, inherits.Tasks[0].Resources.Custom)
		must.Eq(t, map[string]int{"fpga-slots": 1}, overrides.Tasks[0].Resources.Custom)
	}
}

func TestHowAJobQueuesIsReadFromHCLAndFromItsJSON(t *testing.T) {
	text := inJob(`type = "batch"
gang = true
max_concurrent = 3
parameterized {}
depends_on "db" {}
depends_on "schema" {
  until   = "complete"
  timeout = "5m"
}` + aTask)
	encoded, err := parse(t, text, Options{}).MarshalJSON()
	must.NoError(t, err)
	for _, text := range []string{text, string(encoded)} {
		job, _, err := parse(t, text, Options{}).Job()
		must.NoError(t, err)
		must.True(t, job.Gang)
		must.Eq(t, 3, job.MaxConcurrent)
		must.Eq(t, []structs.Dependency{{Job: "db", Until: "healthy"}, {Job: "schema", Until: "complete", Timeout: 5 * time.Minute}}, job.DependsOn)
	}
}

func TestAFileWithoutOwnBlocksIsWrittenAsNomadWritesIt(t *testing.T) {
	encoded, err := parse(t, shop(t), Options{}).MarshalJSON()
	must.NoError(t, err)
	var job api.Job
	must.NoError(t, json.Unmarshal(encoded, &job))
	must.SliceNotEmpty(t, job.TaskGroups[0].Tasks)
	nomads, err := json.Marshal(job)
	must.NoError(t, err)
	must.Eq(t, string(nomads), string(encoded))
}

func TestFaultsInOwnBlocksHaveTheirLines(t *testing.T) {
	inResources := func(body string) string { return inTask("driver = \"raw_exec\"\nresources {\n" + body + "\n}") }
	inJSONGroup := func(body string) string {
		return `{"ID": "j", "TaskGroups": [{"Name": "g", "Tasks": [{"Name": "t", "Driver": "raw_exec"}],` + "\n" + body + "}]}"
	}
	for text, want := range map[string]string{
		inGroup("disruption {\nmin_avialble = 1\n}"):                   `f:4: disruption has no argument "min_avialble" (did you mean "min_available"?)`,
		inGroup("disruption { min_available = [1] }"):                  `f:3: min_available must be a whole number or a percentage like "70%", not a list`,
		inGroup("disruption {\nmin_available = \"most\"\n}" + aTask):   `f:4: group "g" > disruption > min_available: "most" is not an amount`,
		inGroup("disruption { min_available = 0.5 }" + aTask):          `f:3: group "g" > disruption > min_available: "0.5" is not an amount`,
		inGroup("disruption { consent = \"\" }" + aTask):               `f:3: group "g" > disruption > consent: "" is not allowed`,
		inGroup("fallback { ready_within = \"0s\" }" + aTask):          `f:3: group "g" > fallback > ready_within: 0 is not allowed`,
		inJob("disruption {\nmax_unavailable = \"101%\"\n}" + aTask):   `f:3: group "t" > disruption > max_unavailable: 101% is out of range`,
		inJob("fallback {\nready_within = \"1ms\"\n}" + aTask):         `f:3: group "t" > fallback > ready_within: 1ms`,
		inJob("depends_on \"db\" {\nuntil = \"helthy\"\n}" + aTask):    `f:3: depends_on "db" > until: "helthy" is not one of`,
		inJob("depends_on \"db\" {\ntimeout = \"-1s\"\n}" + aTask):     `f:3: depends_on "db" > timeout: -1s`,
		inJob("\ndepends_on \"j\" {}" + aTask):                         `f:3: depends_on "j": the job would wait for itself, in the cycle j -> j`,
		inJob("depends_on {}" + aTask):                                 `f:2: depends_on`,
		inJob("type = \"system\"\ngang = true" + aTask):                `f:3: gang: a system job runs on whatever nodes there are`,
		inJob("\nmax_concurrent = 2" + aTask):                          `f:3: max_concurrent: it caps a job's children`,
		inGroup("gang = true"):                                         `f:3: group has no argument "gang"; it belongs in job`,
		inTask("fallback {}"):                                          `f:4: task has no block "fallback"; it belongs in job or group`,
		inResources("custom = { licenses = \"two\" }"):                 `f:6: custom key "licenses" must be a whole number, not "two"`,
		inResources("custom {\nlicenses = 0\n}"):                       `f:7: group "g" > task "t" > resources > custom > licenses: 0`,
		inResources("custom = { \"a b\" = 1 }"):                        `f:6: group "g" > task "t" > resources > custom: "a b" is not a resource's name`,
		inJSONGroup(`"Disruption": {"min_available": 1}`):              `f:2: Disruption has no field "min_available" (did you mean "MinAvailable"?)`,
		inJSONGroup("\"Disruption\": {\n\"MinAvailable\": true}"):      `f:3: group "g" > disruption > min_available: "true" is not an amount`,
		inJSONGroup("\"Fallback\": {\n\"ReadyWithin\": \"a minute\"}"): `f:3: ReadyWithin must be a whole number of nanoseconds`,
	} {
		file, err := Parse("f", []byte(text), Options{})
		if err == nil {
			_, _, err = file.Job()
		}
		must.ErrorIs(t, err, structs.ErrInvalid, must.Sprint(text))
		must.True(t, strings.HasPrefix(err.Error(), want), must.Sprintf("%v\ndoes not start with\n%s", err, want))
	}
}
