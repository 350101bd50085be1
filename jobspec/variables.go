package jobspec

import (
	"cmp"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/drover-sched/drover/structs"
)

var (
	variableSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "type"}, {Name: "default"}, {Name: "description"}},
		Blocks:     []hcl.BlockHeaderSchema{{Type: "validation"}},
	}
	validationSchema = &hcl.BodySchema{
		Attributes: []hcl.AttributeSchema{{Name: "condition", Required: true}, {Name: "error_message", Required: true}},
	}
)

// variable is an input variable, with the last value it was given.
type variable struct {
	name        string
	declaredAt  hcl.Range
	kind        cty.Type // declared, or else that of the default
	inferred    bool
	defaults    *typeexpr.Defaults
	validations hcl.Blocks
	value       *cty.Value
	setAt       hcl.Range
}

// variables is a job's variables while they are being declared and set.
type variables struct {
	*evaluator
	byName           map[string]*variable
	ignoreUndeclared bool
}

// defineVariables adds "var" to the scope, and notes the inputs in source.
func (e *evaluator) defineVariables(blocks hcl.Blocks, opts Options, scope *hcl.EvalContext, source *structs.JobSource) {
	vars := variables{evaluator: e, byName: map[string]*variable{}, ignoreUndeclared: opts.IgnoreUndeclaredVars}
	for _, block := range blocks.OfType("variable") {
		vars.declareBlock(block)
	}
	for _, block := range blocks.OfType("variables") {
		for _, short := range e.onlyArguments(block.Body) {
			vars.setDefault(vars.declare(short.Name, short.NameRange), short.Expr)
		}
	}
	e.declared["var"] = sortedKeys(vars.byName)
	if e.failed() {
		return
	}
	if vars.setInputs(opts, source); e.failed() {
		return
	}

	values := map[string]cty.Value{}
	for _, name := range e.declared["var"] {
		if v := vars.byName[name]; v.value != nil {
			values[name] = *v.value
		} else {
			e.failf(v.declaredAt, "variable %q has no value; give it a default, pass -var %s=VALUE or -var-file FILE, or set %s%s",
				name, name, envPrefix, name)
		}
	}
	if e.failed() {
		return
	}
	scope.Variables["var"] = cty.ObjectVal(values)
	for _, name := range e.declared["var"] {
		vars.validate(vars.byName[name], scope)
	}
}

// onlyArguments returns the arguments of a body that may hold no blocks.
func (e *evaluator) onlyArguments(body hcl.Body) []*hcl.Attribute {
	byName, diags := body.JustAttributes()
	e.faults = append(e.faults, diags...)
	var all []*hcl.Attribute
	for _, name := range sortedKeys(byName) {
		all = append(all, byName[name])
	}
	return all
}

func (vars variables) declare(name string, at hcl.Range) *variable {
	if first := vars.byName[name]; first != nil {
		vars.failf(at, "variable %q is already declared on line %d", name, first.declaredAt.Start.Line)
	}
	if !hclsyntax.ValidIdentifier(name) {
		vars.failf(at, "variable %q needs a name of letters, digits, _ and -, starting with a letter or _", name)
	}
	v := &variable{name: name, declaredAt: at, kind: cty.DynamicPseudoType, inferred: true}
	vars.byName[name] = v
	return v
}

func (vars variables) declareBlock(block *hcl.Block) {
	v := vars.declare(block.Labels[0], block.DefRange)
	content, diags := block.Body.Content(variableSchema)
	vars.faults = append(vars.faults, diags...)
	v.validations = content.Blocks
	if kind := content.Attributes["type"]; kind != nil {
		v.kind, v.defaults, diags = typeexpr.TypeConstraintWithDefaults(kind.Expr)
		v.inferred = false
		vars.faults = append(vars.faults, diags...)
	}
	if value := content.Attributes["default"]; value != nil {
		vars.setDefault(v, value.Expr)
	}
}

func (vars variables) setDefault(v *variable, expr hcl.Expression) {
	before := len(vars.faults)
	value, ok := vars.evaluate(expr, nil)
	if !ok {
		for _, fault := range vars.faults[before:] {
			fault.Detail += " A default must be a constant: compute values in a locals block, and write a runtime name as $${name}."
		}
		return
	}
	if v.inferred {
		v.kind = value.Type()
	}
	vars.set(v, value, expr.Range())
}

func (vars variables) set(v *variable, value cty.Value, at hcl.Range) {
	work, err := weigh(value)
	vars.enforce(at, cmp.Or(err, checkConversion(value, v.kind)))
	if vars.spend(at, work); vars.stopped() {
		return
	}
	if v.defaults != nil {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.kind)
	switch {
	case err == nil:
		value = converted
	case v.inferred && !v.kind.IsPrimitiveType() && !value.Type().IsPrimitiveType():
		// A default of ["a"] should not rule out a list of two.
	default:
		vars.failf(at, "variable %q must be of type %s: %v", v.name, typeexpr.TypeString(v.kind), err)
	}
	v.value, v.setAt = &value, at
}

func (vars variables) validate(v *variable, scope *hcl.EvalContext) {
	for _, block := range v.validations {
		rule, diags := block.Body.Content(validationSchema)
		if vars.faults = append(vars.faults, diags...); diags.HasErrors() {
			continue
		}
		var holds bool
		var message string
		if vars.decodeArgument(rule.Attributes["condition"], scope, &holds) && !holds &&
			vars.decodeArgument(rule.Attributes["error_message"], scope, &message) {
			vars.failf(v.setAt, "variable %q fails the validation at %s:%d: %s",
				v.name, block.DefRange.Filename, block.DefRange.Start.Line, message)
		}
	}
}
