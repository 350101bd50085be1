package jobspec

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/suggest"
)

// serverFields are in the JSON that Nomad writes, now or in older releases,
// but not in its API's structs. They are skipped.
var serverFields = map[reflect.Type][]string{
	reflect.TypeFor[apijob.Job]():  {"ConsulToken", "VaultToken"},
	reflect.TypeFor[api.Service](): {"Namespace"},
}

// readField decodes the next member of an object into a field of a struct.
func (r *jsonReader) readField(object string, into reflect.Value, at *place) {
	key := r.token().(string)
	matches := func(name string) bool { return strings.EqualFold(name, key) }
	fields := r.fieldsOf(into.Type())
	i := slices.IndexFunc(fields, func(f reflect.StructField) bool { return matches(f.Name) })
	if i < 0 {
		if !slices.ContainsFunc(serverFields[into.Type()], matches) {
			r.failf("%s has no field %.60q%s", object, key, fieldHint(key, fields))
		}
		r.raw()
		return
	}

	f := fields[i]
	name := hclName(f)
	if blockType(f.Type) == nil || f.Type.Kind() == reflect.Pointer {
		if r.peek() != 'n' { // null is as good as not written
			at = at.add(name, r.line)
		}
	} else {
		r.blockKind = name // each element is a block of its own
	}
	r.read(f.Name, into.FieldByIndex(f.Index), at)
}

// readElement decodes a member of a list, or of a map if it has a key.
func (r *jsonReader) readElement(name string, into reflect.Value, at *place, key string) {
	isNull := r.peek() == 'n'
	t := blockType(into.Type())
	if t == nil {
		if key != "" {
			at = at.add(key, r.line)
		}
		r.read(name, into, at)
		return
	}
	if isNull {
		r.failf("%s is null; remove it", name)
	}
	kind, written := r.blockKind, &place{line: r.line}
	r.read(name, into, written)
	r.blockKind = kind

	if index := r.schemas.of(t).label; index != nil && !isNull {
		if label := reflect.Indirect(reflect.Indirect(into).FieldByIndex(index)); key == "" && label.IsValid() {
			key = label.String()
		}
		kind = labelled(kind, key)
	}
	at.adopt(kind, written)
}

// fieldsOf returns the fields of a struct that JSON can set.
func (r *jsonReader) fieldsOf(t reflect.Type) []reflect.StructField {
	fields, ok := r.fields[t]
	if !ok {
		fields = slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
			return f.Anonymous || !f.IsExported() || f.Tag.Get("json") == "-"
		})
		r.fields[t] = fields
	}
	return fields
}

// hclName returns the name that problems use for a field.
func hclName(f reflect.StructField) string {
	switch name, _, _ := strings.Cut(f.Tag.Get("hcl"), ","); name {
	case "":
		return f.Name
	case "reserved_ports":
		return "port"
	default:
		return name
	}
}

// fieldHint also knows the HCL name of each field, such as "memory" for MemoryMB.
func fieldHint(key string, fields []reflect.StructField) string {
	var names []string
	for _, f := range fields {
		if strings.EqualFold(strings.TrimSuffix(key, "s"), hclName(f)) {
			return ` (did you mean "` + f.Name + `"?)`
		}
		names = append(names, f.Name)
	}
	return suggest.Hint(key, names)
}
