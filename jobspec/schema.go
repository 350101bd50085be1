package jobspec

import (
	"reflect"
	"strings"

	"github.com/drover-sched/drover/internal/apijob"
)

// field is what an `hcl:"name,role"` tag says of a field of a struct.
type field struct {
	index    []int
	name     string
	isBlock  bool
	required bool
}

// schema lists the fields of a struct that a job file can set.
type schema struct {
	fields []field
	label  []int // the index of the field that takes the block's label, or nil
}

// schemas caches the schema of each struct type.
type schemas map[reflect.Type]schema

func (cache schemas) of(t reflect.Type) schema {
	s, ok := cache[t]
	if ok {
		return s
	}
	for _, f := range reflect.VisibleFields(t) {
		switch name, role, _ := strings.Cut(f.Tag.Get("hcl"), ","); {
		case role == "label":
			s.label = f.Index
		case name != "" && name != "-":
			required := role == "" && f.Type.Kind() != reflect.Pointer
			s.fields = append(s.fields, field{index: f.Index, name: name, isBlock: role == "block", required: required})
		}
	}
	cache[t] = s
	return s
}

// blockType returns the struct that a field's blocks decode to, or nil if the
// field is a plain map.
func blockType(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}

// homesOf returns the kinds of block that accept a name, to tell the user who
// wrote it in another.
func (cache schemas) homesOf(name string) (homes []string) {
	type home struct {
		kind string
		t    reflect.Type
	}
	queue := []home{{"job", reflect.TypeFor[apijob.Job]()}}
	seen := map[reflect.Type]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		outer := queue[0]
		for _, f := range cache.of(outer.t).fields {
			if f.name == name {
				homes = append(homes, outer.kind)
			}
			if inner := blockType(outer.t.FieldByIndex(f.index).Type); inner != nil && !seen[inner] {
				seen[inner] = true
				queue = append(queue, home{f.name, inner})
			}
		}
	}
	return homes
}
