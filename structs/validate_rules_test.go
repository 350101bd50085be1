package structs

import (
	"strings"
	"testing"
)

func TestValidateRules(t *testing.T) {
	refusesEach(t, map[string]edit{
		`constraint > attribute: missing`: func(j *Job, _ *Group, _ *Task) { j.Constraints = []Constraint{{Value: "x"}} },
		`(did you mean "${node.class}"?)`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${node.clas}", "=", "x"}}
		},
		`"${meta.a" is not a property`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a", "=", "x"}}
		},
		`(did you mean "regexp"?)`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a}", "regex", "x"}}
		},
		`value: missing a value`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{Attribute: "${meta.a}"}}
		},
		`"is_set" takes no value`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a}", "is_set", "x"}}
		},
		`"(" is not a regular expression`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a}", "regexp", "("}}
		},
		`regular expressions pass the limit`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a}", "regexp", strings.Repeat("a", maxPatternBytes+1)}}
		},
		`"0" is not a number of allocations`: func(j *Job, _ *Group, _ *Task) {
			j.Constraints = []Constraint{{"${meta.a}", OpDistinctProperty, "0"}}
		},
		`constraint: there are 257`: func(j *Job, _ *Group, _ *Task) { j.Constraints = make([]Constraint, maxListed+1) },
		`task "main" > constraint > operator: distinct_hosts`: func(_ *Job, _ *Group, task *Task) {
			task.Constraints = []Constraint{{Operator: OpDistinctHosts}}
		},
		`device "gpu" > constraint > operator`: func(_ *Job, _ *Group, task *Task) {
			task.Resources.Devices = []DeviceRequest{{Name: "gpu", Constraints: []Constraint{{Operator: OpDistinctHosts}}}}
		},
		`affinity > weight: 0`: func(_ *Job, g *Group, _ *Task) {
			g.Affinities = []Affinity{{Constraint{"${meta.a}", "=", "x"}, 0}}
		},
		`affinity > weight: -101`: func(_ *Job, g *Group, _ *Task) {
			g.Affinities = []Affinity{{Constraint{"${meta.a}", "=", "x"}, -101}}
		},
		`"is_set" is only for constraints`: func(_ *Job, g *Group, _ *Task) {
			g.Affinities = []Affinity{{Constraint{"${meta.a}", "is_set", ""}, 50}}
		},
		`affinity: a system job`: func(j *Job, _ *Group, task *Task) {
			j.Type, task.Affinities = JobTypeSystem, make([]Affinity, 1)
		},
		`spread: a system job`: func(j *Job, _ *Group, _ *Task) { j.Type, j.Spreads = JobTypeSystem, make([]Spread, 1) },
		`spread > weight: 0`:   func(_ *Job, g *Group, _ *Task) { g.Spreads = []Spread{{Attribute: "${meta.a}"}} },
		`target "a" > percent: 101`: func(_ *Job, g *Group, _ *Task) {
			g.Spreads = []Spread{{"${meta.a}", 50, []SpreadTarget{{"a", 101}}}}
		},
		`add up to 120%`: func(_ *Job, g *Group, _ *Task) {
			g.Spreads = []Spread{{"${meta.a}", 50, []SpreadTarget{{"a", 60}, {"b", 60}}}}
		},
		`another target has this value`: func(_ *Job, g *Group, _ *Task) {
			g.Spreads = []Spread{{"${meta.a}", 50, []SpreadTarget{{"a", 1}, {"a", 1}}}}
		},
	})
}
