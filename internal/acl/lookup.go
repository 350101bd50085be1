package acl

import (
	"slices"

	"github.com/drover-sched/drover/state"
	"github.com/drover-sched/drover/structs"
)

// Censor returns what a task may see of the answer to its template's lookup.
func (c *Caller) Censor(st *state.Snapshot, lookup structs.Lookup, answer structs.Found) structs.Found {
	if refusal := ruleOfLookup(lookup)(c, st); refusal != nil {
		return structs.Found{Refusal: refusal.Error()}
	}
	answer.Variables = slices.DeleteFunc(answer.Variables, func(v structs.VariableInfo) bool { return !c.MayOnVariable(v.VariableKey, List) })
	answer.Services = slices.DeleteFunc(answer.Services, func(s structs.ServiceSummary) bool { return !c.SeesServices(s.Namespace) })
	return answer
}

func ruleOfLookup(lookup structs.Lookup) Rule {
	switch lookup.Kind {
	case structs.LookupVariables:
		return Known
	case structs.LookupService, structs.LookupServices:
		return Services(lookup.Namespace)
	default:
		return OnVariable(structs.VariableKey{Namespace: lookup.Namespace, Path: lookup.Name}, Read)
	}
}
