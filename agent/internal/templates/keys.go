package templates

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/structs"
)

// Consul's keys are read from variables: a key's folder is the variable's path,
// and its last part is the item.

// loneItem is the item for a key with no folder, which names the variable itself.
const loneItem = "value"

func keyFunctions() map[string]function {
	return map[string]function{
		"key":          {body: (*run).key, input: true},
		"keyExists":    {body: (*run).keyExists, input: true},
		"keyOrDefault": {body: (*run).keyOrDefault, input: true},
		"ls":           {body: (*run).ls, input: true},
		"tree":         {body: (*run).tree, input: true},
		"safeLs":       {body: nonEmpty((*run).ls), input: true},
		"safeTree":     {body: nonEmpty((*run).tree), input: true},
	}
}

// pair is a key as ls and tree give it.
type pair struct {
	Path  string // in full
	Key   string // from the folder that was listed
	Value string
}

var notInPaths = regexp.MustCompile(`[^a-zA-Z0-9_~/-]`)

// cleanKey drops a datacenter, as all share the same variables.
func cleanKey(query string) string {
	key, _, _ := strings.Cut(strings.TrimSpace(query), "@")
	return strings.Trim(key, "/")
}

func variablePath(folder string) string { return notInPaths.ReplaceAllString(folder, "_") }

func placeOfKey(query string) (variable, item string) {
	folder, item := path.Split(cleanKey(query))
	if folder == "" {
		return variablePath(item), loneItem
	}
	return variablePath(strings.TrimRight(folder, "/")), item
}

func (r *run) findKey(query string) (value string, found bool, err error) {
	variable, item := placeOfKey(query)
	v, err := r.variable(variable)
	if v != nil {
		value, found = v.Items[item]
	}
	return value, found, err
}

func (r *run) key(query string) (string, error) {
	value, found, err := r.findKey(query)
	if err == nil && !found {
		shown := r.show(query)
		variable, item := placeOfKey(shown)
		r.await(query, fmt.Sprintf("key %q, which is item %q of variable %q", shown, item, variable))
	}
	return value, err
}

func (r *run) keyExists(query string) (bool, error) {
	_, found, err := r.findKey(query)
	return found, err
}

func (r *run) keyOrDefault(query, fallback string) (string, error) {
	value, _, err := r.findKey(query)
	if value == "" {
		return fallback, err
	}
	return value, err
}

func (r *run) ls(query string) ([]pair, error) {
	folder := cleanKey(query)
	if folder == "" {
		return []pair{}, nil
	}
	return r.pairs(folder, "")
}

// pairs lists the items of the variable for a folder, or for one below it.
func (r *run) pairs(folder, below string) ([]pair, error) {
	pairs := []pair{}
	v, err := r.variable(path.Join(variablePath(folder), below))
	if v == nil {
		return pairs, err
	}
	for _, name := range slices.Sorted(maps.Keys(v.Items)) {
		pairs = append(pairs, pair{Path: path.Join(folder, below, name), Key: path.Join(below, name), Value: v.Items[name]})
	}
	return pairs, nil
}

func (r *run) tree(query string) ([]pair, error) {
	folder := cleanKey(query)
	prefix := variablePath(folder)
	a, err := r.ask(structs.LookupVariables, "", prefix)
	all := []pair{}
	for _, v := range a.Variables {
		below := strings.TrimPrefix(v.Path, prefix)
		if prefix != "" && below != "" && below[0] != '/' {
			continue // its name only starts the same
		}
		pairs, err := r.pairs(folder, strings.TrimPrefix(below, "/"))
		if err != nil {
			return nil, err
		}
		all = append(all, pairs...)
	}
	slices.SortFunc(all, func(a, b pair) int { return strings.Compare(a.Key, b.Key) })
	return all, err
}

// nonEmpty makes a listing wait until it has something in it.
func nonEmpty(list func(*run, string) ([]pair, error)) func(*run, string) ([]pair, error) {
	return func(r *run, query string) ([]pair, error) {
		pairs, err := list(r, query)
		if err == nil && len(pairs) == 0 {
			r.await(query, fmt.Sprintf("any key under %q", r.show(query)))
		}
		return pairs, err
	}
}
