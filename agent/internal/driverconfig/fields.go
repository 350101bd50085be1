package driverconfig

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// Fill reads a config with nested blocks into the struct that into points to,
// and returns all of its faults. Tags say which fields are keys:
//
//	Image  string   `key:"image,required"`
//	Socket struct{} `key:"socket" refuse:"why it cannot be honoured"`
//
// A field is a string, bool, signed integer or [encoding.TextUnmarshaler], or a
// pointer to, slice of or map from strings to these, or a further such struct.
// The keys of an embedded struct count too, unless the outer one has the same.
//
// Job files spell one thing in many ways, so a struct or map may be an object
// or a list of objects, and a value may be quoted or not, whatever its type.
func Fill(config json.RawMessage, into any) []structs.Problem {
	return fill(config, into, false)
}

// FillEarly is [Fill] for a config that is yet to be interpolated. What holds
// a ${...} is left zero and is no fault, unless it is wanted as a plain string.
func FillEarly(config json.RawMessage, into any) []structs.Problem {
	return fill(config, into, true)
}

func fill(config json.RawMessage, into any, early bool) []structs.Problem {
	if len(config) == 0 {
		config = json.RawMessage("{}")
	}
	f := filler{early: early}
	f.block(nil, config, reflect.ValueOf(into).Elem())
	return f.problems
}

type filler struct {
	early    bool
	problems []structs.Problem
}

// place is the keys that lead to a value.
type place []string

func (p place) under(key string) place { return append(slices.Clip(p), key) }

func (f *filler) fault(at place, message string) {
	f.problems = append(f.problems, structs.Problem{Field: at, Message: message})
}

func (f *filler) value(at place, data json.RawMessage, into reflect.Value) {
	if string(data) == "null" {
		return
	}
	var text Text
	isScalar := text.UnmarshalJSON(data) == nil
	parser, hasParser := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr())
	switch kind := into.Kind(); {
	case isScalar && hasParser:
		if f.isPending(text) {
			return
		}
		if err := parser.UnmarshalText([]byte(text)); err != nil {
			f.fault(at, err.Error())
		}
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		f.value(at, data, into.Elem())
	case kind == reflect.Slice:
		f.list(at, data, into)
	case kind == reflect.Map:
		f.table(at, data, into)
	case kind == reflect.Struct && len(keysOf(into.Type())) > 0:
		f.block(at, data, into)
	case !isScalar:
		f.fault(at, "must be a single value, not a list or a block")
	case kind == reflect.String:
		into.SetString(string(text))
	case !f.isPending(text):
		f.scalar(at, string(text), into)
	}
}

func (f *filler) isPending(text Text) bool { return f.early && strings.Contains(string(text), "${") }

func (f *filler) scalar(at place, text string, into reflect.Value) {
	if into.Kind() == reflect.Bool {
		truth, err := strconv.ParseBool(text)
		if err != nil {
			f.fault(at, "must be true or false")
		}
		into.SetBool(truth)
		return
	}
	number, err := strconv.ParseInt(text, 10, into.Type().Bits())
	if err != nil {
		f.fault(at, "must be a whole number")
		return
	}
	into.SetInt(number)
}

func (f *filler) list(at place, data json.RawMessage, into reflect.Value) {
	var items []json.RawMessage
	if data[0] == '{' && into.Type().Elem().Kind() == reflect.Struct {
		items = append(items, data)
	} else if json.Unmarshal(data, &items) != nil {
		f.fault(at, "must be a list")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if string(item) == "null" {
			f.fault(at, "may not hold null")
		}
		f.value(at, item, into.Index(i))
	}
}

func (f *filler) table(at place, data json.RawMessage, into reflect.Value) {
	given, _ := f.entries(at, data)
	into.Set(reflect.MakeMap(into.Type()))
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if string(given[name]) != "null" {
			element := reflect.New(into.Type().Elem()).Elem()
			f.value(at.under(name), given[name], element)
			into.SetMapIndex(reflect.ValueOf(name), element)
		}
	}
}

func (f *filler) block(at place, data json.RawMessage, into reflect.Value) {
	given, ok := f.entries(at, data)
	if !ok {
		return
	}
	keys := keysOf(into.Type())
	for _, name := range slices.Sorted(maps.Keys(given)) {
		switch key, known := keys[name]; {
		case !known:
			f.fault(at.under(name), "unknown key"+Hint(name, slices.Sorted(maps.Keys(keys))))
		case key.refusal != "":
			f.fault(at.under(name), "is not supported: "+key.refusal)
		default:
			f.value(at.under(name), given[name], into.FieldByIndex(key.index))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(keys)) {
		if value := string(given[name]); keys[name].required && (value == "" || value == "null" || value == `""`) {
			f.fault(at.under(name), "is required")
		}
	}
}

// entries reads an object, or merges a list of them, which is what blocks become.
func (f *filler) entries(at place, data json.RawMessage) (map[string]json.RawMessage, bool) {
	var merged map[string]json.RawMessage
	if json.Unmarshal(data, &merged) == nil {
		return merged, true
	}
	var blocks []map[string]json.RawMessage
	if json.Unmarshal(data, &blocks) != nil {
		f.fault(at, "must be a block of keys and values")
		return nil, false
	}
	merged = map[string]json.RawMessage{}
	for _, block := range blocks {
		for _, name := range slices.Sorted(maps.Keys(block)) {
			if _, again := merged[name]; again {
				f.fault(at.under(name), "is given twice")
			}
			merged[name] = block[name]
		}
	}
	return merged, true
}

// field is where the value of a key goes.
type field struct {
	index    []int
	required bool
	refusal  string
}

func keysOf(block reflect.Type) map[string]field {
	keys := map[string]field{}
	for _, member := range reflect.VisibleFields(block) {
		name, required := strings.CutSuffix(member.Tag.Get("key"), ",required")
		if other, taken := keys[name]; name != "" && (!taken || len(member.Index) < len(other.index)) {
			keys[name] = field{member.Index, required, member.Tag.Get("refuse")}
		}
	}
	return keys
}
