package structs

import (
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func TestBadGangsCapsAndDependenciesAreRefused(t *testing.T) {
	dependsOn := func(list ...Dependency) edit { return func(j *Job, _ *Group, _ *Task) { j.DependsOn = list } }
	refusesEach(t, map[string]edit{
		`gang: a system job`:   func(j *Job, _ *Group, _ *Task) { j.Type, j.Gang = JobTypeSystem, true },
		`gang: a sysbatch job`: func(j *Job, _ *Group, _ *Task) { j.Type, j.Gang = JobTypeSysbatch, true },
		`contradicts the disruption budget`: func(j *Job, g *Group, _ *Task) {
			j.Gang, g.Disruption = true, &DisruptionPolicy{MaxUnavailable: whole(1)}
		},
		`max_concurrent: -1`:                            func(j *Job, _ *Group, _ *Task) { j.MaxConcurrent = -1 },
		`max_concurrent: it caps a job's children`:      func(j *Job, _ *Group, _ *Task) { j.MaxConcurrent = 2 },
		`depends_on "db" > until: "done" is not one of`: dependsOn(Dependency{Job: "db", Until: "done"}),
		`depends_on "db" > timeout: -1s`:                dependsOn(Dependency{Job: "db", Timeout: -time.Second}),
		`another block names this job`:                  dependsOn(Dependency{Job: "db"}, Dependency{Job: "db", Until: UntilStarted}),
		`depends_on "": missing`:                        dependsOn(Dependency{}),
		`depends_on: `:                                  dependsOn(make([]Dependency, maxListed+1)...),
		`the job would wait for itself`:                 func(j *Job, _ *Group, _ *Task) { j.DependsOn = []Dependency{{Job: j.ID}} },
	})
	all := editedJob(func(j *Job, g *Group, _ *Task) {
		j.Type, j.Parameterized, j.MaxConcurrent, j.Gang, j.DependsOn = JobTypeBatch, &Parameterized{}, 2, true, []Dependency{{Job: "db"}}
		g.Disruption = &DisruptionPolicy{Consent: ConsentManual}
	})
	must.NoError(t, all.Validate())
	must.EqOp(t, UntilHealthy, all.DependsOn[0].Until)
}

func TestBadQuotasWeightsAndGoalsAreRefused(t *testing.T) {
	for want, namespace := range map[string]Namespace{
		`quota > cpu: -1`:         {Quota: Quota{CPU: new(-1)}},
		`quota > memory: -1`:      {Quota: Quota{MemoryMB: new(-1)}},
		`quota > allocations: -1`: {Quota: Quota{Allocations: new(-1)}},
		`quota > devices: `:       {Quota: Quota{Devices: new(maxQuota + 1)}},
		`weight: -1`:              {Weight: -1},
		`weight: 1000001`:         {Weight: maxWeight + 1},
	} {
		namespace.Name = "team"
		must.ErrorContains(t, namespace.Validate(), want)
	}
	must.NoError(t, (&Namespace{Name: "team", Quota: Quota{CPU: new(0)}, Weight: maxWeight}).Validate())
	must.ErrorContains(t, (&RebalanceRequest{Goal: "pakc"}).Validate(), `Goal: "pakc" is not one of`)
	must.NoError(t, new(RebalanceRequest).Validate())
}
