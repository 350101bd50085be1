package scheduler

import (
	"fmt"
	"maps"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// customRequest is one task's need of one custom resource.
type customRequest struct {
	task     *structs.Task
	resource string
	plugin   *Plugin // nil if it is only counted, against what nodes declare
}

// addPlugins prepares the request's custom resources, predicates and scorers.
func (r *request) addPlugins(plugins []Plugin) {
	for _, task := range r.group.Tasks {
		if len(task.Resources.Custom) == 0 {
			continue
		}
		for _, resource := range slices.Sorted(maps.Keys(task.Resources.Custom)) {
			wanted := customRequest{task: task, resource: resource}
			if i := slices.IndexFunc(plugins, func(p Plugin) bool { return p.Name == resource && p.Procurer != nil }); i >= 0 {
				wanted.plugin = &plugins[i]
			} else {
				r.rules = append(r.rules, declaresRule(resource))
			}
			r.custom = append(r.custom, wanted)
		}
	}
	for i := range plugins {
		if plugins[i].Predicate != nil {
			r.rules = append(r.rules, plugins[i].rule(r.job, r.group))
		}
		if plugins[i].Scorer != nil {
			r.scorers = append(r.scorers, &plugins[i])
		}
	}
}

func declaresRule(resource string) rule {
	return rule{
		key: ruleKey("custom", resource), reason: fmt.Sprintf("missing custom resource %q", resource),
		holds: func(node *structs.Node) bool { return node.Custom[resource] > 0 },
	}
}

func (c *claimer) claimCustom(r *request) (lacks string) {
	for _, wanted := range r.custom {
		claim := structs.CustomClaim{Task: wanted.task.Name, Resource: wanted.resource, Count: wanted.task.Resources.Custom[wanted.resource]}
		if wanted.plugin != nil {
			used := c.used.With(structs.Size{}, &structs.Claims{Custom: c.claims.Custom}) // by the tasks before
			used.Allocs = c.used.Allocs
			if claim.IDs, lacks = wanted.plugin.procure(Candidate{r.job, r.group, c.node, used}, wanted.task, claim.Count); lacks != "" {
				return lacks
			}
		}
		c.claims.Custom = append(c.claims.Custom, claim)
	}
	return ""
}

// pluginLiking sums the weights that the scorers give a node.
func (r *request) pluginLiking(node *structs.Node, used structs.Usage) (sum int) {
	for _, p := range r.scorers {
		sum += p.score(Candidate{r.job, r.group, node, used})
	}
	return sum
}
