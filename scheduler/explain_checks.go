package scheduler

import (
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// check is one of the tests that a placement makes of a node, on its own. A placement
// stops at the first that fails; an explanation makes them all.
type check struct {
	obstacle structs.Obstacle
	class    checkClass
	need     int                                 // if it is of an amount
	short    func(slot int) int                  // above 0 if the node fails
	detail   func(slot int, o *structs.Obstacle) // nil if the obstacle is the same on every node
}

// checkClass is what a check is about.
type checkClass uint8

const (
	ofState checkClass = iota
	ofNature
	ofLoad
)

func failing(fails bool) int {
	if fails {
		return 1
	}
	return 0
}

// checks returns them for the request that is being placed.
func (p *planner) checks(place reconcile.Place) []check {
	return slices.Concat(p.nodeChecks(), p.ruleChecks(), p.sharingChecks(place), p.sizeChecks(), p.claimChecks())
}

func (p *planner) nodeChecks() []check {
	job := p.request.job
	passing := [...]bitset{ofState: p.fleet.meeting(schedulable), ofNature: p.fleet.meeting(p.request.rules[0])}
	of := func(kind structs.ObstacleKind, class checkClass, test func(*structs.Node) (has string, fails bool)) check {
		c := check{obstacle: structs.Obstacle{Kind: kind}, class: class}
		c.detail = func(slot int, o *structs.Obstacle) { o.Has, _ = test(p.fleet.nodes[slot]) }
		c.short = func(slot int) int {
			if passing[class].has(slot) {
				return 0
			}
			_, fails := test(p.fleet.nodes[slot])
			return failing(fails)
		}
		return c
	}
	return []check{
		of(structs.ObstacleNotReady, ofState, func(n *structs.Node) (string, bool) { return string(n.Status), n.Status != structs.NodeReady }),
		of(structs.ObstacleIneligible, ofState, func(n *structs.Node) (string, bool) { return "", n.Ineligible && !n.Draining() }),
		of(structs.ObstacleDraining, ofState, func(n *structs.Node) (string, bool) { return "", n.Ineligible && n.Draining() }),
		of(structs.ObstacleMaintenance, ofState, func(n *structs.Node) (string, bool) { return n.Maintenance.Window, n.Maintenance.Open }),
		of(structs.ObstaclePool, ofNature, func(n *structs.Node) (string, bool) {
			return n.Pool, job.NodePool != structs.AllNodePools && job.NodePool != n.Pool
		}),
		of(structs.ObstacleDatacenter, ofNature, func(n *structs.Node) (string, bool) {
			return n.Datacenter, !slices.ContainsFunc(job.Datacenters, func(pattern string) bool { return match.Glob(pattern, n.Datacenter) })
		}),
	}
}

// ruleKinds is by the first part of a rule's key.
var ruleKinds = map[string]structs.ObstacleKind{
	"constraint": structs.ObstacleConstraint, "driver": structs.ObstacleDriver, "network": structs.ObstacleNetwork,
	"volume": structs.ObstacleVolume, "node": structs.ObstaclePinned, "devices": structs.ObstacleNoDevices,
	"custom": structs.ObstacleNoCustom, "": structs.ObstaclePlugin,
}

func (p *planner) ruleChecks() (checks []check) {
	seen := map[string]bool{}
	for _, r := range p.request.rules[1:] {
		if r.key == "" || !seen[r.key] {
			seen[r.key], checks = true, append(checks, p.ruleCheck(r))
		}
	}
	return checks
}

func (p *planner) ruleCheck(r rule) check {
	parts, nodes := strings.SplitN(r.key, "\x00", 4), p.fleet.nodes
	c := check{obstacle: structs.Obstacle{Kind: ruleKinds[parts[0]]}, class: ofNature}
	switch c.obstacle.Kind {
	case structs.ObstacleConstraint:
		c.obstacle.Constraint = structs.Constraint{Attribute: parts[1], Operator: parts[2], Value: parts[3]}
		c.detail = func(slot int, o *structs.Obstacle) { o.Has, _ = nodes[slot].Resolve(parts[1]) }
	case structs.ObstacleDriver, structs.ObstacleNetwork, structs.ObstacleNoCustom:
		c.obstacle.Name = parts[1]
	case structs.ObstacleVolume:
		c.obstacle.Name = parts[2]
		c.detail = func(slot int, o *structs.Obstacle) { o.Has = strings.TrimPrefix(r.explain(nodes[slot]), missingVolume) }
	case structs.ObstaclePinned, structs.ObstaclePlugin:
		c.detail = func(slot int, o *structs.Obstacle) { o.Name = r.reasonFor(nodes[slot]) }
	}
	if r.key == "" {
		c.short = func(slot int) int { return failing(!r.holds(nodes[slot])) }
	} else {
		meeting := p.fleet.meeting(r)
		c.short = func(slot int) int { return failing(!meeting.has(slot)) }
	}
	return c
}

// sharingChecks are of what the node's other allocations allow.
func (p *planner) sharingChecks(place reconcile.Place) (checks []check) {
	nodes := p.fleet.nodes
	for _, t := range p.distinct(place) {
		checks = append(checks, check{
			obstacle: structs.Obstacle{Kind: structs.ObstacleDistinct, Constraint: t.constraint}, class: ofLoad,
			short: func(slot int) int {
				_, refused := tallies{t}.refuse(nodes[slot])
				return failing(refused)
			},
			detail: func(slot int, o *structs.Obstacle) { o.Has = t.crowdOf(nodes[slot]).value },
		})
	}
	if len(place.Group.Volumes) > 0 {
		checks = append(checks, reasoned(structs.ObstacleVolumeInUse, func(slot int) string { return p.volumeConflict(slot, place) }))
	}
	if len(p.nodes.reserved) > 0 {
		checks = append(checks, plain(structs.ObstacleReserved, "", func(slot int) bool {
			return p.nodes.reserved[slot] != nil && p.lacks(slot) == reservedDimension &&
				p.request.fit(nodes[slot], p.fleet.usage[slot], 0).lacks != ""
		}))
	}
	return checks
}

func plain(kind structs.ObstacleKind, name string, fails func(slot int) bool) check {
	return check{obstacle: structs.Obstacle{Kind: kind, Name: name}, class: ofLoad, short: func(slot int) int { return failing(fails(slot)) }}
}

func reasoned(kind structs.ObstacleKind, reason func(slot int) string) check {
	c := plain(kind, "", func(slot int) bool { return reason(slot) != "" })
	c.detail = func(slot int, o *structs.Obstacle) { o.Name = reason(slot) }
	return c
}

func amount(kind structs.ObstacleKind, name string, need int, short func(slot int) int) check {
	return check{obstacle: structs.Obstacle{Kind: kind, Name: name}, class: ofLoad, need: max(1, need), short: short}
}

// held returns what a node's allocations hold, which leaves out a reservation.
func (p *planner) held(slot int) structs.Usage {
	return unreserved(p.fleet.usage[slot], p.nodes.reserved[slot])
}

func (p *planner) sizeChecks() []check {
	req := p.request
	short := func(slot int) structs.Size {
		room := &p.fleet.rooms[slot]
		size := req.sizeOn(room.coreMHz)
		if req.fallsBackTo != nil {
			size = size.Max(req.fallsBackTo.Size)
		}
		for _, hold := range p.nodes.reserved[slot] {
			size = size.Minus(hold.Size)
		}
		return size.Minus(room.free)
	}
	return []check{
		amount(structs.ObstacleCPU, "", req.sizeOn(1000).CPU, func(slot int) int { return short(slot).CPU }),
		amount(structs.ObstacleMemory, "", req.size.MemoryMB, func(slot int) int { return short(slot).MemoryMB }),
		amount(structs.ObstacleDisk, "", req.size.DiskMB, func(slot int) int { return short(slot).DiskMB }),
		plain(structs.ObstacleMaxAllocs, "", func(slot int) bool {
			limit := p.fleet.nodes[slot].MaxAllocs
			return limit > 0 && p.held(slot).Allocs >= limit
		}),
	}
}

func (p *planner) claimerOn(slot int) claimer {
	return claimer{node: p.fleet.nodes[slot], used: p.held(slot)}
}

func (p *planner) claimChecks() []check {
	req, checks := p.request, slices.Concat(p.portChecks(), p.customChecks())
	if req.cores > 0 {
		checks = append(checks, amount(structs.ObstacleCores, "", req.cores, func(slot int) int {
			return req.cores - len(slices.DeleteFunc(slices.Clone(p.fleet.nodes[slot].ReservableCores), p.held(slot).HoldsCore))
		}))
	}
	if req.devices != nil {
		equipped := p.fleet.meeting(devicesRule(req.devices))
		checks = append(checks, plain(structs.ObstacleDevices, "", func(slot int) bool {
			return equipped.has(slot) && !new(p.claimerOn(slot)).claimDevices(req.devices, new(maxDeviceChoices))
		}))
	}
	if old := req.fallsBackTo; old != nil {
		checks = append(checks, plain(structs.ObstacleFallback, "", func(slot int) bool { return p.held(slot).Collides(old.Claims) }))
	}
	return checks
}

func (p *planner) portChecks() (checks []check) {
	ports := p.request.group.Network.Ports
	taken := func(c claimer, port structs.Port) bool {
		return port.Static != 0 && !port.IgnoreCollision && !c.portFree(addressFor(c.node, port), port.Static)
	}
	for _, port := range ports {
		if port.Static != 0 {
			checks = append(checks, plain(structs.ObstaclePort, port.Label, func(slot int) bool { return taken(p.claimerOn(slot), port) }))
		}
	}
	if len(checks) == len(ports) {
		return checks
	}
	return append(checks, plain(structs.ObstacleDynamicPorts, "", func(slot int) bool {
		c := p.claimerOn(slot)
		return !c.portsAbound(ports) && c.claimPorts(slices.DeleteFunc(slices.Clone(ports), func(port structs.Port) bool { return taken(c, port) }), 0, nil) != ""
	}))
}

// portsAbound spares most nodes a real claim: each address has a free dynamic port for every one that is asked for.
func (c *claimer) portsAbound(ports []structs.Port) bool {
	for _, address := range c.node.Addresses {
		wanted := len(ports)
		for port := c.node.DynamicPorts.Min; port <= c.node.DynamicPorts.Max && wanted > 0; port++ {
			if c.portFree(address.IP, port) {
				wanted--
			}
		}
		if wanted > 0 {
			return false
		}
	}
	return true
}

func (p *planner) customChecks() (checks []check) {
	req, needs, procured := p.request, map[string]int{}, false
	for _, wanted := range req.custom {
		name := wanted.resource
		first := needs[name] == 0
		needs[name], procured = needs[name]+wanted.task.Resources.Custom[name], procured || wanted.plugin != nil
		if first {
			checks = append(checks, amount(structs.ObstacleCustom, name, needs[name], func(slot int) int {
				if has, declared := p.fleet.nodes[slot].Custom[name]; declared {
					return p.held(slot).Custom(name) + needs[name] - has
				}
				return 0
			}))
		}
	}
	if procured {
		checks = append(checks, reasoned(structs.ObstacleProcurer, func(slot int) string { return new(p.claimerOn(slot)).claimCustom(req) }))
	}
	return checks
}

// on returns the obstacle as one node has it.
func (c *check) on(slot, short int) structs.Obstacle {
	o := c.obstacle
	if c.need > 0 {
		o.Short = short
	}
	if c.detail != nil {
		c.detail(slot, &o)
	}
	return o
}

func (p *planner) verdict(slot int, checks []check) structs.NodeVerdict {
	node := p.fleet.nodes[slot]
	v := structs.NodeVerdict{NodeID: node.ID, NodeName: node.Name, Group: p.request.group.Name}
	for i := range checks {
		if short := checks[i].short(slot); short > 0 {
			v.Obstacles = append(v.Obstacles, checks[i].on(slot, short))
		}
	}
	return v
}
