package scheduler_test

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/drover-sched/drover/reconcile"
	"github.com/drover-sched/drover/structs"
)

// plain is the scheduler's slow twin. It shares no code with it and keeps no
// index: each question is answered afresh from the lists of nodes and allocations.
type plain struct {
	job       *structs.Job
	algorithm structs.Algorithm
	nodes     []*structs.Node      // oldest first
	held      []structs.Allocation // all in the cluster that hold room
	admitted  []structs.Allocation // those that are known to run the job's current version
}

func newPlain(w *world, job *structs.Job) *plain {
	s := w.Snapshot()
	p := &plain{job: job, algorithm: s.SchedulerConfig().Algorithm}
	p.nodes = slices.SortedFunc(s.Nodes(""), func(a, b *structs.Node) int { return cmp.Compare(a.CreateIndex, b.CreateIndex) })
	for _, alloc := range s.Allocations("", 0) {
		if !alloc.Finished() {
			p.held = append(p.held, *alloc)
		}
		if alloc.Live() && alloc.Job == job {
			p.admitted = append(p.admitted, *alloc)
		}
	}
	return p
}

// Node, Suiting, Suits, Admit and Retract answer the reconciler.

func (p *plain) Node(id string) *structs.Node {
	for _, node := range p.nodes {
		if node.ID == id {
			return node
		}
	}
	return nil
}

func (p *plain) Suiting(_ *structs.Job, group *structs.Group) iter.Seq[*structs.Node] {
	return slices.Values(slices.DeleteFunc(slices.Clone(p.nodes), func(n *structs.Node) bool { return !n.Schedulable() || !p.suits(n, group, 0) }))
}

func (p *plain) Suits(group *structs.Group, alloc *structs.Allocation) bool {
	return p.suits(p.Node(alloc.NodeID), group, alloc.Index)
}

func (p *plain) Admit(group *structs.Group, alloc *structs.Allocation) bool {
	node := p.Node(alloc.NodeID)
	admit := p.suits(node, group, alloc.Index) && p.distinct(node, group, p.admitted)
	if admit {
		p.admitted = append(p.admitted, *alloc)
	}
	return admit
}

func (p *plain) Retract(_ *structs.Group, alloc *structs.Allocation) {
	p.admitted = without(p.admitted, alloc)
}

func meets(node *structs.Node, c structs.Constraint) bool {
	value, _ := node.Resolve(c.Attribute)
	return (c.Operator != "=" || value == c.Value) && (c.Operator != "!=" || value != c.Value)
}

func (p *plain) suits(node *structs.Node, group *structs.Group, index int) bool {
	ok := p.job.Datacenters[0] == "*" || slices.Contains(p.job.Datacenters, node.Datacenter)
	for _, c := range slices.Concat(p.job.Constraints, group.Constraints) {
		ok = ok && meets(node, c)
	}
	for _, volume := range group.Volumes {
		_, offered := node.HostVolumes[fmt.Sprintf("%s[%d]", volume.Source, index)]
		ok = ok && offered
	}
	return ok
}

// count counts the job's live allocations that are on a known node and pass a test.
func (p *plain) count(allocs []structs.Allocation, test func(*structs.Allocation, *structs.Node) bool) (n int) {
	for i := range allocs {
		if a := &allocs[i]; a.Live() && a.Job.ID == p.job.ID && p.Node(a.NodeID) != nil && test(a, p.Node(a.NodeID)) {
			n++
		}
	}
	return n
}

func (p *plain) distinct(node *structs.Node, group *structs.Group, others []structs.Allocation) bool {
	for i, c := range slices.Concat(p.job.Constraints, group.Constraints) {
		if c.Operator == structs.OpDistinctHosts && !p.job.Type.PerNode() {
			c.Attribute, c.Value = "${node.unique.id}", "1"
		} else if c.Operator != structs.OpDistinctProperty {
			continue
		}
		value, found := node.Resolve(c.Attribute)
		sharing := p.count(others, func(a *structs.Allocation, on *structs.Node) bool {
			theirs, _ := on.Resolve(c.Attribute)
			return theirs == value && (i < len(p.job.Constraints) || a.Group == group.Name)
		})
		if limit, _ := strconv.Atoi(c.Value); !found || sharing >= limit {
			return false
		}
	}
	return true
}

// left returns what a node would have free after a placement, and whether it has room for it.
func (p *plain) left(node *structs.Node, group *structs.Group) (free structs.Size, fits bool) {
	free = node.Allocatable().Minus(group.Size(node.CoreMHz()))
	allocs, ports, cores := 1, map[int]bool{}, map[int]bool{}
	for i := range p.held {
		if a := &p.held[i]; a.NodeID == node.ID {
			free, allocs = free.Minus(a.Size), allocs+1
			heldPorts, heldCores := claimed(a.Claims)
			for _, port := range heldPorts {
				ports[port] = true
			}
			for _, core := range heldCores {
				cores[core] = true
			}
		}
	}
	dynamic := 0
	for port := node.DynamicPorts.Min; port <= node.DynamicPorts.Max; port++ {
		if !ports[port] {
			dynamic++
		}
	}
	for _, port := range group.Network.Ports {
		if port.Static == 0 {
			dynamic--
		} else if ports[port.Static] {
			return free, false
		}
	}
	spareCores := len(node.ReservableCores) - len(cores) - group.Tasks[0].Resources.Cores
	return free, min(free.CPU, free.MemoryMB, free.DiskMB, dynamic, spareCores) >= 0 && (node.MaxAllocs == 0 || allocs <= node.MaxAllocs)
}

func claimed(claims *structs.Claims) (ports, cores []int) {
	if claims == nil {
		return nil, nil
	}
	for _, claim := range claims.Ports {
		ports = append(ports, claim.Port)
	}
	for _, claim := range claims.Cores {
		cores = append(cores, claim.IDs...)
	}
	return ports, cores
}

// best returns the node for an allocation, or nil. Of equals, the oldest wins.
func (p *plain) best(place reconcile.Place) (best *structs.Node) {
	var top []int
	for _, node := range p.nodes {
		if place.Node != nil && place.Node != node || !node.Schedulable() || !p.suits(node, place.Group, place.Index) {
			continue
		}
		if free, fits := p.left(node, place.Group); fits && p.distinct(node, place.Group, p.held) {
			score := []int{past(node, place), p.wanted(node, place.Group), p.local(node, place.Group, free)}
			if best == nil || slices.Compare(score, top) > 0 {
				best, top = node, score
			}
		}
	}
	return best
}
