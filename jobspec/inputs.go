package jobspec

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

const envPrefix = "NOMAD_VAR_"

// setInputs applies the caller's values, the weakest first.
func (vars variables) setInputs(opts Options, source *structs.JobSource) {
	flags := map[string]string{}
	for _, entry := range opts.Env {
		key, text, _ := strings.Cut(entry, "=")
		if name, ok := strings.CutPrefix(key, envPrefix); ok && vars.byName[name] != nil {
			vars.setFromText(vars.byName[name], text, hcl.Range{Filename: key})
			flags[name] = text
		}
	}
	for _, file := range opts.VarFiles {
		text, names := vars.setFromFile(file)
		source.VariableFiles += strings.TrimSuffix(string(text), "\n") + "\n"
		for _, name := range names {
			delete(flags, name) // recorded as a flag, the environment's value would win
		}
	}
	for _, flag := range opts.Vars {
		name, text, ok := strings.Cut(flag, "=")
		at := hcl.Range{Filename: "-var " + name}
		if !ok {
			vars.failf(at, "the value is missing; write -var name=value")
		} else if v := vars.lookUp(name, at); v != nil {
			vars.setFromText(v, text, at)
			flags[name] = text
		}
	}
	if len(flags) > 0 {
		source.VariableFlags = flags
	}
}

func (vars variables) lookUp(name string, at hcl.Range) *variable {
	v := vars.byName[name]
	if v == nil && !vars.ignoreUndeclared && !vars.stopped() {
		hint := cmp.Or(suggest.Hint(name, vars.declared["var"]), "; add a variable block for it, or pass -hcl2-strict=false")
		vars.failf(at, "the job declares no variable %q%s", name, hint)
	}
	return v
}

// setFromText takes text literally, unless the variable is a collection.
func (vars variables) setFromText(v *variable, text string, at hcl.Range) {
	if v.kind.IsPrimitiveType() || v.kind == cty.DynamicPseudoType {
		vars.set(v, cty.StringVal(text), at)
		return
	}
	if diags := checkSyntaxLimits(at.Filename, []byte(text)); diags.HasErrors() {
		vars.faults = append(vars.faults, diags...)
		return
	}
	var value cty.Value
	expr, diags := hclsyntax.ParseExpression([]byte(text), at.Filename, hcl.InitialPos)
	if !diags.HasErrors() {
		value, diags = vars.watch(&expr).Value(nil)
	}
	if diags.HasErrors() {
		vars.failf(at, `variable %q is of type %s, so write its value in HCL, like ["a", "b"] or {key = "a"} (%s)`,
			v.name, typeexpr.TypeString(v.kind), diags[0].Summary)
		return
	}
	vars.set(v, value, at)
}

// setFromFile returns the file's text and the names that it sets.
func (vars variables) setFromFile(file VarFile) (text []byte, names []string) {
	text, diags := plainText(file.Name, file.Text)
	var body hcl.Body
	if !diags.HasErrors() {
		body, diags = vars.parseVarFile(file.Name, text)
	}
	if vars.faults = append(vars.faults, diags...); diags.HasErrors() {
		return nil, nil
	}
	for _, input := range vars.onlyArguments(body) {
		if v := vars.lookUp(input.Name, input.NameRange); v != nil {
			if value, ok := vars.evaluate(input.Expr, nil); ok {
				vars.set(v, value, input.NameRange)
				names = append(names, input.Name)
			}
		}
	}
	return text, names
}

func (vars variables) parseVarFile(name string, text []byte) (hcl.Body, hcl.Diagnostics) {
	if isJSON(text) {
		if diags := checkJSON(name, text); diags.HasErrors() {
			return nil, diags
		}
		file, diags := hcljson.Parse(text, name)
		return file.Body, diags
	}
	body, diags := parseBody(name, text)
	if !diags.HasErrors() {
		vars.watchBody(body)
	}
	return body, diags
}
