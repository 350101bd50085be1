package structs

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shoenig/test/must"
)

func whole(n int) *Amount   { return &Amount{Value: n} }
func percent(n int) *Amount { return &Amount{Value: n, Percent: true} }

func TestWhatABudgetKeeps(t *testing.T) {
	for name, c := range map[string]struct {
		count     int
		policy    *DisruptionPolicy
		keeps     int
		immovable bool
	}{
		"none":                 {3, nil, 0, false},
		"only consent":         {3, &DisruptionPolicy{Consent: ConsentManual}, 0, false},
		"a number":             {3, &DisruptionPolicy{MinAvailable: whole(2)}, 2, false},
		"above the count":      {3, &DisruptionPolicy{MinAvailable: whole(5)}, 3, true},
		"an exact percentage":  {10, &DisruptionPolicy{MinAvailable: percent(70)}, 7, false},
		"rounded up":           {3, &DisruptionPolicy{MinAvailable: percent(70)}, 3, true},
		"all, but surging":     {3, &DisruptionPolicy{MinAvailable: percent(100), Surge: true}, 3, false},
		"none may go":          {3, &DisruptionPolicy{MaxUnavailable: whole(0)}, 3, true},
		"more may go than all": {3, &DisruptionPolicy{MaxUnavailable: whole(9)}, 0, false},
		"a few may go":         {3, &DisruptionPolicy{MaxUnavailable: percent(1)}, 2, false},
		"scaled to nothing":    {0, &DisruptionPolicy{MinAvailable: whole(1)}, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			j := editedJob(func(_ *Job, g *Group, _ *Task) { g.Disruption = c.policy })
			g := j.Groups[0]
			g.Count = c.count
			must.NoError(t, j.Validate())
			must.Eq(t, c.keeps, g.MinAvailable())
			must.Eq(t, c.immovable, g.Immovable())
			warnings := j.Warnings()
			must.Eq(t, c.immovable, len(warnings) == 1 && strings.Contains(warnings[0].String(), "never allow a move"), must.Sprint(warnings))
		})
	}
}

func TestWhichAllocationsServe(t *testing.T) {
	restored := &Fallback{FallbackStatus: FallbackStatus{Verdict: FallbackRestored}}
	for name, c := range map[string]struct {
		alloc   Allocation
		serving bool
	}{
		"healthy":          {Allocation{Desired: DesiredRun, Client: ClientRunning, Health: Healthy}, true},
		"updated in place": {Allocation{Desired: DesiredRun, Client: ClientRunning, WasHealthy: true}, true},
		"fallen back":      {Allocation{Desired: DesiredRun, Client: ClientRunning, Health: Unhealthy, Fallback: restored}, true},
		"starting":         {Allocation{Desired: DesiredRun, Client: ClientRunning}, false},
		"turned unhealthy": {Allocation{Desired: DesiredRun, Client: ClientRunning, Health: Unhealthy, WasHealthy: true}, false},
		"stopping":         {Allocation{Desired: DesiredStop, Client: ClientRunning, Health: Healthy}, false},
		"failed":           {Allocation{Desired: DesiredRun, Client: ClientFailed, Health: Healthy}, false},
	} {
		must.Eq(t, c.serving, c.alloc.Serving(), must.Sprint(name))
	}
}

func TestBadBudgetsFallbacksAndCustomResourcesAreRefused(t *testing.T) {
	budget := func(p DisruptionPolicy) edit { return func(_ *Job, g *Group, _ *Task) { g.Disruption = &p } }
	custom := func(name string, amount int) edit {
		return func(_ *Job, _ *Group, task *Task) { task.Resources.Custom = map[string]int{name: amount} }
	}
	refusesEach(t, map[string]edit{
		`disruption > consent: "manaul" is not one of`:       budget(DisruptionPolicy{Consent: "manaul"}),
		`min_available: -1`:                                  budget(DisruptionPolicy{MinAvailable: whole(-1)}),
		`min_available: 50001`:                               budget(DisruptionPolicy{MinAvailable: whole(maxJobCount + 1)}),
		`max_unavailable: 101% is out of range`:              budget(DisruptionPolicy{MaxUnavailable: percent(101)}),
		`max_unavailable: 10% contradicts min_available = 1`: budget(DisruptionPolicy{MinAvailable: whole(1), MaxUnavailable: percent(10)}),
		`a batch job is never healthy`: func(j *Job, g *Group, _ *Task) {
			j.Type, g.Disruption = JobTypeBatch, &DisruptionPolicy{Surge: true}
		},
		`disruption: a system job`: func(j *Job, g *Group, _ *Task) { j.Type, g.Disruption = JobTypeSystem, &DisruptionPolicy{} },
		`and fallback starts it in that one's place`: func(_ *Job, g *Group, _ *Task) {
			g.Disruption, g.Fallback = &DisruptionPolicy{Surge: true}, &FallbackPolicy{}
		},
		`surge: a replacement would need the per_alloc or sticky volume`: func(_ *Job, g *Group, _ *Task) {
			g.Disruption, g.Volumes = &DisruptionPolicy{Surge: true}, []Volume{{Name: "data", Source: "data", PerAlloc: true}}
		},
		`fallback: a batch job`:          func(j *Job, g *Group, _ *Task) { j.Type, g.Fallback = JobTypeBatch, &FallbackPolicy{} },
		`fallback > ready_within: 999ms`: func(_ *Job, g *Group, _ *Task) { g.Fallback = &FallbackPolicy{ReadyWithin: 999 * time.Millisecond} },
		`custom > licenses: 0`:           custom("licenses", 0),
		`custom > licenses: 1000000001`:  custom("licenses", maxCustom+1),
		`"a/b" is not a resource's name`: custom("a/b", 1),
	})
	consentOnly := editedJob(func(j *Job, g *Group, _ *Task) {
		j.Type, g.Disruption = JobTypeBatch, &DisruptionPolicy{Consent: ConsentManual}
	})
	must.NoError(t, consentOnly.Validate())
}

func TestBadWindowsAndAnswersAreRefused(t *testing.T) {
	good := WindowSpec{Name: "rack-1.a_b", Nodes: []string{"n1"}}
	must.NoError(t, good.Validate())
	for want, change := range map[string]func(*WindowSpec){
		`Name: "a/b" is not a window's name`: func(s *WindowSpec) { s.Name = "a/b" },
		`Name: ".." is not`:                  func(s *WindowSpec) { s.Name = ".." },
		`Nodes: missing`:                     func(s *WindowSpec) { s.Nodes = nil },
		`Nodes: `:                            func(s *WindowSpec) { s.Nodes = make([]string, maxWindowNodes+1) },
		`Start: it is after the year`:        func(s *WindowSpec) { s.Start = time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC) },
		`Start: it is before 1970`:           func(s *WindowSpec) { s.Start = time.Date(-1, 1, 1, 0, 0, 0, 0, time.UTC) },
		`Duration: -1s`:                      func(s *WindowSpec) { s.Duration = -time.Second },
		`ForceAfter: -1s`:                    func(s *WindowSpec) { s.ForceAfter = -time.Second },
	} {
		spec := good
		change(&spec)
		mustHaveOnly(t, spec.Validate(), want)
	}

	job, reason := JobKey{ID: "web"}, strings.Repeat("x", maxReasonBytes)
	must.NoError(t, (&OfferResponse{Job: job, Status: OfferDecline, Reason: reason}).Validate())
	mustHaveOnly(t, (&OfferResponse{Status: OfferAccept}).Validate(), "JobID")
	mustHaveOnly(t, (&OfferResponse{Job: job, Status: "MAYBE"}).Validate(), `Status: "MAYBE" is not one of`)
	mustHaveOnly(t, (&OfferResponse{Job: job, Status: OfferDecline, Reason: reason + "x"}).Validate(), "Reason")
}

func TestABadFallbackReportIsRefused(t *testing.T) {
	report := func(status FallbackStatus) error {
		return (&AllocReport{ID: "a1", Status: ClientRunning, Fallback: &status}).Validate()
	}
	must.NoError(t, report(FallbackStatus{Verdict: FallbackStranded}))
	mustHaveOnly(t, report(FallbackStatus{}), "Fallback > Verdict")
	mustHaveOnly(t, report(FallbackStatus{Verdict: FallbackReady, Reason: strings.Repeat("x", maxNameBytes+1)}), "Fallback > Reason")
	mustHaveOnly(t, report(FallbackStatus{Verdict: FallbackReady, Message: strings.Repeat("x", maxReasonBytes+1)}), "Fallback > Message")
}

func TestAFallbackThatCanNeverBeReadyGivesAWarning(t *testing.T) {
	checked := func(onUpdate string) []Service {
		return []Service{{Provider: "nomad", Checks: []Check{{OnUpdate: onUpdate}}}}
	}
	for name, c := range map[string]struct {
		within      time.Duration
		group, task []Service
		warns       bool
	}{
		"time to spare":    {within: 11 * time.Second},
		"no time to spare": {within: 10 * time.Second, warns: true},
		"a group's check":  {within: time.Second, group: checked("require_healthy")},
		"a task's check":   {within: time.Second, task: checked("ignore_warnings")},
		"an ignored check": {within: time.Second, group: checked("ignore"), warns: true},
	} {
		j := editedJob(func(_ *Job, g *Group, task *Task) {
			g.Fallback, g.Update = &FallbackPolicy{ReadyWithin: c.within}, new(defaultUpdate)
			g.Services, task.Services = c.group, c.task
		})
		must.Eq(t, c.warns, strings.Contains(fmt.Sprint(j.Warnings()), "every update will fall back"), must.Sprint(name))
	}
}
