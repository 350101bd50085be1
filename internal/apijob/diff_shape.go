package apijob

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/nomad/api"

	"github.com/drover-sched/drover/internal/convert"
)

// shape is any block of a job, reduced to text fields and inner blocks.
type shape struct {
	name   string
	fields map[string]string // without the empty ones
	blocks []*shape
}

// blockNames gives the names that Nomad prints for the items of some lists.
var blockNames = map[string]string{
	"Constraints": "Constraint", "Affinities": "Affinity", "Spreads": "Spread",
	"Networks": "Network", "ReservedPorts": "Static Port", "DynamicPorts": "Dynamic Port",
	"Volumes": "Volume", "VolumeMounts": "VolumeMount", "Services": "Service", "Checks": "Check",
	"Templates": "Template", "Artifacts": "Artifact", "Devices": "Device",
}

// identifyingFields say which block of its kind a shape is, so that a change to
// its other fields is an edit. The first that a shape has counts.
var identifyingFields = []string{"Name", "Label", "DestPath", "GetterSource", "Destination", "Attribute", "LTarget", "Value", "Job"}

// shapeOf reduces a struct, or a pointer to one.
func shapeOf(name string, block any) *shape {
	s := &shape{name: name, fields: map[string]string{}}
	s.addFields(reflect.Indirect(reflect.ValueOf(block)))
	return s
}

func (s *shape) addFields(block reflect.Value) {
	for field, v := range block.Fields() {
		if field.Anonymous {
			s.addFields(v)
		} else if field.IsExported() {
			s.add(field.Name, v)
		}
	}
}

func (s *shape) add(name string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			s.add(name, v.Elem())
		}
	case reflect.Struct:
		s.blocks = append(s.blocks, shapeOf(cmp.Or(blockNames[name], name), v.Interface()))
	case reflect.Slice, reflect.Map:
		s.addCollection(name, v)
	default:
		if text := fmt.Sprint(v.Interface()); text != "" {
			s.fields[name] = text
		}
	}
}

func (s *shape) addCollection(name string, v reflect.Value) {
	if v.Len() == 0 {
		return
	}
	switch v.Type().Elem().Kind() {
	case reflect.Struct, reflect.Pointer:
		for _, item := range v.Seq2() {
			s.add(name, item)
		}
	case reflect.Interface: // a driver's configuration
		config := &shape{name: name, fields: map[string]string{}}
		for key, item := range v.Seq2() {
			config.flatten(key.String(), item)
		}
		s.blocks = append(s.blocks, config)
	default:
		s.flatten(name, v)
	}
}

// flatten adds a field for each leaf of a value, named like "args[0]". An empty
// leaf is shown, as `Env[DEBUG] = ""` differs from having no such entry.
func (s *shape) flatten(name string, v reflect.Value) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case !v.IsValid():
		s.fields[name] = "null"
	case (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() > 0:
		for key, item := range v.Seq2() {
			s.flatten(fmt.Sprintf("%s[%v]", name, key), item)
		}
	default:
		s.fields[name] = fmt.Sprint(v.Interface())
	}
}

// identity is equal for two shapes that stand for the same block.
func (s *shape) identity() string {
	if s.name != "Config" { // whose keys are the user's
		for _, field := range identifyingFields {
			if text, ok := s.fields[field]; ok {
				return s.name + "\x00" + text
			}
		}
	}
	return s.name
}

// content is equal for two shapes that do not differ.
func (s *shape) content() string {
	parts := convert.List(s.blocks, (*shape).content)
	for name, text := range s.fields {
		parts = append(parts, strconv.Quote(name)+strconv.Quote(text))
	}
	slices.Sort(parts)
	return s.name + "{" + strings.Join(parts, ",") + "}"
}

// diffShapes compares two shapes, one of which may be nil. It lists the unchanged fields too.
func diffShapes(before, after *shape) *api.ObjectDiff {
	old, next := convert.OrZero(before), convert.OrZero(after)
	diff := &api.ObjectDiff{Type: changeType(before != nil, after != nil, true), Name: cmp.Or(old.name, next.name)}
	for _, name := range keysOfBoth(old.fields, next.fields) {
		was, wasThere := old.fields[name]
		is, isThere := next.fields[name]
		field := &api.FieldDiff{Type: changeType(wasThere, isThere, was == is), Name: name, Old: was, New: is}
		diff.Fields = append(diff.Fields, field)
		diff.Type = withChild(diff.Type, field.Type)
	}
	if diff.Objects = diffBlocks(old.blocks, next.blocks); len(diff.Objects) > 0 {
		diff.Type = withChild(diff.Type, diffEdited)
	}
	return diff
}

func changeType(wasThere, isThere, same bool) string {
	switch {
	case !wasThere:
		return diffAdded
	case !isThere:
		return diffDeleted
	case !same:
		return diffEdited
	}
	return diffNone
}

// diffBlocks lists the blocks that differ, whatever their order. It sets equal
// blocks aside first, so that adding one rule does not read as editing the rest.
func diffBlocks(before, after []*shape) (diffs []*api.ObjectDiff) {
	old, next := byIdentity(without(before, after)), byIdentity(without(after, before))
	for _, identity := range keysOfBoth(old, next) {
		was, is := old[identity], next[identity]
		for i := range max(len(was), len(is)) {
			diffs = append(diffs, diffShapes(nth(was, i), nth(is, i)))
		}
	}
	return diffs
}

// without returns the blocks that are left once each of others has cancelled its equal.
func without(blocks, others []*shape) []*shape {
	if len(blocks) == 0 || len(others) == 0 {
		return blocks
	}
	counts := map[string]int{}
	for _, other := range others {
		counts[other.content()]++
	}
	return slices.DeleteFunc(slices.Clone(blocks), func(block *shape) bool {
		content := block.content()
		counts[content]--
		return counts[content] >= 0
	})
}

func byIdentity(blocks []*shape) map[string][]*shape {
	index := map[string][]*shape{}
	for _, block := range blocks {
		index[block.identity()] = append(index[block.identity()], block)
	}
	return index
}

func nth(blocks []*shape, i int) *shape {
	if i >= len(blocks) {
		return nil
	}
	return blocks[i]
}

// keysOfBoth returns the keys that either map has, in order.
func keysOfBoth[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
