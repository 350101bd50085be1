package structs

import "reflect"

// deepCopy copies a record and all it points to. Empty maps and slices become
// nil, so that copies which mean the same also compare equal.
func deepCopy[T any](record *T) *T {
	detach(reflect.ValueOf(&record).Elem())
	return record
}

// detach replaces all that v refers to with copies.
func detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(detached(v.Elem()).Addr())
		}
	case reflect.Struct:
		for i := range v.NumField() { //nolint:modernize // Fields also describes each field, which this hot loop has no use for
			if field := v.Field(i); field.CanSet() {
				detach(field)
			}
		}
	case reflect.Slice:
		detachSlice(v)
	case reflect.Map:
		detachMap(v)
	default:
	}
}

func detached(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	detach(own)
	return own
}

func detachSlice(v reflect.Value) {
	v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return
	}
	for i := range v.Len() {
		detach(v.Index(i))
	}
}

func detachMap(v reflect.Value) {
	if v.Len() == 0 {
		v.SetZero()
		return
	}
	own := reflect.MakeMapWithSize(v.Type(), v.Len())
	for key, value := range v.Seq2() {
		own.SetMapIndex(key, detached(value))
	}
	v.Set(own)
}
