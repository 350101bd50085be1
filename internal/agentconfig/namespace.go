package agentconfig

import (
	"bytes"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// ParseNamespace reads the specification of a namespace, which is written in the
// same HCL or JSON as a configuration. It also reads what the HTTP API returns.
func ParseNamespace(filename string, src []byte) (structs.Namespace, error) {
	var namespace structs.Namespace
	root, err := parse(filename, bytes.NewReader(src))
	if err != nil {
		return namespace, err
	}
	rules := keys{
		"name": text(&namespace.Name), "description": text(&namespace.Description),
		"quota": quota(&namespace.Quota), "quotalimits": quota(&namespace.Quota), "weight": set(&namespace.Weight, parsePositive),
		"meta": eachKey(pair(&namespace.Meta, parseText)),
	}
	for key := range strings.FieldsSeq(`capabilities node_pool_config vault consul required_extra_claims optional_extra_claims
		nodepoolconfiguration vaultconfiguration consulconfiguration requiredextraclaims optionalextraclaims`) {
		rules[key] = refuseUnenforced
	}
	for _, e := range root.children {
		e.key = strings.ToLower(e.key)
	}
	if err = new(loader).block(rules, "createindex modifyindex usage")(root); err == nil && namespace.Name == "" {
		err = root.faultf(`missing a name, such as name = "team"`)
	}
	return namespace, err
}

// quota also meets Nomad's key of that name, which names a record that drover lacks.
func quota(q *structs.Quota) rule {
	limit := func(field **int) rule {
		return scalar(parseCount, func(value int) error {
			*field = &value
			return nil
		})
	}
	limits := new(loader).block(keys{
		"cpu": limit(&q.CPU), "memory": limit(&q.MemoryMB), "allocations": limit(&q.Allocations), "devices": limit(&q.Devices),
	}, "")
	return func(e *entry) error {
		switch {
		case e.kind == scalarKind && e.text == "":
			return nil
		case e.kind == scalarKind:
			return e.faultf("drover has no named quotas; give the limits themselves, as in quota { memory = 4096 }")
		}
		for _, item := range e.items() {
			for _, child := range item.children {
				if child.key = strings.ToLower(child.key); child.key == "memorymb" { // as the HTTP API has it
					child.key = "memory"
				}
			}
		}
		return limits(e)
	}
}

func refuseUnenforced(e *entry) error {
	if e.setsAnything() {
		return e.faultf("drover would not enforce this; remove it")
	}
	return nil
}

func (e *entry) setsAnything() bool {
	return e.text != "" || slices.ContainsFunc(e.children, (*entry).setsAnything)
}
