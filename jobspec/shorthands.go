package jobspec

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/hashicorp/nomad/api"
)

// shorthand is an operator written as an argument: version = ">= 1" stands for
// operator = "version" and value = ">= 1".
type shorthand struct {
	operator string
	value    *string
}

// applyShorthands sets an operator and value from the last shorthand that is used.
func applyShorthands(operator, value *string, shorthands ...shorthand) {
	for _, s := range shorthands {
		if s.value != nil && *s.value != "" {
			*operator, *value = s.operator, *s.value
		}
	}
	*operator = cmp.Or(*operator, "=")
}

type constraintExtension struct {
	constraint       *api.Constraint
	Version          *string `hcl:"version,optional"`
	Semver           *string `hcl:"semver,optional"`
	Regexp           *string `hcl:"regexp,optional"`
	SetContains      *string `hcl:"set_contains,optional"`
	DistinctHosts    *bool   `hcl:"distinct_hosts,optional"`
	DistinctProperty *string `hcl:"distinct_property,optional"`

	// Nomad accepts these and ignores them.
	SetContainsAll *string `hcl:"set_contains_all,optional"`
	SetContainsAny *string `hcl:"set_contains_any,optional"`
	IsSet          *string `hcl:"is_set,optional"`
	IsNotSet       *string `hcl:"is_not_set,optional"`
}

func (x *constraintExtension) finish(d *decoder, b block) {
	c := x.constraint
	applyShorthands(&c.Operand, &c.RTarget,
		shorthand{"version", x.Version}, shorthand{"semver", x.Semver},
		shorthand{"regexp", x.Regexp}, shorthand{"set_contains", x.SetContains})
	if x.DistinctHosts != nil {
		c.Operand, c.RTarget = "distinct_hosts", strconv.FormatBool(*x.DistinctHosts)
	}
	applyShorthands(&c.Operand, &c.LTarget, shorthand{"distinct_property", x.DistinctProperty})

	for _, ignored := range []shorthand{
		{"set_contains_all", x.SetContainsAll}, {"set_contains_any", x.SetContainsAny},
		{"is_set", x.IsSet}, {"is_not_set", x.IsNotSet},
	} {
		if ignored.value != nil {
			d.warn(b.place.children[ignored.operator], fmt.Sprintf("has no effect as an argument; write operator = %q", ignored.operator))
		}
	}
}

type affinityExtension struct {
	affinity       *api.Affinity
	Version        *string `hcl:"version,optional"`
	Semver         *string `hcl:"semver,optional"`
	Regexp         *string `hcl:"regexp,optional"`
	SetContainsAny *string `hcl:"set_contains_any,optional"`
	SetContainsAll *string `hcl:"set_contains_all,optional"`
	SetContains    *string `hcl:"set_contains,optional"`
}

func (x *affinityExtension) finish(*decoder, block) {
	applyShorthands(&x.affinity.Operand, &x.affinity.RTarget,
		shorthand{"version", x.Version}, shorthand{"semver", x.Semver}, shorthand{"regexp", x.Regexp},
		shorthand{"set_contains_any", x.SetContainsAny}, shorthand{"set_contains_all", x.SetContainsAll},
		shorthand{"set_contains", x.SetContains})
}
