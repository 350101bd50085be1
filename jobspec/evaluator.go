package jobspec

import (
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// evaluator evaluates the expressions of one job, within one budget, and
// collects the faults found on the way.
type evaluator struct {
	text     string              // of the job file
	declared map[string][]string // the names under "var" and "local", for suggestions
	workLeft int
	deadline time.Time
	faults   hcl.Diagnostics
	// broken is the first limit that was broken. It ends all evaluation, so
	// that try() cannot hide it.
	broken hcl.Diagnostics
}

func newEvaluator(text []byte) *evaluator {
	return &evaluator{
		text:     string(text),
		declared: map[string][]string{},
		workLeft: maxWork,
		deadline: time.Now().Add(maxDuration),
	}
}

func (e *evaluator) failf(at hcl.Range, format string, args ...any) {
	e.faults = append(e.faults, faultf(at, format, args...)...)
}

func (e *evaluator) failed() bool { return e.broken != nil || len(e.faults) > 0 }

// stopped reports whether there is no use in looking for more faults.
func (e *evaluator) stopped() bool { return e.broken != nil || len(e.faults) >= maxFaults }

func (e *evaluator) diagnostics() hcl.Diagnostics {
	if e.broken != nil {
		return e.broken
	}
	return e.faults
}

// enforce records a broken limit, unless err is nil.
func (e *evaluator) enforce(at hcl.Range, err error) {
	if err != nil && e.broken == nil {
		e.broken = faultf(at, "%v", err)
	}
}

func (e *evaluator) spend(at hcl.Range, work int) {
	if e.workLeft -= work; e.workLeft < 0 {
		e.enforce(at, errTooMuchWork)
	} else if time.Now().After(e.deadline) {
		e.enforce(at, errTooSlow)
	}
}

// evaluate returns the value of an expression, and records the fault if it has one.
func (e *evaluator) evaluate(expr hcl.Expression, scope *hcl.EvalContext) (v cty.Value, ok bool) {
	if e.stopped() {
		return cty.NilVal, false
	}
	v, diags := expr.Value(scope)
	if !diags.HasErrors() && !v.IsWhollyKnown() {
		diags = faultf(expr.Range(), "the expression has no value; is one of its inputs null?")
	}
	e.faults = append(e.faults, diags...)
	return v, !diags.HasErrors()
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
