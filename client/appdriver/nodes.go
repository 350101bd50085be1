package appdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover-sched/drover/client/appdriver/diagnosis"
	"github.com/drover-sched/drover/internal/diagnose"
	"github.com/drover-sched/drover/structs"
)

// findNode prefers, of several with one name, the only one that is not down: a wiped node comes back with a new ID.
func findNode(all []*structs.Node, text string) (*structs.Node, error) {
	var named, up []*structs.Node
	for _, node := range all {
		if node.ID == text {
			return node, nil
		}
		if node.Name != text {
			continue
		}
		if named = append(named, node); node.Status != structs.NodeDown {
			up = append(up, node)
		}
	}
	switch {
	case len(named) == 0:
		return nil, structs.ErrNotFound.Withf("no node has this name or ID")
	case len(up) > 1:
		return nil, structs.ErrInvalid.Withf("%d nodes have this name; give an ID, such as %s", len(up), up[0].ID)
	}
	return append(up, named...)[0], nil
}

// resolveNodes returns their IDs, in order.
func (d *driver) resolveNodes(ctx context.Context, given []string) (ids []string, refusal *Error) {
	if len(given) == 0 {
		return nil, nil
	}
	all, _, err := d.cluster.Nodes(ctx, structs.Wait{})
	if err != nil {
		return nil, &Error{Err: err}
	}
	for _, text := range given {
		node, err := findNode(all, text)
		if err != nil {
			return nil, &Error{Node: text, Err: err}
		}
		ids = append(ids, node.ID)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// unreadiness says why a node takes no allocations, or is empty if it does.
func unreadiness(node *structs.Node) string {
	switch {
	case node.Status != structs.NodeReady:
		return "is " + string(node.Status)
	case node.Ineligible:
		return "is ineligible"
	}
	return ""
}

func nodeObstacle(name, what string) diagnosis.Obstacle {
	return diagnosis.Obstacle{Kind: diagnosis.KindNode, Node: name, Message: fmt.Sprintf("node %s %s", name, what)}
}

func (d *driver) IsNodeReady(ctx context.Context, text string) error {
	all, _, err := d.cluster.Nodes(ctx, structs.Wait{})
	var node *structs.Node
	if err == nil {
		node, err = findNode(all, text)
	}
	if err == nil && !node.Schedulable() {
		err = structs.ErrConflict.Withf("it %s", unreadiness(node))
	}
	if err != nil {
		return &Error{Op: "IsNodeReady", Node: text, Err: err}
	}
	return nil
}

func (d *driver) WaitForNode(ctx context.Context, text string, status structs.NodeStatus) error {
	statuses := []structs.NodeStatus{structs.NodeInitializing, structs.NodeReady, structs.NodeDisconnected, structs.NodeDown}
	if !slices.Contains(statuses, status) {
		return &Error{Op: "WaitForNode", Node: text, Err: structs.ErrInvalid.Withf("%.40q is not one of the statuses %v", status, statuses)}
	}
	_, err := diagnose.Await(ctx, func(ctx context.Context, wait structs.Wait) (v diagnosis.Verdict, _ uint64, _ error) {
		all, index, err := d.cluster.Nodes(ctx, wait)
		if err != nil {
			return v, 0, err
		}
		switch node, err := findNode(all, text); {
		case errors.Is(err, structs.ErrNotFound):
			v.Obstacles = append(v.Obstacles, nodeObstacle(text, "has not joined"))
		case err != nil:
			return v, 0, err
		case node.Status != status:
			v.Obstacles = append(v.Obstacles, nodeObstacle(node.Name, fmt.Sprintf("is %s, not %s", node.Status, status)))
		}
		return v, index, nil
	})
	if err != nil {
		return &Error{Op: "WaitForNode", Node: text, Err: err}
	}
	return nil
}

func (d *driver) GetNodesForApp(ctx context.Context, app *App) ([]*structs.Node, error) {
	return get("GetNodesForApp", app, func() ([]*structs.Node, error) {
		live, err := d.liveAllocs(ctx, app)
		if err != nil {
			return nil, err
		}
		hosts := map[string]bool{}
		for _, alloc := range live {
			hosts[alloc.NodeID] = true
		}
		nodes, _, err := d.cluster.Nodes(ctx, structs.Wait{})
		nodes = slices.DeleteFunc(nodes, func(node *structs.Node) bool { return !hosts[node.ID] })
		slices.SortStableFunc(nodes, func(a, b *structs.Node) int { return cmp.Compare(a.Name, b.Name) })
		return nodes, err
	})
}

// lastLook is how long a wait that has failed may take to find out more, even after its context has ended.
const lastLook = time.Second

// blameSurroundings adds to a failed wait what its own queries do not watch: the app's
// volumes that are not ready, and the nodes that it depends on and cannot use.
func (d *driver) blameSurroundings(ctx context.Context, app *App, err error) error {
	unmet, ok := errors.AsType[*diagnose.Unmet](err)
	if !ok || errors.Is(err, context.Canceled) || app.nodeIDs == nil && len(app.spec.volumes) == 0 {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastLook)
	defer cancel()
	// A failure of either query only costs this detail.
	volumes, _ := d.volumes(ctx, app)
	nodes, _, _ := d.cluster.Nodes(ctx, structs.Wait{})
	if !slices.ContainsFunc(unmet.Obstacles, func(o diagnosis.Obstacle) bool { return o.Kind == diagnosis.KindVolume }) {
		unmet.Obstacles = append(unmet.Obstacles, unreadyVolumes(volumes)...)
	}
	for _, node := range nodes {
		i := slices.IndexFunc(volumes, func(v *structs.DynamicVolume) bool { return v.NodeID == node.ID })
		switch why := unreadiness(node); {
		case why != "" && i >= 0:
			unmet.Obstacles = append(unmet.Obstacles, nodeObstacle(node.Name, fmt.Sprintf("%s, and has volume %q", why, volumes[i].Name)))
		case why != "" && slices.Contains(app.nodeIDs, node.ID):
			unmet.Obstacles = append(unmet.Obstacles, nodeObstacle(node.Name, why+", and is one of those that the app was given"))
		}
	}
	return err
}
