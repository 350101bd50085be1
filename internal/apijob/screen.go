package apijob

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/suggest"
)

// Screening sees a job as it was written. It refuses what drover lacks, warns
// of what is inert, and makes the job safe for Canonicalize, which would panic
// on a null in a list and inflates every block that it is given.

const (
	maxBlocks         = 250_000
	maxOwnerNameBytes = 512 // of a name that each unnamed service repeats

	noConsul  = "drover does not use Consul, so this has no effect"
	noConnect = "drover has no service mesh; remove it, and reach other services by their ports"
	noCSI     = "drover has no CSI; use a host volume"
	noSecrets = "; keep secrets in a variable, and read them in a template with nomadVar"
	noID      = "drover issues a task's default identity, and no other"
	noScaler  = "drover keeps no policy for an autoscaler; only a group's min and max apply"
	isNull    = "the list has a null in it; remove that entry"
)

// affords counts blocks, and reports whether the job is still within its limit.
func (c *converter) affords(blocks int) bool {
	before := c.blocks
	c.blocks += blocks
	if before <= maxBlocks && c.blocks > maxBlocks {
		c.failf("", "the job has more than %d blocks; split it", maxBlocks)
	}
	return c.blocks <= maxBlocks
}

// sound reports whether a list of blocks can be walked.
func sound[T any](c *converter, block string, items []*T) bool {
	hasNull := slices.Contains(items, nil)
	c.refuseIf(hasNull, block, isNull)
	return !hasNull && c.affords(len(items))
}

// screenEach screens a run of blocks that have no labels.
func screenEach[T any](c *converter, block string, items []*T, screen func(*T)) {
	if !sound(c, block, items) {
		return
	}
	for i, item := range items {
		c.EnterNth(block, i)
		screen(item)
		c.Leave()
	}
}

func (c *converter) screenName(field, name string) {
	if len(name) > maxOwnerNameBytes {
		c.failf(field, "%s is %d bytes long, and the limit is %d", fieldpath.Quote(name), len(name), maxOwnerNameBytes)
	}
}

func (c *converter) screenRules(constraints []*api.Constraint, affinities []*api.Affinity, spreads []*api.Spread) {
	sound(c, "constraint", constraints)
	sound(c, "affinity", affinities)
	screenEach(c, "spread", spreads, func(s *api.Spread) { sound(c, "target", s.SpreadTarget) })
}

func (c *converter) screenJob(j *api.Job) {
	c.screenName("id", convert.OrZero(j.ID))
	c.screenName("name", convert.OrZero(j.Name))
	c.refuseIf(j.Multiregion != nil, "multiregion", "a drover cluster is one region; submit the job to each cluster")
	c.refuseIf(len(j.Payload) > 0, "Payload", "only a dispatch can carry a payload; remove it")
	c.warnIf(convert.OrZero(j.ParentID) != "" || j.Dispatched, "ParentID", "only the server launches children, so this becomes a job of its own")
	c.warnIf(j.UI != nil, "ui", "drover does not keep a job's description and links")
	c.warnIf(convert.OrZero(j.ConsulNamespace) != "", "ConsulNamespace", noConsul)
	c.warnIf(convert.OrZero(j.VaultNamespace) != "", "VaultNamespace", "drover does not use Vault, so this has no effect")
	c.screenRules(j.Constraints, j.Affinities, j.Spreads)
	if sound(c, "group", j.TaskGroups) {
		for _, g := range j.TaskGroups {
			c.screenGroup(g)
		}
	}
}

func (c *converter) screenGroup(g *api.TaskGroup) {
	c.EnterLabelled("group", convert.OrZero(g.Name))
	defer c.Leave()
	c.screenName("", convert.OrZero(g.Name))
	c.warnIf(g.Consul != nil, "consul", noConsul)
	c.screenRules(g.Constraints, g.Affinities, g.Spreads)
	c.screenVolumes(g.Volumes)
	screenEach(c, "network", g.Networks, c.screenNetwork)
	screenEach(c, "service", g.Services, c.screenService)
	if s := g.Scaling; s != nil {
		c.Enter("scaling")
		c.refuseIf(s.Max == nil, "max", "missing the highest count to allow")
		c.warnIf(len(s.Policy) > 0, "policy", noScaler)
		c.warnIf(s.Enabled != nil && !*s.Enabled, "enabled", noScaler)
		c.warnIf(s.Type != "" && s.Type != api.ScalingPolicyTypeHorizontal, "type", noScaler)
		c.Leave()
	}
	if sound(c, "task", g.Tasks) {
		for _, t := range g.Tasks {
			c.screenTask(t)
		}
	}
}

func (c *converter) screenVolumes(volumes map[string]*api.VolumeRequest) {
	if len(volumes) == 0 || !c.affords(len(volumes)) {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(volumes)) {
		c.EnterLabelled("volume", name)
		switch v := volumes[name]; {
		case v == nil:
			c.failf("", "the volume is null; remove it")
		case v.Type == "csi":
			c.failf("type", noCSI)
		case v.Type != "" && v.Type != "host":
			c.failf("type", `%s is not a type of volume; use "host"`, fieldpath.Quote(v.Type))
		case v.MountOptions != nil:
			c.failf("mount_options", "a host volume is mounted already; remove the block")
		default:
			c.warnIf(v.Name != "" && v.Name != name, "name", "a volume is known by its key in Volumes, so a different name has no effect")
		}
		c.Leave()
	}
}

func (c *converter) screenNetwork(n *api.NetworkResource) {
	const pickByPort = "drover picks addresses by each port's host_network, so this has no effect"
	c.affords(len(n.ReservedPorts) + len(n.DynamicPorts))
	c.screenNetworkMode(n.Mode)
	c.warnIf(n.Device != "", "device", pickByPort)
	c.warnIf(n.CIDR != "", "cidr", pickByPort)
	c.warnIf(n.IP != "", "ip", pickByPort)
	c.warnIf(convert.OrZero(n.MBits) != 0, "mbits", "bandwidth is not reserved; remove it") //nolint:staticcheck // read to warn of it
	c.warnIf(n.CNI != nil, "cni", "drover does not run CNI plugins, so this has no effect")
}

func (c *converter) screenNetworkMode(mode string) {
	modes := []string{"host", "bridge", "none"}
	switch {
	case mode == "" || slices.Contains(modes, mode):
	case strings.HasPrefix(mode, "cni/"):
		c.failf("mode", `drover does not run CNI plugins; use "bridge", or name a network of the engine in a docker task's network_mode`)
	default:
		c.failf("mode", `%s is not one of "host", "bridge", "none"%s`, fieldpath.Quote(mode), suggest.Hint(mode, modes))
	}
}

func (c *converter) screenService(s *api.Service) {
	c.refuseIf(s.Connect != nil, "connect", noConnect)
	c.warnIf(s.Identity != nil, "identity", noID)
	c.warnIf(s.EnableTagOverride, "enable_tag_override", noConsul)
	c.warnIf(len(s.TaggedAddresses) > 0, "tagged_addresses", noConsul)
	c.warnIf(s.Weights != nil, "weights", noConsul)
	c.warnIf(s.Cluster != "" && s.Cluster != "default", "cluster", noConsul)
	c.warnIf(s.Kind != "", "kind", noConsul)
	c.warnIf(s.CheckRestart != nil && len(s.Checks) == 0, "check_restart", "the service has no check, so this has no effect")
	if !c.affords(len(s.Checks)) {
		return
	}
	for i := range s.Checks {
		check := &s.Checks[i]
		c.EnterNth("check", i)
		c.refuseIf(check.Expose, "expose", noConnect)
		c.warnIf(check.Advertise != "", "advertise", noConsul)
		c.warnIf(check.Notes != "", "notes", noConsul)
		c.Leave()
	}
}

func (c *converter) screenTask(t *api.Task) {
	c.EnterLabelled("task", t.Name)
	defer c.Leave()
	c.screenName("", t.Name)
	c.refuseIf(t.Vault != nil, "vault", "drover does not use Vault"+noSecrets)
	c.refuseIf(len(t.Secrets) > 0, "secret", "drover has no secret providers"+noSecrets)
	c.refuseIf(t.CSIPluginConfig != nil, "csi_plugin", noCSI)
	c.refuseIf(t.Schedule != nil, "schedule", "drover does not pause tasks by the clock; stop and run the job at those times")
	c.warnIf(t.Consul != nil, "consul", noConsul)
	c.warnIf(t.Kind != "", "kind", "drover treats every task alike, so this has no effect")
	c.warnIf(len(t.Identities) > 0, "identity", noID)
	c.screenIdentity(t.Identity)
	c.warnIf(len(t.Actions) > 0, "action", "drover does not keep actions, so they cannot be run")
	c.warnIf(len(t.ScalingPolicies) > 0, "scaling", noScaler)
	c.screenRules(t.Constraints, t.Affinities, nil)
	sound(c, "artifact", t.Artifacts)
	sound(c, "volume_mount", t.VolumeMounts)
	screenEach(c, "service", t.Services, c.screenService)
	screenEach(c, "template", t.Templates, c.screenTemplate)
	if t.Resources != nil {
		c.screenResources(t.Resources)
	}
}

func (c *converter) screenIdentity(id *api.WorkloadIdentity) {
	if id == nil {
		return
	}
	const (
		lasts    = "the token lasts as long as the allocation and never changes, so this has no effect"
		noClaims = "the token is no JWT, and only drover accepts it, so this has no effect"
	)
	c.Enter("identity")
	defer c.Leave()
	c.warnIf(id.Name != "" && id.Name != "default", "name", noID)
	c.warnIf(id.TTL != 0, "ttl", lasts)
	c.warnIf(id.ChangeMode != "" && id.ChangeMode != "noop", "change_mode", lasts)
	c.warnIf(id.ChangeSignal != "", "change_signal", lasts)
	c.warnIf(len(id.Audience) > 0 && !slices.Equal(id.Audience, []string{"nomadproject.io"}), "aud", noClaims)
	c.warnIf(len(id.ExtraClaims) > 0, "extra_claims", noClaims)
	c.warnIf(id.ServiceName != "", "service_name", noClaims)
	c.warnIf(id.Filepath != "" && !id.File, "filepath", "it has no effect without file = true")
}

func (c *converter) screenTemplate(t *api.Template) {
	c.warnIf(convert.OrZero(t.VaultGrace) != 0, "vault_grace", "drover does not use Vault, so this has no effect")
	if t.ChangeScript != nil {
		c.Enter("change_script")
		c.warnIf(convert.OrZero(t.ChangeScript.RunOnFirstRender), "run_on_first_render", "drover does not run the script for the first render")
		c.Leave()
	}
}

func (c *converter) screenResources(r *api.Resources) {
	c.Enter("resources")
	defer c.Leave()
	c.warnIf(convert.OrZero(r.DiskMB) != 0, "disk", "a task has no disk of its own; set the size of the group's ephemeral_disk")
	c.warnIf(convert.OrZero(r.IOPS) != 0, "iops", "disk operations are not reserved; remove it") //nolint:staticcheck // read to warn of it
	c.warnIf(r.NUMA != nil, "numa", "drover picks cores without regard to NUMA nodes")
	c.warnIf(convert.OrZero(r.SecretsMB) != 0, "secrets", "the secrets directory has no size of its own, so this has no effect")
	screenEach(c, "network", r.Networks, c.screenNetwork)
	if !sound(c, "device", r.Devices) {
		return
	}
	for _, d := range r.Devices {
		c.EnterLabelled("device", d.Name)
		c.screenRules(d.Constraints, d.Affinities, nil)
		c.Leave()
	}
}
