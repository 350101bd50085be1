package apijob

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/hashicorp/nomad/api"
	"github.com/shoenig/test/must"

	"github.com/drover-sched/drover/structs"
)

func TestAGroupInheritsItsJobsBlocksFieldByField(t *testing.T) {
	const budget = `"Disruption": {"MinAvailable": 2, "Surge": true, "Consent": "manual"}`
	two, half := &structs.Amount{Value: 2}, &structs.Amount{Value: 50, Percent: true}
	for group, want := range map[string]structs.DisruptionPolicy{
		``:                                        {MinAvailable: two, Surge: true, Consent: "manual"},
		`"Disruption": {"Surge": false}`:          {MinAvailable: two, Consent: "manual"},
		`"Disruption": {"Consent": "auto"}`:       {MinAvailable: two, Surge: true, Consent: "auto"},
		`"Disruption": {"MinAvailable": "50%"}`:   {MinAvailable: half, Surge: true, Consent: "manual"},
		`"Disruption": {"MaxUnavailable": "50%"}`: {MaxUnavailable: half, Surge: true, Consent: "manual"},
	} {
		must.Eq(t, &want, accept(t, jobText(budget, group, "")).Groups[0].Disruption)
	}
	must.Eq(t, time.Second, accept(t, jobText(`"Fallback": {"ReadyWithin": 1000000000}`, `"Fallback": {}`, "")).Groups[0].Fallback.ReadyWithin)
	must.Eq(t, 2*time.Minute, accept(t, jobText(`"Fallback": {}`, "", "")).Groups[0].Fallback.ReadyWithin)
}

func TestOnlyAJobWithOwnFieldsLeavesNomadsStruct(t *testing.T) {
	for text, own := range map[string]bool{
		jobText("", "", `"Resources": {"CPU": 1}`):           false,
		`{"TaskGroups": [null, {"Tasks": [null]}]}`:          false,
		jobText(`"Fallback": {}`, "", ""):                    true,
		jobText("", `"Disruption": {}`, ""):                  true,
		jobText("", "", `"Resources": {"Custom": {"a": 1}}`): true,
	} {
		var nomads api.Job
		must.NoError(t, json.Unmarshal([]byte(text), &nomads))
		must.Eq(t, &nomads, decode(t, text).Nomad())
		_, isNomads := decode(t, text).ForJSON().(*api.Job)
		must.Eq(t, own, !isNomads, must.Sprint(text))
	}
}

func TestDiffShowsOwnFields(t *testing.T) {
	old := accept(t, jobText("", `"Disruption": {"MinAvailable": 1}`, `"Resources": {"Custom": {"licenses": 1}}`))
	next := accept(t, jobText("", `"Disruption": {"MinAvailable": "50%"}, "Fallback": {}`, `"Resources": {"Custom": {"licenses": 2}}`))
	must.Eq(t, `
Edited job shop
  Edited group web
    Edited Disruption
      Edited MinAvailable: "1" => "50%"
    Added Fallback
      Added ReadyWithin: "" => "2m0s"
    Edited task main
      Edited Resources
        Edited Custom[licenses]: "1" => "2"`, outline(Diff(old, next)))
}

func TestDiffShowsHowAJobQueues(t *testing.T) {
	old := accept(t, jobText(`"DependsOn": [{"Job": "cache"}, {"Job": "db"}]`, "", ""))
	next := accept(t, jobText(`"Gang": true, "DependsOn": [{"Job": "db", "Until": "started", "Timeout": 60000000000}]`, "", ""))
	must.Eq(t, `
Edited job shop
  Added Gang: "" => "true"
  Deleted DependsOn
    Deleted Job: "cache" => ""
    Deleted Until: "healthy" => ""
  Edited DependsOn
    Added Timeout: "" => "1m0s"
    Edited Until: "healthy" => "started"
  None group web`, outline(Diff(old, next)))
}
