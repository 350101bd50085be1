package jobspec

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/drover-sched/drover/internal/suggest"
)

// watchBody puts every expression of a body under the evaluator's control.
func (e *evaluator) watchBody(body *hclsyntax.Body) {
	for _, argument := range body.Attributes {
		e.watch(&argument.Expr)
	}
	for _, block := range body.Blocks {
		e.watchBody(block.Body)
	}
}

// watch replaces an expression, and each one inside it, by a watched one.
func (e *evaluator) watch(slot *hclsyntax.Expression) *watched {
	expr := *slot
	switch x := expr.(type) {
	case *hclsyntax.IndexExpr:
		e.watch(&x.Collection).indexed = true
		e.watch(&x.Key)
	case *hclsyntax.UnaryOpExpr:
		e.watch(&x.Val).numeric = x.Op == hclsyntax.OpNegate
	case *hclsyntax.BinaryOpExpr:
		numeric := x.Op.Impl.Params()[0].Type == cty.Number
		e.watch(&x.LHS).numeric = numeric
		e.watch(&x.RHS).numeric = numeric
	default:
		for _, inner := range operands(expr) {
			if *inner != nil {
				e.watch(inner)
			}
		}
	}
	// The parentheses let HCL's tree walk see the expression itself.
	w := &watched{ParenthesesExpr: hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}, evaluator: e}
	*slot = w
	return w
}

// operands returns the slots that hold the expressions directly inside another.
func operands(expr hclsyntax.Expression) (slots []*hclsyntax.Expression) {
	add := func(more ...*hclsyntax.Expression) { slots = append(slots, more...) }
	addAll := func(list []hclsyntax.Expression) {
		for i := range list {
			add(&list[i])
		}
	}
	switch x := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		add(&x.Expression)
	case *hclsyntax.RelativeTraversalExpr:
		add(&x.Source)
	case *hclsyntax.SplatExpr:
		add(&x.Source, &x.Each)
	case *hclsyntax.ConditionalExpr:
		add(&x.Condition, &x.TrueResult, &x.FalseResult)
	case *hclsyntax.ForExpr:
		add(&x.CollExpr, &x.KeyExpr, &x.ValExpr, &x.CondExpr)
	case *hclsyntax.TemplateJoinExpr:
		add(&x.Tuple)
	case *hclsyntax.TemplateWrapExpr:
		add(&x.Wrapped)
	case *hclsyntax.TemplateExpr:
		addAll(x.Parts)
	case *hclsyntax.FunctionCallExpr:
		addAll(x.Args)
	case *hclsyntax.TupleConsExpr:
		addAll(x.Exprs)
	case *hclsyntax.ObjectConsExpr:
		for i := range x.Items {
			add(&x.Items[i].KeyExpr, &x.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		if _, bareKey := x.Wrapped.(*hclsyntax.ScopeTraversalExpr); !bareKey {
			add(&x.Wrapped)
		}
	}
	return slots
}

// watched is an expression that pays for its result from the job's budget, and
// that leaves unknown names for the node to fill in.
type watched struct {
	hclsyntax.ParenthesesExpr
	evaluator *evaluator
	indexed   bool // only one element of the result is used
	numeric   bool // the result will be converted to a number
}

// UnwrapExpression shows the syntax to those who read it, such as type constraints.
func (w *watched) UnwrapExpression() hcl.Expression { return w.Expression }

// Value implements [hcl.Expression].
func (w *watched) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	e := w.evaluator
	if e.broken != nil {
		return cty.DynamicVal, e.broken
	}
	var v cty.Value
	var diags hcl.Diagnostics
	reference, isReference := w.Expression.(*hclsyntax.ScopeTraversalExpr)
	if isReference {
		v, diags = e.resolve(reference, scope)
	} else {
		v, diags = w.Expression.Value(scope)
	}

	work := valueWork
	if !isReference || !w.indexed {
		var err error
		work, err = weigh(v)
		e.enforce(w.SrcRange, err)
	}
	if w.numeric && e.broken == nil {
		e.enforce(w.SrcRange, checkNumerals(v))
	}
	if e.spend(w.SrcRange, work); e.broken != nil {
		return cty.DynamicVal, e.broken
	}
	return v, diags[:min(len(diags), 1)] // a loop would repeat its fault
}

// resolve returns the value of a name such as var.image or attr.kernel.name.
func (e *evaluator) resolve(reference *hclsyntax.ScopeTraversalExpr, scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	root := reference.Traversal.RootName()
	if scope != nil && !defines(scope, root) {
		return cty.StringVal(e.asWritten(reference.SrcRange)), nil
	}
	v, diags := reference.Value(scope)
	if known, ok := e.declared[root]; ok && scope != nil && diags.HasErrors() {
		if name, ok := memberName(reference.Traversal); ok && !slices.Contains(known, name) {
			diags = faultf(reference.SrcRange, "%s.%s is not declared%s", root, name, suggest.Hint(name, known))
		}
	}
	return v, diags
}

func defines(scope *hcl.EvalContext, name string) bool {
	for ; scope != nil; scope = scope.Parent() {
		if _, ok := scope.Variables[name]; ok {
			return true
		}
	}
	return false
}

// asWritten returns a runtime name in its "${...}", spaces included.
func (e *evaluator) asWritten(name hcl.Range) string {
	start, end := name.Start.Byte, name.End.Byte
	if before := strings.TrimRight(e.text[:start], " "); strings.HasSuffix(before, "${") {
		start = len(before)
		if after := strings.TrimLeft(e.text[end:], " "); strings.HasPrefix(after, "}") {
			end = len(e.text) - len(after)
		}
	}
	return "${" + e.text[start:end] + "}"
}

// memberName returns the "b" of a.b or a["b"].
func memberName(reference hcl.Traversal) (string, bool) {
	if len(reference) > 1 {
		switch step := reference[1].(type) {
		case hcl.TraverseAttr:
			return step.Name, true
		case hcl.TraverseIndex:
			if step.Key.Type() == cty.String {
				return step.Key.AsString(), true
			}
		}
	}
	return "", false
}
