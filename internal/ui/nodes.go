package ui

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// nodeState is the one word that a list shows for a node.
type nodeState string

const (
	nodeReady       nodeState = "ready"
	nodeDraining    nodeState = "draining"
	nodeMaintenance nodeState = "maintenance"
	nodeIneligible  nodeState = "ineligible"
)

var nodeStates = []nodeState{
	nodeReady, nodeDraining, nodeMaintenance, nodeIneligible,
	nodeState(structs.NodeInitializing), nodeState(structs.NodeDisconnected), nodeState(structs.NodeDown),
}

func stateOf(node *structs.Node) nodeState {
	switch {
	case node.Status != structs.NodeReady:
		return nodeState(node.Status)
	case node.Draining():
		return nodeDraining
	case node.Maintenance.Open:
		return nodeMaintenance
	case node.Ineligible:
		return nodeIneligible
	}
	return nodeReady
}

// nodeRow is a node, with what its allocations have reserved of it.
type nodeRow struct {
	*structs.Node
	State             nodeState
	CPU, Memory, Disk gauge
	Allocations       int
}

func (v *visit) nodeRow(id string) *nodeRow {
	node, used := v.st.NodeUsage(id)
	if node == nil {
		return nil
	}
	has := node.Allocatable()
	return &nodeRow{node, stateOf(node), gauge{used.CPU, has.CPU}, gauge{used.MemoryMB, has.MemoryMB}, gauge{used.DiskMB, has.DiskMB}, used.Allocs}
}

type nodesView struct {
	Filter      filter
	State       nodeState
	Chips       []chip
	Totals      nodeTotals
	Measure     measure
	Measures    []chip
	Map         nodeMap
	Page        page[*nodeRow]
	Datacenter  string
	Shade       string
	ClearChoice string // a link back from one part of the map to the whole
}

// nodeTotals counts the capacity of only the nodes that are up.
type nodeTotals struct {
	Nodes, Ready, Allocations int
	CPU, Memory               gauge
}

func (t *nodeTotals) add(n *nodeRow) {
	t.Nodes++
	t.Allocations += n.Allocations
	if n.State == nodeReady {
		t.Ready++
	}
	if n.Status == structs.NodeReady {
		t.CPU = gauge{t.CPU.Used + n.CPU.Used, t.CPU.Total + n.CPU.Total}
		t.Memory = gauge{t.Memory.Used + n.Memory.Used, t.Memory.Total + n.Memory.Total}
	}
}

func showNodes(v *visit) error {
	view := nodesView{
		Filter: v.filter(), State: choice(v, "status", nodeStates), Measure: choice(v, "by", measures),
		Datacenter: v.query.Get("datacenter"), Shade: choice(v, "use", shadeNames), ClearChoice: v.narrowed("datacenter", "", "use", ""),
	}
	var rows []*nodeRow
	counts := map[nodeState]int{}
	for node := range v.st.Nodes("") {
		if view.Datacenter != "" && node.Datacenter != view.Datacenter || !view.Filter.finds(node.Name, node.ID, node.Datacenter, node.Pool, node.Class) {
			continue
		}
		row := v.nodeRow(node.ID)
		if view.Shade != "" && view.Measure.shadeOf(row).Name() != view.Shade {
			continue
		}
		if counts[row.State]++; view.State == "" || row.State == view.State {
			view.Totals.add(row)
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b *nodeRow) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	view.Chips, view.Measures = chipsOf(v, "status", nodeStates, counts), chipsOf(v, "by", measures, nil)
	view.Measures[0].Label = "the fuller"
	view.Map, view.Page = v.mapOf(rows, view.Measure), paginate(v, "page", slices.Values(rows))
	return v.show("nodes", "Nodes", view)
}
