package scheduler

import (
	"fmt"
	"strings"

	"github.com/drover-sched/drover/internal/constraint"
	"github.com/drover-sched/drover/structs"
)

// rule is a test of what a node is, whatever it holds.
type rule struct {
	key    string // rules with equal keys agree on every node; one without is never cached
	reason string // reported for a node that fails it
	holds  func(*structs.Node) bool
	// explain, unless nil, gives a reason that depends on the node.
	explain func(*structs.Node) string
}

func (r rule) reasonFor(node *structs.Node) string {
	if r.explain != nil {
		return r.explain(node)
	}
	return r.reason
}

func ruleKey(parts ...string) string { return strings.Join(parts, "\x00") }

var schedulable = rule{key: "schedulable", holds: (*structs.Node).Schedulable}

var awaitsMaintenance = rule{key: "maintenance", holds: func(node *structs.Node) bool { return node.Maintenance.Window != "" }}

func scopeRule(job *structs.Job) rule {
	return rule{
		key:   ruleKey("scope", job.NodePool, ruleKey(job.Datacenters...)),
		holds: func(node *structs.Node) bool { return constraint.InScope(job, node) },
	}
}

// groupRules returns what a node must be to hold allocation number index of a
// group. The first rule is the job's scope.
func groupRules(job *structs.Job, group *structs.Group, index int) []rule {
	rules := appendConstraints([]rule{scopeRule(job)}, job.Constraints)
	for _, task := range group.Tasks {
		rules = append(rules, driverRule(task.Driver))
	}
	rules = appendConstraints(rules, group.Constraints)
	for _, task := range group.Tasks {
		rules = appendConstraints(rules, task.Constraints)
	}
	for _, volume := range group.Volumes {
		rules = append(rules, volumeRule(job.Namespace, volume, index))
	}
	for _, port := range group.Network.Ports {
		rules = append(rules, hostNetworkRule(port))
	}
	return rules
}

func appendConstraints(rules []rule, constraints []structs.Constraint) []rule {
	for _, c := range constraints {
		if c.Operator != structs.OpDistinctHosts && c.Operator != structs.OpDistinctProperty {
			rules = append(rules, constraintRule(c))
		}
	}
	return rules
}

func constraintRule(c structs.Constraint) rule {
	return rule{
		key:    ruleKey("constraint", c.Attribute, c.Operator, c.Value),
		reason: c.String(),
		holds:  constraint.OnNodes(c),
	}
}

func driverRule(name string) rule {
	return rule{key: ruleKey("driver", name), reason: "missing drivers", holds: func(node *structs.Node) bool {
		if status, listed := node.Drivers[name]; listed {
			return status.Detected && status.Healthy
		}
		attribute := node.Attributes["driver."+name]
		return attribute == "1" || attribute == "true"
	}}
}

func hostNetworkRule(port structs.Port) rule {
	return rule{
		key:    ruleKey("network", port.HostNetwork),
		reason: fmt.Sprintf("missing host network %q for port %q", port.HostNetwork, port.Label),
		holds:  func(node *structs.Node) bool { return addressFor(node, port) != "" },
	}
}
