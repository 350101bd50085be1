package apijob

import (
	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

func fromOwnJob(j *structs.Job) OwnJob {
	return OwnJob{Gang: unlessZero(j.Gang), MaxConcurrent: unlessZero(j.MaxConcurrent), DependsOn: convert.List(j.DependsOn, fromDependency)}
}

func fromDependency(d structs.Dependency) *Dependency {
	return &Dependency{Job: d.Job, Until: unlessZero(string(d.Until)), Timeout: unlessZero(d.Timeout)}
}

func fromOwnGroup(g *structs.Group) OwnGroup {
	return OwnGroup{Disruption: optional(g.Disruption, fromDisruption), Fallback: optional(g.Fallback, fromFallback)}
}

func fromDisruption(p structs.DisruptionPolicy) *Disruption {
	return &Disruption{
		MinAvailable: optional(p.MinAvailable, fromAmount), MaxUnavailable: optional(p.MaxUnavailable, fromAmount),
		Surge: &p.Surge, Consent: unlessZero(string(p.Consent)),
	}
}

func fromAmount(a structs.Amount) *Amount { return new(Amount(a.String())) }

func fromFallback(p structs.FallbackPolicy) *Fallback {
	return &Fallback{ReadyWithin: unlessZero(p.ReadyWithin)}
}
