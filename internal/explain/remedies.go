package explain

import (
	"cmp"
	"slices"

	"github.com/drover-sched/drover/structs"
)

// remedies returns the ways to go about a failure. Each raises the quota if it has nothing else for one.
func (s *search) remedies(o outcome) (all []remedy) {
	survey := o.Surveys[o.failing()]
	if survey == nil {
		all = append(all, s.shrinkForQuota, onlyRaiseQuota)
	}
	for i := range mostMisses {
		if i == 0 || survey != nil {
			all = append(all, s.fitMiss(i))
		}
	}
	if !s.Veil.Nodes {
		all = append(all, makeEligible, endWindows, s.addNodes)
	}
	return append(all, lowerCount)
}

// onlyRaiseQuota has no guess of its own, which leaves it to pursue to raise the quota.
func onlyRaiseQuota(outcome, string, changes, int) changes { return nil }

// raiseQuota asks the scheduler what the job would take if nothing limited it.
func (s *search) raiseQuota(cs changes) changes {
	o, namespace := s.try(cs.with(structs.Change{Kind: structs.ChangeQuota}), withoutSurvey), s.Input.Key.Namespace
	if o.Diagnosis == nil {
		return nil
	}
	quota, held := s.State.Namespace(namespace).Quota, s.State.Holdings(namespace)
	for _, dim := range quotaDimensions {
		if limit := dim.limit(&quota); *limit != nil && dim.of(o.Peak) > max(0, **limit-dim.of(held)) {
			*limit = new(dim.of(held) + dim.of(o.Peak))
		}
	}
	return changes{{Kind: structs.ChangeQuota, Quota: quota}}.onlyIf(quota != s.State.Namespace(namespace).Quota)
}

// shrinkForQuota lowers a group's cpu and memory all the way, and leaves it to least to give back what it can.
func (s *search) shrinkForQuota(o outcome, group string, _ changes, round int) changes {
	if o.Refused[group] == 0 || round >= len(o.job.Groups) {
		return nil
	}
	cpu, _ := s.lower(o.job, structs.Change{Kind: structs.ChangeCPU, Group: group}, structs.Unlimited)
	memory, _ := s.lower(o.job, structs.Change{Kind: structs.ChangeMemory, Group: group}, structs.Unlimited)
	return append(cpu, memory...)
}

func lowerCount(o outcome, group string, _ changes, _ int) changes {
	count := o.job.Group(group).Count
	fewer := max(1, count-o.Failures[group].Unplaced)
	if o.job.Gang { // All of it is unplaced, however much would fit.
		fewer = 1
	}
	return changes{{Kind: structs.ChangeCount, Group: group, Value: fewer}}.onlyIf(fewer < count)
}

// makeEligible opens nodes that are in no maintenance window.
func makeEligible(o outcome, group string, _ changes, _ int) changes {
	return reopen(o, group, func(n *structs.Node) bool { return !n.Maintenance.Open })
}

// endWindows opens nodes that are under maintenance.
func endWindows(o outcome, group string, _ changes, _ int) changes {
	return reopen(o, group, func(n *structs.Node) bool { return n.Maintenance.Open })
}

// reopen opens one of the chosen nodes for each unplaced allocation, from among those that suit the group and are closed.
func reopen(o outcome, group string, chosen func(*structs.Node) bool) (cs changes) {
	if o.Surveys[group] == nil {
		return nil
	}
	closed := slices.DeleteFunc(slices.Clone(o.Surveys[group].Closed), func(n *structs.Node) bool { return !chosen(n) })
	for _, node := range closed[:min(len(closed), max(1, o.Failures[group].Unplaced))] {
		if node.Maintenance.Open {
			cs = cs.with(structs.Change{Kind: structs.ChangeEndWindow, Name: node.Maintenance.Window})
		}
		if node.Ineligible {
			cs = cs.with(structs.Change{Kind: structs.ChangeEligible, Name: node.ID})
		}
	}
	return cs
}

func (s *search) addNodes(o outcome, group string, soFar changes, _ int) changes {
	survey := o.Surveys[group]
	if survey == nil || survey.Model == nil || s.State.Node(survey.Model.ID) == nil {
		return nil
	}
	c := structs.Change{Kind: structs.ChangeAddNodes, Name: survey.Model.ID, Value: max(1, o.Failures[group].Unplaced)}
	if i := slices.IndexFunc(soFar, func(old structs.Change) bool { return old.Kind == c.Kind && old.Name == c.Name }); i >= 0 {
		if soFar[i].Value >= min(mostNewNodes, totalCount(o.job)) { // A node for each has not helped.
			return nil
		}
		c.Value += soFar[i].Value
	}
	c.Value = min(c.Value, mostNewNodes)
	return changes{c}
}

func totalCount(job *structs.Job) (n int) {
	for _, group := range job.Groups {
		n += group.Count
	}
	return n
}

// fitMiss edits the job to fit a node: at first the nth nearest that it can be made to
// fit, and then the nearest. An amount that has to be lowered again is lowered all the way.
func (s *search) fitMiss(nth int) remedy {
	return func(o outcome, group string, soFar changes, round int) changes {
		if o.Surveys[group] == nil {
			return nil
		}
		skip := 0
		if round == 0 {
			skip = nth
		}
		for _, miss := range o.Surveys[group].Samples {
			if cs := s.fit(o.job, miss, soFar); cs != nil {
				if skip--; skip < 0 {
					return cs
				}
			}
		}
		return nil
	}
}

// fit returns the edits that clear all of a node's obstacles, or nil if there are none such.
func (s *search) fit(job *structs.Job, miss structs.NodeVerdict, soFar changes) (cs changes) {
	for _, o := range miss.Obstacles {
		more := s.clear(job, miss.Group, o, soFar)
		if more == nil {
			return nil
		}
		cs = append(cs, more...)
	}
	return cs
}

var lowerings = map[structs.ObstacleKind]structs.ChangeKind{
	structs.ObstacleCPU: structs.ChangeCPU, structs.ObstacleMemory: structs.ChangeMemory, structs.ObstacleDisk: structs.ChangeDisk,
	structs.ObstacleCores: structs.ChangeCores, structs.ObstacleCustom: structs.ChangeCustom,
}

func (s *search) clear(job *structs.Job, group string, o structs.Obstacle, soFar changes) changes {
	switch o.Kind {
	case structs.ObstacleConstraint, structs.ObstacleDistinct:
		return changes{{Kind: structs.ChangeDropConstraint, Group: group, Constraint: o.Constraint}}
	case structs.ObstaclePort:
		return changes{{Kind: structs.ChangeDynamicPort, Group: group, Name: o.Name}}
	case structs.ObstacleDatacenter:
		return changes{{Kind: structs.ChangeAddDatacenter, Name: o.Has}}.onlyIf(!s.Veil.Nodes)
	case structs.ObstaclePool:
		return changes{{Kind: structs.ChangeNodePool, Name: o.Has}}.onlyIf(!s.Veil.Nodes && !soFar.has(structs.ChangeNodePool))
	}
	kind, lowerable := lowerings[o.Kind]
	if !lowerable {
		return nil
	}
	if kind == structs.ChangeCPU && slices.ContainsFunc(job.Group(group).Tasks, func(t *structs.Task) bool { return t.Resources.Cores > 1 }) {
		if _, left := s.lower(job, structs.Change{Kind: kind, Group: group}, o.Short); left > 0 {
			cs, _ := s.lower(job, structs.Change{Kind: structs.ChangeCores, Group: group}, structs.Unlimited)
			return cs
		}
	}
	what := structs.Change{Kind: kind, Group: group, Name: o.Name}
	cs, left := s.lower(job, what, o.Short)
	if left <= 0 && slices.ContainsFunc(soFar, func(c structs.Change) bool { return c.Kind == kind && c.Group == group }) {
		cs, _ = s.lower(job, what, structs.Unlimited)
	}
	return cs.onlyIf(left <= 0)
}

// lower takes an amount off a group, from its largest task first, and returns what it could not.
func (s *search) lower(job *structs.Job, what structs.Change, by int) (cs changes, left int) {
	holders := changes{what}
	if what.Kind != structs.ChangeDisk {
		holders = nil
		for _, task := range job.Group(what.Group).Tasks {
			what.Task = task.Name
			holders = append(holders, what)
		}
	}
	slices.SortStableFunc(holders, func(a, b structs.Change) int { return cmp.Compare(amountIn(job, b), amountIn(job, a)) })
	for _, c := range holders {
		now := amountIn(job, c)
		if cut := min(by, now-s.floor(c)); cut > 0 {
			c.Value, by = now-cut, by-cut
			cs = append(cs, c)
		}
	}
	return cs, by
}

// floor is the least that is worth suggesting: a tenth of what the job asks for, and no less than is valid.
func (s *search) floor(c structs.Change) int {
	least := 1
	if c.Kind == structs.ChangeMemory || c.Kind == structs.ChangeDisk {
		least = 10
	}
	return max(least, amountIn(s.Input.Job, c)/10)
}
