// Package stored holds a package to the JSON that its earlier releases wrote. A reader of
// JSON skips a field that it does not know, so no other test would notice one that was renamed.
package stored

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/shoenig/test/must"
)

var addFields = flag.Bool("add-fields", false, "add what is newly stored to "+list)

const list = "testdata/stored.txt"

// Records names each value that a package stores, by its file or its use.
type Records map[string]any

// Check demands that the records have just the fields that the package's list has promised.
func Check(t *testing.T, records Records) {
	t.Helper()
	text, err := os.ReadFile(list)
	must.NoError(t, err)
	promised, present := slices.Collect(strings.Lines(string(text))), records.fields()
	must.SliceEmpty(t, onlyIn(promised, present), must.Sprint("stored, but no longer read as they were: ", onlyIn(promised, present)))
	if *addFields {
		must.NoError(t, os.WriteFile(list, []byte(strings.Join(present, "")), 0o644))
		return
	}
	must.SliceEmpty(t, onlyIn(present, promised), must.Sprint("promise these for good with -add-fields: ", onlyIn(present, promised)))
}

func onlyIn(these, others []string) []string {
	return slices.DeleteFunc(slices.Clone(these), func(line string) bool { return slices.Contains(others, line) })
}

// fields returns a line for each plain value, in order.
func (r Records) fields() (lines []string) {
	for name, value := range r {
		lines = append(lines, fieldsOf(name+" ", reflect.TypeOf(value))...)
	}
	slices.Sort(lines)
	return lines
}

func fieldsOf(path string, t reflect.Type) []string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return fieldsOf(path, t.Elem())
	case t.Implements(reflect.TypeFor[json.Marshaler]()), kind == reflect.Struct && isExportedAPI(t):
		return []string{fmt.Sprintln(path, t)}
	case kind == reflect.Slice, kind == reflect.Array:
		return fieldsOf(path+"[]", t.Elem())
	case kind == reflect.Map:
		return fieldsOf(path+"{}", t.Elem())
	case kind == reflect.Struct:
		return fieldsOfStruct(path, t)
	default:
		return []string{fmt.Sprintln(path, kind)}
	}
}

// isExportedAPI reports whether a type's fields are promised already.
func isExportedAPI(t reflect.Type) bool {
	return t.PkgPath() != "" && !strings.Contains(t.PkgPath(), "/internal/")
}

func fieldsOfStruct(path string, t reflect.Type) (lines []string) {
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			lines = append(lines, fieldsOf(path, field.Type)...)
		case field.IsExported() && name != "-":
			lines = append(lines, fieldsOf(path+"."+cmp.Or(name, field.Name), field.Type)...)
		}
	}
	return lines
}
