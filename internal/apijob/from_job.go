package apijob

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// FromJob returns a job in the API's shape, with an empty Status for the caller
// to fill in. The result shares the job's maps and lists of text, so those may
// be replaced but not written to.
func FromJob(j *structs.Job) *Job {
	var submitted int64
	if !j.SubmitTime.IsZero() {
		submitted = j.SubmitTime.UnixNano()
	}
	return &Job{TaskGroups: convert.List(j.Groups, fromGroup), OwnJob: fromOwnJob(j), Job: api.Job{
		ID:               new(j.ID),
		Name:             new(j.Name),
		Namespace:        new(j.Namespace),
		Region:           new(j.Region),
		Type:             new(string(j.Type)),
		Priority:         new(j.Priority),
		AllAtOnce:        new(j.AllAtOnce),
		Datacenters:      j.Datacenters,
		NodePool:         new(j.NodePool),
		Constraints:      convert.List(j.Constraints, fromConstraint),
		Affinities:       convert.List(j.Affinities, fromAffinity),
		Spreads:          convert.List(j.Spreads, fromSpread),
		Meta:             j.Meta,
		Stop:             new(j.Stop),
		Periodic:         optional(j.Periodic, fromPeriodic),
		ParameterizedJob: optional(j.Parameterized, fromParameterized),

		ParentID:          new(""),
		Status:            new(""),
		StatusDescription: new(""),
		Stable:            new(false),
		Version:           new(j.Version),
		SubmitTime:        new(submitted),
		CreateIndex:       new(j.CreateIndex),
		ModifyIndex:       new(j.ModifyIndex),
		JobModifyIndex:    new(j.ModifyIndex),
	}}
}

// optional converts a block that may be absent. The conversion gets a copy, so
// it may point into it.
func optional[A, B any](block *A, each func(A) *B) *B {
	if block == nil {
		return nil
	}
	return each(*block)
}

func fromPeriodic(p structs.Periodic) *api.PeriodicConfig {
	return &api.PeriodicConfig{
		Enabled: new(!p.Disabled), Spec: new(""), Specs: p.Crons, SpecType: new(api.PeriodicSpecCron),
		TimeZone: &p.TimeZone, ProhibitOverlap: &p.ProhibitOverlap,
	}
}

func fromParameterized(p structs.Parameterized) *api.ParameterizedJobConfig {
	return &api.ParameterizedJobConfig{Payload: p.Payload, MetaRequired: p.MetaRequired, MetaOptional: p.MetaOptional}
}

func fromConstraint(c structs.Constraint) *api.Constraint {
	return api.NewConstraint(c.Attribute, c.Operator, c.Value)
}

func fromAffinity(a structs.Affinity) *api.Affinity {
	return api.NewAffinity(a.Attribute, a.Operator, a.Value, int8(a.Weight))
}

func fromSpread(s structs.Spread) *api.Spread {
	return api.NewSpread(s.Attribute, int8(s.Weight), convert.List(s.Targets, func(t structs.SpreadTarget) *api.SpreadTarget {
		return api.NewSpreadTarget(t.Value, uint8(t.Percent))
	}))
}
