package jobspec

import (
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/apijob"
	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

// decoder fills the API's structs from blocks, as their hcl tags direct. What
// the tags cannot say is in the extensions.
type decoder struct {
	*evaluator
	schemas  schemas
	blocks   int
	warnings []structs.Problem
}

// slot is a field of the struct being decoded, or of its extension.
type slot struct {
	field
	value reflect.Value
	setAt *hcl.Range
}

type slots []*slot

func (all slots) named(name string) *slot {
	for _, s := range all {
		if s.name == name {
			return s
		}
	}
	return nil
}

func (d *decoder) slotsOf(target any) (all slots) {
	v := reflect.ValueOf(target).Elem()
	for _, f := range d.schemas.of(v.Type()).fields {
		all = append(all, &slot{field: f, value: v.FieldByIndex(f.index)})
	}
	return all
}

// decodeStruct decodes a block's body into the struct that target points to.
func (d *decoder) decodeStruct(b block, target any) {
	all := d.slotsOf(target)
	extension := extend(target)
	if extension != nil {
		all = append(all, d.slotsOf(extension)...)
	}
	for _, argument := range arguments(b.body) {
		if !d.stopped() {
			d.setArgument(b, all, argument, takesMapArguments(target))
		}
	}
	for _, inner := range d.innerBlocks(b) {
		if !d.stopped() {
			d.setBlock(b, all, inner)
		}
	}
	for _, s := range all {
		if s.required && s.setAt == nil && !d.stopped() {
			d.failf(b.header, "%s needs the argument %q", b.kind, s.name)
		}
	}
	if extension != nil && !d.failed() {
		extension.finish(d, b)
	}
}

// takesMapArguments reports whether a block's meta, env and custom may also be
// written as meta = { ... }.
func takesMapArguments(target any) bool {
	switch target.(type) {
	case *apijob.Job, *apijob.Group, *apijob.Task, *apijob.Resources:
		return true
	}
	return false
}

func holdsPairs(t reflect.Type) bool {
	return t == reflect.TypeFor[map[string]string]() || t == reflect.TypeFor[map[string]int]()
}

func (d *decoder) setArgument(b block, all slots, argument *hclsyntax.Attribute, mapArguments bool) {
	s := all.named(argument.Name)
	switch {
	case s == nil:
		d.failf(argument.NameRange, "%s has no argument %q%s", b.kind, argument.Name, d.hint(argument.Name, all))
	case s.isBlock && (!mapArguments || !holdsPairs(s.value.Type())):
		d.failf(argument.NameRange, `%s is a block; write it without "=": %[1]s { ... }`, s.name)
	default:
		value, ok := d.evaluate(argument.Expr, b.scope)
		if ok && value.IsNull() {
			return // as if it were not written
		}
		s.setAt = &argument.NameRange
		b.place.add(s.name, argument.NameRange.Start.Line)
		if ok {
			d.store(argument.AsHCLAttribute(), value, s.value)
		}
	}
}

func (d *decoder) setBlock(outer block, all slots, b block) {
	s := all.named(b.kind)
	if s == nil {
		d.failf(b.header, "%s has no block %q%s", outer.kind, b.kind, d.hint(b.kind, all))
		return
	}
	t := s.value.Type()
	inner := blockType(t)
	repeats := inner != nil && t.Kind() != reflect.Pointer
	switch {
	case !s.isBlock:
		d.failf(b.header, `%s is an argument; write it with "=": %[1]s = ...`, s.name)
	case s.setAt != nil && !repeats:
		d.failf(b.header, "%s takes one %s block, and there is another on line %d; merge them", outer.kind, s.name, s.setAt.Start.Line)
	case !d.checkLabels(b, d.takesLabel(t)):
	case inner == nil:
		d.decodeMap(b, s.value)
	default:
		d.addStruct(b, s.value, reflect.New(inner))
	}
	s.setAt = &b.header
}

func (d *decoder) takesLabel(fieldType reflect.Type) bool {
	if fieldType == reflect.TypeFor[[]*api.ScalingPolicy]() {
		return true // a task's policies are labelled; a group's one is not
	}
	inner := blockType(fieldType)
	return inner != nil && d.schemas.of(inner).label != nil
}

func (d *decoder) checkLabels(b block, takesLabel bool) bool {
	switch {
	case takesLabel && len(b.labels) != 1:
		d.failf(b.header, `%s needs one label, its name: %[1]s "name" { ... }`, b.kind)
	case !takesLabel && len(b.labels) != 0:
		d.failf(b.header, "%s takes no label; write %[1]s { ... }", b.kind)
	default:
		return true
	}
	return false
}

// addStruct decodes a block into a new struct, and stores that in a field.
func (d *decoder) addStruct(b block, into, fresh reflect.Value) {
	if index := d.schemas.of(fresh.Type().Elem()).label; index != nil {
		label := reflect.ValueOf(&b.labels[0])
		if field := fresh.Elem().FieldByIndex(index); field.Kind() == reflect.Pointer {
			field.Set(label)
		} else {
			field.Set(label.Elem())
		}
	}
	d.decodeStruct(b, fresh.Interface())

	switch into.Kind() {
	case reflect.Pointer:
		into.Set(fresh)
	case reflect.Slice:
		if into.Type().Elem().Kind() != reflect.Pointer {
			fresh = fresh.Elem()
		}
		into.Set(reflect.Append(into, fresh))
	case reflect.Map:
		if into.IsNil() {
			into.Set(reflect.MakeMap(into.Type()))
		}
		key := reflect.ValueOf(b.labels[0])
		if into.MapIndex(key).IsValid() {
			d.warn(b.place, "replaces the earlier block of the same name")
		}
		into.SetMapIndex(key, fresh)
	}
}

// hint suggests what was meant by a name that a block does not accept.
func (d *decoder) hint(name string, all slots) string {
	if slices.Contains([]string{"variable", "variables", "locals"}, name) {
		return "; it belongs outside the job"
	}
	var known []string
	for _, s := range all {
		known = append(known, s.name)
	}
	hint := suggest.Hint(name, known)
	if homes := d.schemas.homesOf(name); len(homes) > 0 && len(homes) <= 4 {
		hint += "; it belongs in " + strings.Join(homes, " or ")
	}
	return hint
}

func (d *decoder) warn(at *place, message string) {
	if len(d.warnings) < maxFaults {
		d.warnings = append(d.warnings, structs.Problem{Field: at.path(), Message: message})
	}
}
