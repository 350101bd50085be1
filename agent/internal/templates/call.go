package templates

import (
	"context"
	"encoding/json"
	"reflect"
)

// function is one that a template can call. Every call passes through [run.call].
type function struct {
	// body returns a value, and perhaps an error. If its first parameter is a
	// *run, it is given the one that calls it.
	body any
	// check, if it is not nil, refuses arguments on which the body would use too
	// much memory or time before its result could be weighed.
	check func(args []reflect.Value) error

	input    bool // it tells of the world outside the template
	volatile bool // the same arguments may give another result
	shares   bool // its result is made of parts of its arguments, so little of it is new
}

func (r *run) call(f function, args []any) (result any, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = recovered(panicked)
		}
	}()
	body := reflect.ValueOf(f.body)
	in, err := r.arguments(body.Type(), args)
	if err == nil && f.check != nil {
		err = f.check(in)
	}
	if err != nil {
		return nil, err
	}
	out := body.Call(in)
	if len(out) == 2 && !out[1].IsNil() {
		return nil, withoutValues(out[1].Interface().(error))
	}
	result = out[0].Interface()
	return result, r.account(f, result)
}

func (r *run) account(f function, result any) error {
	size, err := weigh(result)
	if err != nil {
		return err
	}
	if f.shares {
		size = slotBytes
		if v := reflect.ValueOf(result); v.Kind() == reflect.Slice {
			size *= v.Len()
		}
	}
	if r.madeBytes += size; r.madeBytes > maxMadeBytes {
		return limitf("its functions made more than %d MiB of values", maxMadeBytes>>20)
	}
	r.volatile = r.volatile || f.volatile
	if f.input {
		if err := json.NewEncoder(r.inputs).Encode(result); err != nil {
			return withoutValues(err)
		}
	}
	return context.Cause(r.ctx)
}

func (r *run) arguments(body reflect.Type, args []any) ([]reflect.Value, error) {
	if _, err := weigh(args); err != nil {
		return nil, err
	}
	var in []reflect.Value
	if body.NumIn() > 0 && body.In(0) == reflect.TypeOf(r) {
		in = append(in, reflect.ValueOf(r))
	}
	fixed, last := body.NumIn()-len(in), body.NumIn()-1
	switch {
	case body.IsVariadic() && len(args) < fixed-1:
		return nil, failf("it takes at least %d arguments, not %d", fixed-1, len(args))
	case !body.IsVariadic() && len(args) != fixed:
		return nil, failf("it takes %d arguments, not %d", fixed, len(args))
	}
	for i, arg := range args {
		want := body.In(min(len(in), last))
		if body.IsVariadic() && len(in) >= last {
			want = want.Elem()
		}
		value, ok := convert(arg, want)
		if !ok {
			return nil, failf("argument %d must be %v, not %T", i+1, want, plain(arg))
		}
		in = append(in, value)
	}
	return in, nil
}

// convert is more forgiving than text/template, so that the functions of the two
// libraries can be fed from one another, and from variables.
func convert(arg any, want reflect.Type) (reflect.Value, bool) {
	v := reflect.ValueOf(plain(arg))
	to := reflect.New(want).Elem()
	switch {
	case !v.IsValid():
		return to, !to.CanInt() && !to.CanFloat()
	case v.Type().AssignableTo(want):
		return v, true
	case (v.CanInt() || v.CanUint()) && (to.CanInt() || to.CanUint() || to.CanFloat()):
		return v.Convert(want), true
	case v.CanFloat() && to.CanInt():
		return v.Convert(want), v.Float() == float64(int64(v.Float()))
	case v.Kind() == reflect.Slice && want.Kind() == reflect.Slice:
		for _, element := range v.Seq2() {
			converted, ok := convert(element.Interface(), want.Elem())
			if !ok {
				return to, false
			}
			to = reflect.Append(to, converted)
		}
		return to, true
	case v.Kind() == reflect.Map && v.Type().Key() == reflect.TypeFor[string]() && want == reflect.TypeFor[dict]():
		entries := dict{}
		for key, element := range v.Seq2() {
			entries[key.String()] = plain(element.Interface())
		}
		return reflect.ValueOf(entries), true
	}
	return to, false
}

// dict is the map of the template language.
type dict = map[string]any
