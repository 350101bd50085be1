package jobspec

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/drover-sched/drover/internal/apijob"
)

var durationType = reflect.TypeFor[time.Duration]()

// decodeArgument evaluates an argument into the Go value that target points to.
func (e *evaluator) decodeArgument(argument *hcl.Attribute, scope *hcl.EvalContext, target any) bool {
	value, ok := e.evaluate(argument.Expr, scope)
	return ok && e.store(argument, value, reflect.ValueOf(target).Elem())
}

func (e *evaluator) store(argument *hcl.Attribute, value cty.Value, into reflect.Value) bool {
	err := assign(into, value)
	if err != nil {
		e.failf(argument.Expr.Range(), "%s %v", argument.Name, err)
	}
	return err == nil
}

// assign converts a value to the type of a Go variable, and stores it there.
// An error reads on from the value's name: "must be ...".
func assign(into reflect.Value, v cty.Value) error {
	switch kind := into.Kind(); {
	case v.IsNull():
		return mismatch(into.Type(), v)
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return assign(into.Elem(), v)
	case kind == reflect.Slice:
		return assignList(into, v)
	case kind == reflect.Map:
		return assignMap(into, v)
	case into.Type() == durationType && v.Type() == cty.String:
		duration, err := time.ParseDuration(v.AsString())
		if err != nil {
			return mismatch(durationType, v)
		}
		into.SetInt(int64(duration))
		return nil
	}
	return assignPrimitive(into, v)
}

func assignPrimitive(into reflect.Value, v cty.Value) error {
	target := into.Addr().Interface()
	want, err := gocty.ImpliedType(target)
	if err != nil || !v.Type().IsPrimitiveType() || want == cty.Number && checkNumerals(v) != nil {
		return mismatch(into.Type(), v)
	}
	converted, err := convert.Convert(v, want)
	if err != nil || want == cty.Number && !converted.AsBigFloat().IsInt() {
		return mismatch(into.Type(), v)
	}
	if err := gocty.FromCtyValue(converted, target); err != nil {
		return fmt.Errorf("is out of range: %w", err)
	}
	return nil
}

func assignList(into reflect.Value, v cty.Value) error {
	if !v.CanIterateElements() || isMap(v) {
		return mismatch(into.Type(), v)
	}
	into.Set(reflect.MakeSlice(into.Type(), v.LengthInt(), v.LengthInt()))
	for i, element := range v.AsValueSlice() {
		if err := assign(into.Index(i), element); err != nil {
			return fmt.Errorf("element %d %w", i+1, err)
		}
	}
	return nil
}

func assignMap(into reflect.Value, v cty.Value) error {
	if !isMap(v) {
		return mismatch(into.Type(), v)
	}
	into.Set(reflect.MakeMap(into.Type()))
	for key, value := range v.Elements() {
		element := reflect.New(into.Type().Elem()).Elem()
		if err := assign(element, value); err != nil {
			return fmt.Errorf("key %q %w", key.AsString(), err)
		}
		into.SetMapIndex(reflect.ValueOf(key.AsString()), element)
	}
	return nil
}

func isMap(v cty.Value) bool { return v.Type().IsMapType() || v.Type().IsObjectType() }

// plainValue converts a value to what encoding/json would hold in an any.
func plainValue(v cty.Value) (plain any, err error) {
	switch {
	case v.IsNull():
		return nil, nil
	case v.Type() == cty.String:
		return v.AsString(), nil
	case v.Type() == cty.Bool:
		return v.True(), nil
	case v.Type() == cty.Number:
		if whole, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return whole, nil
		}
		if f := number(v); !math.IsInf(f, 0) {
			return f, nil
		}
		return nil, errors.New("must be a finite number; is there a division by zero?")
	case isMap(v):
		entries := map[string]any{}
		for key, value := range v.Elements() {
			if entries[key.AsString()], err = plainValue(value); err != nil {
				return nil, err
			}
		}
		return entries, nil
	}
	list := make([]any, v.LengthInt())
	for i, element := range v.AsValueSlice() {
		if list[i], err = plainValue(element); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func mismatch(want reflect.Type, got cty.Value) error {
	return fmt.Errorf("must be %s, not %s", describeType(want), describeValue(got))
}

func describeType(t reflect.Type) string {
	if t == durationType {
		return `a duration like "30s", "5m" or "2h45m"`
	}
	if t == reflect.TypeFor[apijob.Amount]() {
		return `a whole number or a percentage like "70%"`
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list in [ ]"
	case reflect.Map, reflect.Struct:
		return "an object in { }"
	default:
		return "a whole number"
	}
}

func describeValue(v cty.Value) string {
	switch {
	case v.IsNull():
		return "null"
	case v.Type() == cty.String:
		return fmt.Sprintf("%.60q", v.AsString())
	case v.Type() == cty.Number:
		return fmt.Sprint(number(v))
	case v.Type() == cty.Bool:
		return fmt.Sprint(v.True())
	case isMap(v):
		return "an object"
	}
	return "a list"
}
