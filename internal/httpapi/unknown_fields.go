package httpapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drover-sched/drover/internal/fieldpath"
	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

const maxUnknownFields = 20

// decodesExactly reports whether a body is one value, with no field that the type lacks.
func decodesExactly(body []byte, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into) == nil && len(bytes.TrimSpace(body[decoder.InputOffset():])) == 0
}

// unknownFields warns of the fields that decoding dropped. It passes over empty
// ones, as older clients send those for what Nomad has since removed.
type unknownFields []structs.Problem

func (u *unknownFields) find(data json.RawMessage, t reflect.Type, path []string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var items []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case len(*u) >= maxUnknownFields:
	case t.Kind() == reflect.Slice && json.Unmarshal(data, &items) == nil:
		for _, item := range items {
			u.find(item, t.Elem(), path)
		}
	case (t.Kind() == reflect.Struct || t.Kind() == reflect.Map) && json.Unmarshal(data, &members) == nil:
		for _, name := range slices.Sorted(maps.Keys(members)) {
			u.findInMember(name, members[name], t, path)
		}
	}
}

func (u *unknownFields) findInMember(name string, data json.RawMessage, t reflect.Type, path []string) {
	if t.Kind() == reflect.Map {
		u.find(data, t.Elem(), path)
		return
	}
	var known []string
	for _, field := range reflect.VisibleFields(t) {
		if known = append(known, field.Name); strings.EqualFold(field.Name, name) {
			u.find(data, field.Type, append(slices.Clip(path), field.Name))
			return
		}
	}
	if len(*u) < maxUnknownFields && !slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, string(data)) {
		*u = append(*u, structs.Problem{Field: path, Message: "the unknown field " + fieldpath.Quote(name) + " is ignored" + suggest.Hint(name, known)})
	}
}

// decodeStrictly refuses a field that T lacks. It is for requests in which a misspelt
// field would do harm: without its DryRun, a maintenance window empties the nodes.
func decodeStrictly[T any](c *call, limit int64, into *T) error {
	var members map[string]json.RawMessage
	var badValue error
	err := c.decodeWith(limit, func(body []byte) error {
		badValue = json.Unmarshal(body, into)
		return json.Unmarshal(body, &members)
	})
	if err != nil {
		return err
	}
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		known = append(known, field.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		i := slices.IndexFunc(known, func(field string) bool { return strings.EqualFold(field, name) })
		if i < 0 {
			return structs.ErrInvalid.Withf("body: unknown field %s%s", fieldpath.Quote(name), suggest.Hint(name, known))
		}
		if reflect.TypeFor[T]().Field(i).Type == reflect.TypeFor[time.Time]() && new(time.Time).UnmarshalJSON(members[name]) != nil {
			return structs.ErrInvalid.Withf(`%s: expected a time such as "2030-01-02T03:00:00Z"`, known[i])
		}
	}
	if badValue != nil {
		return explainJSON(badValue)
	}
	return nil
}
