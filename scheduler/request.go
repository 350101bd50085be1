package scheduler

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// request is what an allocation of a group asks of a node, prepared once.
type request struct {
	job     *structs.Job
	group   *structs.Group
	rules   []rule
	size    structs.Size // but for the cores, whose worth depends on the node
	cores   int
	devices []deviceRequest
	custom  []customRequest
	scorers []*Plugin

	pin         *structs.VolumeClaim // that keeps it to one node, if any
	fallsBackTo *structs.Allocation  // whose room it must hold too, if any
}

func newRequest(job *structs.Job, group *structs.Group, index int) *request {
	r := &request{job: job, group: group, rules: groupRules(job, group, index), size: group.Size(0)}
	for _, task := range group.Tasks {
		r.cores += task.Resources.Cores
		for _, device := range task.Resources.Devices {
			r.devices = append(r.devices, newDeviceRequest(task.Name, device))
		}
	}
	if r.devices != nil {
		r.rules = append(r.rules, devicesRule(r.devices))
	}
	return r
}

// broken reports whether a node fails any of the rules.
func (r *request) broken(node *structs.Node) bool {
	return slices.ContainsFunc(r.rules, func(each rule) bool { return !each.holds(node) })
}

func (r *request) sizeOn(coreMHz int) structs.Size {
	size := r.size
	size.CPU += r.cores * coreMHz
	return size
}

// grant is what a node would give to a request, or what it lacks.
type grant struct {
	size     structs.Size
	claims   *structs.Claims
	fallback *structs.Fallback
	lacks    string // the exhausted dimension; empty if the request fits
}

// fit tries the request on a node that meets its rules. The seed only varies
// which dynamic ports it gets.
func (r *request) fit(node *structs.Node, used structs.Usage, seed uint32) grant {
	g := grant{size: r.sizeOn(node.CoreMHz())}
	if len(r.group.Network.Ports) > 0 || r.cores > 0 || r.devices != nil || r.custom != nil {
		c := claimer{node: node, used: used}
		if g.lacks = c.claimAll(r, seed); g.lacks != "" {
			return g
		}
		g.claims = new(c.claims)
	}
	if r.group.Fallback != nil {
		g.fallback = &structs.Fallback{FallbackStatus: structs.FallbackStatus{Verdict: structs.FallbackProbing, RunningVersion: r.job.Version}}
	}
	if r.fallsBackTo != nil {
		g.reserve(r.fallsBackTo, used)
	}
	g.lacks = cmp.Or(g.lacks, node.Lacks(used, g.size), node.LacksCustom(used, g.claims))
	return g
}
