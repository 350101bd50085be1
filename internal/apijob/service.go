package apijob

import (
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

// maxShorthands keeps a service's name from swelling before it is validated.
const maxShorthands = 8

func toService(in *api.Service) structs.Service {
	return structs.Service{
		Name: in.Name, Provider: in.Provider, Task: in.TaskName, OnUpdate: in.OnUpdate,
		Port: in.PortLabel, Address: in.Address, AddressMode: in.AddressMode,
		Tags: list(in.Tags), CanaryTags: list(in.CanaryTags), Meta: in.Meta, CanaryMeta: in.CanaryMeta,
		Checks: convert.List(in.Checks, toCheck),
	}
}

// nameServices fills in the shorthands that only a service's name may use.
func (c *converter) nameServices(g *structs.Group) {
	nameAfter(g.Services, c.jobName, g.Name)
	for _, t := range g.Tasks {
		nameAfter(t.Services, c.jobName, g.Name, t.Name)
	}
}

// nameAfter takes the names of the services' job, group and any task.
func nameAfter(services []structs.Service, owners ...string) {
	for i := range services {
		name := &services[i].Name
		if references := strings.Count(*name, "${"); references == 0 || references > maxShorthands {
			continue
		}
		pairs := []string{"${BASE}", strings.Join(owners, "-")}
		for k, shorthand := range []string{"${JOB}", "${TASKGROUP}", "${TASK}"}[:len(owners)] {
			pairs = append(pairs, shorthand, owners[k])
		}
		*name = strings.NewReplacer(pairs...).Replace(*name)
	}
}

func fromService(s structs.Service) *api.Service {
	return &api.Service{
		Name: s.Name, Provider: s.Provider, TaskName: s.Task, OnUpdate: s.OnUpdate,
		PortLabel: s.Port, Address: s.Address, AddressMode: s.AddressMode,
		Tags: s.Tags, CanaryTags: s.CanaryTags, Meta: s.Meta, CanaryMeta: s.CanaryMeta,
		Checks: convert.List(s.Checks, fromCheck),
	}
}

func toCheck(in api.ServiceCheck) structs.Check {
	check := structs.Check{
		Name: in.Name, Type: strings.ToLower(in.Type), Port: in.PortLabel, AddressMode: in.AddressMode, Task: in.TaskName,
		Interval: in.Interval, Timeout: in.Timeout, InitialStatus: in.InitialStatus, OnUpdate: in.OnUpdate,
		Protocol: in.Protocol, Method: in.Method, Path: in.Path, Header: table(in.Header), Body: in.Body,
		TLSServerName: in.TLSServerName, TLSSkipVerify: in.TLSSkipVerify,
		GRPCService: in.GRPCService, GRPCUseTLS: in.GRPCUseTLS,
		Command: in.Command, Args: list(in.Args),

		SuccessBeforePassing:   in.SuccessBeforePassing,
		FailuresBeforeWarning:  in.FailuresBeforeWarning,
		FailuresBeforeCritical: in.FailuresBeforeCritical,
	}
	if r := in.CheckRestart; r != nil {
		check.Restart = &structs.CheckRestart{Limit: r.Limit, Grace: *r.Grace, IgnoreWarnings: r.IgnoreWarnings}
	}
	return check
}

func fromCheck(c structs.Check) api.ServiceCheck {
	check := api.ServiceCheck{
		Name: c.Name, Type: c.Type, PortLabel: c.Port, AddressMode: c.AddressMode, TaskName: c.Task,
		Interval: c.Interval, Timeout: c.Timeout, InitialStatus: c.InitialStatus, OnUpdate: c.OnUpdate,
		Protocol: c.Protocol, Method: c.Method, Path: c.Path, Header: c.Header, Body: c.Body,
		TLSServerName: c.TLSServerName, TLSSkipVerify: c.TLSSkipVerify,
		GRPCService: c.GRPCService, GRPCUseTLS: c.GRPCUseTLS,
		Command: c.Command, Args: c.Args,

		SuccessBeforePassing:   c.SuccessBeforePassing,
		FailuresBeforeWarning:  c.FailuresBeforeWarning,
		FailuresBeforeCritical: c.FailuresBeforeCritical,
	}
	if r := c.Restart; r != nil {
		check.CheckRestart = &api.CheckRestart{Limit: r.Limit, Grace: new(r.Grace), IgnoreWarnings: r.IgnoreWarnings}
	}
	return check
}
