package structs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/internal/match"
	"github.com/drover-sched/drover/internal/suggest"
)

// ruleScope is what a constraint chooses a place for.
type ruleScope int

const (
	onGroups ruleScope = iota // written in a job or a group
	onTask
	onDevice
)

func (c *checker) constraints(rules []Constraint, scope ruleScope) {
	each(c, "constraint", rules, func(rule *Constraint) {
		distinct := rule.Operator == OpDistinctHosts || rule.Operator == OpDistinctProperty
		switch {
		case distinct && scope != onGroups:
			c.failf("operator", "%s compares whole allocations; move it to the group or the job", rule.Operator)
		case rule.Operator == OpDistinctHosts:
		case rule.Operator == OpDistinctProperty:
			c.constraintAttribute(rule.Attribute)
			if limit, err := strconv.Atoi(rule.Value); rule.Value != "" && (err != nil || limit < 1) {
				c.failf("value", "%s is not a number of allocations; use 1 or more", quote(rule.Value))
			}
		default:
			c.constraintAttribute(rule.Attribute)
			c.comparison(rule, scope)
		}
	})
}

// preferences checks the rules that choose among the nodes that would do.
func (c *checker) preferences(kind JobType, affinities []Affinity, spreads []Spread) {
	if kind != JobTypeSystem {
		c.affinities(affinities, onGroups)
		each(c, "spread", spreads, c.spread)
		return
	}
	const advice = "a system job runs on every node that suits it; use a constraint instead"
	if len(affinities) > 0 {
		c.failf("affinity", advice)
	}
	if len(spreads) > 0 {
		c.failf("spread", advice)
	}
}

func (c *checker) affinities(rules []Affinity, scope ruleScope) {
	each(c, "affinity", rules, func(rule *Affinity) {
		c.hasAttribute(rule.Attribute)
		switch rule.Operator {
		case OpDistinctHosts, OpDistinctProperty, "is_set", "is_not_set":
			c.failf("operator", "%q is only for constraints; compare the attribute with a value", rule.Operator)
		default:
			c.comparison(&rule.Constraint, scope)
		}
		if rule.Weight == 0 || rule.Weight < -100 || rule.Weight > 100 {
			c.failf("weight", "%d is out of range; use 1 to 100 to attract, or -1 to -100 to repel", rule.Weight)
		}
	})
}

func (c *checker) hasAttribute(text string) {
	if text == "" {
		c.failf("attribute", `missing an attribute; give one such as "${node.datacenter}"`)
	}
}

func (c *checker) constraintAttribute(text string) {
	c.hasAttribute(text)
	if strings.HasPrefix(text, "${") && !isKnownReference(text) && !isDeviceReference(text) {
		c.failf("attribute", "%s", unknownReference(text))
	}
}

// isKnownReference reports whether text is a reference that some node could answer.
func isKnownReference(text string) bool {
	name, ok := match.ReferenceName(text)
	if strings.HasPrefix(name, "attr.") || strings.HasPrefix(name, "meta.") {
		return true
	}
	_, found := new(Node).Resolve(text)
	return ok && found
}

func isDeviceReference(text string) bool {
	name, _ := match.ReferenceName(text)
	return strings.HasPrefix(name, "device.")
}

func unknownReference(text string) string {
	properties := []string{"${node.datacenter}", "${node.class}", "${node.pool}", "${node.unique.id}", "${node.unique.name}"}
	return quote(text) + " is not a property of nodes; use ${attr.NAME}, ${meta.NAME}, " +
		strings.Join(properties, ", ") + suggest.Hint(text, properties)
}

// comparison checks a rule's operator and value.
func (c *checker) comparison(rule *Constraint, scope ruleScope) {
	if !slices.Contains(match.Operators(), rule.Operator) {
		oneOf(c, "operator", rule.Operator, append(match.Operators(), OpDistinctHosts, OpDistinctProperty)...)
		return
	}
	_, isReference := match.ReferenceName(rule.Value)
	switch {
	case rule.Operator == "is_set" || rule.Operator == "is_not_set":
		if rule.Value != "" {
			c.failf("value", "operator %q takes no value; remove %s", rule.Operator, quote(rule.Value))
		}
	case rule.Value == "" && rule.Operator != "regexp":
		c.failf("value", `missing a value for operator %q; give one, or use a constraint with "is_set"`, rule.Operator)
	case isReference: // known only at placement
	case rule.Operator == "regexp" && !c.affordsPattern(rule.Value):
	default:
		c.compiles(rule, scope)
	}
}

func (c *checker) affordsPattern(pattern string) bool {
	before := c.patternBytes
	c.patternBytes += len(pattern)
	if before <= maxPatternBytes && c.patternBytes > maxPatternBytes {
		c.failf("value", "the job's regular expressions pass the limit of %d bytes in all", maxPatternBytes)
	}
	return c.patternBytes <= maxPatternBytes
}

func (c *checker) compiles(rule *Constraint, scope ruleScope) {
	compile := match.Compile
	if scope == onDevice {
		compile = match.CompileWithUnits
	}
	if _, err := compile(rule.Operator, rule.Value); err != nil {
		c.failf("value", "%.400s", err)
	}
}

func (c *checker) spread(s *Spread) {
	c.hasAttribute(s.Attribute)
	c.between("weight", s.Weight, 1, 100)
	if !c.few("target", len(s.Targets), maxTargets) {
		return
	}
	var values seen[string]
	total := 0
	for _, target := range s.Targets {
		c.EnterLabelled("target", target.Value)
		if values.again(target.Value) {
			c.failf("", "another target has this value; merge them")
		}
		c.between("percent", target.Percent, 0, 100)
		c.Leave()
		total += min(max(target.Percent, 0), 100)
	}
	if total > 100 {
		c.failf("", "the targets add up to %d%%; use 100%% or less", total)
	}
}
