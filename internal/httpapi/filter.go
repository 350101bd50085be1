package httpapi

import (
	"github.com/hashicorp/go-bexpr"

	"github.com/drover-sched/drover/structs"
)

const (
	maxFilterBytes = 16 << 10
	maxFilterSteps = 500_000 // of the parser, whose work is exponential in nested brackets
)

// filter is a boolean expression on the fields of a record.
type filter struct{ evaluator *bexpr.Evaluator }

// parseFilter returns nil for an empty expression.
func parseFilter(expression string) (*filter, error) {
	if expression == "" {
		return nil, nil
	}
	if len(expression) > maxFilterBytes {
		return nil, structs.ErrInvalid.Withf("filter: longer than %d KiB", maxFilterBytes>>10)
	}
	evaluator, err := bexpr.CreateEvaluator(expression, bexpr.WithMaxExpressions(maxFilterSteps))
	if err != nil {
		return nil, structs.ErrInvalid.Withf("filter: %.500s", err.Error())
	}
	return &filter{evaluator}, nil
}

func (f *filter) matches(record any) (matches bool, err error) {
	defer func() { // The library panics when some operators meet some types.
		if cause := recover(); cause != nil {
			err = structs.ErrInvalid.Withf("filter: an operator does not suit its field: %v", cause)
		}
	}()
	if wrapper, ok := record.(interface{ Filtered() any }); ok {
		record = wrapper.Filtered()
	}
	if matches, err = f.evaluator.Evaluate(record); err != nil {
		return false, structs.ErrInvalid.Withf("filter: %.500s", err.Error())
	}
	return matches, nil
}
