package jobspec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// locals evaluates local values, each after those it refers to.
type locals struct {
	*evaluator
	scope   *hcl.EvalContext
	byName  map[string]*hcl.Attribute
	values  map[string]cty.Value
	pending []string       // being evaluated, the outermost first
	started map[string]int // position in pending
}

// defineLocals adds "local" to the scope. As in Nomad, a later block may
// redefine a name.
func (e *evaluator) defineLocals(blocks hcl.Blocks, scope *hcl.EvalContext) {
	l := locals{
		evaluator: e, scope: scope,
		byName: map[string]*hcl.Attribute{}, values: map[string]cty.Value{}, started: map[string]int{},
	}
	for _, block := range blocks {
		for _, local := range e.onlyArguments(block.Body) {
			l.byName[local.Name] = local
		}
	}
	e.declared["local"] = sortedKeys(l.byName)
	for _, name := range e.declared["local"] {
		if !l.define(name) {
			return
		}
	}
	scope.Variables["local"] = cty.ObjectVal(l.values)
}

func (l *locals) define(name string) bool {
	if _, done := l.values[name]; done {
		return true
	}
	local := l.byName[name]
	if start, cyclic := l.started[name]; cyclic {
		cycle := strings.Join(append(l.pending[start:], name), " -> local.")
		l.failf(local.NameRange, "local.%s depends on itself: local.%s", name, cycle)
		return false
	}
	l.started[name] = len(l.pending)
	l.pending = append(l.pending, name)

	inputs := map[string]cty.Value{}
	for _, other := range l.referredToBy(local) {
		if l.spend(local.NameRange, valueWork); l.stopped() || !l.define(other) {
			return false
		}
		inputs[other] = l.values[other]
	}
	scope := l.scope.NewChild()
	scope.Variables = map[string]cty.Value{"local": cty.ObjectVal(inputs)}
	value, ok := l.evaluate(local.Expr, scope)
	l.values[name] = value
	l.pending = l.pending[:len(l.pending)-1]
	return ok
}

// referredToBy returns the locals that one needs. A computed name, as in
// local[var.key], could be any of the others.
func (l *locals) referredToBy(local *hcl.Attribute) (names []string) {
	for _, reference := range local.Expr.Variables() {
		if reference.RootName() != "local" {
			continue
		}
		name, ok := memberName(reference)
		if !ok {
			return slices.DeleteFunc(slices.Clone(l.declared["local"]), func(other string) bool {
				_, started := l.started[other]
				_, done := l.values[other]
				return started && !done
			})
		}
		if l.byName[name] != nil {
			names = append(names, name)
		}
	}
	return names
}
