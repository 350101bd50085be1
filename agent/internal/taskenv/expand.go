package taskenv

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover-sched/drover/internal/match"
)

var (
	reference     = regexp.MustCompile(`\$\$\{|\$\{[^${}]+\}`)
	nodeReference = regexp.MustCompile(`^\$\{\s*(attr|meta|node)\.`)
)

// Expand replaces each reference that has a value, and leaves the others for a
// shell to read. "$${" stands for "${". Values are not searched for references.
func (e Env) Expand(text string) string { return e.expand(text, func(string) {}) }

func (e Env) expand(text string, onUnknown func(reference string)) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$${" {
			return "${"
		}
		if value, ok := e.resolve(match); ok {
			return value
		}
		onUnknown(match)
		return match
	})
}

// Value returns what "${name}" stands for.
func (e Env) Value(name string) (string, bool) { return e.resolve("${" + name + "}") }

func (e Env) resolve(reference string) (string, bool) {
	if value, ok := e.host.Node.Resolve(reference); ok {
		return value, true
	}
	name, _ := match.ReferenceName(reference)
	if name == "node.region" {
		return e.host.Region, true
	}
	value, ok := e.Vars[name]
	return value, ok
}

// ExpandAll expands the values of a map.
func (e Env) ExpandAll(values map[string]string) map[string]string {
	expanded := make(map[string]string, len(values))
	for name, value := range values {
		expanded[name] = e.Expand(value)
	}
	return expanded
}

// ExpandConfig expands every string in a driver's config. A reference to
// something that the node lacks is an error, as no shell will supply it.
func (e Env) ExpandConfig(config json.RawMessage) (json.RawMessage, error) {
	if len(config) == 0 {
		return nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, fmt.Errorf("config: %w", err)
	}
	var missing []string
	tree = e.expandTree(tree, func(reference string) {
		if nodeReference.MatchString(reference) {
			missing = append(missing, reference)
		}
	})
	if len(missing) > 0 {
		slices.Sort(missing)
		return nil, fmt.Errorf("config: this node has no value for %s", strings.Join(slices.Compact(missing), ", "))
	}
	return json.Marshal(tree)
}

func (e Env) expandTree(tree any, onUnknown func(reference string)) any {
	switch branch := tree.(type) {
	case string:
		return e.expand(branch, onUnknown)
	case []any:
		for i, item := range branch {
			branch[i] = e.expandTree(item, onUnknown)
		}
	case map[string]any:
		for key, item := range branch {
			branch[key] = e.expandTree(item, onUnknown)
		}
	}
	return tree
}
