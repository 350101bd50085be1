package apijob

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/structs"
)

func (c *converter) group(kind structs.JobType, in *Group) *structs.Group {
	c.EnterLabelled("group", *in.Name)
	defer c.Leave()
	c.groupRestart(in.RestartPolicy)
	g := &structs.Group{
		Name:           *in.Name,
		Count:          *in.Count,
		Constraints:    c.constraints(in.Constraints),
		Affinities:     c.affinities(in.Affinities),
		Spreads:        convert.List(in.Spreads, toSpread),
		Disk:           c.disk(in.EphemeralDisk),
		Volumes:        toVolumes(in.Volumes),
		Services:       convert.List(in.Services, toService),
		Meta:           table(in.Meta),
		Reschedule:     c.reschedule(in.ReschedulePolicy),
		Update:         c.update(kind, in.Update),
		Migrate:        c.migrate(in.Migrate),
		Disconnect:     c.disconnect(kind, &in.TaskGroup),
		Disruption:     c.disruption(in.Disruption),
		Fallback:       c.fallback(in.Fallback),
		ShutdownDelay:  convert.OrZero(in.ShutdownDelay),
		MaxRunDuration: convert.OrZero(in.MaxRunDuration),
	}
	if in.Scaling != nil {
		g.Scaling = &structs.ScalingLimits{Min: int(*in.Scaling.Min), Max: int(*in.Scaling.Max)}
	}
	for i, network := range in.Networks {
		c.EnterNth("network", i)
		c.warnIf(i > 0, "", "a group has one network, so this block is merged into the first")
		c.addNetwork(&g.Network, network)
		c.Leave()
	}
	g.Tasks = convert.List(in.Tasks, func(t *Task) *structs.Task { return c.task(g, t) })
	c.nameServices(g)
	return g
}

func (c *converter) disk(in *api.EphemeralDisk) structs.EphemeralDisk {
	c.Enter("ephemeral_disk")
	defer c.Leave()
	return structs.EphemeralDisk{SizeMB: nonZero(c, "size", *in.SizeMB), Sticky: *in.Sticky, Migrate: *in.Migrate}
}

// addNetwork adds a block's ports to a network, and any setting that it lacks.
func (c *converter) addNetwork(network *structs.Network, in *api.NetworkResource) {
	network.Mode = cmp.Or(network.Mode, in.Mode)
	network.Hostname = cmp.Or(network.Hostname, in.Hostname)
	if dns := in.DNS; dns != nil && network.DNS == nil {
		network.DNS = &structs.DNS{Servers: list(dns.Servers), Searches: list(dns.Searches), Options: list(dns.Options)}
	}
	for _, p := range slices.Concat(in.ReservedPorts, in.DynamicPorts) {
		c.EnterLabelled("port", p.Label)
		c.warnIf(p.Value < 0, "static", "a negative number asks for any free port; leave static out")
		c.Leave()
		network.Ports = append(network.Ports, structs.Port{
			Label: p.Label, Static: max(p.Value, 0), To: p.To, HostNetwork: p.HostNetwork, IgnoreCollision: p.IgnoreCollision,
		})
	}
}

func toVolumes(in map[string]*api.VolumeRequest) []structs.Volume {
	if len(in) == 0 {
		return nil
	}
	return convert.List(slices.Sorted(maps.Keys(in)), func(name string) structs.Volume {
		v := in[name]
		return structs.Volume{
			Name: name, Source: v.Source, ReadOnly: v.ReadOnly, PerAlloc: v.PerAlloc, Sticky: v.Sticky,
			AccessMode: structs.AccessMode(v.AccessMode), AttachmentMode: v.AttachmentMode,
		}
	})
}
