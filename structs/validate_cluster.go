package structs

import "strings"

// Validate returns an [*Error] of kind [ErrInvalid] that lists the namespace's
// problems, or nil.
func (n *Namespace) Validate() error {
	if n == nil {
		return ErrInvalid.Withf("missing namespace")
	}
	var c checker
	if !isShortName(n.Name, "-") {
		c.failf("name", "%s is not a namespace's name; use 1 to %d letters, digits and dashes", quote(n.Name), maxShortNameBytes)
	}
	c.fits("description", n.Description, maxDescriptionBytes)
	c.fits("meta", n.Meta, maxMetaBytes)
	c.quota(n.Quota)
	c.between("weight", n.Weight, 0, maxWeight)
	return c.verdict("namespace", n.Name)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the pool's
// problems, or nil.
func (p *NodePool) Validate() error {
	if p == nil {
		return ErrInvalid.Withf("missing node pool")
	}
	var c checker
	c.poolName("name", p.Name)
	c.fits("description", p.Description, maxDescriptionBytes)
	c.fits("meta", p.Meta, maxMetaBytes)
	c.Enter("scheduler_config")
	oneOf(&c, "scheduler_algorithm", p.Algorithm, "", AlgorithmBinpack, AlgorithmSpread)
	return c.verdict("node pool", p.Name)
}

// Validate returns an [*Error] of kind [ErrInvalid] that lists the
// configuration's problems, or nil.
func (c SchedulerConfig) Validate() error {
	var check checker
	oneOf(&check, "scheduler_algorithm", c.Algorithm, AlgorithmBinpack, AlgorithmSpread)
	return check.verdict("the scheduler configuration", "")
}

func (c *checker) poolName(field, name string) {
	if !isShortName(name, "-_") {
		c.failf(field, "%s is not a pool's name; use 1 to %d letters, digits, dashes and underscores", quote(name), maxShortNameBytes)
	}
}

// isShortName reports whether a name has only ASCII letters, digits and the given punctuation.
func isShortName(name, punctuation string) bool {
	return name != "" && len(name) <= maxShortNameBytes && !strings.ContainsFunc(name, func(r rune) bool {
		alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !alphanumeric && !strings.ContainsRune(punctuation, r)
	})
}
