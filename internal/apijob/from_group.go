package apijob

import (
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

func fromGroup(g *structs.Group) *Group {
	disk := g.Disk
	out := &Group{Tasks: convert.List(g.Tasks, fromTask), OwnGroup: fromOwnGroup(g), TaskGroup: api.TaskGroup{
		Name:             new(g.Name),
		Count:            new(g.Count),
		Constraints:      convert.List(g.Constraints, fromConstraint),
		Affinities:       convert.List(g.Affinities, fromAffinity),
		Spreads:          convert.List(g.Spreads, fromSpread),
		Networks:         fromNetwork(g.Network),
		EphemeralDisk:    &api.EphemeralDisk{SizeMB: &disk.SizeMB, Sticky: &disk.Sticky, Migrate: &disk.Migrate},
		Volumes:          fromVolumes(g.Volumes),
		Services:         convert.List(g.Services, fromService),
		Meta:             g.Meta,
		ReschedulePolicy: optional(g.Reschedule, fromReschedule),
		Update:           optional(g.Update, fromUpdate),
		Migrate:          optional(g.Migrate, fromMigrate),
		Disconnect:       optional(g.Disconnect, fromDisconnect),
		Scaling:          optional(g.Scaling, fromScaling),
		ShutdownDelay:    unlessZero(g.ShutdownDelay),
		MaxRunDuration:   unlessZero(g.MaxRunDuration),
	}}
	if len(g.Tasks) > 0 {
		out.RestartPolicy = optional(g.Tasks[0].Restart, fromGroupRestart)
	}
	return out
}

func unlessZero[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return new(v)
}

func fromNetwork(n structs.Network) []*api.NetworkResource {
	if len(n.Ports) == 0 && n.DNS == nil && n.Hostname == "" && n.Mode == "host" {
		return nil
	}
	out := &api.NetworkResource{Mode: n.Mode, Hostname: n.Hostname}
	if n.DNS != nil {
		out.DNS = &api.DNSConfig{Servers: n.DNS.Servers, Searches: n.DNS.Searches, Options: n.DNS.Options}
	}
	for _, p := range n.Ports {
		port := api.Port{Label: p.Label, Value: p.Static, To: p.To, HostNetwork: p.HostNetwork, IgnoreCollision: p.IgnoreCollision}
		if p.Static > 0 {
			out.ReservedPorts = append(out.ReservedPorts, port)
		} else {
			out.DynamicPorts = append(out.DynamicPorts, port)
		}
	}
	return []*api.NetworkResource{out}
}

func fromVolumes(volumes []structs.Volume) map[string]*api.VolumeRequest {
	if len(volumes) == 0 {
		return nil
	}
	out := make(map[string]*api.VolumeRequest, len(volumes))
	for _, v := range volumes {
		out[v.Name] = &api.VolumeRequest{
			Name: v.Name, Type: "host", Source: v.Source, ReadOnly: v.ReadOnly, PerAlloc: v.PerAlloc, Sticky: v.Sticky,
			AccessMode: string(v.AccessMode), AttachmentMode: v.AttachmentMode,
		}
	}
	return out
}

func fromReschedule(p structs.ReschedulePolicy) *api.ReschedulePolicy {
	return &api.ReschedulePolicy{
		Unlimited: &p.Unlimited, Attempts: &p.Attempts, Interval: &p.Interval,
		Delay: &p.Delay, DelayFunction: new(string(p.DelayFunction)), MaxDelay: &p.MaxDelay,
	}
}

func fromUpdate(p structs.UpdatePolicy) *api.UpdateStrategy {
	return &api.UpdateStrategy{
		MaxParallel: &p.MaxParallel, Stagger: &p.Stagger, HealthCheck: &p.HealthCheck,
		MinHealthyTime: &p.MinHealthyTime, HealthyDeadline: &p.HealthyDeadline, ProgressDeadline: &p.ProgressDeadline,
		Canary: &p.Canary, AutoPromote: &p.AutoPromote, AutoRevert: &p.AutoRevert,
	}
}

func fromMigrate(p structs.MigratePolicy) *api.MigrateStrategy {
	return &api.MigrateStrategy{
		MaxParallel: &p.MaxParallel, HealthCheck: &p.HealthCheck,
		MinHealthyTime: &p.MinHealthyTime, HealthyDeadline: &p.HealthyDeadline,
	}
}

func fromDisconnect(p structs.DisconnectPolicy) *api.DisconnectStrategy {
	return &api.DisconnectStrategy{
		LostAfter: &p.LostAfter, StopOnClientAfter: unlessZero(p.StopOnClientAfter),
		Replace: new(!p.NoReplace), Reconcile: new(api.ReconcileOption(p.Reconcile)),
	}
}

func fromScaling(s structs.ScalingLimits) *api.ScalingPolicy {
	return &api.ScalingPolicy{Min: new(int64(s.Min)), Max: new(int64(s.Max)), Enabled: new(true), Type: api.ScalingPolicyTypeHorizontal}
}

func fromRestart(p structs.RestartPolicy) *api.RestartPolicy {
	return &api.RestartPolicy{
		Attempts: &p.Attempts, Interval: &p.Interval, Delay: &p.Delay,
		Mode: new(string(p.Mode)), RenderTemplates: &p.RenderTemplates,
	}
}

// fromGroupRestart shows a task's policy as its group's, for the clients that
// look there, unless a group would be refused for it.
func fromGroupRestart(p structs.RestartPolicy) *api.RestartPolicy {
	var c converter
	restart := fromRestart(p)
	if c.groupRestart(restart); c.problems.Len() > 0 {
		return nil
	}
	return restart
}
