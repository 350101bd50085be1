package httpapi

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"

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

// matches tries the shapes of a record in order, until the filter suits one.
func matches[R any](f *filter, record R, shapes ...func(R) any) (bool, error) {
	var faults []error
	for _, shape := range shapes {
		matches, err := f.evaluate(shape(record))
		if err == nil {
			return matches, nil
		}
		faults = append(faults, err)
	}
	var fields []string
	for _, shape := range shapes {
		fields = append(fields, fieldNames(shape(record))...)
	}
	return false, filterFault(faults, fields)
}

func (f *filter) evaluate(record any) (matches bool, err error) {
	defer func() { // The library panics when some operators meet some types.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("an operator does not suit its field: %v", cause)
		}
	}()
	return f.evaluator.Evaluate(flatten(reflect.ValueOf(record)).Interface())
}

// missingField reads the library's error, which has no type.
var missingField = regexp.MustCompile(`at part (\d+): couldn't find key: struct field with name "(\w{1,100})"`)

// filterFault words what went wrong with each shape of a record, given the fields of them all.
// A field that none has is the surest fault, as any other may be that of one shape alone.
func filterFault(faults []error, fields []string) error {
	var elsewhere []string // fields that only another shape has
	var other error
	for _, fault := range faults {
		switch found := missingField.FindStringSubmatch(fault.Error()); {
		case found == nil:
			other = cmp.Or(other, structs.ErrInvalid.Withf("filter: %.500s", fault.Error()))
		case found[1] != "0":
			other = cmp.Or(other, structs.ErrInvalid.Withf("filter: there is no field %q", found[2]))
		case slices.Contains(fields, found[2]):
			elsewhere = append(elsewhere, found[2])
		default:
			return structs.ErrInvalid.Withf("filter: there is no field %q%s", found[2], suggest.Hint(found[2], fields))
		}
	}
	return cmp.Or(other, structs.ErrInvalid.Withf("filter: the fields %q cannot be used together, as one is of the list's entries and one of the whole record", elsewhere))
}
