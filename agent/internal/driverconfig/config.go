// Package driverconfig reads the config blocks of tasks for the built-in drivers.
package driverconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/suggest"
	"github.com/drover-sched/drover/structs"
)

// Key is one key of a driver's config.
type Key struct {
	Name     string
	Into     any    // a pointer to decode its value into
	Want     string // the type of that value, in a user's words
	Required bool   // it may be neither left out nor empty
}

// Decode reads a task's config into the keys, and returns all of its faults.
func Decode(config json.RawMessage, keys ...Key) []structs.Problem {
	var given map[string]json.RawMessage
	if len(config) > 0 && json.Unmarshal(config, &given) != nil {
		return []structs.Problem{{Message: "must be a block of keys and values"}}
	}
	var problems []structs.Problem
	fault := func(key, message string) {
		problems = append(problems, structs.Problem{Field: []string{key}, Message: message})
	}
	var known []string
	for _, key := range keys {
		known = append(known, key.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			fault(name, "unknown key"+Hint(name, known))
		}
	}
	for _, key := range keys {
		switch value := string(given[key.Name]); {
		case key.Required && (value == "" || value == "null" || value == `""`):
			fault(key.Name, "is required")
		case value != "" && json.Unmarshal(given[key.Name], key.Into) != nil:
			fault(key.Name, "must be "+key.Want)
		}
	}
	return problems
}

// Hint follows the message for an unknown name. It offers the choice that was
// probably meant, or else lists them all.
func Hint(name string, choices []string) string {
	return cmp.Or(suggest.Hint(name, choices), " (known: "+strings.Join(choices, ", ")+")")
}

// Text is a string that may also be written as a number or a boolean, as in
// args = ["--port", 8080].
type Text string

// UnmarshalJSON implements [json.Unmarshaler].
func (t *Text) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"', 'n':
		return json.Unmarshal(data, (*string)(t))
	case '[', '{':
		return errors.New("not a string, number or boolean")
	}
	*t = Text(data)
	return nil
}
