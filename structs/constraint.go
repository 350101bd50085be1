package structs

// The two operators that compare allocations with each other, where the rest
// compare a node with a value.
const (
	// OpDistinctHosts keeps allocations on different nodes, unless Value is "false".
	OpDistinctHosts = "distinct_hosts"
	// OpDistinctProperty allows Value allocations (1 if empty) for each value of Attribute.
	OpDistinctProperty = "distinct_property"
)

// Constraint rules nodes out. Attribute and Value are each plain text, or a
// reference to the node such as "${attr.kernel.name}" or "${meta.rack}".
type Constraint struct {
	Attribute string // the left side
	Operator  string // empty means "="
	Value     string // the right side
}

// String returns the constraint as "attribute operator value".
func (c Constraint) String() string { return c.Attribute + " " + c.Operator + " " + c.Value }

// Affinity draws work to the nodes that meet a constraint, or repels it.
type Affinity struct {
	Constraint
	Weight int // -100 to 100, and not 0
}

// Spread divides a group's allocations among the values of a node attribute:
// evenly, or by Targets.
type Spread struct {
	Attribute string         // a reference such as "${meta.rack}"
	Weight    int            // 1 to 100
	Targets   []SpreadTarget // none means evenly
}

// SpreadTarget is one value's share. Values with no target share what is left,
// or what the value "*" is given.
type SpreadTarget struct {
	Value   string // of the attribute
	Percent int    // of the group's count
}
