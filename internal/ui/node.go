package ui

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/acl"
	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/structs"
)

type nodeView struct {
	Node             *nodeRow
	MayChange        bool
	Drivers          []string // that are healthy
	List             allocationList
	Attributes, Meta page[pair]
}

func showNode(v *visit) error {
	node := v.nodeRow(v.id())
	if node == nil {
		return v.leadToNode(v.id())
	}
	caller := v.caller()
	allocs := slices.DeleteFunc(v.st.NodeAllocations(node.ID), func(a *structs.Allocation) bool { return !caller.May(a.Job.Namespace, acl.ReadJob) })
	drivers := slices.DeleteFunc(slices.Sorted(maps.Keys(node.Drivers)), func(name string) bool { return !node.Drivers[name].Healthy })
	return v.show("node", node.Name, nodeView{
		Node: node, MayChange: v.may(acl.NodeWrite), Drivers: drivers, List: v.allocationList(allocs),
		Attributes: paginate(v, "attributes", pairsOf(node.Attributes)), Meta: paginate(v, "meta", pairsOf(node.Meta)),
	})
}

// leadToNode finds the one whose ID has a prefix.
func (v *visit) leadToNode(prefix string) error {
	var link string
	for node := range v.st.Nodes(prefix) {
		if !strings.HasPrefix(node.ID, prefix) {
			break
		}
		if link != "" {
			return ambiguous("node", prefix)
		}
		link = nodeLink(node.ID)
	}
	if link == "" {
		return notFound("node", prefix)
	}
	return v.redirect(link)
}

func confirmDrain(v *visit) error {
	node := v.nodeRow(v.id())
	if node == nil {
		return notFound("node", v.id())
	}
	return v.confirm(confirmation{
		Title: "Drain " + node.Name + "?",
		Text:  "It takes no new work, and what it runs is moved within each job's disruption budget. It has " + countText(node.Allocations, "allocation") + ".",
		Fields: []field{
			{Type: "text", Name: "deadline", Value: "1h", Label: "Deadline", Hint: "What is left by then is stopped, whatever its budget. Leave it empty for none."},
			{Type: "checkbox", Name: "ignore_system", Label: "Leave system jobs running"},
		},
		Button: "Drain node", Back: nodeLink(node.ID),
	})
}

func drainNode(v *visit) error {
	options := structs.DrainOptions{IgnoreSystem: v.form.Has("ignore_system")}
	if text := strings.TrimSpace(v.form.Get("deadline")); text != "" {
		var err error
		if options.Deadline, err = time.ParseDuration(text); err != nil || options.Deadline <= 0 {
			return structs.ErrInvalid.Withf(`deadline: %s is not a duration above 0, such as "30m"`, fieldpath.Quote(text))
		}
	}
	receipt, err := v.Server.DrainNode(v.ctx, v.id(), options)
	if err != nil {
		return err
	}
	return v.done(nodeLink(v.id()), "The drain has begun.", receipt.Warnings...)
}

func cancelDrain(v *visit) error {
	if _, err := v.Server.CancelDrain(v.ctx, v.id(), structs.CancelDrainOptions{MarkEligible: true}); err != nil {
		return err
	}
	return v.done(nodeLink(v.id()), "The drain was canceled, and the node is eligible again.")
}

func makeEligible(v *visit) error {
	if _, err := v.Server.SetNodeEligibility(v.ctx, v.id(), structs.NodeEligible); err != nil {
		return err
	}
	return v.done(nodeLink(v.id()), "The node is eligible again.")
}
