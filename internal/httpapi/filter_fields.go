package httpapi

import (
	"reflect"
	"slices"
	"sync"
)

// A filter cannot see into an embedded struct, and the wire types embed Nomad's.
// So each is shown to it as a copy with the fields that JSON would give it.

// flatLayout is a struct type with its embedded fields lifted out.
type flatLayout struct {
	flat   reflect.Type
	fields []reflect.StructField // of the original, in the order of flat's
}

var flatLayouts sync.Map // of reflect.Type to *flatLayout, which is nil for a type that embeds nothing

// flatten returns any other value as it is.
func flatten(value reflect.Value) reflect.Value {
	record := reflect.Indirect(value)
	if record.Kind() != reflect.Struct {
		return value
	}
	layout := flatLayoutOf(record.Type())
	if layout == nil {
		return value
	}
	flat := reflect.New(layout.flat)
	for i, field := range layout.fields {
		if part, err := record.FieldByIndexErr(field.Index); err == nil { // It fails within a nil pointer.
			flat.Elem().Field(i).Set(part)
		}
	}
	return flat
}

func flatLayoutOf(t reflect.Type) *flatLayout {
	layout, known := flatLayouts.Load(t)
	if !known {
		layout, _ = flatLayouts.LoadOrStore(t, newFlatLayout(t))
	}
	return layout.(*flatLayout)
}

func newFlatLayout(t reflect.Type) *flatLayout {
	if !slices.ContainsFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return len(f.Index) > 1 }) {
		return nil
	}
	layout := &flatLayout{fields: servedFields(t)}
	var lifted []reflect.StructField
	for _, field := range layout.fields {
		lifted = append(lifted, reflect.StructField{Name: field.Name, Type: field.Type})
	}
	layout.flat = reflect.StructOf(lifted)
	return layout
}

func servedFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
		return f.Anonymous || !f.IsExported() || f.Tag.Get("json") == "-"
	})
}

// fieldNames lists those of a record, for suggestions.
func fieldNames(record any) (names []string) {
	if value := reflect.Indirect(reflect.ValueOf(record)); value.Kind() == reflect.Struct {
		for _, field := range servedFields(value.Type()) {
			names = append(names, field.Name)
		}
	}
	return names
}
