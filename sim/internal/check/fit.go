package check

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// checkFit is invariant 3. A node lets what a plan stops exit before it starts
// what that plan places, so those do not count.
func (c *Checker) checkFit(s *step) {
	for _, a := range s.placed {
		node, spec := s.Before.Node(a.NodeID), a.Job.Group(a.Group)
		if node == nil || node.Status != structs.NodeReady || node.Ineligible || node.Draining() || started(firstWindow(s.Before, node.ID), s.Now) {
			c.failf(3, "%s was placed on a node that takes no work", describe(a))
			continue
		}
		tenants := where(olderThan(a, s.After.NodeAllocations(node.ID)), func(other *alloc) bool {
			was := s.Before.Allocation(other.ID)
			return !other.Finished() && (other.Live() || was != nil && !was.Live())
		})
		siblings := olderThan(a, s.After.JobAllocations(s.key))
		if cause := cmp.Or(unsuited(a.Job, spec, node), crowded(s.Basis, a.Job, spec, node, siblings), lacking(spec, node, tenants)); cause != "" {
			c.failf(3, "%s was placed in spite of %s", describe(a), cause)
		}
		if overfull(node, append(tenants, a), a) {
			c.failf(3, "%s was given more than its node has left", describe(a))
		}
		if some(tenants, func(other *alloc) bool { return collide(a.Claims, other.Claims) }) {
			c.failf(3, "%s was given a port that is taken", describe(a))
		}
	}
	for _, a := range s.updated {
		if cause := unsuited(a.Job, a.Job.Group(a.Group), s.Basis.Node(a.NodeID)); cause != "" {
			c.failf(3, "%s was updated in place in spite of %s", describe(a), cause)
		}
	}
}

func olderThan(a *alloc, oldestFirst []*alloc) []*alloc {
	return oldestFirst[:slices.IndexFunc(oldestFirst, func(other *alloc) bool { return other.ID == a.ID })]
}

// unsuited names a rule by which a node can never run a group, or is empty.
func unsuited(job *structs.Job, spec *structs.Group, node *structs.Node) string {
	if job.NodePool != structs.AllNodePools && job.NodePool != node.Pool {
		return "its node pool"
	}
	if !some(job.Datacenters, func(pattern string) bool { return match.Glob(pattern, node.Datacenter) }) {
		return "its datacenters"
	}
	for _, task := range spec.Tasks {
		if !node.Drivers[task.Driver].Healthy && node.Attributes["driver."+task.Driver] == "" {
			return "a missing driver"
		}
	}
	for resource := range customNeeds(spec) {
		if node.Custom[resource] == 0 {
			return "a missing custom resource"
		}
	}
	for _, rule := range slices.Concat(job.Constraints, spec.Constraints) {
		if isDistinct(rule) {
			continue
		}
		if test, err := match.Compile(rule.Operator, rule.Value); err != nil || !test(node.Resolve(rule.Attribute)) {
			return "the constraint " + rule.String()
		}
	}
	return ""
}

func isDistinct(rule structs.Constraint) bool {
	return rule.Operator == structs.OpDistinctHosts || rule.Operator == structs.OpDistinctProperty
}

// crowded names a distinct constraint that keeps one more of a group off a node, or is empty.
func crowded(nodes *state.Snapshot, job *structs.Job, spec *structs.Group, node *structs.Node, siblings []*alloc) string {
	for i, rule := range slices.Concat(job.Constraints, spec.Constraints) {
		if !isDistinct(rule) || rule.Value == "false" || rule.Operator == structs.OpDistinctHosts && job.Type.PerNode() {
			continue
		}
		attribute, limit := cmp.Or(rule.Attribute, "${node.unique.id}"), 1
		if n, err := strconv.Atoi(rule.Value); err == nil {
			limit = n
		}
		value, found := node.Resolve(attribute)
		beside := count(siblings, func(a *alloc) bool {
			other := nodes.Node(a.NodeID)
			if other == nil || !a.Live() || i >= len(job.Constraints) && a.Group != spec.Name {
				return false
			}
			otherValue, _ := other.Resolve(attribute)
			return otherValue == value
		})
		if !found || beside >= limit {
			return rule.Operator
		}
	}
	return ""
}

// lacking names what a node has too little of for one more of a group, or is empty.
func lacking(spec *structs.Group, node *structs.Node, tenants []*alloc) string {
	wanted := &alloc{Size: spec.Size(node.CoreMHz()), Claims: &structs.Claims{}}
	for resource, amount := range customNeeds(spec) {
		wanted.Claims.Custom = append(wanted.Claims.Custom, structs.CustomClaim{Resource: resource, Count: amount})
	}
	var static structs.Claims
	for _, port := range spec.Network.Ports {
		if port.Static != 0 && port.HostNetwork == node.Addresses[0].Network {
			static.Ports = append(static.Ports, structs.PortClaim{IP: node.Addresses[0].IP, Port: port.Static})
		}
	}
	switch {
	case overfull(node, append(slices.Clip(tenants), wanted), wanted):
		return "a lack of room"
	case node.MaxAllocs > 0 && len(tenants) >= node.MaxAllocs:
		return "the node's max_allocs"
	case some(tenants, func(a *alloc) bool { return collide(&static, a.Claims) }):
		return "a port that is taken"
	}
	return ""
}

// overfull reports whether some allocations exceed a node's room, or a custom resource that the newest of them uses.
func overfull(node *structs.Node, allocs []*alloc, newest *alloc) bool {
	free := node.Capacity.Minus(node.Reserved)
	for _, a := range allocs {
		free = free.Minus(a.Size)
	}
	for resource := range customOf(newest.Claims) {
		left, declared := node.Custom[resource]
		for _, a := range allocs {
			left -= customOf(a.Claims)[resource]
		}
		if declared && left < 0 {
			return true
		}
	}
	return min(free.CPU, free.MemoryMB, free.DiskMB) < 0
}

// customNeeds returns nil if a group needs no custom resource.
func customNeeds(spec *structs.Group) (needs map[string]int) {
	for _, task := range spec.Tasks {
		for resource, amount := range task.Resources.Custom {
			if needs == nil {
				needs = map[string]int{}
			}
			needs[resource] += amount
		}
	}
	return needs
}

func collide(a, b *structs.Claims) bool {
	return some(portsOf(a), func(p structs.PortClaim) bool {
		return some(portsOf(b), func(q structs.PortClaim) bool { return p.Port == q.Port && p.IP == q.IP && !p.Shared && !q.Shared })
	})
}

// modelled reports whether the functions above know all that a group asks of a node.
func modelled(spec *structs.Group) bool {
	return spec.Volumes == nil &&
		!some(spec.Network.Ports, func(p structs.Port) bool { return p.HostNetwork != structs.DefaultHostNetwork }) &&
		!some(spec.Tasks, func(t *structs.Task) bool { return t.Resources.Cores > 0 || t.Resources.Devices != nil })
}

// hasRoom reports whether a node could surely take one more of a group now,
// whichever version that would run, and beside some others.
func (g group) hasRoom(node *structs.Node, others ...*alloc) bool {
	if !node.Schedulable() {
		return false
	}
	tenants := append(tenantsOf(g.state, node), others...)
	ports := 0
	for _, a := range tenants {
		ports += len(portsOf(a.Claims))
	}
	return !some(g.versions(), func(job *structs.Job) bool {
		spec := job.Group(g.name)
		return !modelled(spec) || ports+len(spec.Network.Ports) > node.DynamicPorts.Max-node.DynamicPorts.Min+1 ||
			cmp.Or(unsuited(job, spec, node), lacking(spec, node, tenants), crowded(g.state, job, spec, node, g.siblings())) != ""
	})
}

func tenantsOf(s *state.Snapshot, node *structs.Node) []*alloc {
	return where(s.NodeAllocations(node.ID), func(a *alloc) bool { return !a.Finished() })
}

// siblings returns the job's allocations, in which sysbatch work that has had its turn is as if live.
func (g group) siblings() []*alloc {
	all := g.state.JobAllocations(g.key)
	for i, a := range all {
		if a.Job.Type == structs.JobTypeSysbatch && g.fills(a) && g.state.Node(a.NodeID) != nil && g.state.Node(a.NodeID).Status != structs.NodeDown {
			all[i] = ghostOf(a)
		}
	}
	return all
}

func ghostOf(a *alloc) *alloc {
	return &alloc{Group: a.Group, NodeID: a.NodeID, Job: a.Job, Desired: structs.DesiredRun}
}

// updatesOnItsNodes reports whether what is queued of a service may be updates that a fallback policy keeps where they are.
func (g group) updatesOnItsNodes() bool {
	return g.spec.Fallback != nil && !g.job.Type.PerNode() && some(g.allocs, func(a *alloc) bool { return a.Live() && !g.current(a) })
}

// waitsFor reports whether a group is queued, and could surely use a node.
func (g group) waitsFor(node *structs.Node, reserved *structs.Reservation) bool {
	return g.queued() > 0 && !gated(g.state, g.key) && g.withinQuota(g.atOnce()) && g.findsRoom(node, reserved)
}

// findsRoom is waitsFor, whatever the group's gate and quota. A gang needs room on other nodes too.
func (g group) findsRoom(node *structs.Node, reserved *structs.Reservation) bool {
	return g.hasRoom(node, g.keptFrom(node, reserved)...) && !g.updatesOnItsNodes() && (!g.job.Gang || g.gangFits(reserved)) &&
		(!g.job.Type.PerNode() || g.wantsNode(node) && !some(g.on(node), exitedUnasked))
}
