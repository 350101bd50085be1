package structs

// Lookup is a question that a node asks for a template of one of its allocations.
type Lookup struct {
	AllocID string     // which must be on the node that asks
	Task    string     // whose template asks; with access control on, it has that task's rights
	Kind    LookupKind // what is asked for
	// Namespace is where to look. Empty means that of the allocation.
	Namespace string
	Name      string // a path, a prefix or a service, as Kind says
}

// LookupKind says what a [Lookup] asks for, and which field of [Found] answers.
type LookupKind string

// The kinds of lookup.
const (
	LookupVariable  LookupKind = "variable"  // the one at path Name
	LookupVariables LookupKind = "variables" // those whose paths start with Name, in order, without their items
	LookupService   LookupKind = "service"   // the instances of service Name, sick ones too, in ID order
	LookupServices  LookupKind = "services"  // all of them, in order
)

// Found answers a [Lookup]. Finding nothing is not an error.
type Found struct {
	Variable  *Variable         // for LookupVariable
	Variables []VariableInfo    // for LookupVariables
	Instances []ServiceInstance // for LookupService
	Services  []ServiceSummary  // for LookupServices
	// Refusal, unless empty, says why the task may not know. That may change with a policy.
	Refusal string
}
