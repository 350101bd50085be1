package agentconfig

import (
	"fmt"
	"slices"
	"strings"
)

// entry is a key and its value, whether it was written as HCL, JSON or a flag.
// A block's labels are entries too: `plugin "a" {}` reads as `plugin { a {} }`.
type entry struct {
	key   string
	in    *entry // the block that has the key; nil for a whole file
	where string // "file:line", or a flag

	kind     kind
	text     string   // of a scalar, whatever its type: Nomad takes "true" for true
	children []*entry // of a list or block
}

type kind int

const (
	scalarKind kind = iota
	listKind
	blockKind
)

// add gives a block a new key, and returns its entry.
func (e *entry) add(key, where string) *entry {
	child := &entry{key: key, in: e, where: where}
	e.kind, e.children = blockKind, append(e.children, child)
	return child
}

// addItem gives a list a new item, and returns its entry.
func (e *entry) addItem(where string) *entry {
	item := &entry{key: e.key, in: e.in, where: where}
	e.children = append(e.children, item)
	return item
}

// items returns the items of a list. Anything else counts as a list of one.
func (e *entry) items() []*entry {
	if e.kind == listKind {
		return e.children
	}
	return []*entry{e}
}

func (e *entry) faultf(format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	var path []string
	for at := e; at.in != nil; at = at.in {
		path = append(path, at.key)
	}
	slices.Reverse(path)
	if len(path) == 0 {
		return fmt.Errorf("%s: %s", e.where, message)
	}
	return fmt.Errorf("%s: %s: %s", e.where, strings.Join(path, "."), message)
}

func flagEntry(flag Flag) *entry {
	root := &entry{}
	e := root
	for _, key := range flag.Key {
		e = e.add(key, "-"+flag.Name)
	}
	e.text = flag.Value
	return root
}
