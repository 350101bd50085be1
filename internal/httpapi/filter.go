package httpapi

import (
	"reflect"
	"regexp"

	"github.com/hashicorp/go-bexpr"

	"github.com/drover-sched/drover/internal/suggest"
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
	evaluator, err := bexpr.CreateEvaluator(expression, bexpr.WithMaxExpressions(maxFilterSteps), bexpr.WithHookFn(flatten))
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
	if matches, err = f.evaluator.Evaluate(flatten(reflect.ValueOf(record)).Interface()); err != nil {
		return false, filterFault(err, record)
	}
	return matches, nil
}

var missingField = regexp.MustCompile(`at part (\d+): couldn't find key: struct field with name "(\w{1,100})"`)

// filterFault rewords the library's error for a field that does not exist.
func filterFault(err error, record any) error {
	found := missingField.FindStringSubmatch(err.Error())
	if found == nil {
		return structs.ErrInvalid.Withf("filter: %.500s", err.Error())
	}
	hint := ""
	if isOutermost := found[1] == "0"; isOutermost {
		hint = suggest.Hint(found[2], fieldNames(record))
	}
	return structs.ErrInvalid.Withf("filter: there is no field %q%s", found[2], hint)
}
